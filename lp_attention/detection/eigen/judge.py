"""From the statistics of robust eigendetection to log-odds.

The paper's test says yes or no. Choosing among windows, and adding up looks, needs a number, so
two small logistic regressions weigh the same statistics.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Floats, Mask
from lp_attention.detection.eigen.robust import (
    SIGMA_MIN,
    ContrastModel,
    Eigenspace,
    Fit,
    RobustFit,
)
from lp_attention.detection.eigen.stored import Stored

VERDICT_TERMS = 5


class Verdict(NamedTuple):
    """The paper's decision on the robust fit, and the log-odds that the object is there."""

    accepted: Mask
    log_odds: Floats
    robust: RobustFit


@dataclass(frozen=True)
class Judge:
    """An eigenspace over windows of `shape`, the paper's two thresholds, and the regressions."""

    shape: tuple[int, int]
    space: Eigenspace
    threshold: float
    m_min: float
    axes: Floats
    """Directions (n + 1, n + 1) among m and the coefficients, whose squares the ranking weighs."""
    window_weights: Floats
    verdict_weights: Floats

    def rank(self, windows: Floats) -> Floats:
        """Log-odds from the least-squares fit alone, which is quick enough for many windows."""
        return window_terms(self.space.fit(windows), self.axes) @ self.window_weights

    def verdict(self, windows: Floats, ranks: Floats) -> Verdict:
        """Judge windows, with their `rank`, on the robust fit."""
        robust = self.space.robust_fit(windows, coarse_start=True)
        log_odds = self.verdict_terms(robust, ranks) @ self.verdict_weights
        return Verdict(robust.fit.accepts(self.threshold, self.m_min), log_odds, robust)

    def verdict_terms(self, robust: RobustFit, ranks: Floats) -> Floats:
        """What `verdict_weights` multiply: (windows, VERDICT_TERMS)."""
        terms = window_terms(robust.fit, self.axes)
        refit = terms @ self.window_weights
        return np.column_stack([terms[:, :2], ranks, refit, robust.outlier_share])

    def to_arrays(self) -> dict[str, Floats]:
        """The arrays that `from_stored` reads."""
        space = self.space
        arrays = {
            "mean_image": space.contrast.mean_image.reshape(self.shape),
            "bases": space.bases,
            "deviations": space.deviations,
            "residual_variance": space.residual_variance,
            "slope_threshold_m_min": np.array([space.contrast.slope, self.threshold, self.m_min]),
            "axes": self.axes,
            "window_weights": self.window_weights,
            "verdict_weights": self.verdict_weights,
        }
        return {name: array.astype(np.float32) for name, array in arrays.items()}

    @classmethod
    def from_stored(cls, stored: Stored) -> Judge:
        """Read a judge from a model file."""
        mean = stored.picture("mean_image")
        bases = stored.array("bases", None, mean.size)
        slope, threshold, m_min = map(float, stored.array("slope_threshold_m_min", 3))
        space = Eigenspace(
            ContrastModel(mean.ravel(), slope),
            bases,
            stored.array("deviations", len(bases), positive=True),
            stored.array("residual_variance", mean.size, positive=True),
        )
        return cls(
            (mean.shape[0], mean.shape[1]),
            space,
            threshold,
            m_min,
            stored.array("axes", len(bases) + 1, len(bases) + 1),
            stored.array("window_weights", 2 * len(bases) + 5),
            stored.array("verdict_weights", VERDICT_TERMS),
        )


def window_terms(fit: Fit, axes: Floats) -> Floats:
    """What `window_weights` multiply: (windows, 2n + 5).

    They are 1, the logarithms of the out-of-subspace spread and of the contrast, m and the
    coefficients, and their squares along `axes`. All but the contrast are relative to the window's
    own norm, as the paper's ratio is to m, and so stay bounded where m is near 0.
    """
    pattern, pixels = fit.expansion[:, 1:], fit.residual.shape[1]
    count = pattern.shape[1]
    energy = np.einsum("ij,ij->i", pattern, pattern) + pixels * SIGMA_MIN**2
    energy += np.einsum("ij,ij->i", fit.residual, fit.residual)
    terms = np.empty((len(pattern), 3 + 2 * count), pattern.dtype)
    terms[:, 0] = 1
    terms[:, 1] = np.log((fit.s_oos * fit.scale**2 + SIGMA_MIN**2) / energy)
    terms[:, 2] = np.log(np.minimum(energy / pixels, 24.0**2))
    np.divide(pattern, np.sqrt(energy)[:, None], out=terms[:, 3 : 3 + count])
    np.square(terms[:, 3 : 3 + count] @ axes, out=terms[:, 3 + count :])
    return terms
