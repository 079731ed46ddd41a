"""Noticing a head that does not do as it is told."""

from __future__ import annotations

import math
from enum import Enum, auto
from typing import NamedTuple

from lp_attention.core.geometry import Pair, clamp
from lp_attention.head.trajectory import Path
from lp_attention.head.tuning import GATE, SUPERVISION


class Verdict(Enum):
    """How the joints compare with the commands."""

    FOLLOWING = auto()
    MOVED_BY_OTHERS = auto()
    STALLED = auto()


class _Box(NamedTuple):
    """The joint values that a path passes through, and until when the head may be among them."""

    until: float
    low: Pair
    high: Pair


class Supervisor:
    """Compares the joints with what was commanded.

    A head may be late or slow, so it may be anywhere between where it was and where it was lately
    sent. One that leaves that range is being moved by someone else. A joint that is far from its
    path and does not move has stalled.
    """

    def __init__(self) -> None:
        self._stalls = [0, 0]
        self._anchors = [math.nan, math.nan]
        """Where each joint last made progress."""
        self._waited = [0.0, 0.0]
        """Seconds for which each has stood there, far from its path."""
        self._checked = -math.inf
        self._boxes: list[_Box] = []
        self.forget_place()

    @property
    def stalls(self) -> int:
        """How often a joint has stalled since it last moved."""
        return max(self._stalls)

    def add(self, path: Path, end: float) -> None:
        """Take in a path that was sent, and the time at which its command ends."""
        pans, tilts = zip(*path.points)
        late, last = SUPERVISION.latest_arrival, path.points[-1]
        self._boxes = [box._replace(until=min(box.until, path.start + late)) for box in self._boxes]
        self._boxes.append(_Box(end + late, (min(pans), min(tilts)), (max(pans), max(tilts))))
        self._boxes.append(_Box(math.inf, last, last))

    def delay(self, seconds: float) -> None:
        """Follow a step of the clock."""
        self._boxes = [box._replace(until=box.until + seconds) for box in self._boxes]

    def commanded_range(self, axis: int) -> list[float]:
        """The ends of the ranges through which a joint was lately sent."""
        return [corner[axis] for box in self._boxes for corner in (box.low, box.high)]

    def forget_commands(self) -> None:
        """Start afresh, since the head is in other hands."""
        self._boxes = []
        self.forget_place()

    def forget_place(self) -> None:
        """Accept wherever the head is next, after a time in which it was not watched."""
        self._place: Pair | None = None
        """The latest position inside the commanded range."""

    def forgive(self) -> None:
        """Give a stalled head all its tries again."""
        self._stalls, self._waited = [0, 0], [0.0, 0.0]

    def check(self, joints: Pair, offsets: Pair, path: Path | None, now: float) -> Verdict:
        """Look at the joints, which are known to rest short of their setpoints by `offsets`."""
        elapsed, self._checked = clamp(now - self._checked, 0.0, 0.1), now
        stalled = [
            self._has_stalled(axis, joints[axis], offsets[axis], path, elapsed, now)
            for axis in (0, 1)
        ]
        if self._has_left_range(joints, now):
            self.forgive()
            return Verdict.MOVED_BY_OTHERS
        if any(stalled):
            self._waited = [0.0, 0.0]
            return Verdict.STALLED
        return Verdict.FOLLOWING

    def _has_left_range(self, joints: Pair, now: float) -> bool:
        self._boxes = [box for box in self._boxes if box.until > now]
        # A joint that was lately sent somewhere may yet sag from there.
        margin = SUPERVISION.margin
        sag = (GATE.most_sag - margin) * (len(self._boxes) > 1)
        place, left = [], False
        for axis, value in enumerate(joints):
            sent = [end + side for end in self.commanded_range(axis) for side in (-sag, sag)]
            values = (self._place or joints)[axis], *sent
            low, high = min(values), max(values)
            place.append(clamp(value, low, high))
            left |= abs(value - place[-1]) > margin + SUPERVISION.overshoot * (high - low)
        self._place = joints if left else (place[0], place[1])
        return left

    def _has_stalled(
        self, axis: int, value: float, offset: float, path: Path | None, elapsed: float, now: float
    ) -> bool:
        if not abs(value - self._anchors[axis]) <= SUPERVISION.progress:
            self._anchors[axis], self._waited[axis], self._stalls[axis] = value, 0.0, 0
        elif path is not None:
            # Some drivers go straight to a path's end and wait there, so both must be far.
            error = min(
                abs(place[axis] - value - offset)
                for place in (path.at(now).position, path.points[-1])
            )
            self._waited[axis] += elapsed * (error > SUPERVISION.stall_error)
        stalled = self._waited[axis] > SUPERVISION.stall_time
        self._stalls[axis] += stalled
        return stalled
