"""Which directions were seen when, and where the head should look next to see more."""

import math
from itertools import product

import numpy as np

from lp_attention.core.arrays import Floats, Mask
from lp_attention.core.geometry import Pair, Pose, apart
from lp_attention.gaze.manners import MANNERS
from lp_attention.head.head import Head
from lp_attention.retina.camera import Camera

_COLUMNS = MANNERS.columns
_CELL = math.tau / _COLUMNS
_ROWS = np.arange(1 - _COLUMNS // 4, _COLUMNS // 4)
_LEFT, _UP = (each.ravel() * _CELL for each in np.meshgrid(np.arange(_COLUMNS), _ROWS))
_DIRECTIONS = np.array([np.cos(_LEFT) * np.cos(_UP), np.sin(_LEFT) * np.cos(_UP), np.sin(_UP)])
_PRIOR = MANNERS.off_horizon + np.exp(-((_UP / MANNERS.horizon_width) ** 2))


class Exploration:
    """A map of directions in the world frame. `sharp` is the share of the frame that counts."""

    def __init__(self, head: Head, sharp: float) -> None:
        self.field: Pair = (0.0, 0.0)
        """Radians across and up from the optical axis within which a face would be found."""
        self._head, self._sharp, self._thorough = head, sharp, False
        self._seen = np.full(len(_UP), -math.inf)
        self._camera: Camera | None = None
        self._choice: tuple[object, list[Pair], Floats] | None = None

    def mark(self, camera: Camera, pose: Pose, time: float) -> None:
        """Note what a camera that holds still can see."""
        self._seen[self._visible(camera, pose)] = time

    def ages(self, now: float) -> tuple[Floats, Floats]:
        """The directions in reach, in the base frame, and the seconds since each was seen."""
        reach = self._reachable()
        return _DIRECTIONS.T[reach], self._ages(now)[reach]

    def is_new(self, camera: Camera, now: float) -> bool:
        """Whether a glance could show more than a little of the horizon for the first time."""
        unseen = np.isinf(self._ages(now)) & self._reachable() & (_UP == 0)
        most = self._views(camera)[1][:, unseen].sum(axis=1).max()
        return bool(most * _CELL > MANNERS.place_radius)

    def best_view(self, camera: Camera, now: float, *, idle: bool) -> Pair:
        """The joint values that may show most newcomers for the time that they take.

        An `idle` head gives every other glance to what it never saw, however unlikely.
        """
        (views, shown), at = self._views(camera), self._head.body.joints(now)
        self._thorough = idle and not self._thorough
        oldest = MANNERS.never_seen ** (1 + self._thorough)
        worth = _PRIOR * self._reachable() * np.minimum(self._ages(now), oldest)
        travel = np.array([self._head.limits.duration(apart(view, at)) for view in views])
        return views[np.argmax(shown @ worth / (travel + 2 * MANNERS.shortest_look))]

    def _views(self, camera: Camera) -> tuple[list[Pair], Floats]:
        """The views to choose from, and which cells of the base frame each shows."""
        limits, pose = self._head.limits, self._head.body.kinematics.pose
        if self._choice is None or self._choice[0] != (camera, limits):
            views = [(pan, tilt) for pan, tilt in product(*map(_spread, limits.ranges))]
            poses = [pose(view, camera.roll, mirrored=camera.mirrored) for view in views]
            shown = np.array([self._visible(camera, each) for each in poses], np.float32)
            self._choice = (camera, limits), views, shown
        return self._choice[1:]

    def _ages(self, now: float) -> Floats:
        """By the cells of the base frame."""
        turned = round(self._head.body.base(now)[2] / _CELL)
        return now - np.roll(self._seen.reshape(-1, _COLUMNS), -turned, axis=1).ravel()

    def _reachable(self) -> Mask:
        bearing = self._head.body.kinematics.bearing
        one, other = (np.array(bearing(corner)) for corner in zip(*self._head.limits.ranges))
        middle, half = (one + other) / 2, np.abs(one - other) / 2 + _CELL / 2
        aside = (_LEFT - middle[0] + math.pi) % math.tau - math.pi
        return (np.abs(aside) <= half[0]) & (np.abs(_UP - middle[1]) <= half[1])

    def _visible(self, camera: Camera, pose: Pose) -> Mask:
        if camera != self._camera:
            u, v, far = camera.width / 2, camera.height / 2, 1 + self._sharp
            right, below = camera.rays(np.array([[u * far, v], [u, v * far]]))
            field = math.atan2(right[0], right[2]), math.atan2(below[1], below[2])
            if field[0] < self.field[0] - _CELL:
                self._seen.fill(-math.inf)  # the lens showed less than was believed
            self._camera, self.field = camera, field
        x, y, z = pose.matrix.T @ _DIRECTIONS
        return (np.arctan2(abs(x), z) < self.field[0]) & (np.arctan2(abs(y), z) < self.field[1])


def _spread(span: Pair) -> list[float]:
    """An odd number of joint values across a range, two cells apart and short of its ends."""
    margin = min(_CELL, span[1] - span[0]) / 2
    count = 2 * math.ceil((span[1] - span[0]) / 4 / _CELL) + 1
    return np.linspace(span[0] + margin, span[1] - margin, count).tolist()
