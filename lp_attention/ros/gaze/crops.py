"""Pictures of the faces, cut from the camera's own frames."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.people.face import Face
from lp_attention.retina.camera import Camera
from lp_attention.retina.encodings import Frame
from lp_attention.retina.rasters import Raster
from lp_attention.ros.cameras import decoder_for, image_topic
from lp_attention.ros.messages import nanoseconds
from lp_attention.ros.runtime.inputs import Input
from lp_attention.ros.runtime.node import BaseNode

_KEPT = 8


def _key(header: Any) -> tuple[int, str]:
    """Two cameras on one topic may share their stamps."""
    return nanoseconds(header.stamp), header.frame_id


class Cropper:
    """Joins each frame's faces with its image, whichever comes first, while it is `wanted`.

    `deliver` gets each face, with the frame, its camera and its header. With `in_process` it does
    not receive every frame a second time, but is shown each one.
    """

    def __init__(
        self,
        node: BaseNode,
        deliver: Callable[[Face, Frame, Camera, Any], None],
        *,
        in_process: bool,
    ) -> None:
        self._deliver, self._decoder, self._wanted = deliver, decoder_for(node), False
        self._input: Input | None = None
        if not in_process:
            self._input = node.listen(
                image_topic(node), self._on_image, depth=2, in_place=True, wanted=False
            )
        self._images: deque[tuple[Any, Raster]] = deque(maxlen=1 if in_process else _KEPT)
        self._faces: deque[tuple[tuple[int, str], list[Face], Camera]] = deque(maxlen=_KEPT)

    @property
    def wanted(self) -> bool:
        """Whether it takes in the camera's frames."""
        return self._wanted

    @wanted.setter
    def wanted(self, wanted: bool) -> None:
        if wanted != self._wanted:
            self._wanted = wanted
            self._images.clear()
            self._faces.clear()
            if self._input:
                self._input.wanted = wanted
                self._input.poll()

    def add(self, faces: list[Face], camera: Camera, header: Any) -> None:
        """Take in the faces of a frame."""
        for image in reversed(self._images):
            if _key(image[0]) == _key(header):
                self._cut(header, image[1], faces, camera)
                return
        self._faces.append((_key(header), faces, camera))

    def show(self, header: Any, raster: Raster) -> None:
        """Take in a frame."""
        for waiting in self._faces:
            if waiting[0] == _key(header):
                self._faces.remove(waiting)
                self._cut(header, raster, waiting[1], waiting[2])
                return
        if self._wanted:
            self._images.append((header, raster))

    def _on_image(self, image: Any) -> None:
        self.show(image.header, self._decoder.raster(image))

    def _cut(self, header: Any, raster: Raster, faces: list[Face], camera: Camera) -> None:
        frame = Frame(raster.pixels, raster.rgb)
        for face in faces:
            self._deliver(face, frame, camera, header)


def cropped(face: Face, frame: Frame, camera: Camera) -> Pixels | None:
    """A face's own pixels in BGR, turned upright by quarters. None if it is outside the frame."""
    rows = slice(max(round(face.y), 0), max(round(face.y + face.height), 0))
    columns = slice(max(round(face.x), 0), max(round(face.x + face.width), 0))
    if not (pixels := frame.pixels[rows, columns]).size:
        return None
    return np.rot90(frame._replace(pixels=pixels).bgr(), _quarters(camera))


def aligned(face: Face, frame: Frame, camera: Camera) -> Pixels:
    """The same box, turned about its middle until the eyes are level, if they were found."""
    angle = camera.roll
    if face.eyes:
        across, down = np.subtract(face.eyes.right, face.eyes.left)
        angle = math.atan2(down, across)
    sides = (face.height, face.width) if _quarters(camera) % 2 else (face.width, face.height)
    width, height = (max(round(side), 1) for side in sides)
    # OpenCV counts from the middle of the first pixel.
    middle = face.x + face.width / 2 - 0.5, face.y + face.height / 2 - 0.5
    turn = cv2.getRotationMatrix2D(middle, math.degrees(angle), 1.0)
    turn[:, 2] += np.subtract(((width - 1) / 2, (height - 1) / 2), middle)
    return frame._replace(pixels=cv2.warpAffine(frame.pixels, turn, (width, height))).bgr()


def _quarters(camera: Camera) -> int:
    return round(camera.roll / (math.pi / 2))
