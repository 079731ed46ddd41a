"""A camera as a stream of decoded frames: from its topics, or opened in this process."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from lp_attention.core.arrays import Pixels
from lp_attention.media.one_camera import OneCamera
from lp_attention.retina.calibration import Calibration
from lp_attention.retina.camera import Camera
from lp_attention.retina.encodings import Decoder, Frame, refuse_tiny
from lp_attention.retina.rasters import Raster
from lp_attention.ros.interface import CAMERA_INFO, COMPRESSED, IMAGE, Topic
from lp_attention.ros.messages import seconds
from lp_attention.ros.own_camera import OwnCamera
from lp_attention.ros.runtime.health import Health, Meter
from lp_attention.ros.runtime.inputs import Input
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.ros.runtime.routes import ROUTES
from lp_attention.ros.runtime.transport import SOCKET_BUFFER, socket_buffer_limit
from lp_attention.settings import camera_on_topic

_SUFFIX = "/compressed"
_FIRST_FRAMES = 60
_SHARED_QUEUE = 4
_LARGE_FRAME = 400_000
"""Bytes above which Fast DDS's default buffers lose frames."""


class Capture(NamedTuple):
    """A frame with its camera model and its message's header."""

    raster: Raster
    camera: Camera
    header: Any

    @property
    def frame(self) -> Frame:
        """All its pixels, which may have to be converted first."""
        return Frame(self.raster.pixels, self.raster.rgb)


def image_topic(node: BaseNode) -> Topic:
    """The camera's topic. As in image_transport, remapping the base name moves both transports."""
    name = node.settings.topics.image
    base = node.resolved(name)
    if base.endswith(_SUFFIX):
        return COMPRESSED._replace(name=name)
    if node.settings.image_transport == "compressed":
        return COMPRESSED._replace(name=base + _SUFFIX)
    return IMAGE._replace(name=name)


def decoder_for(node: BaseNode) -> Decoder:
    """A decoder for the camera's topic, which reads infrared if the user has named the topic."""
    name = node.resolved(image_topic(node).name).removesuffix(_SUFFIX)
    usual = f"{node.get_namespace().rstrip('/')}/{IMAGE.name}"
    return Decoder("" if name == usual else name)


class CameraInput:
    """Calls back with the newest frame, and says why there is none.

    With `trust_info`, a valid camera_info is used whatever `camera.measured` says.
    """

    def __init__(
        self, node: BaseNode, callback: Callable[[Capture], None], *, trust_info: bool = False
    ) -> None:
        topic = image_topic(node)
        settings = camera_on_topic(node.settings.camera, node.resolved(topic.name))
        self.calibration = Calibration(
            replace(settings, measured=False) if trust_info else settings
        )
        self._node, self._callback = node, callback
        self._decoder, self._meter = decoder_for(node), Meter()
        self._format, self._bytes, self._dropped = "", 0, 0
        self._one = OneCamera()
        info = CAMERA_INFO._replace(name=node.settings.topics.camera_info)
        self._info = node.listen_in_batches(
            info,
            self._on_info,
            newest_only=True,
            history=True,
        )
        self._images: Input | OwnCamera
        if node.settings.source.source:
            self._images = OwnCamera(node, topic, self._on_pixels)
        else:
            self._images = node.listen(topic, self._on_image, in_place=True)

    def health(self) -> Health:
        values = {
            **self._meter.read(),
            "image": self._format,
            "camera model": self.calibration.source,
        }
        if isinstance(self._images, OwnCamera):
            problem = f"No frames. {self._images.silence()}" if self._meter.silent else ""
            return Health(problem, {**values, "source": self._images.name})
        values["reliability"] = "reliable" if self._images.reliable else "best-effort"
        values["transport"] = ROUTES.describe(self._images.name)
        values["publishers"] = self._images.publishers
        dropping, self._dropped = self._meter.dropped > self._dropped + 2, self._meter.dropped
        if self._meter.silent:
            return Health(
                f"No frames. {self._images.silence()}{self._other_transport(self._images)}", values
            )
        if clash := self._one.clash(time.monotonic()):
            return Health(f"{self._images.name}: {clash}", values)
        if dropping and self._bytes > _LARGE_FRAME and socket_buffer_limit() < SOCKET_BUFFER:
            advice = f"run `sudo sysctl net.core.rmem_max={SOCKET_BUFFER}` and start again"
            return Health(f"Large frames are being lost. If the CPU is not busy, {advice}.", values)
        return Health("", values)

    def _on_info(self, message: Any, _age: float) -> None:
        if not self._one.describes_another(message.header):
            self.calibration.update(message)

    def _on_image(self, message: Any) -> None:
        began, self._bytes = time.monotonic(), len(message.data)
        assert isinstance(self._images, Input)
        if not self._one.admits(message, began, self._images.publishers):
            # Or else the other camera's messages would push ours out of the queues.
            self._images.deepen(_SHARED_QUEUE)
            self._info.deepen(_SHARED_QUEUE)
            return
        encoding = getattr(message, "encoding", "compressed")
        self._deliver(self._decoder.raster(message), message.header, encoding, began)

    def _on_pixels(self, pixels: Pixels, header: Any) -> None:
        self._deliver(Raster(pixels), header, "bgr8", time.monotonic())

    def _deliver(self, raster: Raster, header: Any, encoding: str, began: float) -> None:
        height, width = raster.height, raster.width
        refuse_tiny(width, height)
        # A camera's info may come before the graph shows its publisher.
        if self._info.publishers or self._meter.frames < _FIRST_FRAMES:
            self._info.drain()
        self._callback(Capture(raster, self.calibration.camera(width, height), header))
        self._meter.add(seconds(header.stamp), began)
        self._format = f"{width}x{height} {encoding}"

    def _other_transport(self, images: Input) -> str:
        if not images.publishers and self._node.count_publishers(images.name + _SUFFIX):
            return f" {images.name}{_SUFFIX} exists: set image_transport to compressed."
        return ""
