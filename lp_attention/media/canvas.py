"""Lines and labels in camera pixels, whose weight follows the size of the picture."""

from __future__ import annotations

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.retina.encodings import Frame
from lp_attention.retina.sampling import halve

Colour = tuple[int, int, int]
Edges = tuple[float, float, float, float]
"""Left, top, right and bottom."""

WHITE: Colour = (255, 255, 255)
DARK: Colour = (32, 32, 32)
FONT = cv2.FONT_HERSHEY_SIMPLEX
_USUAL_SIDE = 640
"""A picture whose longer side is this many pixels gets thin lines of one pixel."""
_FONT_SCALE, _SMALLEST_FONT_SCALE = 0.45, 0.35


class Canvas:
    """A copy of a frame in BGR, `width` pixels wide, to draw on."""

    def __init__(self, frame: Frame, width: int | None = None) -> None:
        rows, columns = frame.pixels.shape[:2]
        self._scale = width / columns if width else 1.0
        size = round(columns * self._scale), max(1, round(rows * self._scale))
        self.image = Frame(resized(frame.pixels, size), frame.rgb).bgr()
        self._unit = max(size) / _USUAL_SIDE

    def point(self, u: float, v: float) -> tuple[int, int]:
        """The pixel of the picture for one of the camera."""
        # OpenCV takes 32-bit coordinates, and a candidate from the network may lie anywhere.
        x, y = (round(min(1e6, max(-1e6, value * self._scale))) for value in (u, v))
        return x, y

    def box(self, edges: Edges, colour: Colour, weight: float = 1) -> None:
        first, last = self.point(*edges[:2]), self.point(*edges[2:])
        cv2.rectangle(self.image, first, last, colour, self._outline(weight, last[0] - first[0]))

    def corners(self, edges: Edges, colour: Colour, weight: float = 1) -> None:
        (left, top), (right, bottom) = self.point(*edges[:2]), self.point(*edges[2:])
        arm = max(2, min(right - left, bottom - top) // 4)
        stroke = self._outline(weight, right - left)
        for x, across in ((left, arm), (right, -arm)):
            for y, down in ((top, arm), (bottom, -arm)):
                bracket = np.array([(x + across, y), (x, y), (x, y + down)], np.int32)
                cv2.polylines(self.image, [bracket], False, colour, stroke)

    def circle(self, u: float, v: float, radius: float, colour: Colour) -> None:
        drawn = min(max(1, round(radius * self._scale)), 10_000)
        cv2.circle(self.image, self.point(u, v), drawn, colour, self._stroke(1.5), cv2.LINE_AA)

    def cross(self, u: float, v: float, colour: Colour) -> None:
        stroke = self._stroke(1)
        cv2.drawMarker(self.image, self.point(u, v), colour, cv2.MARKER_CROSS, 6 * stroke, stroke)

    def label(self, x: int, y: int, text: str, colour: Colour) -> None:
        """Text on a plate that stands on a point of the picture, moved into view if need be."""
        size, stroke = max(_SMALLEST_FONT_SCALE, _FONT_SCALE * self._unit), self._stroke(0.9)
        (width, height), _ = cv2.getTextSize(text, FONT, size, stroke)
        margin = self._stroke(4)
        width, height = width + 2 * margin, height + 2 * margin
        x, y = max(0, min(x - stroke, self.image.shape[1] - width)), max(height, y)
        cv2.rectangle(self.image, (x, y - height), (x + width, y), colour, cv2.FILLED)
        origin = x + margin, y - margin - stroke
        cv2.putText(self.image, text, origin, FONT, size, DARK, stroke, cv2.LINE_AA)

    def _outline(self, weight: float, width: int) -> int:
        """A small box gets a thinner line, which would otherwise hide the face."""
        return min(self._stroke(weight), max(self._stroke(1), width // 16))

    def _stroke(self, weight: float) -> int:
        return max(1, round(weight * self._unit))


def resized(image: Pixels, size: tuple[int, int]) -> Pixels:
    """Four bilinear samples a pixel when shrinking: near the area filter, at a bounded cost."""
    if image.shape[1::-1] == size:
        return image
    if image.shape[1] > 2 * size[0]:
        return halve(cv2.resize(image, (2 * size[0], 2 * size[1])))
    return cv2.resize(image, size)
