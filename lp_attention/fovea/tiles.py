"""The places that can be searched, and how much each needs it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from lp_attention.core.geometry import Box
from lp_attention.fovea.tuning import TUNING
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import FINEST_PITCH, Window, overview

RINGS = 1
"""The index of the search by the rings. That of the fovea within them is 0, and tiles follow."""
_BEST_CELLS = 10.0
"""Cells across the face that the bank finds best."""


class Tiles:
    """One look at the whole frame for large faces, and tiles at finer scales for smaller ones.

    A tile's need is its age times the searches a second that it deserves, so at 1 it is due. Each
    sign of people has a number of searches a second, and shares them among the tiles that it points
    to. So a sign that is everywhere, as change is for a moving camera, costs no more for that.
    """

    def __init__(self, camera: Camera, grid: Grid, time: float) -> None:
        self._cells = max(grid.fovea, 2 * round(grid.inner))
        whole, self._size = overview(camera, grid), (camera.width, camera.height)
        self._windows = [Window(whole.u, whole.v, max(whole.pitch, 1.0), wide=True)] * 2
        self._windows += _tiling(camera, self._cells)
        self._squares = [(u, v, pitch * self._cells / 2) for u, v, pitch, _ in self._windows]
        self._squares[RINGS] = whole.u, whole.v, max(camera.width, camera.height) / 2
        # Each scale gets as many searches, so that a large frame's many fine tiles do not starve.
        counts = Counter(window.pitch for window in self._windows)
        self._shares = [1 / counts[window.pitch] / len(counts) for window in self._windows]
        count = len(self._windows)
        self._searched, self._changed, self._rates = [time] * count, [0.0] * count, [0.0] * count
        self._faded, self._searches = time, 0
        self.restart()

    def restart(self) -> None:
        """Take every place as unseen."""
        self._unseen = [1.0] * len(self._windows)

    def slide(self, du: float, dv: float) -> bool:
        """Follow the picture, unless it has hardly moved. What comes into view is unseen."""
        if math.hypot(du, dv) < self._squares[-1][2] / 2:
            return False
        u, v, half = np.array(self._squares).T
        shares, inside = 1.0 * (half == half[:, None]), np.ones(len(half))
        for place, shift, side in zip((u, v), (du, dv), self._size):
            shares *= np.maximum(1 - np.abs(place[:, None] - shift - place) / (2 * half), 0)
            before, now = (
                (at + half).clip(0, side) - (at - half).clip(0, side)
                for at in (place - shift, place)
            )
            inside *= np.minimum(before / now, 1)
        seen = inside * (shares @ np.subtract(1, self._unseen)) / (shares.sum(axis=1) + 1e-9)
        self._unseen = (1 - seen).tolist()
        return True

    def note_change(self, change: Box, weight: float) -> None:
        """Note that something moved. It counts for more in a tile of which it fills more."""
        x, y, across, down = change.u, change.v, change.width / 2, change.height / 2
        for index, (u, v, half) in enumerate(self._squares):
            wide = min(half + across - abs(u - x), 2 * half, 2 * across)
            # A head would be at its top.
            high = min(half + down / 3 - abs(v - y + 2 * down / 3), 2 * half, down)
            if wide > 0 and high > 0:
                filled = weight * math.sqrt(wide * high) / (2 * half)
                self._changed[index] = max(self._changed[index], filled)

    def note_people(self, people: Sequence[tuple[Box, float]], time: float) -> None:
        """Spend so many searches a second near each of these. Earlier rates fade."""
        rates = [0.0] * len(self._rates)
        for box, rate in people:
            shares = self._near(box)
            gain = rate / (sum(shares) + 1e-9)
            rates = [old + gain * share for old, share in zip(rates, shares)]
        fading, self._faded = math.exp(-abs(time - self._faded) / TUNING.people_memory), time
        self._rates = [max(old * fading, new) for old, new in zip(self._rates, rates)]

    def _near(self, box: Box) -> list[float]:
        """How likely each tile is to show the company of someone.

        Those stand on the same floor, so their faces are at about the same height and scale.
        They come into sight beside this person, or at the frame's sides.
        """
        size, shares = math.sqrt(box.width * box.height), []
        for u, v, half in self._squares:
            # A tile also finds larger faces, on pooled cells, but no smaller ones.
            scale = math.log2(size * self._cells / (2 * half * _BEST_CELLS))
            misfit = (2 * scale if scale < 0 else scale / 2) ** 2 + ((v - box.v) / half) ** 4
            aside = min(abs(u - box.u), u - half, self._size[0] - u - half)
            shares.append(math.exp(-misfit) / (1 + (aside / (2 * half)) ** 2))
        return shares

    @property
    def is_new(self) -> bool:
        """Whether some of the frame has yet to be searched."""
        return max(self._unseen) > 1 / 2

    def needs(self, time: float) -> list[float]:
        """Each tile's need."""
        idle, change = TUNING.idle_rate, TUNING.change_rate / max(sum(self._changed), 1.0)
        return [
            abs(time - searched) * (rate + idle * share + change * weight) + 2 * unseen
            for searched, rate, share, weight, unseen in zip(
                self._searched, self._rates, self._shares, self._changed, self._unseen
            )
        ]

    def take(self, index: int, time: float) -> Window:
        """A tile, which then counts as searched.

        It lies a little differently each time, so that a face which is missed gets a new chance.
        """
        self._searched[index], self._unseen[index], self._changed[index] = time, 0.0, 0.0
        self._searches += 1
        u, v, pitch, wide = self._windows[index]
        x, y = ((self._searches * math.sqrt(prime)) % 1 - 1 / 2 for prime in (2, 3))
        reach = TUNING.overlap * pitch
        return Window(u + x * reach, v + y * reach, pitch, wide)


def _tiling(camera: Camera, cells: int) -> Iterator[Window]:
    """Tiles at ever finer scales, each half the last, while they are not too many."""
    stride, longest = cells - TUNING.overlap, max(camera.width, camera.height)
    columns = TUNING.coarsest_tiles
    while True:
        columns = min(columns, max(round(longest / TUNING.finest_pitch / stride), 2))
        pitch = max(longest / (columns * stride + TUNING.overlap), FINEST_PITCH)
        across, down = (
            np.linspace(half, side - half, math.ceil((side / pitch - 2 * TUNING.overlap) / stride))
            for side in (camera.width, camera.height)
            for half in [min(cells * pitch, side) / 2]
        )
        if len(across) * len(down) > TUNING.most_tiles:
            return
        yield from (Window(u, v, pitch, True) for v in down.tolist() for u in across.tolist())
        if pitch < TUNING.finest_pitch * 1.25:
            return
        columns *= 2
