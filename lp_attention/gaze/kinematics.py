"""Joint values to the camera's pose, and a point to the joint values that look at it.

Everything here runs for each face in each frame, where plain floats are faster than arrays.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lp_attention.arrays import Floats
from lp_attention.gaze.settings import HeadSettings, Pair, Vector

Planar = tuple[float, float, float]
"""x, y and yaw of one upright frame in another."""
UNMOVED: Planar = (0.0, 0.0, 0.0)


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


class Kinematics:
    """The geometry of one head. Bearings are angles left and up of forward."""

    def __init__(self, head: HeadSettings) -> None:
        self._head = head

    def bearing(self, joints: Pair) -> Pair:
        """The bearing of the optical axis."""
        head = self._head
        pan, tilt = joints[0] - head.forward[0], joints[1] - head.forward[1]
        return head.pan_sign * pan, head.tilt_sign * tilt

    def pose(self, joints: Pair, roll: float = 0.0, base: Planar = UNMOVED) -> Pose:
        """The camera's pose in the parent of `base`. `roll` is that of `Camera`."""
        pan, tilt = self.bearing(joints)
        cp, sp = math.cos(pan + base[2]), math.sin(pan + base[2])
        ct, st, cr, sr = math.cos(tilt), math.sin(tilt), math.cos(roll), math.sin(roll)
        # The head's own axes are forward (cp·ct, sp·ct, st), left (-sp, cp, 0) and up.
        ux, uy = -cp * st, -sp * st
        rotation = (
            *(sp * cr + ux * sr, sp * sr - ux * cr, cp * ct),
            *(-cp * cr + uy * sr, -cp * sr - uy * cr, sp * ct),
            *(ct * sr, -ct * cr, st),
        )
        (tx, ty, tz), (ox, oy, oz) = self._head.tilt_offset, self._head.camera_offset
        ahead, left = tx + ox * ct - oz * st, ty + oy
        x, y = base[0] + cp * ahead - sp * left, base[1] + sp * ahead + cp * left
        return Pose(rotation, (x, y, tz + ox * st + oz * ct))

    def aim(self, point: Vector) -> Pair:
        """Joint values that put a point of the base frame on the optical axis, limits aside."""
        head, (x, y, z) = self._head, point
        (tx, ty, tz), (_, oy, oz) = head.tilt_offset, head.camera_offset
        level = math.hypot(x, y)
        sideways = math.asin(clamp((ty + oy) / max(level, 1e-9), -1, 1))
        ahead, above = level * math.cos(sideways) - tx, z - tz
        raised = math.asin(clamp(oz / max(math.hypot(ahead, above), 1e-9), -1, 1))
        pan = head.forward[0] + head.pan_sign * (math.atan2(y, x) - sideways)
        tilt = head.forward[1] + head.tilt_sign * (math.atan2(above, ahead) - raised)
        middle = (head.pan_limits[0] + head.pan_limits[1]) / 2
        return middle + math.remainder(pan - middle, math.tau), tilt
