"""Proposals that wait for the verifier, and inhibition of return to those that have had it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from lp_attention.arrays import Floats
from lp_attention.detection.boxes import lies_in
from lp_attention.detection.candidates import MAX_PROPOSAL_SCORE, Candidate
from lp_attention.retina.look import Spot

_MOST_WAITING, _MOST_CHECKED = 24, 96
_WAIT, _INHIBIT = 1.0, 3.0
"""Seconds for which a proposal waits, and a checked place is left alone."""
_INSISTENT, _RETRY = 0.6, 0.1
"""A proposal this strong gets another verdict after this many seconds."""
_NEAR = 0.25
"""In object sizes: a proposal this close to a checked one, in place and size, is the same."""


class Leads:
    """A queue, best first. Places are in the pixels of the current frame."""

    def __init__(self) -> None:
        # Rows of u, v, width, height, score, and the time at which the row was made.
        self._waiting: list[list[float]] = []
        self._checked: deque[list[float]] = deque(maxlen=_MOST_CHECKED)

    def add(self, proposals: Iterable[Candidate], stamp: float) -> None:
        """Queue proposals."""
        self._waiting += [
            [p.u, p.v, p.width, p.height, p.score / MAX_PROPOSAL_SCORE, stamp] for p in proposals
        ]
        self._waiting.sort(key=lambda lead: -lead[4])
        del self._waiting[_MOST_WAITING:]

    def take(self, least: float, known: Sequence[Sequence[float]], stamp: float) -> Spot | None:
        """The best new proposal with a score of at least `least`, unless it is a known box."""
        while self._waiting and self._waiting[0][4] >= least:
            u, v, width, height, _, made = lead = self._waiting.pop(0)
            stale = stamp - made > _WAIT or any(lies_in(lead, box) for box in known)
            if not stale and not self._inhibited(lead, stamp):
                lead[5] = stamp
                self._checked.append(lead)
                return Spot(u, v, (width * height) ** 0.5)
        return None

    def move(self, follow: Callable[[Floats], Floats]) -> None:
        """Follow the picture as the head turns; `follow` maps pixels (N, 2) to their new places."""
        leads = [*self._waiting, *self._checked]
        if leads:
            moved = follow(np.array([lead[:2] for lead in leads]))
            for lead, place in zip(leads, np.where(np.isnan(moved), -1e5, moved).tolist()):
                lead[:2] = place
            self._waiting = [lead for lead in self._waiting if 0 < min(lead[:2]) < 1e5]

    def _inhibited(self, lead: list[float], stamp: float) -> bool:
        u, v, width, _, score, _ = lead
        near, since = _NEAR * width, stamp - (_RETRY if score > _INSISTENT else _INHIBIT)
        return any(
            old[5] > since and abs(old[1] - v) < near and abs(old[2] - width) < near
            for old in self._checked
            if -near < old[0] - u < near
        )
