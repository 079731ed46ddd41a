"""Places at which the verifier found nothing, so that the bank's next best gets its turn."""

from __future__ import annotations

from collections import deque

from lp_attention.detection.candidates import MAX_PROPOSAL_SCORE, Candidate

_MOST, _SKIPS = 48, 4
"""Places that are kept, and how often a proposal at one is passed over before it is tried again."""
_SAME = 0.3
"""Object sizes, in place and in size."""
_NEVER_SKIPPED = 0.8 * MAX_PROPOSAL_SCORE
"""Patterns seldom get this score, so someone has probably come to the place."""


class Rejections:
    """The latest rejected places, in pixels."""

    def __init__(self) -> None:
        self._places: deque[list[float]] = deque(maxlen=_MOST)

    def add(self, verdict: Candidate) -> None:
        """Note a rejection."""
        self._places.append([verdict.u, verdict.v, verdict.size, _SKIPS])

    def slide(self, shift: tuple[float, float] | None) -> None:
        """Follow the picture, if it has moved."""
        if shift and any(shift):
            for place in self._places:
                place[:2] = place[0] + shift[0], place[1] + shift[1]

    def skips(self, proposal: Candidate) -> bool:
        """Whether to pass over a proposal this time."""
        u, v, size = proposal.u, proposal.v, proposal.size
        reach = _SAME * size
        for place in self._places if proposal.score < _NEVER_SKIPPED else ():
            x, y, side, left = place
            if abs(x - u) < reach and abs(y - v) < reach and abs(side - size) < reach and left:
                place[3] -= 1
                return True
        return False
