"""A user's request to look somewhere, which overrides the mode for a while."""

from __future__ import annotations

import math
from enum import Enum, auto

from lp_attention.core.geometry import Pair, Vector, apart
from lp_attention.gaze.tuning import POLICY
from lp_attention.head.faults import Fault
from lp_attention.head.head import Head
from lp_attention.head.steering import Aim
from lp_attention.head.trajectory import PEAK_SPEED


class Progress(Enum):
    """How far a request has come."""

    MOVING = auto()
    ARRIVED = auto()
    """The head is there, or as near as its limits allow."""
    FAILED = auto()
    CANCELLED = auto()


class Request:
    """To look at a point of the world frame, or with None, to go home, and stay `hold` seconds."""

    def __init__(self, head: Head, point: Vector | None, hold: float, now: float) -> None:
        self.point, self.progress = point, Progress.MOVING
        self._head, self._hold = head, hold
        self._moved = now
        """When the head last moved for it, or arrived."""

    def goal(self, now: float, ahead: float = 0.0) -> Pair:
        """The joint values that it asks for, limits aside."""
        head = self._head
        return head.joints_for(self.point, now, ahead) if self.point else head.settings.forward

    def aim(self, now: float) -> Aim:
        """What the head is steered at."""
        return Aim(lambda ahead: self.goal(now, ahead))

    def error(self, now: float) -> float:
        """Radians from the optical axis to the point."""
        (left, up), (pan, tilt) = map(
            self._head.body.kinematics.bearing, (self.goal(now), self._head.body.joints(now))
        )
        cosine = math.sin(up) * math.sin(tilt) + math.cos(up) * math.cos(tilt) * math.cos(
            left - pan
        )
        return math.acos(max(min(cosine, 1.0), -1.0))

    def out_of_reach(self, now: float) -> str:
        """By how much the point is beyond the limits, in words; nothing if it is within them."""
        goal = self.goal(now)
        beyond = apart(goal, self._head.limits.clip(goal))
        if self.point is None or beyond <= POLICY.arrived:
            return ""
        return Fault.OUT_OF_REACH.value.format(degrees=math.degrees(beyond))

    def is_active(self, now: float) -> bool:
        """Whether it still has the head."""
        if self.progress is Progress.MOVING:
            return now - self._moved < max(self._hold, POLICY.request_patience)
        return self.progress is Progress.ARRIVED and now - self._moved < self._hold

    def update(self, now: float) -> None:
        """Follow the head's progress."""
        if self.progress is not Progress.MOVING:
            return
        head = self._head
        error = apart(head.limits.clip(self.goal(now)), head.body.joints(now))
        if error < POLICY.arrived and head.body.known and not head.fault(now):
            self.progress, self._moved = Progress.ARRIVED, now
        elif head.busy(now) and not head.fault(now):
            self._moved = now
        elif not self.is_active(now):
            self.progress = Progress.FAILED

    def speed_for(self, duration: float, now: float) -> float:
        """The speed limit at which the movement takes `duration` seconds."""
        return PEAK_SPEED * apart(self.goal(now), self._head.body.joints(now)) / duration

    def waited(self, now: float) -> float:
        """Seconds for which the head has not moved for it."""
        return now - self._moved

    def cancel(self) -> None:
        """End it."""
        self.progress = Progress.CANCELLED
