"""Proposals that wait for the verifier, and inhibition of return to those that have had it."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.detection.boxes import lies_in
from lp_attention.detection.candidates import MAX_PROPOSAL_SCORE, Candidate
from lp_attention.retina.camera import Camera
from lp_attention.retina.look import Spot

_MOST_WAITING, _MOST_CHECKED = 24, 96
_WAIT, _INHIBIT = 1.0, 3.0
"""Seconds for which a proposal waits, and a checked place is left alone."""
_INSISTENT, _RETRY = 0.6, 0.1
"""A proposal this strong gets another verdict after this many seconds."""
_NEAR = 0.25
"""In object sizes: a proposal this close to a checked one, in place and size, is the same."""


class Lead(NamedTuple):
    """A unit direction in the still frame, so that the head's turning costs nothing."""

    score: float
    x: float
    y: float
    z: float
    angle: float
    """Radians across."""
    time: float


class Leads:
    """A queue of one camera's proposals. A `rotation` turns its rays into the still frame."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._waiting: list[Lead] = []
        self._checked: deque[Lead] = deque(maxlen=_MOST_CHECKED)

    def add(self, proposals: Sequence[Candidate], rotation: Floats, stamp: float) -> None:
        """Queue proposals."""
        # At this size an object's range is the reciprocal of its angle.
        points = np.array(self._camera.locate([(p.u, p.v, p.size) for p in proposals], 1.0))
        for proposal, (x, y, z) in zip(proposals, (points @ rotation.T).tolist()):
            score, angle = proposal.score / MAX_PROPOSAL_SCORE, (x * x + y * y + z * z) ** -0.5
            self._waiting.append(Lead(score, x * angle, y * angle, z * angle, angle, stamp))
        self._waiting.sort()
        del self._waiting[:-_MOST_WAITING]

    def take(
        self, least: float, known: Sequence[Sequence[float]], rotation: Floats, stamp: float
    ) -> Spot | None:
        """The best new proposal with a score of at least `least`, unless it is in a known box."""
        camera = self._camera
        while self._waiting and self._waiting[-1].score >= least:
            lead = self._waiting.pop()
            if stamp - lead.time > _WAIT or self._inhibited(lead, stamp):
                continue
            u, v, scale = camera.project(*(lead[1:4] @ rotation).tolist())
            size = max(1.0, lead.angle * scale)
            in_frame = 0 < u < camera.width and 0 < v < camera.height
            near = (box for box in known if abs(box[0] - u) < box[2])
            if in_frame and not any(lies_in((u, v, size, size), box) for box in near):
                self._checked.append(lead._replace(time=stamp))
                return Spot(u, v, size)
        return None

    def _inhibited(self, lead: Lead, stamp: float) -> bool:
        score, x, y, z, angle, _ = lead
        near, since = _NEAR * angle, stamp - (_RETRY if score > _INSISTENT else _INHIBIT)
        return any(
            old.time > since and max(abs(old.y - y), abs(old.z - z), abs(old.angle - angle)) < near
            for old in self._checked
            if -near < old.x - x < near
        )
