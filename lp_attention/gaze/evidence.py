"""Adding up the verifier's verdicts on one place."""

from __future__ import annotations

import math

WORTH_TRACKING = 0.15
"""A first verdict below this does not start a track."""
SEEN = 0.3
"""A verdict below this says nothing about where the face is."""
_CONFIRM, _KEEP, _REJECT = 1.0, -0.5, -1.5
_SURE_AT_ONCE = 3.0
_MEMORY = 5


class Evidence:
    """The belief that a track is a face.

    Looks at the same scene err together, so their log-odds are averaged and not summed: staring
    at a face-like pattern does not make it a face.
    """

    def __init__(self) -> None:
        self.looks = 0
        self.log_odds = 0.0
        self.confirmed = False
        """Whether the face is to be reported now."""

    def add(self, score: float) -> None:
        """Take in one verdict."""
        score = min(max(score, 1e-3), 1 - 1e-4)
        self.looks += 1
        self.log_odds += (math.log(score / (1 - score)) - self.log_odds) / min(self.looks, _MEMORY)
        needed = _KEEP if self.confirmed else _CONFIRM if self.looks > 1 else _SURE_AT_ONCE
        self.confirmed = self.log_odds > needed

    @property
    def score(self) -> float:
        """The probability that this is a face."""
        return 1 / (1 + math.exp(-self.log_odds))

    @property
    def rejected(self) -> bool:
        """Whether it is clear that no face is there now."""
        return self.looks > 1 and self.log_odds < _REJECT
