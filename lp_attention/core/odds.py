"""Probabilities and their log-odds."""

from __future__ import annotations

import math

_LEAST, _MOST = 1e-3, 1 - 1e-4
"""No model is calibrated beyond these."""


def log_odds(chance: float) -> float:
    """The log-odds of a probability; always finite."""
    chance = _LEAST if chance < _LEAST else min(chance, _MOST)
    return math.log(chance / (1 - chance))


def probability(odds: float) -> float:
    """The probability that has these log-odds."""
    return 1 / (1 + math.exp(-odds)) if odds > -700 else 0.0
