"""Noticing a head that does not do as it is told."""

from __future__ import annotations

import math

from lp_attention.core.geometry import Pair, apart, clamp
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import Path

_STRAY, _STRAY_AT_REST = 0.08, 0.05
_OVERSHOOT = 0.2
_LINGER = 1.0
_STUCK_ERROR, _STUCK_TIME, _PROGRESS = 0.08, 1.0, 0.02


class Supervisor:
    """Compares the joints with what was commanded.

    A head may be late or slow, so it may be anywhere between where it was and where it was lately
    sent. One that leaves that corridor is being moved by someone else. One that is far from its
    path and does not move is stuck.
    """

    def __init__(self, head: HeadSettings) -> None:
        self.yielded_until = -math.inf
        self.stuck = False
        self._yield_time = head.yield_time
        self._place: Pair | None = None
        """The latest position inside the corridor."""
        self._sweeps: list[tuple[float, list[Pair]]] = []
        """When each recent path stops counting, and the corners of the box around it."""
        self._anchor: Pair = (math.inf, math.inf)
        self._since = -math.inf

    def note(self, path: Path) -> None:
        """Take note of a path that was sent."""
        pans, tilts = zip(*path.points)
        self._sweeps = [(min(end, path.start + _LINGER), box) for end, box in self._sweeps]
        low, high = (min(pans), min(tilts)), (max(pans), max(tilts))
        self._sweeps += [(path.end + _LINGER, [low, high]), (math.inf, path.points[-1:])]

    @property
    def corners(self) -> list[Pair]:
        """Those of the boxes around the paths that still count."""
        return [corner for _, box in self._sweeps for corner in box]

    def give_way(self, now: float) -> None:
        """Leave the head to someone else for a while."""
        if self._yield_time:
            self.yielded_until = now + self._yield_time
            self._sweeps, self._place, self.stuck = [], None, False

    def forget(self) -> None:
        """Start afresh after a time in which the joints were not watched."""
        self._place, self._anchor = None, (math.inf, math.inf)

    def check(self, joints: Pair, path: Path | None, now: float) -> bool:
        """Look at the joints. Returns whether the head is on its way along `path`."""
        self._sweeps = [sweep for sweep in self._sweeps if sweep[0] > now]
        corners = [self._place or joints, *self.corners]
        place, strayed = [], False
        margin = _STRAY if len(self._sweeps) > 1 else _STRAY_AT_REST
        for value, values in zip(joints, zip(*corners)):
            low, high = min(values), max(values)
            place.append(clamp(value, low, high))
            strayed |= abs(value - place[-1]) > margin + _OVERSHOOT * (high - low)
        self._place = place[0], place[1]
        if strayed:
            self.give_way(now)
            self._place = joints
            return False

        if apart(joints, self._anchor) > _PROGRESS:
            self.stuck &= math.isinf(self._anchor[0])
            self._anchor, self._since = joints, now
        elif path is None or _error(joints, path, now) < _STUCK_ERROR:
            self._since = now
        elif now - self._since > _STUCK_TIME:
            self.stuck, self._since = True, now
            return False
        return True


def _error(joints: Pair, path: Path, now: float) -> float:
    # Some drivers go straight to a path's end, and wait there.
    return min(apart(path.at(now).position, joints), apart(path.points[-1], joints))
