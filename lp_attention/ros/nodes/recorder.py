"""The recorder node, for machines without rosbag2."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from operator import itemgetter
from pathlib import Path

from lp_attention.core.errors import InputError
from lp_attention.media.bags import BagWriter
from lp_attention.ros import interface
from lp_attention.ros.cameras import image_topic
from lp_attention.ros.heads.channels import command_topics
from lp_attention.ros.interface import Topic
from lp_attention.ros.runtime.batches import QueuedInput
from lp_attention.ros.runtime.health import Health
from lp_attention.ros.runtime.inputs import installed
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.ros.settings import NodeSettings

_TAKE_EVERY = 0.02
_FLUSH_EVERY = 0.1
"""Seconds of messages that are lost if the process is killed."""
_LINGER = 0.5


class RecorderNode(BaseNode):
    """Writes each message under its topic's full name and the time of its arrival.

    That time is the middleware's, so that a slow disk does not change what a replay sees.
    """

    interface = interface.RECORDER

    def __init__(self, defaults: NodeSettings | None = None) -> None:
        super().__init__(defaults)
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
        self._sources, self._written_ns = dict(map(self._record, topics)), 0
        self.every(_TAKE_EVERY, self._write)
        self.every(_FLUSH_EVERY, self._flush)

    def health(self) -> Health:
        pictures = next(iter(self._sources))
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
            time.sleep(_TAKE_EVERY)
            self._write()
        with self._writing():
            self._stack.close()

    def set_paused(self, paused: bool) -> None:
        self._write()
        self._flush()
        super().set_paused(paused)

    def _record(self, topic: Topic) -> tuple[QueuedInput, Topic]:
        name = self.resolved(topic.name)
        if topic in interface.REQUESTS:
            # Only its name tells a replay what it is, so a remapping is undone.
            name = f"{self.get_namespace().rstrip('/')}/{topic.name}"
        depth = 30 if topic.type == interface.IMAGE.type else 200
        history = topic.type == interface.CAMERA_INFO.type
        self.add_input(source := QueuedInput(self, topic, depth=depth, history=history))
        return source, topic._replace(name=name)

    def _write(self) -> None:
        batch = [
            (arrived, topic, data)
            for source, topic in self._sources.items()
            for data, arrived in source.take_all()
        ]
        now_ns, unix = self.get_clock().now().nanoseconds, time.time()
        # A simulator's clock may run at any speed, or start again.
        earliest = min(self._written_ns, now_ns)
        with self._writing():
            for arrived, topic, data in sorted(batch, key=itemgetter(0)):
                self._written_ns = max(now_ns - round(1e9 * max(unix - arrived, 0)), earliest)
                self._bag.write_cdr(
                    topic.name, topic.type, self._written_ns, data, latched=topic.latched
                )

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
