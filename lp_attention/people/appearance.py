"""How a remembered person looks: the colours of hair, face and clothes, and how they vary."""

from __future__ import annotations

from collections import deque

import numpy as np

from lp_attention.detection.candidates import BANDS, SEEN, Candidate
from lp_attention.people.tuning import APPEARANCE

_TO_FEATURES = np.array([[0.2, -1, 0], [0.5, 1, -1], [0.3, 0, 1]])
"""From the logarithms of B, G and R to brightness and two colour ratios."""
_LEAST_VARIANCE = np.square([APPEARANCE.brightness, APPEARANCE.colour, APPEARANCE.colour])


class Appearance:
    """A few recent verdicts on one person. They go when the person is forgotten."""

    def __init__(self) -> None:
        self.latest: Candidate | None = None
        self._kept: deque[Candidate] = deque(maxlen=APPEARANCE.kept)
        self._kept_at = -np.inf

    def add(self, verdict: Candidate, time: float) -> None:
        """Take in a verdict's colours."""
        if len(verdict.colours) == 3 * BANDS:
            self.latest = verdict
            if abs(time - self._kept_at) >= APPEARANCE.every:
                self._kept.append(verdict)
                self._kept_at = time

    def misfit(self, verdict: Candidate | None) -> float | None:
        """How unlike the most similar of the kept verdicts this one is; None if nothing is known.

        It is the weighted RMS of difference / deviation over the bands' features. A deviation is a
        floor plus the feature's scatter, so that someone who has been turning, or walking through
        changing light, is allowed more. A face is not compared with the back of a head.
        """
        if self.latest is None or verdict is None or len(verdict.colours) != 3 * BANDS:
            return None
        known = [*self._kept, self.latest]
        colours = np.frombuffer(b"".join(each.colours for each in (*known, verdict)), np.uint8)
        bands = colours.reshape(-1, BANDS, 3)
        features, seen = np.log(bands + APPEARANCE.dark) @ _TO_FEATURES, bands[..., 0] > 0
        turned = [(each.score >= SEEN) != (verdict.score >= SEEN) for each in known]
        weights = np.where(np.c_[turned], APPEARANCE.turned_weights, APPEARANCE.weights)
        weights *= seen[:-1] & seen[-1]
        totals = weights.sum(axis=1, keepdims=True)
        if not totals.any():
            return None
        errors, weights = features[:-1] - features[-1], weights / np.maximum(totals, 1e-9)
        scatter = errors.var(axis=0) * np.c_[seen[:-1].all(axis=0)]
        exposure = (errors[..., 0] * weights).sum(axis=1, keepdims=True)
        errors[..., 0] -= exposure.clip(-APPEARANCE.exposure, APPEARANCE.exposure)
        squared = np.minimum(errors**2 / (_LEAST_VARIANCE + scatter), APPEARANCE.most_deviations**2)
        return float(np.sqrt((squared.mean(axis=2) * weights).sum(axis=1)[totals[:, 0] > 0].min()))
