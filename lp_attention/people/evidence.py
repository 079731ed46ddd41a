"""Adding up the verifier's verdicts on one place."""

from __future__ import annotations

import math

WORTH_TRACKING = 0.15
"""A first verdict below this does not start a track."""
SEEN = 0.3
"""A verdict below this says nothing about where the face is."""
# In log-odds.
_CONFIRM, _KEEP, _REJECT = 0.1, 0.0, -1.5
_SURE_AT_ONCE = 2.5
_CLEAR = 2.5
_FIRST_WEIGHT = 0.3
"""A first look is aimed by a rough proposal, and later ones by the verifier's own correction."""
_MEMORY = 4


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
        weight = min(self.looks + _FIRST_WEIGHT, _MEMORY) if self.looks else 1
        self.log_odds += (math.log(score / (1 - score)) - self.log_odds) / weight
        self.looks += 1
        # The less has been seen, the clearer it must be.
        looks_left = max(_MEMORY - self.looks, 0)
        needed = _CONFIRM + (_SURE_AT_ONCE - _CONFIRM) * looks_left / (_MEMORY - 1)
        self.confirmed = self.log_odds > (_KEEP if self.confirmed else needed)

    @property
    def score(self) -> float:
        """The probability that this is a face."""
        return 1 / (1 + math.exp(-self.log_odds))

    @property
    def doubtful(self) -> bool:
        """Whether one more look may well change the answer."""
        return self.looks < 2 or (self.looks < _MEMORY and _REJECT < self.log_odds < _CLEAR)

    @property
    def rejected(self) -> bool:
        """Whether it is clear that no face is there now."""
        return self.looks > 1 and self.log_odds < _REJECT
