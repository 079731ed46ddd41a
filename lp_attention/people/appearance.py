"""How a remembered person looks: the colours of hair, face and clothes, and how they vary."""

from __future__ import annotations

from collections import deque

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.detection.candidates import BANDS

_KEPT, _EVERY = 12, 0.2
"""Views that are kept, and the seconds between them."""
_DARK = 12.0
"""Grey levels added before the logarithm, since the darkest colours are mostly noise."""
_TO_FEATURES = np.array([[0.2, -1, 0], [0.5, 1, -1], [0.3, 0, 1]])
"""From the logarithms of B, G and R to brightness and two colour ratios."""
_LEAST_DEVIATION = np.array([0.12, 0.035, 0.035])
_EXPOSURE = 0.15
"""The change of brightness, common to all bands, that is not held against anyone."""
_MOST_SQUARED = 25.0


class Appearance:
    """A few recent views of one person. They go when the person is forgotten."""

    def __init__(self) -> None:
        self._views: deque[bytes] = deque(maxlen=_KEPT)
        self._latest, self._kept_at = b"", -np.inf

    @property
    def latest(self) -> bytes:
        """The colours at the last verdict, or none."""
        return self._latest

    def add(self, colours: bytes, time: float) -> None:
        """Take in a candidate's colours."""
        if len(colours) == 3 * BANDS:
            self._latest = colours
            if abs(time - self._kept_at) >= _EVERY:
                self._views.append(colours)
                self._kept_at = time

    def misfit(self, colours: bytes) -> float | None:
        """The RMS difference from the most similar view, in deviations; None if nothing is known.

        A feature's deviation is a floor plus its scatter over the views, so that someone who has
        been turning or walking through changing light is allowed more.
        """
        if not self._views or len(colours) != 3 * BANDS:
            return None
        features, seen = _features(b"".join([*self._views, self._latest, colours]))
        views, weights = features[:-1], (seen[:-1] & seen[-1])[..., None]
        counts = weights.sum(axis=1, keepdims=True)
        if not counts.any():
            return None
        known = np.maximum(weights.sum(axis=0), 1)
        mean = (views * weights).sum(axis=0) / known
        variance = ((views - mean) ** 2 * weights).sum(axis=0) / known
        errors = (views - features[-1]) * weights
        exposure = errors[..., :1].sum(axis=1, keepdims=True) / np.maximum(counts, 1)
        errors[..., :1] -= exposure.clip(-_EXPOSURE, _EXPOSURE) * weights
        squared = np.minimum(errors**2 / (_LEAST_DEVIATION**2 + variance), _MOST_SQUARED)
        compared = counts.ravel() > 0
        return float(
            np.sqrt((squared.sum(axis=(1, 2))[compared] / counts.ravel()[compared]).min() / 3)
        )


def _features(colours: bytes) -> tuple[Floats, Floats]:
    """For each view and band, its features and whether it was in the frame."""
    bands = np.frombuffer(colours, np.uint8).reshape(-1, BANDS, 3)
    return np.log(bands + _DARK) @ _TO_FEATURES, bands[..., 0] > 0
