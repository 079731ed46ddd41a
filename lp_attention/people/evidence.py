"""Adding up the verifier's verdicts on one place."""

from __future__ import annotations

import math

from lp_attention.people.tuning import TUNING


class Evidence:
    """The belief that a track is a person, and that they show their face.

    Verdicts on the same scene err together, so their log-odds are averaged and not summed: staring
    at a face-like pattern does not make it a face.
    """

    def __init__(self) -> None:
        self.verdicts = 0
        self.face = self.person = 0.0
        """Log-odds of a face, and of a face or a head."""
        self.confirmed = False
        """Whether someone is there now."""
        self.shows_face = False

    def add(
        self, face: float, head: float = 0.0, *, alive: bool = False, prior: float = 0.0
    ) -> None:
        """Take in a verdict's scores. A head counts only where the track is `alive`."""
        tuning, latest = TUNING, _log_odds(face) + prior
        weight = min(self.verdicts + tuning.first_weight, tuning.verdicts_averaged)
        weight = weight if self.verdicts else 1
        self.face += (latest - self.face) / weight
        self.person += (max(latest, _log_odds(head) + prior) - self.person) / weight
        self.verdicts += 1
        if self.confirmed:
            self.confirmed = (self.person if alive else self.face) > tuning.keep
        else:
            # The less has been seen, the clearer it must be.
            to_come = max(tuning.verdicts_averaged - self.verdicts, 0)
            caution = (tuning.confirm_at_once - tuning.confirm) * to_come
            caution /= tuning.verdicts_averaged - 1
            self.confirmed = self.face > tuning.confirm + caution or (
                alive and self.person > tuning.confirm_head + caution
            )
        # Someone who is known to be there shows a face at once, and hides it as quickly.
        least = tuning.face_lost if self.shows_face else tuning.face_found
        self.shows_face = self.confirmed and (self.face + 2 * latest) / 3 > least

    @property
    def score(self) -> float:
        """The probability of what is reported: the face if it shows, and otherwise the head."""
        odds = self.face if self.shows_face or not self.confirmed else self.person
        return 1 / (1 + math.exp(-odds))

    @property
    def doubtful(self) -> bool:
        """Whether one more verdict may well change the answer."""
        unclear = TUNING.reject < self.person and self.face < TUNING.confirm_at_once
        return self.verdicts < 2 or (self.verdicts < TUNING.verdicts_averaged and unclear)

    @property
    def rejected(self) -> bool:
        """Whether it is clear that nobody is there now."""
        return self.verdicts > 1 and self.person < TUNING.reject


def _log_odds(score: float) -> float:
    score = min(max(score, 1e-3), 1 - 1e-4)
    return math.log(score / (1 - score))
