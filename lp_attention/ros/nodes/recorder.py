"""The recorder node, for machines without rosbag2."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from lp_attention.core.errors import InputError
from lp_attention.media.bags import BagWriter
from lp_attention.ros import interface
from lp_attention.ros.cameras import image_topic
from lp_attention.ros.heads.channels import command_topics
from lp_attention.ros.interface import Topic
from lp_attention.ros.runtime.health import Health
from lp_attention.ros.runtime.inputs import Input, installed
from lp_attention.ros.runtime.node import BaseNode

_FLUSH_EVERY = 0.1
"""Seconds of messages that are lost if the process is killed."""
_LINGER = 0.5


class RecorderNode(BaseNode):
    """Writes each message as it came, under its topic's full name."""

    interface = interface.RECORDER

    def __init__(self) -> None:
        super().__init__()
        settings, names = self.settings, self.settings.topics
        if not settings.record.path:
            raise InputError("Name the bag to write: --ros-args -p record.path:=PATH.")
        if settings.record.images == "camera":
            topics = [image_topic(self), interface.CAMERA_INFO._replace(name=names.camera_info)]
        else:
            topics = [interface.CORTICAL, interface.SAMPLING]
        topics += [
            interface.JOINT_STATES._replace(name=names.joint_states),
            interface.DEPTH._replace(name=names.depth),
            *interface.REQUESTS,
            interface.EVENTS,
            interface.FACES,
            *filter(installed, (interface.ODOMETRY, interface.TF, interface.TF_STATIC)),
        ]
        if settings.head.command not in ("action", "none"):
            topics += command_topics(self)
        self._stack = ExitStack()
        self._bag = self._stack.enter_context(BagWriter(Path(settings.record.path).expanduser()))
        self._sources = list(map(self._record, topics))
        self.every(_FLUSH_EVERY, self._flush)

    def health(self) -> Health:
        pictures = self._sources[0]
        counts: dict[str, object] = {
            source.name: source.received
            for source in self._sources
            if source.publishers or source.received
        }
        return Health("" if pictures.received else pictures.silence(), counts)

    def stop(self) -> None:
        # Nodes that are stopped with us still send their last events and the brake.
        end = time.monotonic() + _LINGER
        while time.monotonic() < end and not (self.failure or self.paused):
            time.sleep(_LINGER / 50)
            for source in self._sources:
                source.take_waiting()
        with self._writing():
            self._stack.close()

    def set_paused(self, paused: bool) -> None:
        self._flush()
        super().set_paused(paused)

    def _record(self, topic: Topic) -> Input:
        name = self.resolved(topic.name)
        if topic in interface.REQUESTS:
            # Only its name tells a replay what it is, so a remapping is undone.
            name = f"{self.get_namespace().rstrip('/')}/{topic.name}"
        depth = 30 if topic.type == interface.IMAGE.type else 200
        write, history = partial(self._write, name, topic), topic.type == interface.CAMERA_INFO.type
        return self.listen(topic, write, depth=depth, history=history, raw=True)

    def _write(self, name: str, topic: Topic, data: bytes) -> None:
        with self._writing():
            now = self.get_clock().now().nanoseconds
            self._bag.write_cdr(name, topic.type, now, data, latched=topic.latched)

    def _flush(self) -> None:
        with self._writing():
            self._bag.flush()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.failure, self.finished = self.failure or str(error), True


def make_nodes() -> list[BaseNode]:
    """The nodes of the `recorder` executable."""
    return [RecorderNode()]
