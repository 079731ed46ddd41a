"""The pictures that people look at: the annotated camera view, and the panel beside it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.detection.candidates import Candidate, Eyes, Kind
from lp_attention.people.evidence import SEEN
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.encodings import Frame
from lp_attention.retina.grid import SPOT_OBJECT, SPOT_SIDE
from lp_attention.retina.sampling import halve
from lp_attention.retina.unwarp import retinal_image

Colour = tuple[int, int, int]

# Okabe and Ito's palette, in BGR, which colour-blind people can tell apart.
FOVEA: Colour = (233, 180, 86)
ATTENDED: Colour = (66, 228, 240)
FACE: Colour = (115, 200, 0)
PROPOSED: Colour = (0, 159, 230)
REJECTED: Colour = (0, 70, 213)
MOTION: Colour = (167, 121, 204)
OWNED: Colour = (178, 114, 0)
_WHITE: Colour = (255, 255, 255)
_BACKGROUND: Colour = (32, 32, 32)
COLOURS = (FOVEA, ATTENDED, FACE, PROPOSED, REJECTED, MOTION, OWNED, _WHITE, _BACKGROUND)
_FONT, _FONT_SCALE, _LINE_HEIGHT, _GAP = cv2.FONT_HERSHEY_SIMPLEX, 0.4, 20, 4
_RETINAL_WIDTH = 480


def draw_view(
    frame: Frame,
    cortex: Cortex,
    candidates: Iterable[Candidate] = (),
    faces: Iterable[Any] = (),
    *,
    attended: int = 0,
    width: int | None = None,
) -> Pixels:
    """The camera image in BGR, `width` pixels wide, with the look and what it found drawn on it.

    A face has id, x, y, width, height, score and eyes. `attended` is the id to set apart.
    """
    camera = cortex.camera
    scale = width / camera.width if width else 1.0
    size = round(camera.width * scale), max(1, round(camera.height * scale))
    canvas = _Canvas(Frame(_resized(frame.pixels, size), frame.rgb).bgr(), scale)
    seen_eyes = []
    for found in candidates:
        canvas.box(found.u, found.v, found.width, found.height, _colour(found))
        seen_eyes.append(found.eyes)
    _draw_look(canvas, cortex)
    for face in faces:
        colour = ATTENDED if face.id == attended else FACE
        u, v = face.x + face.width / 2, face.y + face.height / 2
        canvas.box(u, v, face.width, face.height, colour, bold=True)
        canvas.label(*canvas.point(face.x, face.y), f"#{face.id} {face.score:.2f}", colour)
        seen_eyes.append(face.eyes)
    _draw_eyes(canvas, [eyes for eyes in seen_eyes if eyes is not None])
    return canvas.image


def draw_panel(
    frame: Frame,
    cortex: Cortex,
    candidates: Iterable[Candidate] = (),
    faces: Iterable[Any] = (),
    *,
    attended: int = 0,
    height: int = 270,
    caption: str = "",
) -> Pixels:
    """The camera, cortical and retinal views side by side, each `height` pixels high, in BGR."""
    camera, cortical = cortex.camera, cortex.pack()
    width = max(1, round(camera.width * height / camera.height))
    views = {
        "camera": draw_view(frame, cortex, candidates, faces, attended=attended, width=width),
        "cortical image": cortical,
        "what the retina saw": draw_retinal(cortex, min(width, _RETINAL_WIDTH)),
    }
    widths = width, round(cortical.shape[1] * height / cortical.shape[0]), width
    shape = height + _LINE_HEIGHT, sum(widths) + 2 * _GAP, 3
    panel = np.full(shape, _BACKGROUND[0], np.uint8)
    left = 0
    for (title, view), across in zip(views.items(), widths):
        panel[_LINE_HEIGHT:, left : left + across] = Frame(_resized(view, (across, height))).bgr()
        heading = f"{title}   {caption}" if title == "camera" else title
        _text(panel[:_LINE_HEIGHT, left : left + across], _GAP, _LINE_HEIGHT - 6, heading, _WHITE)
        left += across + _GAP
    return panel


def draw_retinal(cortex: Cortex, width: int = _RETINAL_WIDTH) -> Pixels:
    """The frame as the rings and the fovea saw it, in BGR."""
    height = max(1, round(cortex.camera.height * width / cortex.camera.width))
    return Frame(retinal_image(cortex, width, height)).bgr()


class _Canvas:
    """A picture that is drawn on in camera pixels."""

    def __init__(self, image: Pixels, scale: float) -> None:
        self.image, self._scale = image, scale
        self._stroke = max(1, round(max(image.shape[:2]) / 1000))

    def point(self, u: float, v: float) -> tuple[int, int]:
        # OpenCV takes 32-bit coordinates, and a candidate from the network may lie anywhere.
        x, y = (int(min(1e6, max(-1e6, value * self._scale))) for value in (u, v))
        return x, y

    def box(
        self, u: float, v: float, width: float, height: float, colour: Colour, *, bold: bool = False
    ) -> None:
        first = self.point(u - width / 2, v - height / 2)
        last = self.point(u + width / 2, v + height / 2)
        cv2.rectangle(self.image, first, last, colour, self._stroke * (2 if bold else 1))

    def circle(self, u: float, v: float, radius: float, colour: Colour) -> None:
        drawn = min(max(1, round(radius * self._scale)), 10_000)
        cv2.circle(self.image, self.point(u, v), drawn, colour, 2 * self._stroke, cv2.LINE_AA)

    def corners(self, u: float, v: float, side: float, colour: Colour) -> None:
        for x_sign, y_sign in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
            x, y = self.point(u + x_sign * side / 2, v + y_sign * side / 2)
            arm = 4 * self._stroke
            bracket = np.array([(x - x_sign * arm, y), (x, y), (x, y - y_sign * arm)], np.int32)
            cv2.polylines(self.image, [bracket], False, colour, self._stroke)

    def cross(self, u: float, v: float, colour: Colour) -> None:
        side = 6 * self._stroke
        cv2.drawMarker(self.image, self.point(u, v), colour, cv2.MARKER_CROSS, side, self._stroke)

    def label(self, x: int, y: int, text: str, colour: Colour) -> None:
        """Text on a plate that stands on a point of the picture, moved into view if need be."""
        (width, height), _ = cv2.getTextSize(text, _FONT, _FONT_SCALE * self._stroke, self._stroke)
        x, y = (max(0, min(x, self.image.shape[1] - width)), max(height + _GAP, y - self._stroke))
        cv2.rectangle(self.image, (x, y - height - _GAP), (x + width, y), colour, cv2.FILLED)
        _text(self.image, x, y - _GAP // 2, text, _BACKGROUND, self._stroke)


def _draw_look(canvas: _Canvas, cortex: Cortex) -> None:
    """The fovea as a circle with a cross, and each spot by its corners."""
    grid, look = cortex.grid, cortex.look
    canvas.circle(look.u, look.v, max(grid.fovea / 2, grid.inner) * look.pitch, FOVEA)
    canvas.cross(look.u, look.v, FOVEA)
    for spot in look.spots:
        canvas.corners(spot.u, spot.v, spot.size * SPOT_SIDE / SPOT_OBJECT, _WHITE)


def _draw_eyes(canvas: _Canvas, pairs: Sequence[Eyes]) -> None:
    """Mark every eye, and show the first ownership map in the bottom left corner."""
    for eyes in pairs:
        canvas.cross(*eyes.left, _WHITE)
        canvas.cross(*eyes.right, _WHITE)
    maps = [(eyes.ownership, eyes.occluded) for eyes in pairs if eyes.ownership is not None]
    if not maps or not maps[0][0].size:
        return
    ownership, occluded = maps[0]
    rows, columns = canvas.image.shape[:2]
    width = max(1, columns // 4)
    height = max(1, min(rows // 3, width * ownership.shape[0] // ownership.shape[1]))
    share = np.clip(ownership, 0, 1)[..., None]
    shades = (share * OWNED + (1 - share) * REJECTED).astype(np.uint8)
    inset = cv2.resize(shades, (width, height), interpolation=cv2.INTER_NEAREST)
    inset[:, width // 2] = _WHITE
    canvas.image[-height:, :width] = inset
    canvas.label(0, rows - height, f"eyes {1 - occluded:.0%} seen", _WHITE)


def _colour(candidate: Candidate) -> Colour:
    if candidate.kind is Kind.VERIFIED:
        return FACE if candidate.score >= SEEN else REJECTED
    return MOTION if candidate.kind is Kind.MOTION else PROPOSED


def _text(image: Pixels, x: int, y: int, text: str, colour: Colour, stroke: int = 1) -> None:
    cv2.putText(image, text, (x, y), _FONT, _FONT_SCALE * stroke, colour, stroke, cv2.LINE_AA)


def _resized(image: Pixels, size: tuple[int, int]) -> Pixels:
    """Four bilinear samples a pixel when shrinking: near the area filter, at a bounded cost."""
    if image.shape[1::-1] == size:
        return image
    if image.shape[1] > 2 * size[0]:
        return halve(cv2.resize(image, (2 * size[0], 2 * size[1])))
    return cv2.resize(image, size)
