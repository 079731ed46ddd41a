"""Fitting the thresholds and regressions of a `Judge`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.detection.eigen.judge import VERDICT_TERMS, Judge, window_terms
from lp_attention.detection.eigen.robust import Eigenspace

_DETECTION_RATE = 0.98  # The share of objects that the paper's test is set to accept.
_M_MIN_LEVELS = 2.0  # m_min, as the deviation in grey levels of m·M.
_LOOSEST = 1.0  # The ratio is infinite where m is not positive.
_BATCH = 512


def fit_ranking(space: Eigenspace, shape: tuple[int, int], right: Floats, wrong: Floats) -> Judge:
    """A judge that can rank windows, from those that show the object and those that do not."""
    from scipy.linalg import eigh

    fits, plain = (space.fit(right), space.fit(wrong)), np.eye(len(space.bases) + 1)
    patterns = [window_terms(fit, plain)[:, 3 : 3 + len(plain)] for fit in fits]
    # Along these axes both classes are uncorrelated, so squares alone can tell them apart.
    axes = eigh(*(np.cov(pattern.T) + 1e-5 * plain for pattern in patterns))[1]
    axes = (axes / np.linalg.norm(axes, axis=0)).astype(np.float32)
    weights = logistic(*(window_terms(fit, axes) for fit in fits), ridge=0.02).astype(np.float32)
    m_min = _M_MIN_LEVELS * float(np.sqrt(right.shape[1]))
    return Judge(shape, space, 0.0, m_min, axes, weights, np.zeros(VERDICT_TERMS))


def fit_verdict(judge: Judge, right: Floats, wrong: Floats) -> Judge:
    """Complete a judge, from the best windows of searches that had the object and had not."""
    terms, ratios = [], []
    for windows in (right, wrong):
        batches = np.array_split(windows, len(windows) // _BATCH + 1)
        fits = [(judge.space.robust_fit(b, coarse_start=True), judge.rank(b)) for b in batches]
        terms.append(np.concatenate([judge.verdict_terms(*fit) for fit in fits]))
        ratios.append(np.concatenate([robust.fit.ratio for robust, _ in fits]))
    threshold = float(np.quantile(np.minimum(ratios[0], _LOOSEST), _DETECTION_RATE))
    return replace(judge, threshold=threshold, verdict_weights=logistic(*terms, ridge=3.0))


def logistic(positive: Floats, negative: Floats, *, ridge: float) -> Floats:
    """Weights of a logistic regression by Newton's method. The first term is the constant 1."""
    terms = np.concatenate([positive, negative]).astype(float)
    truth = np.arange(len(terms)) < len(positive)
    penalty = np.diag([1e-6] + [ridge] * (terms.shape[1] - 1))
    weights = np.zeros(terms.shape[1])
    for _ in range(50):
        probability = (1 + np.tanh(terms @ weights / 2)) / 2
        curvature = (terms.T * (probability * (1 - probability))) @ terms + penalty
        step = np.linalg.solve(curvature, terms.T @ (truth - probability) - penalty @ weights)
        # A full step overshoots where the classes are almost separable.
        weights += step / max(1.0, float(np.abs(terms @ step).mean()) / 2)
        if np.abs(step).max() < 1e-4:
            break
    return weights
