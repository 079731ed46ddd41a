"""How a remembered person looks: the colours of hair, face and clothes, and how they vary."""

from __future__ import annotations

import math
from collections import deque
from functools import lru_cache

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.detection.candidates import BANDS, SEEN, Candidate
from lp_attention.people.tuning import APPEARANCE

_TO_FEATURES = np.array([[1 / 3, -1, 0], [1 / 3, 1, -1], [1 / 3, 0, 1]])
"""From the logarithms of B, G and R to brightness and two colour ratios."""
_LEAST_VARIANCE = np.square([APPEARANCE.brightness, APPEARANCE.colour, APPEARANCE.colour])


class Appearance:
    """A few recent verdicts on one person. They go when the person is forgotten."""

    def __init__(self) -> None:
        self._kept: deque[Candidate] = deque(maxlen=APPEARANCE.kept)
        self._kept_at = -math.inf
        self._table: tuple[Floats, Floats, Floats] | None = None

    def add(self, verdict: Candidate, time: float) -> None:
        """Take in a verdict's colours. It replaces the last, unless that is old enough to keep."""
        if len(verdict.colours) == 3 * BANDS:
            if self._kept and abs(time - self._kept_at) < APPEARANCE.every:
                self._kept.pop()
            else:
                self._kept_at = time
            self._kept.append(verdict)
            self._table = None

    def misfit(self, verdict: Candidate) -> float | None:
        """How unlike the most similar of the kept verdicts this one is; None if nothing is known.

        It is the weighted RMS of difference / deviation over the bands' features. A deviation is a
        floor plus the feature's scatter, so that someone who has been turning, or walking through
        changing light, is allowed more. A face is not compared with the back of a head.
        """
        if not self._kept or len(verdict.colours) != 3 * BANDS:
            return None
        if self._table is None:
            known, seen = map(np.array, zip(*(_features(each.colours) for each in self._kept)))
            scatter = known.var(axis=0) * seen.prod(axis=0)[:, None]
            self._table = known, seen, _LEAST_VARIANCE + scatter
        (known, seen, variance), (features, visible) = self._table, _features(verdict.colours)
        turned = [(each.score >= SEEN) != (verdict.score >= SEEN) for each in self._kept]
        weights = seen * visible * [APPEARANCE.weights[each] for each in turned]
        totals = weights.sum(axis=1, keepdims=True)
        if not totals.all():
            return None
        errors, weights = known - features, weights / totals
        exposure = (errors[..., 0] * weights).sum(axis=1, keepdims=True)
        errors[..., 0] -= exposure.clip(-APPEARANCE.exposure, APPEARANCE.exposure)
        squared = np.minimum(errors * errors / variance, APPEARANCE.most_deviations**2)
        return math.sqrt((squared.sum(axis=2) * weights).sum(axis=1).min() / 3)


@lru_cache(maxsize=256)
def _features(colours: bytes) -> tuple[Floats, Floats]:
    """Each band's features, and whether it was seen."""
    bands = np.frombuffer(colours, np.uint8).reshape(BANDS, 3)
    return np.log(bands + APPEARANCE.dark) @ _TO_FEATURES, bands[:, 0] > 0
