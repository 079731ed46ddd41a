"""Proposals that wait for the verifier, and inhibition of return to those that have had it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from lp_attention.arrays import Floats
from lp_attention.detection.boxes import same_object
from lp_attention.detection.candidates import MAX_PROPOSAL_SCORE, Candidate
from lp_attention.retina.look import Spot

_MOST_WAITING, _MOST_CHECKED = 24, 128
_WAIT, _INHIBIT = 1.0, 3.0
"""Seconds for which a proposal waits, and a checked place is left alone."""
_NEAR = 0.25
"""In object sizes: a proposal this close to a checked one, in place and size, is the same."""


class Leads:
    """A queue, best first. Places are in the pixels of the current frame."""

    def __init__(self) -> None:
        self._waiting: list[list[float]] = []  # u, v, width, height, score, expiry
        self._checked = np.zeros((4, _MOST_CHECKED))  # u, v, size, expiry
        self._count = 0

    def add(self, proposals: list[Candidate], stamp: float) -> None:
        """Queue the proposals that are neither waiting already nor lately checked."""
        new = np.array([(p.u, p.v, p.size) for p in proposals])
        apart = np.abs(self._checked[:3] - new[:, :, None]).max(axis=1)
        inhibited = ((apart < _NEAR * new[:, 2:]) & (self._checked[3] > stamp)).any(axis=1)
        self._waiting += [
            [p.u, p.v, p.width, p.height, p.score / MAX_PROPOSAL_SCORE, stamp + _WAIT]
            for p, skip in zip(proposals, inhibited.tolist())
            if not skip
        ]
        self._waiting.sort(key=lambda lead: -lead[4])
        del self._waiting[_MOST_WAITING:]

    def take(self, least: float, known: Sequence[Sequence[float]], stamp: float) -> Spot | None:
        """The best proposal with a score of at least `least` that is none of the known boxes."""
        while self._waiting and self._waiting[0][4] >= least:
            u, v, width, height, _, expiry = lead = self._waiting.pop(0)
            if expiry < stamp or any(same_object(lead, box) for box in known):
                continue
            size = (width * height) ** 0.5
            self._waiting = [
                other
                for other in self._waiting
                if max(abs(other[0] - u), abs(other[1] - v), abs(other[2] - width)) >= _NEAR * size
            ]
            self._checked[:, self._count % _MOST_CHECKED] = u, v, size, stamp + _INHIBIT
            self._count += 1
            return Spot(u, v, size)
        return None

    def move(self, follow: Callable[[Floats], Floats]) -> None:
        """Follow the picture as the head turns; `follow` maps pixels (N, 2) to their new places."""
        waiting = np.array([lead[:2] for lead in self._waiting]).reshape(-1, 2)
        moved = follow(np.concatenate([self._checked[:2].T, waiting]))
        moved[np.isnan(moved)] = -1e5
        self._checked[:2] = moved[:_MOST_CHECKED].T
        for lead, place in zip(self._waiting, moved[_MOST_CHECKED:].tolist()):
            lead[:2] = place
        self._waiting = [lead for lead in self._waiting if 0 < min(lead[:2]) <= max(lead[:2]) < 1e5]
