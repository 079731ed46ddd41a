"""The learned bank: a model for each place of the cortical image, folded from canonical models.

Cells are square, so scaling about the centre is a shift along the rings, and all the rings of a
wedge share their weights. Turning is not shared, since faces stay upright: each wedge has its own.
The fovea is upright everywhere, and has a canonical model that spends nothing on turning.
Windows have a third, which also finds heads that show no face.
Each model finds faces of 5 to 16 cells, and larger ones where cells are pooled by twos.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.detection.boxes import Scored
from lp_attention.detection.learned.network import Layer, Network, Scratch, as_matrix, read_layers
from lp_attention.detection.learned.steering import steering
from lp_attention.detection.model_file import ModelFile
from lp_attention.retina.cortex import OUTSIDE, Cortex
from lp_attention.retina.grid import WINDOW_SIDE, Grid
from lp_attention.retina.sampling import halve

SHAPES = ((4, 2), (3, 2), (3, 1), (3, 1), (3, 1))
STRIDE = 4
"""Cells between neighbouring locations."""
OBJECT_CELLS = 11.0
CONTRAST = 64.0
PROPOSAL_OVERLAP = 0.3
_LEVELS, _WINDOW_LEVELS, _CENTRAL_SIDE = 4, 2, 40


class Sheet:
    """The models of some pictures that are searched together, and where each location lies."""

    def __init__(self, network: Network, places: Sequence[Floats], levels: Floats) -> None:
        """`places` has, for each picture's locations, x, y and the cell's side in foveal cells.

        `levels` holds the network's input for each grey level.
        """
        self._network, self._levels = network, levels
        table = np.empty((sum(rows.size for rows in network.locations), 3))
        for rows, place in zip(network.locations, places):
            table[rows] = place * (1, 1, OBJECT_CELLS)
        self._places = list(map(tuple, table.tolist()))

    def search(self, pictures: Sequence[Pixels], least: float) -> list[Scored]:
        """The boxes of the locations whose log-odds are above `least`."""
        for index, picture in enumerate(pictures):
            self._network.load(index, cv2.LUT(picture, self._levels))
        outputs = self._network.run()
        rows = (outputs[:, 0] > least).nonzero()[0]
        boxes: list[Scored] = []
        # So few pass that Python is done before numpy would have started.
        for row, (odds, across, down, scale) in zip(rows.tolist(), outputs.take(rows, 0).tolist()):
            x, y, size = self._places[row]
            side, score = size * math.exp(min(scale, 1)), 1 / (1 + math.exp(-odds))
            boxes.append((x + across * size, y + down * size, side, side, score))
        return boxes


class Periphery(NamedTuple):
    """The models of the first so many rings, and of the faces that cover the blind spot.

    Such a face is no upright patch of the rings, so its models read the rings and the fovea
    pooled into ever coarser squares. `pooling` says where in the rings their cells lie.
    """

    ring_count: int
    rings: Sheet
    centre: Sheet
    pooling: Floats


class Bank:
    """All the models of one grid."""

    def __init__(self, model: ModelFile, grid: Grid, scratch: Scratch | None = None) -> None:
        self.grid, self._scratch, arrays = grid, scratch or Scratch(), model.arrays
        self._levels = input_levels(np.arange(256, dtype=np.float32), _gamma(model))
        knots = [steering(side, 0.0).shape[1] for side, _ in SHAPES]
        *layers, head = read_layers(arrays, "fovea", knots, 4)
        self._upright = self._for_heads = [*_fold(layers, 0.0), as_matrix(head, last=True)]
        if "heads.0.kernel" in arrays:
            *layers, head = read_layers(arrays, "heads", knots, 4)
            self._for_heads = [*_fold(layers, 0.0), as_matrix(head, last=True)]
        *layers, head = read_layers(arrays, "rings", knots, 4)
        self._wedges = grid.sectors // (2 * STRIDE)
        angles = (np.arange(self._wedges) + 0.5) * math.tau / self._wedges
        folded = [_fold(layers, angle + math.pi / 2, mirrored=True) for angle in angles]
        self._turned = [*map(np.stack, zip(*folded)), as_matrix(head, last=True)]
        if grid.fovea:
            sizes = _pyramid_sizes(grid.fovea, _LEVELS)
            self._fovea = self._uniform(sizes, self._upright)
            self._tile = self._uniform(sizes, self._for_heads)
        self._window = self._uniform(_pyramid_sizes(WINDOW_SIDE, _WINDOW_LEVELS), self._for_heads)
        counts = grid.inner_rings, grid.rings // 8 * 8
        self._peripheries = [self._periphery(count) for count in counts]

    def propose(self, cortex: Cortex, least: float) -> list[Scored]:
        """See `Models.propose`; `least` is in log-odds."""
        found = []
        if self.grid.fovea and cortex.look.search_fovea:
            # The running loop also wants those who are turned away.
            sheet = self._tile if cortex.look.verify_best else self._fovea
            found += sheet.search(_pyramid(cortex.fovea, _LEVELS), least)
        if cortex.look.search_periphery:
            inner, whole = self._peripheries
            periphery = inner if cortex.rings_in_frame <= inner.ring_count else whole
            rings = cortex.rings[: periphery.ring_count]
            found += periphery.rings.search([rings, halve(rings)], least)
            if cortex.look.search_fovea:
                squares = _pool_centre(cortex, periphery.pooling)
                found += periphery.centre.search(squares, least)
        return found

    def propose_in(self, window: Pixels, least: float) -> list[Scored]:
        """See `Models.propose_in`; `least` is in log-odds."""
        return self._window.search(_pyramid(window, _WINDOW_LEVELS), least)

    def _uniform(self, squares: Sequence[tuple[int, float]], matrices: list[Floats]) -> Sheet:
        """Models for upright squares around the centre, each given by its side and pitch."""
        sizes = [(side, side) for side, _ in squares]
        lattices = [(_lattice(side, STRIDE, pitch), pitch) for side, pitch in squares]
        places = [np.dstack([x, y, np.full_like(x, pitch)]) for (x, y), pitch in lattices]
        return Sheet(Network(sizes, SHAPES, matrices, self._scratch), places, self._levels)

    def _periphery(self, count: int) -> Periphery:
        grid, places = self.grid, []
        sizes = [(count // pooled, grid.sectors // pooled) for pooled in (1, 2)]
        network = Network(sizes, SHAPES, self._turned, self._scratch, wedges=self._wedges)
        for rows, pooled in zip(network.locations, (1, 2)):
            x, y = grid.to_plane(*(np.indices(rows.shape) + 0.5) * STRIDE * pooled)
            places.append(np.dstack([x, y, np.hypot(x, y) * grid.step * pooled]))
        reach = grid.inner * math.exp(count * grid.step)
        pitches = [2**level for level in range(2, max(3, math.ceil(math.log2(reach / 8))))]
        x, y = np.concatenate([_lattice(_CENTRAL_SIDE, 1, pitch) for pitch in pitches], axis=1)
        ring, sector = grid.from_plane(x, y)
        pooling = np.dstack([sector - 0.5, np.clip(ring - 0.5, 0, grid.rings - 1)])
        centre = self._uniform([(_CENTRAL_SIDE, pitch) for pitch in pitches], self._upright)
        return Periphery(
            count, Sheet(network, places, self._levels), centre, pooling.astype(np.float32)
        )


def input_levels(grey: Any, gamma: float) -> Any:
    """The bank's input for grey levels. A gamma below 1 gives dark faces more contrast."""
    return ((grey / OUTSIDE) ** gamma - 1) * (OUTSIDE / CONTRAST / gamma)


