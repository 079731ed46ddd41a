"""The turning of a camera that has no joint states, as the picture shows it."""

from __future__ import annotations

import math

from lp_attention.core.geometry import Pair, Pose
from lp_attention.people.tuning import TUNING
from lp_attention.people.view import View


class Drift:
    """The picture's shift is not measured at every frame, so its last rate is taken to go on."""

    def __init__(self) -> None:
        self._rate: Pair = (0.0, 0.0)
        """Radians a second by which the scene moves right and down in the picture."""
        self._measured = -math.inf

    def predict(self, view: View) -> View:
        """A view of the resting camera, turned as it has probably been since the last shift."""
        span = view.time - self._measured
        if not (any(self._rate) and 0 < span <= TUNING.longest_gap):
            return view
        return view._replace(pose=_turned(view.pose, self._rate[0] * span, self._rate[1] * span))

    def measure(self, shift: Pair | None, view: View) -> Pose:
        """Take in the pixels of shift since the last measurement, and give the pose after it."""
        span, pose = view.time - self._measured, self.predict(view).pose
        self._rate, self._measured = (0.0, 0.0), view.time
        if shift is None or not span > 0:
            return pose
        right, down = math.atan(shift[0] / view.camera.fx), math.atan(shift[1] / view.camera.fy)
        self._rate = right / span, down / span
        return _turned(view.pose, right, down) if right or down else view.pose


def _turned(pose: Pose, right: float, down: float) -> Pose:
    """The pose from which the scene appears so many radians further right and down."""
    cos, sin, cos_down, sin_down = math.cos(right), math.sin(right), math.cos(down), math.sin(down)
    x = pose.turn(cos, 0.0, sin)
    y = pose.turn(-sin * sin_down, cos_down, cos * sin_down)
    z = pose.turn(-sin * cos_down, -sin_down, cos * cos_down)
    return Pose(tuple(value for row in zip(x, y, z) for value in row), pose.origin)
