"""The true area average of every ring cell.

By Green's theorem, the sum of the frame over a cell is the integral of F dy around its outline,
where F sums each row from the left. F is linear within a pixel, so an outline that is cut at the
pixels' borders is integrated exactly, and neighbouring cells share the work.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Indices, Pixels
from lp_attention.retina.camera import Axes
from lp_attention.retina.cortex import OUTSIDE, Cortex
from lp_attention.retina.grid import Grid

# Chords that stand for a cell's arc. They stray from it by under a 600th of the cell.
_CHORDS = 4


def exact_rings(frame: Pixels, cortex: Cortex) -> Pixels:
    """The rings of `cortex`, with the channels of `frame`. Beyond the frame all is `OUTSIDE`.

    The geometry of the last few looks is kept, so a pinned fovea is many times faster.
    """
    grid, look = cortex.grid, cortex.look
    height, width = frame.shape[:2]
    edges, covered, area = _outlines(grid, cortex.axes, (look.u, look.v), width, height)
    table = cv2.integral(frame, sdepth=cv2.CV_64F).reshape((height + 1) * (width + 1), -1)
    mean = OUTSIDE + (_around_cells(edges @ table, grid) - OUTSIDE * covered) / area
    return np.rint(mean).astype(np.uint8).reshape(grid.rings, grid.sectors, *frame.shape[2:])


@lru_cache(maxsize=2)
def _outlines(
    grid: Grid, axes: Axes, centre: tuple[float, float], width: int, height: int
) -> tuple[Any, Floats, Floats]:
    """The matrix from a summed-area table to ∫F dy along each edge, and the cells' areas.

    The areas are those inside the frame, and the whole ones.
    """
    from scipy.sparse import csr_matrix

    start, end, edge_of = _segments(grid)
    placing = np.reshape(axes, (2, 2)).T
    start, end = start @ placing + centre, end @ placing + centre
    whole = np.bincount(edge_of, (start[:, 0] + end[:, 0]) / 2 * (end[:, 1] - start[:, 1]))

    segment, first, last = _cut_at_pixels(start, end, width, height)
    span = (end - start)[segment]
    x, y = (start[segment] + span * ((first + last) / 2)[:, None]).T
    rise = span[:, 1] * (last - first) * ((y >= 0) & (y < height))
    x = np.clip(x, 0, width)
    column = np.minimum(x.astype(np.intp), width - 1)
    corner = np.clip(y, 0, height - 1).astype(np.intp) * (width + 1) + column
    right = rise * (x - column)
    left = rise - right
    edge = edge_of[segment]
    edges = csr_matrix(
        (
            np.column_stack([-left, -right, left, right]).ravel(),
            (corner[:, None] + (0, 1, width + 1, width + 2)).ravel(),
            4 * np.searchsorted(edge, np.arange(len(whole) + 1)),
        ),
        shape=(len(whole), (height + 1) * (width + 1)),
    )
    covered = np.bincount(edge, x * rise)
    return edges, _around_cells(covered, grid), _around_cells(whole, grid)


def _segments(grid: Grid) -> tuple[Floats, Floats, Indices]:
    """Starts and ends (N, 2) of the straight parts of all arcs, then all spokes, and their edge."""
    ring, sector = np.ogrid[: grid.rings + 1, : grid.sectors * _CHORDS + 1]
    points = np.dstack(grid.to_plane(ring, sector / _CHORDS))
    corners = points[:, :-1:_CHORDS]
    start = np.concatenate([points[:, :-1].reshape(-1, 2), corners[:-1].reshape(-1, 2)])
    end = np.concatenate([points[:, 1:].reshape(-1, 2), corners[1:].reshape(-1, 2)])
    parts = np.repeat([_CHORDS, 1], [(grid.rings + 1) * grid.sectors, grid.rings * grid.sectors])
    return start, end, np.repeat(np.arange(len(parts)), parts)


def _cut_at_pixels(
    start: Floats, end: Floats, width: int, height: int
) -> tuple[Indices, Floats, Floats]:
    """Pieces within one pixel each: their segment, and where on it (0 to 1) they begin and end."""
    everything = np.arange(len(start))
    # Twice the segment's number plus the place on it, so that one sort orders all cuts.
    cuts = [2.0 * everything, 2.0 * everything + 1]
    for a, b, side in zip(start.T, end.T, (width, height)):
        lowest = np.maximum(np.floor(np.minimum(a, b)) + 1, 0)
        beyond = np.minimum(np.ceil(np.maximum(a, b)), side + 1)
        counts = np.maximum(beyond - lowest, 0).astype(np.intp)
        owner = np.repeat(everything, counts)
        border = np.arange(len(owner)) + (lowest - np.cumsum(counts) + counts)[owner]
        cuts.append(2 * owner + (border - a[owner]) / (b - a)[owner])
    segments, places = np.divmod(np.sort(np.concatenate(cuts)), 2)
    within = segments[1:] == segments[:-1]
    return segments[1:][within].astype(np.intp), places[:-1][within], places[1:][within]


def _around_cells(along_edges: Floats, grid: Grid) -> Floats:
    """Add up the four edges of each cell: (rings, sectors, channels)."""
    rows = along_edges.reshape(2 * grid.rings + 1, grid.sectors, -1)
    arcs, spokes = rows[: grid.rings + 1], rows[grid.rings + 1 :]
    return spokes + arcs[1:] - np.roll(spokes, -1, axis=1) - arcs[:-1]
