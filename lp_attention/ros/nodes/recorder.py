"""The recorder node, for machines without rosbag2."""

from __future__ import annotations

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
from lp_attention.ros.runtime.node import BaseNode

_FLUSH_EVERY = 0.1
"""Seconds of messages that are lost if the process is killed."""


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
        topics += [interface.JOINT_STATES._replace(name=names.joint_states)]
        if settings.head.command not in ("action", "none"):
            topics += command_topics(self)
        self._stack = ExitStack()
        self._bag = self._stack.enter_context(BagWriter(Path(settings.record.path).expanduser()))
        self._sources = [
            self.listen(topic, partial(self._write, self.resolved(topic.name), topic), depth=30,
                        history=topic.type == interface.CAMERA_INFO.type, raw=True)
            for topic in topics
        ]  # fmt: skip
        self.every(_FLUSH_EVERY, self._flush)

    def health(self) -> Health:
        pictures = self._sources[0]
        counts: dict[str, object] = {source.name: source.received for source in self._sources}
        return Health("" if pictures.received else pictures.silence(), counts)

    def stop(self) -> None:
        with self._writing():
            self._stack.close()

    def set_paused(self, paused: bool) -> None:
        self._flush()
        super().set_paused(paused)

    def _write(self, name: str, topic: Topic, data: bytes) -> None:
        with self._writing():
            self._bag.write_cdr(name, topic.type, self.get_clock().now().nanoseconds, data)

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
