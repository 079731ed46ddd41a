"""The learned bank: a model for each place of the cortical image, folded from one canonical model.

Cells are square, so scaling about the centre is a shift along the rings, and all the rings of a
wedge share their weights. Turning is not shared, since faces stay upright: each wedge has its own.
Each model finds faces of 7 to 17 cells, and larger ones where cells are pooled by twos.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from lp_attention.arrays import Floats, Pixels
from lp_attention.detection.learned.network import Layer, Network, Scratch, as_matrix, read_layers
from lp_attention.detection.learned.steering import steering
from lp_attention.retina.cortex import OUTSIDE, Cortex
from lp_attention.retina.grid import Grid
from lp_attention.retina.sampling import halve

SHAPES = ((4, 2), (3, 2), (3, 1), (3, 1))
STRIDE = 4
"""Cells between neighbouring locations."""
OBJECT_CELLS = 11.0
CONTRAST = 64.0
_CENTRAL_SIDE = 40


class Sheet:
    """The models of some pictures that are searched together, and where each location lies."""

    def __init__(self, network: Network, places: Sequence[Floats]) -> None:
        """`places` has, for each picture's locations, x, y and the cell's side in foveal cells."""
        self._network = network
        self._places = np.empty((sum(rows.size for rows in network.locations), 3))
        for rows, place in zip(network.locations, places):
            self._places[rows] = place * (1, 1, OBJECT_CELLS)

    def search(self, pictures: Sequence[Pixels], least: float) -> Floats:
        """Boxes with their scores, of the locations whose log-odds are above `least`."""
        for index, picture in enumerate(pictures):
            self._network.load(index, picture, OUTSIDE, CONTRAST)
        outputs = self._network.run()
        rows = (outputs[:, 0] > least).nonzero()[0]
        outputs, places = outputs[rows], self._places[rows]
        boxes = np.empty((len(rows), 5))
        boxes[:, :2] = places[:, :2] + outputs[:, 1:3] * places[:, 2:]
        boxes[:, 2:4] = places[:, 2:] * np.exp(np.minimum(outputs[:, 3:], 1))
        boxes[:, 4] = 1 / (1 + np.exp(-outputs[:, 0]))
        return boxes


class Bank:
    """All the models of one grid."""

    def __init__(
        self, arrays: dict[str, Floats], grid: Grid, scratch: Scratch | None = None
    ) -> None:
        self.grid, self._scratch = grid, scratch or Scratch()
        knots = [steering(side, 0.0).shape[1] for side, _ in SHAPES]
        *self._layers, head = read_layers(arrays, "bank", knots, 4)
        self._head = as_matrix(head, last=True)
        if grid.fovea:
            self._fovea = self._uniform([(grid.fovea >> level, 2**level) for level in range(3)])
        self._rings = self._wedges()
        # A face that covers the blind spot is no upright patch of the rings. Its models pool the
        # rings and the fovea into ever coarser squares around the centre.
        pitches = 2 ** np.arange(2, max(3, math.ceil(math.log2(grid.outer / 16)) + 1))
        self._central = self._uniform([(_CENTRAL_SIDE, pitch) for pitch in pitches])
        x, y = np.concatenate([_lattice(_CENTRAL_SIDE, 1, pitch) for pitch in pitches], axis=1)
        ring, sector = grid.from_plane(x, y)
        ring = np.clip(ring - 0.5, 0, grid.rings - 1)
        self._central_map = np.dstack([sector - 0.5, ring]).astype(np.float32)

    def propose(self, cortex: Cortex, least: float) -> Floats:
        """See `Models.propose`; `least` is in log-odds."""
        found = [np.empty((0, 5))]
        if self.grid.fovea and cortex.look.search_fovea:
            half = halve(cortex.fovea)
            found.append(self._fovea.search([cortex.fovea, half, halve(half)], least))
        if cortex.look.search_periphery:
            rings = cortex.rings[: self.grid.rings // 8 * 8]
            found.append(self._rings.search([rings, halve(rings)], least))
            found.append(self._central.search(self._pool_centre(cortex), least))
        return np.concatenate(found)

    def _fold(self, turn: float, *, mirrored: bool = False) -> list[Floats]:
        return [
            as_matrix(Layer(np.tensordot(steering(side, turn, mirrored=mirrored), knots, 1), bias))
            for (side, _), (knots, bias) in zip(SHAPES, self._layers)
        ]

    def _uniform(self, squares: Sequence[tuple[int, float]]) -> Sheet:
        """Models for upright squares around the centre, each given by its side and pitch."""
        sizes = [(side, side) for side, _ in squares]
        lattices = [(_lattice(side, STRIDE, pitch), pitch) for side, pitch in squares]
        places = [np.dstack([x, y, np.full_like(x, pitch)]) for (x, y), pitch in lattices]
        return Sheet(Network(sizes, SHAPES, [*self._fold(0.0), self._head], self._scratch), places)

    def _wedges(self) -> Sheet:
        grid, count = self.grid, self.grid.sectors // (2 * STRIDE)
        angles = (np.arange(count) + 0.5) * math.tau / count
        folded = [self._fold(angle + math.pi / 2, mirrored=True) for angle in angles]
        sizes = [(grid.rings // 8 * 8 // pooled, grid.sectors // pooled) for pooled in (1, 2)]
        matrices = [*map(np.stack, zip(*folded)), self._head]
        network = Network(sizes, SHAPES, matrices, self._scratch, wedges=count)
        places = []
        for rows, pooled in zip(network.locations, (1, 2)):
            x, y = grid.to_plane(*(np.indices(rows.shape) + 0.5) * STRIDE * pooled)
            places.append(np.dstack([x, y, np.hypot(x, y) * grid.step * pooled]))
        return Sheet(network, places)

    def _pool_centre(self, cortex: Cortex) -> list[Pixels]:
        pooled = cv2.remap(
            cortex.rings,
            self._central_map,
            None,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_WRAP,  # type: ignore[call-overload]
        )
        squares = np.split(pooled, len(pooled) // _CENTRAL_SIDE)
        if self.grid.fovea:
            finer = halve(cortex.fovea)
            for square in squares:
                finer = halve(finer)
                margin = (_CENTRAL_SIDE - len(finer)) // 2
                if margin > 0:
                    square[margin:-margin, margin:-margin] = finer
                else:
                    square[:] = finer[-margin:, -margin:][:_CENTRAL_SIDE, :_CENTRAL_SIDE]
                finer = square
        return squares


def _lattice(side: int, stride: int, pitch: float) -> Floats:
    """x and y of the middles of `stride` × `stride` blocks of a square around the centre."""
    middles = (np.arange(stride / 2, side + stride / 2, stride) - side / 2) * pitch
    return np.array(np.meshgrid(middles, middles))
