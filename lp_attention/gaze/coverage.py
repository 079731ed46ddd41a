"""Which parts of the frame most need a sharp look."""

from __future__ import annotations

import math

import cv2
import numpy as np

from lp_attention.arrays import Floats
from lp_attention.retina.camera import Camera

UNSEEN = 1.0
"""The need of a place that was never searched, or that has changed since."""
_CELLS = 4
_STALE_AFTER = 2.5
"""Seconds until an unchanged place is in as much need as an unseen one."""


class Coverage:
    """The need for a look, over tiles that are each as large as the fovea searches at once."""

    def __init__(self, camera: Camera, span: float) -> None:
        """`span` is the side, in pixels, of what one look searches."""
        self._span, self._size = span, (camera.width, camera.height)
        self._tiles = math.ceil(camera.width / span), math.ceil(camera.height / span)
        columns, rows = (_CELLS * count for count in self._tiles)
        self._cell = camera.width / columns, camera.height / rows
        self._need = np.full((rows, columns), UNSEEN, np.float32)
        # Faces are most often in the middle and above it, so those tiles go first.
        y, x = np.ogrid[: self._tiles[1], : self._tiles[0]]
        off = np.hypot((x + 0.5) / self._tiles[0] - 0.5, (y + 0.5) / self._tiles[1] - 0.35)
        self._prior = (1 - 0.25 * off).astype(np.float32)
        self._slid = [0.0, 0.0]

    def age(self, seconds: float) -> None:
        """Let time pass."""
        self._need += seconds / _STALE_AFTER

    def slide(self, du: float, dv: float) -> None:
        """Follow the picture as the head turns. What comes into view is unseen."""
        steps = []
        for axis, pixels in enumerate((du, dv)):
            self._slid[axis] += pixels / self._cell[axis]
            steps.append(round(self._slid[axis]))
            self._slid[axis] -= steps[axis]
        if any(steps):
            moved = np.array([[1.0, 0, steps[0]], [0, 1, steps[1]]])
            size = self._need.shape[1], self._need.shape[0]
            self._need = cv2.warpAffine(self._need, moved, size, borderValue=(UNSEEN,))

    def disturb(self, u: float, v: float, width: float, height: float) -> None:
        """Note a change. A small one is the more telling, so it counts for as much as a tile."""
        region = self._region(u, v, width + self._cell[0], height + self._cell[1])
        # Only the first change counts: a fan or a screen must not hold the fovea.
        np.maximum(region, UNSEEN * max(1, _CELLS**2 / max(region.size, 1)), out=region)

    def neediest(self) -> tuple[float, float, float]:
        """Where to look next, and the mean need there."""
        means = cv2.resize(self._need, self._tiles, interpolation=cv2.INTER_AREA)
        _, need, _, (x, y) = cv2.minMaxLoc(means * self._prior)
        tile = self._need[y * _CELLS : (y + 1) * _CELLS, x * _CELLS : (x + 1) * _CELLS]
        moments = cv2.moments(tile + np.float32(1e-6))
        u = (x * _CELLS + 0.5 + moments["m10"] / moments["m00"]) * self._cell[0]
        v = (y * _CELLS + 0.5 + moments["m01"] / moments["m00"]) * self._cell[1]
        return self._within(u, 0), self._within(v, 1), need

    def search(self, u: float, v: float) -> None:
        """Note a look."""
        self._region(u, v, self._span, self._span)[:] = 0

    def _within(self, centre: float, axis: int) -> float:
        half = min(self._span, self._size[axis]) / 2
        return min(max(centre, half), self._size[axis] - half)

    def _region(self, u: float, v: float, width: float, height: float) -> Floats:
        """The cells whose middles lie in a box."""
        across, down = self._cell
        left, right = round((u - width / 2) / across), round((u + width / 2) / across)
        top, bottom = round((v - height / 2) / down), round((v + height / 2) / down)
        return self._need[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
