"""Points, boxes and poses as plain floats, which are faster than arrays at these sizes."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

import numpy as np

from lp_attention.core.arrays import Floats

Pair = tuple[float, float]
"""Pan and tilt, or a lower and an upper limit."""
Vector = tuple[float, float, float]
Planar = tuple[float, float, float]
"""x, y and yaw of one upright frame in another."""
UNMOVED: Planar = (0.0, 0.0, 0.0)


class Box(Protocol):
    """Anything that has a box in a frame, by its centre."""

    @property
    def u(self) -> float: ...
    @property
    def v(self) -> float: ...
    @property
    def width(self) -> float: ...
    @property
    def height(self) -> float: ...


class Pose(NamedTuple):
    """The optical frame in an upright frame: a rotation, row by row, and the lens's position."""

    rotation: tuple[float, ...]
    origin: Vector

    @property
    def matrix(self) -> Floats:
        """The rotation as a 3×3 array."""
        return np.array(self.rotation).reshape(3, 3)

    def turn(self, x: float, y: float, z: float) -> Vector:
        """An optical direction in the upright frame."""
        a, b, c, d, e, f, g, h, i = self.rotation
        return a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z

    def place(self, point: Vector) -> Vector:
        """An optical point in the upright frame."""
        (x, y, z), origin = self.turn(*point), self.origin
        return x + origin[0], y + origin[1], z + origin[2]

    def see(self, point: Vector) -> Vector:
        """The inverse of `place`."""
        a, b, c, d, e, f, g, h, i = self.rotation
        origin = self.origin
        x, y, z = point[0] - origin[0], point[1] - origin[1], point[2] - origin[2]
        return a * x + d * y + g * z, b * x + e * y + h * z, c * x + f * y + i * z


def carry(frame: Planar, point: Vector) -> Vector:
    """A point of `frame` in the frame's parent."""
    cos, sin = math.cos(frame[2]), math.sin(frame[2])
    x, y, z = point
    return frame[0] + cos * x - sin * y, frame[1] + sin * x + cos * y, z


def compose(outer: Planar, inner: Planar) -> Planar:
    """The frame `inner`, which is given in `outer`, in the parent of `outer`."""
    x, y, _ = carry(outer, inner)
    return x, y, outer[2] + inner[2]


def invert(frame: Planar) -> Planar:
    """The parent as seen from `frame`."""
    x, y, _ = carry((0.0, 0.0, -frame[2]), frame)
    return -x, -y, -frame[2]


def clamp(value: float, low: float, high: float) -> float:
    """The nearest number from `low` to `high`."""
    return low if value < low else min(value, high)


def apart(one: Pair, other: Pair) -> float:
    """The larger of the two joints' differences."""
    return max(abs(one[0] - other[0]), abs(one[1] - other[1]))
