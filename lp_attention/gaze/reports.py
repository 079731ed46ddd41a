"""What gaze tells of people and of itself."""

from __future__ import annotations

from typing import NamedTuple

from lp_attention.core.geometry import Pair, Planar, Vector, carry, invert
from lp_attention.gaze.request import Request
from lp_attention.head.faults import Fault
from lp_attention.head.head import Head
from lp_attention.people.track import State, Track


class Person(NamedTuple):
    """Someone in memory. `position` is in the head's base frame, in metres."""

    id: int
    position: Vector
    score: float
    in_view: bool
    unseen: float
    """Seconds since the last sighting."""
    facing: bool
    """Whether the face pointed at the camera then."""
    direction: Pair
    """Radians from the camera to where it pointed: to the person's own left, and up."""
    size: Pair
    """The face's width and height, in metres."""
    speaking: bool = False

    @classmethod
    def of(cls, track: Track, base: Planar, now: float, watching: bool, mirrored: bool) -> Person:
        """The report of a track. Nobody is in view unless the camera is `watching`."""
        yaw, pitch = track.direction
        return cls(
            track.id,
            carry(invert(base), track.at(now)),
            track.score,
            in_view=watching and track.state is State.VISIBLE,
            unseen=max(now - track.seen, 0.0),
            facing=track.facing,
            direction=(-yaw if mirrored else yaw, pitch),
            size=(track.width, track.height),
            speaking=track.speaking,
        )


class Status(NamedTuple):
    """What gaze is doing or why it is not, with the measured stamp offset and lag in seconds."""

    fault: Fault | None
    reason: str
    stamp_offset: float
    lag: float

    @classmethod
    def of(
        cls,
        head: Head,
        request: Request | None,
        picture: Fault | None,
        doing: str,
        stamp_offset: float,
        now: float,
    ) -> Status:
        """The head's fault comes first, then a request's, then the `picture`'s."""
        fault = head.fault(now)
        if request is not None and not request.is_active(now):
            request = None
        if not fault and request and (reason := request.out_of_reach(now)):
            fault = Fault.OUT_OF_REACH
        elif fault := fault or picture:
            reason = head.explain(fault, now)
        else:
            reason = "Looking where it was asked to." if request else doing
        return cls(fault, reason, stamp_offset, head.lag)

    @property
    def ok(self) -> bool:
        """Whether there is no fault."""
        return self.fault is None
