"""Pictures of the faces, cut from the camera's own frames."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.people.face import Face
from lp_attention.retina.camera import Camera
from lp_attention.ros.cameras import decoder_for, image_topic
from lp_attention.ros.messages import nanoseconds
from lp_attention.ros.runtime.node import BaseNode

_KEPT = 8


def _key(header: Any) -> tuple[int, str]:
    """Two cameras on one topic may share their stamps."""
    return nanoseconds(header.stamp), header.frame_id


class Cropper:
    """Joins each frame's faces with its image, whichever comes first, while it is `wanted`.

    `deliver` gets each face, its BGR pixels and the frame's header.
    """

    def __init__(self, node: BaseNode, deliver: Callable[[Face, Pixels, Any], None]) -> None:
        self._deliver, self._decoder = deliver, decoder_for(node)
        self._input = node.listen(
            image_topic(node), self._on_image, depth=2, in_place=True, wanted=False
        )
        self._images: deque[Any] = deque(maxlen=_KEPT)
        self._faces: deque[tuple[tuple[int, str], list[Face], Camera]] = deque(maxlen=_KEPT)

    @property
    def wanted(self) -> bool:
        """Whether it subscribes to the camera."""
        return self._input.wanted

    @wanted.setter
    def wanted(self, wanted: bool) -> None:
        if wanted != self._input.wanted:
            self._input.wanted = wanted
            self._input.poll()
            self._images.clear()
            self._faces.clear()

    def add(self, faces: list[Face], camera: Camera, header: Any) -> None:
        """Take in the faces of a frame."""
        key = _key(header)
        for image in reversed(self._images):
            if _key(image.header) == key:
                self._cut(image, faces, camera)
                return
        self._faces.append((key, faces, camera))

    def _on_image(self, image: Any) -> None:
        key = _key(image.header)
        for waiting in self._faces:
            if waiting[0] == key:
                self._faces.remove(waiting)
                self._cut(image, *waiting[1:])
                return
        self._images.append(image)

    def _cut(self, image: Any, faces: list[Face], camera: Camera) -> None:
        frame = self._decoder.decode(image)
        for face in faces:
            rows = slice(max(round(face.y), 0), max(round(face.y + face.height), 0))
            columns = slice(max(round(face.x), 0), max(round(face.x + face.width), 0))
            if (pixels := frame.pixels[rows, columns]).size:
                upright = np.rot90(
                    frame._replace(pixels=pixels).bgr(), round(camera.roll / (math.pi / 2))
                )
                self._deliver(face, upright, image.header)
