"""The learned verifier: one small network that judges an upright patch."""

from __future__ import annotations

import math

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.detection.learned.network import Network, Scratch, as_matrix, read_layers
from lp_attention.retina.grid import SPOT_OBJECT, SPOT_SIDE

SHAPES = ((4, 2), (3, 2), (3, 1), (3, 2), (3, 1), (4, 4))
MIDDLE = slice(6, SPOT_SIDE - 6)
"""Contrast is normalised by this part of a patch, so that a bright window behind does not count."""
CONTRAST_FLOOR = 6.0
WIDE_PENALTY = 3.0
"""Log-odds per logarithm of width over height. Upright faces are tall, and hair is often wide."""
_BATCH = 4


class Verifier:
    """Scores patches, and corrects their boxes."""

    def __init__(self, arrays: dict[str, Floats], scratch: Scratch | None = None) -> None:
        *hidden, head = read_layers(arrays, "verifier", [side**2 for side, _ in SHAPES], 5)
        scratch, matrices = (
            scratch or Scratch(),
            [*map(as_matrix, hidden), as_matrix(head, last=True)],
        )
        self._networks = [
            Network([(SPOT_SIDE, SPOT_SIDE)] * count, SHAPES, matrices, scratch)
            for count in range(1, _BATCH + 1)
        ]

    def verify(self, patches: list[Pixels]) -> Floats:
        """See `Models.verify`."""
        rows = []
        for start in range(0, len(patches), _BATCH):
            for odds, x, y, width, height in self._run(patches[start : start + _BATCH]).tolist():
                odds -= WIDE_PENALTY * max(width - height, 0)
                x, y = x * SPOT_OBJECT, y * SPOT_OBJECT
                width, height = (
                    SPOT_OBJECT * math.exp(min(max(s, -1), 1)) for s in (width, height)
                )
                rows.append((x, y, width, height, 0.5 + 0.5 * math.tanh(odds / 2)))
        return np.array(rows).reshape(-1, 5)

    def _run(self, patches: list[Pixels]) -> Floats:
        network = self._networks[len(patches) - 1]
        for index, patch in enumerate(patches):
            middle = patch[MIDDLE, MIDDLE]
            mean, deviation = cv2.meanStdDev(middle.reshape(len(middle), -1))
            network.load(index, patch, mean.item(), deviation.item() + CONTRAST_FLOOR)
        return network.run()
