"""One frame's geometry: from candidates to the world frame, and from tracks back to pixels."""

from __future__ import annotations

import math
from typing import NamedTuple

from lp_attention.core.geometry import Pose, Vector
from lp_attention.detection.candidates import Candidate
from lp_attention.detection.learned import FACE_SIZE
from lp_attention.people.filter import Sighting
from lp_attention.people.tuning import TUNING
from lp_attention.retina.camera import Camera

EYE_LINE = 0.1
"""How far above the middle of a face's box the eyes usually are, in heights."""


class View(NamedTuple):
    """A camera at the moment of a frame."""

    camera: Camera
    pose: Pose
    time: float
    turn_rate: float = 0.0
    """Radians a second."""
    doubt: float = 0.0
    """Radians by which the pose may be off."""

    @property
    def blurred(self) -> bool:
        """Whether the camera turned so fast that not finding a face proves nothing."""
        return self.turn_rate > TUNING.blurring_rate

    def sighting(self, candidate: Candidate) -> Sighting:
        """Where a candidate is. Its x y z are used if it has them."""
        (u, v, width, height), x, y, z = candidate[:4], candidate.x, candidate.y, candidate.z
        if not (x or y or z):
            square = [(u, v, candidate.size)]
            x, y, z = self.camera.locate(square, FACE_SIZE)[0]
        distance = math.sqrt(x * x + y * y + z * z)
        scale = self.camera.project(x, y, z)[2] * distance
        if not scale > 0:
            scale = self.camera.fx
        direction = self.pose.turn(x / distance, y / distance, z / distance)
        origin = self.pose.origin
        return Sighting(origin, direction, distance, width / scale, height / scale, self.doubt)

    def project(self, point: Vector) -> Vector:
        """The pixel of a point of the world frame, and pixels a metre there; NaN if it has none."""
        return self.camera.project(*self.pose.see(point))

    def restate(self, candidate: Candidate) -> Candidate:
        """A candidate from an unknown camera, as this one would have seen it."""
        u, v, scale = self.camera.project(candidate.x, candidate.y, candidate.z)
        side = FACE_SIZE * scale
        return candidate._replace(u=u, v=v, width=side, height=side, eyes=None)

    def margin(self, u: float, v: float) -> float:
        """Pixels from a place to the frame's nearest edge; not above 0 outside the frame."""
        return min(u, v, self.camera.width - u, self.camera.height - v)


def is_sound(candidate: Candidate) -> bool:
    """Whether a candidate's numbers could have come from a camera."""
    u, v, width, height, score = candidate[:5]
    reach = abs(candidate.x) + abs(candidate.y) + abs(candidate.z)
    return (
        abs(u) + abs(v) < 1e6
        and 0.5 < width < 1e5
        and 0.5 < height < 1e5
        and 0 <= score <= 1
        and 0 <= candidate.head <= 1
        and abs(candidate.yaw) + abs(candidate.pitch) < 10
        and (reach == 0 or 1e-2 < reach < 1e3)
    )
