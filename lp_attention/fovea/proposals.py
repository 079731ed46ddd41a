"""Proposals that wait for the verifier, and inhibition of return to those that have had it."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from lp_attention.detection.boxes import lies_in
from lp_attention.detection.candidates import STRONG_PROPOSAL, Candidate
from lp_attention.fovea.tuning import TUNING
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.view import View
from lp_attention.retina.look import Spot


class PendingProposal(NamedTuple):
    """x, y, z is a unit direction in the world frame, so that the head's turning costs nothing."""

    score: float
    x: float
    y: float
    z: float
    angle: float
    """Radians across."""
    time: float


class Proposals:
    """A queue of one camera's proposals, the best first."""

    def __init__(self) -> None:
        self._waiting: list[PendingProposal] = []
        self._checked: deque[PendingProposal] = deque(maxlen=TUNING.most_checked)

    @property
    def strong(self) -> int:
        """How many strong proposals wait, up to 16."""
        return min(len(self._waiting) - bisect_left(self._waiting, (STRONG_PROPOSAL,)), 16)

    def add(self, proposals: Sequence[Candidate], view: View) -> None:
        """Queue proposals."""
        # At this size an object's range is the reciprocal of its angle.
        points = view.camera.locate([(p.u, p.v, p.size) for p in proposals], 1.0)
        waiting = [each for each in self._waiting if view.time - each.time < TUNING.proposal_life]
        for proposal, (x, y, z) in zip(proposals, points):
            angle = 1 / math.sqrt(x * x + y * y + z * z)
            direction = view.pose.turn(x * angle, y * angle, z * angle)
            waiting.append(PendingProposal(proposal.score, *direction, angle, view.time))
        self._waiting = sorted(waiting)[-TUNING.most_waiting :]

    def take(self, least: float, expected: Sequence[PredictedTrack], view: View) -> Spot | None:
        """The best new proposal with a score of at least `least`, unless it is a known track."""
        time, (ox, oy, oz) = view.time, view.pose.origin
        while self._waiting and self._waiting[-1].score >= least:
            best = self._waiting.pop()
            if time - best.time > TUNING.proposal_life or self._is_inhibited(best, time):
                continue
            u, v, scale = view.project((ox + best.x, oy + best.y, oz + best.z))
            size = max(1.0, best.angle * scale)
            box = Candidate(u, v, size, size, best.score)
            known = (
                each for each in expected if abs(each.u - u) < each.width and not each.track.misses
            )
            if view.margin(u, v) > 0 and not any(lies_in(box, each) for each in known):
                self._checked.append(best._replace(time=time))
                return Spot(u, v, size)
        return None

    def _is_inhibited(self, proposal: PendingProposal, time: float) -> bool:
        score, x, y, z, angle, _ = proposal
        near = TUNING.same_proposal * angle
        since = time - (TUNING.retry if score > STRONG_PROPOSAL else TUNING.inhibit)
        return any(
            old.time > since and max(abs(old.y - y), abs(old.z - z), abs(old.angle - angle)) < near
            for old in self._checked
            if -near < old.x - x < near
        )
