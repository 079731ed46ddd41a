"""Joint values to the camera's pose, and a point to the joint values that look at it.

Everything here runs for each face in each frame, where plain floats are faster than arrays.
"""

from __future__ import annotations

import math

from lp_attention.core.geometry import UNMOVED, Pair, Planar, Pose, Vector, carry, clamp
from lp_attention.head.settings import HeadSettings


class Kinematics:
    """The geometry of one head. Bearings are angles left and up of forward."""

    def __init__(self, head: HeadSettings) -> None:
        self._head = head

    def bearing(self, joints: Pair) -> Pair:
        """The bearing of the head's line of sight."""
        head = self._head
        pan, tilt = joints[0] - head.forward[0], joints[1] - head.forward[1]
        return head.pan_sign * pan, head.tilt_sign * tilt

    def camera_bearing(self, joints: Pair) -> Pair:
        """The bearing of the optical axis."""
        place = self._head.camera
        if place.on_head:
            return self.bearing(joints)
        return math.radians(place.yaw_deg), math.radians(place.pitch_deg)

    def pose(
        self, joints: Pair, roll: float = 0.0, base: Planar = UNMOVED, mirrored: bool = False
    ) -> Pose:
        """The picture's axes in the parent of `base`. `roll` and `mirrored` are those of `Camera`.

        With the upright picture's right and up, x = right·cos(roll) + up·sin(roll) and
        y = right·sin(roll) − up·cos(roll). A mirror reverses right, so its axes are left-handed.
        """
        pan, tilt = self.camera_bearing(joints)
        cp, sp = math.cos(pan + base[2]), math.sin(pan + base[2])
        ct, st, cr, sr = math.cos(tilt), math.sin(tilt), math.cos(roll), math.sin(roll)
        rx, ry = (-sp, cp) if mirrored else (sp, -cp)
        ux, uy = -cp * st, -sp * st
        rotation = (
            *(rx * cr + ux * sr, rx * sr - ux * cr, cp * ct),
            *(ry * cr + uy * sr, ry * sr - uy * cr, sp * ct),
            *(ct * sr, -ct * cr, st),
        )
        if not self._head.camera.on_head:
            return Pose(rotation, carry(base, self._head.camera.position))
        (tx, ty, tz), (ox, oy, oz) = self._head.tilt_offset, self._head.camera_offset
        ahead, left = tx + ox * ct - oz * st, ty + oy
        x, y = base[0] + cp * ahead - sp * left, base[1] + sp * ahead + cp * left
        return Pose(rotation, (x, y, tz + ox * st + oz * ct))

    def aim(self, point: Vector) -> Pair:
        """Joint values that put a point of the base frame on the line of sight, limits aside."""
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
