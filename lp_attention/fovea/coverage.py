"""Which parts of the frame most need a sharp search."""

from __future__ import annotations

import math

import cv2
import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.detection.boxes import Box
from lp_attention.fovea.tuning import TUNING
from lp_attention.retina.camera import Camera
from lp_attention.retina.look import FINEST_PITCH

UNSEEN = 1.0
"""The need of a place that was never searched, or that has changed since."""
_WORTH_A_SEARCH = 0.35 * UNSEEN
_CELLS = 4
"""Cells along the side of a tile."""
_OVERLAP = 8
"""Foveal cells that neighbouring tiles share, so that no small face is cut in half."""
_RECHECK = 0.25
"""Seconds for which a scan that needs nothing is not examined again, unless something changes."""


class Coverage:
    """The need for a search, over tiles that are each as large as the fovea searches at once."""

    def __init__(self, camera: Camera, cells: int, tiles: int, stale: float, stamp: float) -> None:
        """For a fovea of `cells`, at the finest pitch that needs at most so many `tiles`.

        After `stale` seconds a place is as good as unseen.
        """
        self._size, self._stale = (camera.width, camera.height), stale
        # Tiles overlap, but need not reach beyond the frame.
        stride = cells - _OVERLAP
        self.pitch = min(
            max(FINEST_PITCH, *(n / (k * stride + _OVERLAP) for n, k in zip(self._size, counts)))
            for counts in ((columns, tiles // columns) for columns in range(1, tiles + 1))
        )
        self._span = cells * self.pitch
        self._tiles = [
            max(1, math.ceil((n / self.pitch - _OVERLAP) / stride - 1e-9)) for n in self._size
        ]
        columns, rows = (_CELLS * count for count in self._tiles)
        self._cell = camera.width / columns, camera.height / rows
        self._searched: Floats = np.empty((rows, columns))
        self._changed: Floats = np.empty((rows, columns))
        self.restart(stamp)
        # Faces are most often in the middle and above it, so those tiles go first.
        y, x = np.ogrid[: self._tiles[1], : self._tiles[0]]
        off = np.hypot((x + 0.5) / self._tiles[0] - 0.5, (y + 0.5) / self._tiles[1] - 0.35)
        self._prior = (1 - 0.3 * off) / _CELLS**2
        self._slid = [0.0, 0.0]
        self.backlog = 0
        """How many tiles were worth a search when the neediest was last chosen."""

    def restart(self, stamp: float) -> None:
        """Take every place as unseen."""
        self._searched[:], self._changed[:] = stamp - TUNING.refractory, UNSEEN
        self._rested_at = -math.inf

    def slide(self, du: float, dv: float, stamp: float) -> None:
        """Follow the picture as the head turns. What comes into view is unseen."""
        steps = []
        for axis, pixels in enumerate((du, dv)):
            self._slid[axis] += pixels / self._cell[axis]
            steps.append(round(self._slid[axis]))
            self._slid[axis] -= steps[axis]
        if any(steps):
            self._rested_at = -math.inf
            moved = np.array([[1.0, 0, steps[0]], [0, 1, steps[1]]])
            self._searched, self._changed = (
                cv2.warpAffine(cells, moved, cells.shape[::-1], None, cv2.INTER_NEAREST, 0, (new,))
                for cells, new in (
                    (self._searched, stamp - TUNING.refractory),
                    (self._changed, UNSEEN),
                )
            )

    def disturb(self, change: Box, need: float | None = None) -> None:
        """Note a change. With no `need`, a small one counts as a tile: it is the more telling."""
        width, height = change.width + self._cell[0], change.height + self._cell[1]
        cells = self._changed[self._region(change.u, change.v, width, height)]
        if cells.size:
            np.maximum(cells, need or UNSEEN * max(1, _CELLS**2 / cells.size), out=cells)
            self._rested_at = -math.inf

    def may_need(self, stamp: float) -> bool:
        """False if no tile needed a search a moment ago, and nothing has changed since."""
        return abs(stamp - self._rested_at) > _RECHECK

    def neediest(self, stamp: float) -> tuple[float, float]:
        """Where to search next."""
        age = np.abs(stamp - self._searched)
        need = age / self._stale + self._changed * np.minimum(age / TUNING.refractory, 1)
        tiles = need.reshape(self._tiles[1], _CELLS, self._tiles[0], _CELLS)
        means = tiles.sum(axis=(1, 3)) * self._prior
        self.backlog = int(np.count_nonzero(means > _WORTH_A_SEARCH))
        if not self.backlog:
            self._rested_at = stamp
        y, x = divmod(int(means.argmax()), self._tiles[0])
        rows = tiles[y, :, x].tolist()
        mass = sum(map(sum, rows)) or 1.0
        across, down = (sum(i * sum(line) for i, line in enumerate(m)) for m in (zip(*rows), rows))
        u = (x * _CELLS + 0.5 + across / mass) * self._cell[0]
        v = (y * _CELLS + 0.5 + down / mass) * self._cell[1]
        return self._within(u, 0), self._within(v, 1)

    def search(self, u: float, v: float, stamp: float) -> None:
        """Note a search."""
        span = self._span - _OVERLAP * self.pitch
        region = self._region(u, v, span, span)
        self._searched[region], self._changed[region] = stamp, 0

    def _within(self, centre: float, axis: int) -> float:
        half = min(self._span, self._size[axis]) / 2
        return min(max(centre, half), self._size[axis] - half)

    def _region(self, u: float, v: float, width: float, height: float) -> tuple[slice, slice]:
        """The cells whose middles lie in a box."""
        across, down = self._cell
        left, right = round((u - width / 2) / across), round((u + width / 2) / across)
        top, bottom = round((v - height / 2) / down), round((v + height / 2) / down)
        return slice(max(top, 0), max(bottom, 0)), slice(max(left, 0), max(right, 0))