def _gamma(model: ModelFile) -> float:
    gamma = model.info.get("gamma", 1.0)
    if not isinstance(gamma, float) or not 0.1 <= gamma <= 1:
        raise InputError(f"its gamma must be from 0.1 to 1, not {gamma!r}")
    return gamma


def _pyramid_sizes(side: int, levels: int) -> list[tuple[int, float]]:
    return [(side >> level, 2**level) for level in range(levels)]


def _pyramid(square: Pixels, levels: int) -> list[Pixels]:
    pyramid = [square]
    while len(pyramid) < levels:
        pyramid.append(halve(pyramid[-1]))
    return pyramid


def _fold(layers: Sequence[Layer], turn: float, *, mirrored: bool = False) -> list[Floats]:
    blends = {side: steering(side, turn, mirrored=mirrored) for side in dict(SHAPES)}
    return [
        as_matrix(Layer(np.tensordot(blends[side], knots, 1), bias))
        for (side, _), (knots, bias) in zip(SHAPES, layers)
    ]


def _pool_centre(cortex: Cortex, pooling: Floats) -> list[Pixels]:
    """Squares around the centre, each twice as coarse as the last, which fills its middle."""
    pooled = cv2.remap(cortex.rings, pooling, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)  # type: ignore[call-overload]
    squares = list(pooled.reshape(-1, _CENTRAL_SIDE, *pooled.shape[1:]))
    if cortex.grid.fovea:
        for square, finer in zip(squares, [halve(cortex.fovea), *squares]):
            finer = halve(finer)
            margin = (_CENTRAL_SIDE - len(finer)) // 2
            if margin > 0:
                square[margin:-margin, margin:-margin] = finer
            else:
                square[:] = finer[-margin:, -margin:][:_CENTRAL_SIDE, :_CENTRAL_SIDE]
    return squares


def _lattice(side: int, stride: int, pitch: float) -> Floats:
    """x and y of the middles of `stride` × `stride` blocks of a square around the centre."""
    middles = (np.arange(stride / 2, side + stride / 2, stride) - side / 2) * pitch
    return np.array(np.meshgrid(middles, middles))
