"""The cortical image in grey, at the few resolutions that the bank reads.

Large objects cover more cells than a model needs, so they are searched in pooled cells. Pooling
two by two gives a log-polar image of half the sectors. Where the grid has a fovea, the rings are
first continued into it, as far as the coarsest sheet's cells are no smaller than foveal ones.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Mask, Pixels
from lp_attention.retina.cortex import OUTSIDE, Cortex
from lp_attention.retina.grid import Grid
from lp_attention.retina.sampling import as_grey, halve

_FEWEST_SECTORS = 48
_SMALLEST_FOVEA = 24


class Sheet(NamedTuple):
    """The rings or the fovea, pooled two by two `level` times."""

    polar: bool
    level: int


class Sheets:
    """The sheets of one grid.

    Each is an array of (cells + 1, 2): the grey level less `OUTSIDE`, and 1; or two zeros for a
    cell outside the frame. The last row stands for all cells beyond the rim.
    """

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.ring_levels = sum(grid.sectors >> level >= _FEWEST_SECTORS for level in (1, 2, 3)) + 1
        self.fovea_levels = sum(grid.fovea >> level >= _SMALLEST_FOVEA for level in range(4))
        if grid.fovea:
            self.fovea_levels = max(self.fovea_levels, 1)
        self._pool = pool = 2 ** (self.ring_levels - 1)
        self._borrowed = pool * round(math.log(pool) / grid.step / pool) if grid.fovea else 0
        self.blind_radius = grid.inner * math.exp(-self._borrowed * grid.step)
        """Where the first row of every polar sheet begins."""
        ring, sector = np.ogrid[-self._borrowed : 0, : grid.sectors]
        places = np.dstack(grid.to_plane(ring + 0.5, sector + 0.5)) + (grid.fovea - 1) / 2
        self._from_fovea = places.astype(np.float32)

    def read(self, cortex: Cortex, *, rings: bool) -> dict[Sheet, Floats]:
        """The fovea's sheets, and those of the rings if asked."""
        grid = self.grid
        sheets: dict[Sheet, Floats] = {}
        parts = []
        if grid.fovea:
            offsets = np.arange(grid.fovea) + 0.5 - grid.fovea / 2
            u, v = cortex.to_frame(offsets[None, :], offsets[:, None])
            seen = (u >= 0) & (u < cortex.camera.width) & (v >= 0) & (v < cortex.camera.height)
            fovea = _masked(cortex.fovea, seen)
            sheets |= _pyramid(fovea, False, self.fovea_levels)
            if rings and self._borrowed:
                parts.append(cv2.remap(fovea, self._from_fovea, None, cv2.INTER_LINEAR))  # type: ignore[call-overload]
        if rings:
            parts.append(_masked(cortex.rings, cortex.inside))
            parts.append(np.zeros((-grid.rings % self._pool, grid.sectors, 2), np.float32))
            sheets |= _pyramid(np.concatenate(parts), True, self.ring_levels)
        return sheets


def _masked(part: Pixels, seen: Mask) -> Floats:
    known = seen.astype(np.float32)
    return np.dstack([(as_grey(part) - np.float32(OUTSIDE)) * known, known])


def _pyramid(image: Floats, polar: bool, levels: int) -> dict[Sheet, Floats]:
    sheets = {}
    for level in range(levels):
        image = halve(image) if level else image
        beyond = np.zeros((1, 2), np.float32)
        sheets[Sheet(polar, level)] = np.concatenate([image.reshape(-1, 2), beyond])
    return sheets
