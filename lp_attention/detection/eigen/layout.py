"""Where the M models of a grid lie.

Scaling about the retina's centre shifts the rings, and moving within the fovea shifts its cells.
Locations that such a shift relates have the same cells and weights, so the same model: a `Family`
has each model once, with the shifts that apply it elsewhere. The blind spot does not scale, so
objects that it hides in part get new models as they grow.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Floats, Indices
from lp_attention.detection.eigen.locations import Cells, Extent
from lp_attention.detection.eigen.sheets import Sheet, Sheets

_STRIDE = 0.17  # Between neighbouring locations, as a share of the object's size.
_SIZE_STEP = 0.21  # The logarithm of the ratio between neighbouring sizes.
_CLOSER = 0.65  # Both shrink without a fovea: no spot then follows what a model just misses.
_FEWEST_CELLS = 7.4  # Across the smallest object of a ring.
_LEAST_REACH = 1.9  # Eccentricity over size that even a coarse grid searches, with fewer cells.
_POOL_FROM = 10.0  # An object is searched in pooled cells if this many still lie across it.
_MOST_HIDDEN = 0.3  # The share of an object that the blind spot may hide.
_WORTH_A_MODEL = 0.08  # The share that a model may ignore although the retina sees it.


class Family(NamedTuple):
    """Models at `boxes` over `retina`, and their repeats.

    `cells` (cells of `retina`, shifts) numbers the sheet's cells for each shift, and `places`
    (boxes, shifts, 4) is where each model then looks.
    """

    sheet: Sheet
    retina: Cells
    boxes: list[Extent]
    cells: Indices
    places: Floats


def families(sheets: Sheets, aspect: float) -> Iterator[Family]:
    """All families for an object whose width is `aspect` times its height."""
    shape = math.sqrt(aspect), 1 / math.sqrt(aspect)
    spacing = 1.0 if sheets.grid.fovea else _CLOSER
    stride, growth = spacing * _STRIDE * math.sqrt(min(shape)), spacing * _SIZE_STEP
    for level in range(sheets.fovea_levels):
        for size in _POOL_FROM * 2 ** (np.arange(3) / 3):
            yield from _foveal(sheets.grid.fovea >> level, level, size * np.array(shape), stride)
    offset = 0.0
    while offset < max(_LEAST_REACH, 1 / (sheets.grid.step * _FEWEST_CELLS)):
        yield from _polar(sheets, offset, shape, stride, growth)
        offset += max(stride, _SIZE_STEP * offset)


def _foveal(side: int, level: int, extent: Floats, stride: float) -> Iterator[Family]:
    columns, rows = np.rint(extent).astype(int)
    if max(rows, columns) > side:
        return
    step = max(1, round(stride * math.sqrt(rows * columns)))
    top, left = (a.ravel() for a in np.mgrid[: side - rows + 1 : step, : side - columns + 1 : step])
    row, column = np.divmod(np.arange(rows * columns), columns)
    cells = (row[:, None] + top) * side + column[:, None] + left
    places = np.broadcast_arrays(left + (columns - side) / 2, top + (rows - side) / 2, *extent)
    yield Family(
        Sheet(False, level),
        Cells.uniform(rows, columns),
        [Extent(0, 0, *extent)],
        cells,
        np.dstack(places) * 2**level,
    )


def _polar(
    sheets: Sheets, offset: float, shape: tuple[float, float], stride: float, growth: float
) -> Iterator[Family]:
    """The families of objects whose eccentricity is `offset` times their size."""
    grid = sheets.grid
    level = sum(offset * grid.step * 2**n * _POOL_FROM <= 1 for n in range(1, sheets.ring_levels))
    sectors, step = grid.sectors >> level, grid.step * 2**level
    blind = sheets.blind_radius
    count = max(1, round(2 * math.pi * offset / stride))
    angles = np.arange(count) * 2 * math.pi / count
    unit = np.column_stack(
        np.broadcast_arrays(offset * np.cos(angles), offset * np.sin(angles), *shape)
    )
    reach = math.hypot(*shape) / 2

    rows_apart = max(1, round(min(growth, stride / max(offset, stride)) / step))
    # Smaller objects fit in the fovea's sheets.
    smallest = max(_POOL_FROM, 0.8 * grid.fovea / 2 / (offset + reach))
    largest = grid.outer / (offset + 0.35)
    sizes = np.exp(np.arange(math.log(smallest), math.log(largest), rows_apart * step))
    hidden = _hidden_share(unit, blind / sizes)
    start = int(np.count_nonzero(hidden > _MOST_HIDDEN))
    while start < len(sizes):
        stop = int(np.count_nonzero(hidden > hidden[start] - _WORTH_A_MODEL))
        size = sizes[start]
        inner = int(math.log(max(size * (offset - reach) / blind, 1)) / step)
        rings = math.ceil(math.log(size * (offset + reach) / blind) / step) - inner
        rows = inner + rows_apart * np.arange(stop - start)
        yield Family(
            Sheet(True, level),
            Cells.log_polar(blind * math.exp(inner * step), rings, sectors),
            [Extent(*box) for box in unit * size],
            np.arange(rings * sectors)[:, None] + rows * sectors,
            unit[:, None] * sizes[start:stop, None],
        )
        start = stop


def _hidden_share(boxes: Floats, radii: Floats) -> Floats:
    """How much of the boxes (N, 4), on average, a blind spot of each radius hides."""
    points = boxes[:, None, :2] + boxes[:, None, 2:] * Cells.uniform(16, 16).middles / 16
    distances = np.sort(np.hypot(points[..., 0], points[..., 1]), axis=None)
    return np.searchsorted(distances, radii) / len(distances)
