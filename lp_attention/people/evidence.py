"""Adding up the verifier's verdicts on one place."""

from __future__ import annotations

from lp_attention.core.odds import log_odds, probability
from lp_attention.detection.candidates import CLEAR
from lp_attention.people.tuning import TUNING


class Evidence:
    """The belief that a track is a person, and that they show their face.

    Verdicts on the same scene err together, so their log-odds are averaged and not summed: staring
    at a face-like pattern does not make it a face.
    """

    def __init__(self) -> None:
        self.verdicts = 0
        self.face = self.person = 0.0
        """Mean log-odds of a face, and of a face or a head."""
        self.shows_face = self.doubtful = False
        self.present = False
        """Whether someone who is known to have been there still is."""

    def add(self, face: float, head: float, *, alive: bool, prior: float = 0.0) -> None:
        """Take in a verdict's scores. Many still things are shaped like a head, so one counts only
        where the track has shown itself `alive`."""
        face = log_odds(face) + prior
        person = max(face, log_odds(head) + prior)
        self.verdicts += 1
        count = min(self.verdicts, TUNING.verdicts_averaged)
        self.face += (face - self.face) / count
        self.person += (person - self.person) / count
        # People turn and vanish in a moment, so for these the latest verdict counts as much as all.
        self.shows_face = (self.face + face) / 2 > TUNING.face_shown
        self.present = self.shows_face or (alive and (self.person + person) / 2 > TUNING.head_kept)
        self.doubtful = self.shows_face and face < log_odds(CLEAR)

    def convinces(self, *, alive: bool) -> bool:
        """Whether a new track is someone. The fewer the verdicts, the clearer they must be."""
        bar = TUNING.confirm + TUNING.caution * max(TUNING.verdicts_averaged - self.verdicts, 0)
        return self.face > bar or (alive and self.person > bar + TUNING.head_handicap)

    @property
    def is_full(self) -> bool:
        """Whether the first verdict, which was aimed roughly, has left the average."""
        return self.verdicts > TUNING.verdicts_averaged

    @property
    def score(self) -> float:
        """The probability of what is reported: the face if it shows, and otherwise the head."""
        return probability(self.face if self.shows_face else self.person)
