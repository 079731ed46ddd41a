"""A location: the cortical pixels under an object's rectangle, and the weights of their values.

Section 3 of Traver et al.: the set L_i, and the function f.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from lp_attention.core.arrays import Floats, Indices

_SAMPLES = (np.arange(4) + 0.5) / 4
_ACROSS, _DOWN = (part.ravel() for part in np.meshgrid(_SAMPLES, _SAMPLES))
# The weight against background is a Gaussian of this deviation, in half-sides of the rectangle.
_TAPER = 0.7


class Extent(NamedTuple):
    """A rectangle by its centre, in foveal cells from the retina's centre."""

    x: float
    y: float
    width: float
    height: float


class Cells(NamedTuple):
    """Receptive fields: their middles (N, 2), areas (N,) and points spread over each (N, 16, 2)."""

    middles: Floats
    areas: Floats
    points: Floats

    @classmethod
    def log_polar(cls, inner: float, rings: int, sectors: int) -> Cells:
        """Square cells, ring by ring outwards from the radius `inner`."""
        step = 2 * np.pi / sectors
        ring, sector = np.divmod(np.arange(rings * sectors), sectors)

        def place(down: Floats, across: Floats) -> Floats:
            z = inner * np.exp(step * (ring[:, None] + down + 1j * (sector[:, None] + across)))
            return np.dstack([z.real, z.imag])

        areas = step / 2 * inner**2 * np.exp(2 * step * ring) * np.expm1(2 * step)
        half = np.array([0.5])
        return cls(place(half, half)[:, 0], areas, place(_DOWN, _ACROSS))

    @classmethod
    def uniform(cls, rows: int, columns: int) -> Cells:
        """Unit cells, row by row, around the origin."""
        row, column = np.divmod(np.arange(rows * columns), columns)
        corners = np.column_stack([column - columns / 2, row - rows / 2])
        points = corners[:, None] + np.column_stack([_ACROSS, _DOWN])
        return cls(corners + 0.5, np.ones(len(corners)), points)


class Location(NamedTuple):
    """The numbers of the cells under `box`, and what their grey values are multiplied by."""

    box: Extent
    cells: Indices
    weights: Floats

    @classmethod
    def under(cls, box: Extent, retina: Cells) -> Location:
        """Cells that the retina lacks, in its blind spot or beyond its rim, are just not there.

        A cell's weight is the root of its share of the rectangle, so that sums of squares over
        cells equal those over the picture, times a taper that attenuates the background.
        """
        offsets = (retina.middles - (box.x, box.y)) / (box.width / 2, box.height / 2)
        cells = np.flatnonzero((np.abs(offsets[:, 0]) < 1) & (np.abs(offsets[:, 1]) < 1))
        taper = np.exp(-np.sum(offsets[cells] ** 2, axis=1) / (2 * _TAPER**2))
        return cls(box, cells, taper * np.sqrt(retina.areas[cells] / (box.width * box.height)))

    def features(self, grey: Floats) -> Floats:
        """The feature vectors (..., m) of flattened cortical images (..., cells)."""
        return grey[..., self.cells] * self.weights

    def mapping(self, retina: Cells, shape: tuple[int, int]) -> Any:
        """The sparse matrix from a flattened picture that fills the box to its feature vector."""
        from scipy.sparse import csr_matrix

        (rows, columns), box = shape, self.box
        places = (retina.points[self.cells] - (box.x, box.y)) / (
            box.width,
            box.height,
        ) + 0.5
        pixels = np.clip((places * (columns, rows)).astype(np.intp), 0, (columns - 1, rows - 1))
        count = pixels.shape[1]
        matrix = csr_matrix(
            (
                np.repeat(self.weights / count, count),
                (pixels[..., 1] * columns + pixels[..., 0]).ravel(),
                np.arange(len(pixels) + 1) * count,
            ),
            shape=(len(pixels), rows * columns),
        )
        matrix.sum_duplicates()
        return matrix
