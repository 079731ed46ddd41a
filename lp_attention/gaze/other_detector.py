"""Taking candidates from a detector whose camera is not known, and answering in its pixels."""

from __future__ import annotations

import math

from lp_attention.detection.candidates import Candidate
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.view import View, is_sound


class OtherPixels:
    """Gaze works with an assumed camera, which only the candidates' x y z are carried into.

    Each candidate also shows how the detector's pixels lie around it, so a box is carried back by
    the shift and scale of the nearest one.
    """

    def __init__(self) -> None:
        self._pairs: list[tuple[Candidate, Candidate]] = []
        """The latest candidates, as we see them and as they came."""

    def restate(self, candidates: list[Candidate], view: View) -> list[Candidate]:
        """The candidates as the view's camera would have seen them."""
        pairs = [(view.restate(candidate), candidate) for candidate in candidates]
        pairs = [pair for pair in pairs if all(map(is_sound, pair))]
        self._pairs = pairs or self._pairs
        return [ours for ours, _ in pairs]

    def carry_back(self, seen: PredictedTrack) -> PredictedTrack:
        """A track in the detector's own pixels."""
        if not self._pairs:
            return seen
        ours, theirs = min(self._pairs, key=lambda p: math.hypot(p[0].u - seen.u, p[0].v - seen.v))
        scale = theirs.size / ours.size
        return seen._replace(
            u=theirs.u + scale * (seen.u - ours.u),
            v=theirs.v + scale * (seen.v - ours.v),
            width=seen.width * theirs.width / ours.width,
            height=seen.height * theirs.height / ours.height,
            size=scale * seen.size,
        )
