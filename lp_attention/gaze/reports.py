"""What gaze tells of people and of itself."""

from __future__ import annotations

from typing import NamedTuple

from lp_attention.core.geometry import Pair, Vector
from lp_attention.head.faults import Fault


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


class Status(NamedTuple):
    """What gaze is doing or why it is not, with the measured stamp offset and lag in seconds."""

    fault: Fault | None
    reason: str
    stamp_offset: float
    lag: float

    @property
    def ok(self) -> bool:
        """Whether there is no fault."""
        return self.fault is None
