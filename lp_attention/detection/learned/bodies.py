"""The upper-body model: from the coarse picture of the whole frame, it says where heads should be.

Each location that lies on a torso or on legs votes for the box of that person's face.
"""

from __future__ import annotations

import math
from operator import mul

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.detection.boxes import Scored
from lp_attention.detection.learned.network import (
    Network,
    Scratch,
    as_matrix,
    normalised,
    read_layers,
)
from lp_attention.retina.grid import SURROUND_SHAPE

SHAPES = ((4, 2), (3, 2), (3, 1), (3, 2), (3, 1), (3, 1), (3, 1))
STRIDE = 8
"""Cells between neighbouring locations."""
OUTPUTS = 5
"""Log-odds, the offset to the face in strides, and the logarithms of its width and height in
cells."""
GAMMA = 0.6
_LEAST_LOG_ODDS = -1.5
_SAME_BODY = 1.3, 4.0
"""Face widths across and heights down within which two votes are for one person."""


class BodyFinder:
    """The body model of a model file."""

    def __init__(self, arrays: dict[str, Floats], scratch: Scratch) -> None:
        *hidden, last = read_layers(arrays, "bodies", [side**2 for side, _ in SHAPES], OUTPUTS)
        matrices = [*map(as_matrix, hidden), as_matrix(last, last=True)]
        self._network = Network([SURROUND_SHAPE], SHAPES, matrices, scratch)
        self._levels = np.rint(255 * np.linspace(0, 1, 256) ** GAMMA).astype(np.uint8)

    def find(self, surround: Pixels) -> list[Scored]:
        """See `Models.find_bodies`."""
        levels = cv2.LUT(surround, self._levels)
        self._network.load(0, normalised(levels, levels))
        outputs = self._network.run()
        (rows, columns), votes = SURROUND_SHAPE, []
        for place in (outputs[:, 0] > _LEAST_LOG_ODDS).nonzero()[0].tolist():
            odds, x, y, width, height = outputs[place].tolist()
            row, column = divmod(place, columns // STRIDE)
            centre = (column + 0.5 + x) * STRIDE / columns, (row + 0.5 + y) * STRIDE / rows
            size = math.exp(min(width, 4)) / columns, math.exp(min(height, 4)) / rows
            votes.append((*centre, *size, 1 / (1 + math.exp(-odds))))
        return _merged(sorted(votes, key=lambda vote: -vote[4]))


def _merged(votes: list[tuple[float, ...]]) -> list[Scored]:
    """For each body, the weighted mean of its votes with the best one's score, which come first."""
    bodies: list[Scored] = []
    while votes:
        x, y, width, height, score = votes[0]
        across, down = _SAME_BODY[0] * width, _SAME_BODY[1] * height
        same = [vote for vote in votes if abs(vote[0] - x) <= across and abs(vote[1] - y) <= down]
        votes = [vote for vote in votes if vote not in same]
        *box, weights = zip(*same)
        total = sum(weights)
        bodies.append((*(sum(map(mul, values, weights)) / total for values in box), score))
    return bodies
