"""Which parts of the frame most need a sharp search."""

from __future__ import annotations

import math
from itertools import product

from lp_attention.core.geometry import Box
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
_RECHECK = 0.2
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
        self._columns, self._rows = columns, rows = [_CELLS * count for count in self._tiles]
        self._cell = camera.width / columns, camera.height / rows
        # A tile's cells lie together in these lists. They are too few to repay a call of numpy.
        across, down = self._tiles
        self._places = [
            (x * _CELLS + i, y * _CELLS + j)
            for y, x, j, i in product(range(down), range(across), range(_CELLS), range(_CELLS))
        ]
        self._indices = [[0] * columns for _ in range(rows)]
        for index, (x, y) in enumerate(self._places):
            self._indices[y][x] = index
        self.restart(stamp)
        # Faces are most often in the middle and above it, so those tiles go first.
        self._prior = [
            (1 - 0.3 * math.hypot((x + 0.5) / across - 0.5, (y + 0.5) / down - 0.35)) / _CELLS**2
            for y, x in product(range(down), range(across))
        ]
        self._slid = [0.0, 0.0]
        self.backlog = 0
        """How many tiles were worth a search when the neediest was last chosen."""

    def restart(self, stamp: float) -> None:
        """Take every place as unseen."""
        self._searched = [stamp - TUNING.refractory] * len(self._places)
        self._changed = [UNSEEN] * len(self._places)
        self._rested_at = -math.inf

    def slide(self, du: float, dv: float, stamp: float) -> None:
        """Follow the picture as the head turns. What comes into view is unseen."""
        steps = []
        for axis, pixels in enumerate((du, dv)):
            self._slid[axis] += pixels / self._cell[axis]
            steps.append(round(self._slid[axis]))
            self._slid[axis] -= steps[axis]
        if any(steps):
            (right, down), searched, changed = steps, self._searched, self._changed
            self.restart(stamp)
            for index, (x, y) in enumerate(self._places):
                if 0 <= x - right < self._columns and 0 <= y - down < self._rows:
                    old = self._indices[y - down][x - right]
                    self._searched[index], self._changed[index] = searched[old], changed[old]

    def disturb(self, change: Box, need: float | None = None) -> None:
        """Note a change. With no `need`, a small one counts as a tile: it is the more telling."""
        width, height = change.width + self._cell[0], change.height + self._cell[1]
        if cells := self._region(change.u, change.v, width, height):
            need, changed = need or UNSEEN * max(1, _CELLS**2 / len(cells)), self._changed
            for index in cells:
                if changed[index] < need:
                    changed[index], self._rested_at = need, -math.inf

    def may_need(self, stamp: float) -> bool:
        """False if no tile needed a search a moment ago, and nothing has changed since."""
        return abs(stamp - self._rested_at) > _RECHECK

    def neediest(self, stamp: float) -> tuple[float, float]:
        """Where to search next."""
        stale, refractory, count = self._stale, TUNING.refractory, _CELLS**2
        growth = 1 / TUNING.change_doubles
        needs = [
            age / stale
            + changed * (1 + growth * (age - refractory) if age > refractory else age / refractory)
            for searched, changed in zip(self._searched, self._changed)
            for age in [abs(stamp - searched)]
        ]
        means = [
            prior * sum(needs[tile * count : (tile + 1) * count])
            for tile, prior in enumerate(self._prior)
        ]
        self.backlog = len([mean for mean in means if mean > _WORTH_A_SEARCH])
        if not self.backlog:
            self._rested_at = stamp
        first = count * means.index(max(means))
        mass = across = down = 0.0
        for need, (x, y) in zip(needs[first : first + count], self._places[first : first + count]):
            need += 1e-9
            mass, across, down = mass + need, across + need * x, down + need * y
        u, v = (across / mass + 0.5) * self._cell[0], (down / mass + 0.5) * self._cell[1]
        return self._within(u, 0), self._within(v, 1)

    def search(self, u: float, v: float, stamp: float) -> None:
        """Note a search."""
        span = self._span - _OVERLAP * self.pitch
        for index in self._region(u, v, span, span):
            self._searched[index], self._changed[index] = stamp, 0.0

    def _within(self, centre: float, axis: int) -> float:
        half = min(self._span, self._size[axis]) / 2
        return min(max(centre, half), self._size[axis] - half)

    def _region(self, u: float, v: float, width: float, height: float) -> list[int]:
        """The cells whose middles lie in a box."""
        across, down = self._cell
        left, right = round((u - width / 2) / across), round((u + width / 2) / across)
        top, bottom = round((v - height / 2) / down), round((v + height / 2) / down)
        rows, columns = slice(max(top, 0), max(bottom, 0)), slice(max(left, 0), max(right, 0))
        return [index for row in self._indices[rows] for index in row[columns]]
