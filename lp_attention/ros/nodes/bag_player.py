"""The bag_player node: plays a bag's camera and all else that gaze reads, with /clock."""

from __future__ import annotations

import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from rosgraph_msgs.msg import Clock

from lp_attention.core.errors import InputError
from lp_attention.media.bags import Bag, Record, message_types
from lp_attention.retina.calibration import CameraSettings
from lp_attention.retina.encodings import INFRARED_OR_DEPTH, is_depth_topic
from lp_attention.ros import interface
from lp_attention.ros.heads.model import HeadModel
from lp_attention.ros.messages import time_message
from lp_attention.ros.playlist import playlist
from lp_attention.ros.runtime.health import Health
from lp_attention.ros.runtime.inputs import installed
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.settings import camera_on_topic

_PERIOD = 0.01
_LONGEST_TICK = 0.05
"""A player that is held up slows down. Catching up would send frames only to have them dropped."""
_SETTLING = 1.0
"""Seconds for the other nodes to connect before the first message, and to finish after the last."""


class BagPlayerNode(BaseNode):
    """Starts once the pictures have a subscriber, and stands still during a pause."""

    interface = interface.BAG_PLAYER

    def __init__(self) -> None:
        super().__init__()
        if not self.settings.bag.path:
            raise InputError("Name the bag to play: --ros-args -p bag.path:=PATH.")
        self._stack = ExitStack()
        self._bag = self._stack.enter_context(Bag(Path(self.settings.bag.path).expanduser()))
        for line in self._bag.damage:
            self.get_logger().warning(line)
        topics = playlist(self._bag, self.settings, self.get_logger().info)
        self._topics = {name: topic for name, topic in topics.items() if installed(topic)}
        publishers = {topic: self.advertise(topic) for topic in set(self._topics.values())}
        self._outlets = {name: publishers[topic] for name, topic in self._topics.items()}
        self._pictures = next(iter(self._topics))
        camera = self._topics[self._pictures] != interface.CORTICAL
        self._rectified = camera_on_topic(CameraSettings(), self._pictures).rectified
        self._infrared = (
            camera
            and self._pictures not in self._bag.cameras()
            and not is_depth_topic(self._pictures)
        )
        self._clock_publisher = self.advertise(interface.CLOCK)
        has_tf = any("static" not in name for name in self._bag.of_type(interface.TF.type))
        self._model = None if has_tf else HeadModel(self, self.settings.camera.roll_deg)
        self._optical, self._frames = "", 0
        head = self.settings.head
        self._joints = dict(zip((head.pan_joint, head.tilt_joint), head.forward))
        self._ticked, self._idle = time.monotonic(), 0.0
        self._rewind()
        self.get_logger().info(f"Playing {', '.join(self._topics)}.")
        self.every(_PERIOD, self._tick)

    def health(self) -> Health:
        pictures = self._outlets[self._pictures]
        waiting = not self._frames and not pictures.get_subscription_count()
        problem = f"Waiting for a subscriber to {pictures.topic_name}." if waiting else ""
        return Health(problem, {"topic": self._pictures, "frames": self._frames})

    def stop(self) -> None:
        self._stack.close()

    def _rewind(self) -> None:
        self._records = self._bag.records(self._topics)
        self._next = next(self._records, None)
        self._time_ns = self._next.time_ns if self._next else 0

    def _tick(self) -> None:
        now = time.monotonic()
        elapsed, self._ticked = min(now - self._ticked, _LONGEST_TICK), now
        if self._next is None:
            self._idle += elapsed
            if self.settings.bag.loop and not self.failure:
                self._rewind()
            elif self._idle > 2 * _SETTLING:
                self.finished = True
                self.get_logger().info(f"The bag has ended, after {self._frames} frames.")
            return
        if self._idle < _SETTLING:
            self._idle += elapsed if self._outlets[self._pictures].get_subscription_count() else 0
        else:
            self._time_ns += round(elapsed * self.settings.bag.rate * 1e9)
        self._clock_publisher.publish(Clock(clock=time_message(self._time_ns / 1e9)))
        while self._idle >= _SETTLING and self._next and self._next.time_ns <= self._time_ns:
            self.guarded(self._next.topic, self._play, self._next)
            try:
                self._next = next(self._records, None)
            except InputError as error:
                self._next, self.failure = None, str(error)

    def _play(self, record: Record) -> None:
        self._outlets[record.topic].publish(self._as_played(record))
        self._frames += record.topic == self._pictures
        if self._model is None:
            return
        if self._topics[record.topic] == interface.JOINT_STATES:
            with suppress(InputError):
                state = self._bag.decode(record)
                known = {n: x for n, x in zip(state.name, state.position) if n in self._joints}
                self._joints |= {name: x for name, x in known.items() if abs(x) < 100}
        elif record.topic == self._pictures:
            self._optical = self._optical or self._bag.decode(record).header.frame_id
            pan, tilt = self._joints.values()
            self._model.publish((pan, tilt), self._optical, time_message(record.time_ns / 1e9))

    def _as_played(self, record: Record) -> bytes:
        """The camera is played under our own name, so its messages must say what its name did."""
        if self._rectified and self._topics[record.topic] == interface.CAMERA_INFO:
            info = self._bag.decode(record)
            projection = info.p.reshape(3, 4)[:, :3].ravel()
            message = replace(info, d=info.d[:0], k=projection if projection.any() else info.k)
        elif self._infrared and record.topic == self._pictures:
            message = self._bag.decode(record)
            field = "encoding" if hasattr(message, "encoding") else "format"
            setattr(message, field, getattr(message, field).replace(INFRARED_OR_DEPTH, "mono16"))
        else:
            return self._bag.cdr(record)
        return bytes(message_types().serialize_cdr(message, record.type))


def make_nodes() -> list[BaseNode]:
    """The nodes of the `bag_player` executable."""
    return [BagPlayerNode()]
