"""Which directions were seen when, and where the head should look next to see more."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from lp_attention.core.arrays import Floats, Mask
from lp_attention.core.geometry import Pair, Pose, apart
from lp_attention.gaze.tuning import EXPLORATION
from lp_attention.head.kinematics import Kinematics
from lp_attention.head.trajectory import Limits
from lp_attention.retina.camera import Camera

_COLUMNS = EXPLORATION.columns
_CELL = math.tau / _COLUMNS


@lru_cache(maxsize=1)
def _cells() -> tuple[Floats, Floats, Floats]:
    """Bearings left and up of the middle of every cell, and their unit directions."""
    left, up = np.meshgrid(np.arange(_COLUMNS) * _CELL, np.arange(-11, 12) * _CELL)
    left, up = left.ravel(), up.ravel()
    directions = np.column_stack([np.cos(left) * np.cos(up), np.sin(left) * np.cos(up), np.sin(up)])
    return left, up, directions


class Exploration:
    """A map of directions in the world frame. `sharp` is the share of the frame that counts."""

    def __init__(self, sharp: float) -> None:
        self._sharp = sharp
        self._seen = np.full(len(_cells()[0]), -math.inf)
        self._field: tuple[Camera, float, float] | None = None
        self._views: tuple[tuple[Camera, Limits], list[Pair], Floats] | None = None
        """The views to choose from, and which cells of an unturned base each shows."""

    def mark(self, camera: Camera, pose: Pose, time: float) -> None:
        """Note what a camera that holds still can see."""
        self._seen[self._visible(camera, pose)] = time

    def ages(
        self, limits: Limits, head: Kinematics, yaw: float, now: float
    ) -> tuple[Floats, Floats]:
        """The directions in reach, in the base frame, and the seconds since each was seen."""
        reach = self._reachable(limits, head, yaw)
        cos, sin = math.cos(yaw), math.sin(yaw)
        turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        return _cells()[2][reach] @ turn, now - self._seen[reach]

    def best_view(
        self,
        camera: Camera,
        limits: Limits,
        head: Kinematics,
        at: Pair,
        yaw: float,
        now: float,
        *,
        thorough: bool,
    ) -> tuple[Pair, float]:
        """The joint values that show most that is stale, and how stale, 1 being worth a look.

        Faces are mostly near the horizon, so that comes first, unless the choice is `thorough`:
        then whatever was never seen does.
        """
        age = now - self._seen
        staleness = np.minimum(age / EXPLORATION.stale_time, 1.0) ** 2
        staleness[np.isinf(age)] = EXPLORATION.never_seen
        worth = staleness * (0.1 + np.exp(-((_cells()[1] / EXPLORATION.horizon_width) ** 2)))
        if thorough:
            worth *= np.where(np.isinf(age), 1.0, 1e-3)
        worth *= self._reachable(limits, head, yaw)
        if self._views is None or self._views[0] != (camera, limits):
            views = [(p, t) for p in _spread(limits.ranges[0]) for t in _spread(limits.ranges[1])]
            poses = [head.pose(view, camera.roll, mirrored=camera.mirrored) for view in views]
            shown = np.array([self._visible(camera, pose) for pose in poses])
            self._views = (camera, limits), views, shown.astype(np.float32)
        _, views, shown = self._views
        ahead = np.roll(worth.reshape(-1, _COLUMNS), -round(yaw / _CELL), axis=1)
        gains = (shown @ ahead.ravel().astype(np.float32)).tolist()

        def merit(index: int) -> float:
            time = 1.5 + limits.duration(apart(views[index], at))
            return gains[index] / time / (1 + abs(head.bearing(views[index])[1]))

        best = max(range(len(views)), key=merit)
        return views[best], 2 * gains[best] / max(float(shown[best].sum()), 1.0)

    def _reachable(self, limits: Limits, head: Kinematics, yaw: float) -> Mask:
        (left, up), (pans, tilts) = _cells()[:2], limits.ranges
        one, other = (np.array(head.bearing(corner)) for corner in zip(pans, tilts))
        middle, half = (one + other) / 2, np.abs(one - other) / 2 + _CELL / 2
        aside = (left - yaw - middle[0] + math.pi) % math.tau - math.pi
        return (np.abs(aside) <= half[0]) & (np.abs(up - middle[1]) <= half[1])

    def _visible(self, camera: Camera, pose: Pose) -> Mask:
        if self._field is None or self._field[0] != camera:
            u, v = camera.width / 2, camera.height / 2
            edges = np.array([[u * (1 + self._sharp), v], [u, v * (1 + self._sharp)]])
            right, below = camera.rays(edges)
            self._field = (camera, right[0] / max(right[2], 0.2), below[1] / max(below[2], 0.2))
        x, y, z = pose.matrix.T @ _cells()[2].T
        return (np.abs(x) < self._field[1] * z) & (np.abs(y) < self._field[2] * z)


def _spread(span: Pair) -> list[float]:
    """An odd number of joint values across a range, a little inside its ends."""
    margin = min(0.05, (span[1] - span[0]) / 2)
    count = 2 * math.ceil((span[1] - span[0]) / 0.6) + 1
    return np.linspace(span[0] + margin, span[1] - margin, count).tolist()
