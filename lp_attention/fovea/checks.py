"""Which tracks and proposals get a frame's spots."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from operator import attrgetter

from lp_attention.core.arrays import Floats
from lp_attention.fovea.leads import Leads
from lp_attention.people.memory import Expected
from lp_attention.retina.camera import Camera
from lp_attention.retina.look import Spot

_STRONG, _WEAK = 0.55, 0.3
"""Proposals that are checked at once, and those that are checked when work can be spared."""
_RECHECK = 0.35
"""Seconds after which a still face is verified again."""
_AWAIT = 0.09
"""Seconds between looks at the place where the attended face has vanished."""
_SHORTLIST = 4
_LOOKS_FOR_SPEED = 4


class Checks:
    """Allots the verifier's work in one camera's frames."""

    def __init__(self, camera: Camera) -> None:
        self.leads = Leads(camera)
        self.changes: list[tuple[float, float, float, float]] = []
        """The boxes that changed in the last frame."""
        self._odd = False

    def choose(
        self,
        expected: Sequence[Expected],
        attended: Expected | None,
        rotation: Floats,
        stamp: float,
        most: int,
        spare: float,
    ) -> tuple[Spot, ...]:
        """The attended face, then the tracks that are due, then the best proposals.

        There are at `most` so many, and only `spare` of them go to what could wait.
        """
        self._odd = not self._odd
        urgency = [(self._urgency(t, attended, stamp), t) for t in _shortlist(expected, attended)]
        due = sorted((pair for pair in urgency if pair[0] >= 1), key=lambda pair: -pair[0])
        tracks = [t.spot() for _, t in due[: min(most, max(2, int(spare)))]]
        # However large the crowd, a strong proposal gets a spot at every other frame.
        room = max(most - len(tracks), self._odd and most > 1)
        known = [track[2:6] for track in expected if track.seen >= track.checked] if room else []
        leads: list[Spot] = []
        while len(leads) < room:
            least = _WEAK if len(tracks) + len(leads) + 1 < spare else _STRONG
            if (lead := self.leads.take(least, known, rotation, stamp)) is None:
                break
            leads.append(lead)
        return *tracks[: most - len(leads)], *leads

    def _urgency(self, track: Expected, attended: Expected | None, stamp: float) -> float:
        """At 1 and above a track is due for the verifier."""
        waited, evidence = stamp - track.checked, track.evidence
        if track is attended:
            return waited / _AWAIT if evidence.rejected else math.inf
        missed = track.checked > track.seen
        if evidence.doubtful or (missed and evidence.confirmed):
            return 4 + waited / _RECHECK
        urgency = waited / _RECHECK
        if missed:
            return urgency
        urgency += 10 * waited * track.speed / track.width
        if urgency < 1 and (evidence.looks < _LOOKS_FOR_SPEED or self._stirred(track)):
            return urgency + 15 * waited
        return urgency

    def _stirred(self, track: Expected) -> bool:
        return any(
            2 * abs(u - track.u) < width + track.width
            and 2 * abs(v - track.v) < height + track.height
            for u, v, width, height in self.changes
        )


def _shortlist(expected: Sequence[Expected], attended: Expected | None) -> Iterable[Expected]:
    """Of a crowd, only the attended track, the newest and the longest waiting can be due."""
    if len(expected) <= 2 * _SHORTLIST:
        return expected
    waiting = sorted(expected, key=attrgetter("checked"))[:_SHORTLIST]
    newest = sorted(expected, key=attrgetter("tag"))[-_SHORTLIST:]
    return {track.tag: track for track in (attended, *waiting, *newest) if track}.values()
