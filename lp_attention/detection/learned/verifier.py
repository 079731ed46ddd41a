"""The learned verifier: a small network that judges an upright spot and its context.

Each has a branch, and the branches' results are added. The first `OUTPUTS` sums are outputs; the
others pass a ReLU and the `joint` matrix, and are added to those. A model file without a context
has the spot's branch alone, which gives only a face's log-odds and box.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.core.geometry import clamp
from lp_attention.detection.learned.network import (
    Network,
    Scratch,
    Shape,
    as_matrix,
    normalised,
    read_layers,
)
from lp_attention.detection.models import Verdict
from lp_attention.retina.grid import CONTEXT_SIDE, SPOT_OBJECT, SPOT_SIDE

SHAPES = ((4, 2), (3, 2), (3, 1), (3, 2), (3, 1), (4, 4))
CONTEXT_SHAPES = (*SHAPES[:-1], (3, 3))
FACE, HEAD, OUTPUTS, WIDTH = 0, 5, 8, 64
"""The outputs are a face's log-odds; x, y and the logarithms of width and height, in nominal
sizes; a head's log-odds; yaw and pitch. Each branch ends in `WIDTH` numbers."""
MIDDLE = slice(6, SPOT_SIDE - 6)
"""Contrast is normalised by this part of a spot, so that a bright window behind does not count."""
CORE = slice(11, SPOT_SIDE - 11)
"""The part of a spot that shows nothing but the face. It sets the spot's exposure."""
WIDE_PENALTY = 3.0
"""Log-odds per logarithm of width over height. Upright faces are tall, and hair is often wide."""
REACHED = 0.8
"""The share of its offset by which a box is corrected, on average, in the training photos."""
_BATCH = 4


class Branch:
    """One branch, wired for each number of patches up to a batch."""

    def __init__(
        self,
        arrays: dict[str, Floats],
        name: str,
        shapes: Sequence[Shape],
        side: int,
        scratch: Scratch,
    ) -> None:
        width = WIDTH if "joint" in arrays else HEAD
        *hidden, last = read_layers(arrays, name, [taps**2 for taps, _ in shapes], width)
        matrices = [*map(as_matrix, hidden), as_matrix(last, last=True)]
        self._networks = [
            Network([(side, side)] * count, shapes, matrices, scratch)
            for count in range(1, _BATCH + 1)
        ]

    def run(self, patches: Sequence[Pixels], part: slice) -> Floats:
        """A row for each patch, whose contrast is normalised by that of its `part`."""
        network = self._networks[len(patches) - 1]
        for index, patch in enumerate(patches):
            network.load(index, normalised(patch, patch[part, part]))
        return network.run()


class Verifier:
    """Scores spots, corrects their boxes, and says which way a face points."""

    def __init__(self, arrays: dict[str, Floats], scratch: Scratch | None = None) -> None:
        scratch = scratch or Scratch()
        self._spot = Branch(arrays, "verifier", SHAPES, SPOT_SIDE, scratch)
        self._white = arrays["white"].tolist() if "white" in arrays else None
        if self._white is not None and (np.shape(self._white) != (2,) or min(self._white) <= 0):
            raise InputError("the verifier's white must be a positive gain and offset")
        self._reads_context = "joint" in arrays
        if self._reads_context:
            self._context = Branch(arrays, "context", CONTEXT_SHAPES, CONTEXT_SIDE, scratch)
            self._joint = arrays["joint"].astype(np.float32)
            if self._joint.shape != (WIDTH - OUTPUTS, OUTPUTS):
                raise InputError("the verifier's joint layer has the wrong shape")

    def verify(self, spots: Sequence[Pixels], contexts: Sequence[Pixels]) -> list[Verdict]:
        """See `Models.verify`."""
        verdicts = []
        for start in range(0, len(spots), _BATCH):
            part = slice(start, start + _BATCH)
            outputs = self._spot.run(list(map(self._exposed, spots[part])), MIDDLE)
            if self._reads_context:
                outputs += self._context.run(contexts[part], slice(None))
                hidden = cv2.threshold(outputs[:, OUTPUTS:], 0, 0, cv2.THRESH_TOZERO)[1]
                outputs = outputs[:, :OUTPUTS] + hidden @ self._joint
            verdicts += [_verdict(*row) for row in outputs.tolist()]
        return verdicts

    def _exposed(self, spot: Pixels) -> Pixels:
        """A spot exposed for its face, which burns out a bright room behind a dark one.

        The level that becomes white is the file's gain times the core's mean, plus its offset.
        """
        if not self._white:
            return spot
        core, (gain, offset) = spot[CORE, CORE], self._white
        white = gain * sum(cv2.sumElems(core)) / core.size + offset  # type: ignore[arg-type]
        return cv2.convertScaleAbs(spot, alpha=255 / white) if white < 255 else spot


def _verdict(
    face: float,
    x: float,
    y: float,
    width: float,
    height: float,
    head: float = -math.inf,
    yaw: float = 0.0,
    pitch: float = 0.0,
) -> Verdict:
    face -= WIDE_PENALTY * max(width - height, 0)
    box = x * SPOT_OBJECT / REACHED, y * SPOT_OBJECT / REACHED, _side(width), _side(height)
    return Verdict(*box, _probability(face), _probability(head), yaw, pitch)


def _side(logarithm: float) -> float:
    return SPOT_OBJECT * math.exp(clamp(logarithm, -1, 1))


def _probability(odds: float) -> float:
    return 1 / (1 + math.exp(-odds)) if odds > -700 else 0.0
