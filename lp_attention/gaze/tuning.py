"""The constants of gaze, which suit every robot and so are not settings."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class PictureTuning:
    """Waiting for the camera."""

    camera_timeout: float = 1.0
    """Seconds without candidates after which the head is held."""


@dataclass(frozen=True)
class PolicyTuning:
    """Choosing whom to look at. Times are in seconds."""

    decision_period: float = 0.2
    """Between decisions, unless someone appears or vanishes."""
    first_view: float = 2.0
    """How long the head searches the view that it starts with."""
    view_time: float = 0.7
    """How long a glance stays."""
    motion_hold: float = 2.5
    """How much longer an empty view is kept while something moves in it."""
    lost_time: float = 0.3
    """How long someone may go unseen before the head stops following their prediction."""
    shortest_turn: float = 0.8
    """The least time on a person."""
    wait_for_hidden: float = 1.6
    """How long the head waits for a hidden person who was more than a glimpse."""
    wait_for_glimpse: float = 0.2
    """The same for anyone else."""
    out_of_reach: float = math.radians(3)
    """Radians beyond a limit at which a target cannot be looked at."""
    time_at_limit: float = 1.5
    """How long someone out of reach holds the head at its limit."""
    ignore_time: float = 12.0
    """How long they are then passed over. So is a doubtful face, longer after each look."""
    doubtful_time: float = 0.3
    """How long a face that may be a pattern is looked at."""
    longest_wait: float = 5.0
    """Someone who has waited this long for a turn goes before a glance."""
    most_glances: int = 2
    """In a row, while there are people to look at."""
    handicap: float = 3.0
    """How much further away someone seems for each of: out of view, not facing, showing no face."""
    facing_bonus: float = 2.0
    """The waiting time that facing the robot is worth."""
    check_margin: float = 0.45
    """How much earlier the head sets off to check on someone, for its lag and the camera's."""
    longest_travel: float = 5.0
    """Checks that are due later than this are not planned yet."""
    missing_first: float = 2.0
    """The head start of a check on someone who is missing, over one on someone merely unseen."""
    shared_view: float = 0.8
    """The share of half the view's shorter side within which a place needs no turn to be seen."""
    seen_beyond_limit: float = math.radians(15)
    """Radians beyond a limit at which a place is still well in view."""
    arrived: float = math.radians(1.5)
    """Radians from a requested point at which the head is there."""
    request_patience: float = 1.5
    """The least time for which a request waits for a head that does not move."""
    target_life: float = 0.5
    """How long an unverified target is worth turning to."""
    checked_radius: float = math.radians(6)
    """Radians around an unverified target that count as checked with it."""
    checked_time: float = 15.0
    """How long such a place is not checked again."""


@dataclass(frozen=True)
class ExplorationTuning:
    """Choosing where to look for people."""

    columns: int = 48
    """Cells of the map in a full turn."""
    stale_time: float = 25.0
    """Seconds after which a direction is worth another look."""
    never_seen: float = 2.0
    """The worth of a direction that was never seen, a stale one being worth 1."""
    horizon_width: float = 0.25
    """Radians above and below the horizon within which most faces are."""
    searched_share: float = 0.85
    """The share of the frame's width and height in which a face would be found."""
    pinned_share: float = 0.3
    """The same with `gaze.pin_fovea`."""


PICTURE, POLICY = PictureTuning(), PolicyTuning()
EXPLORATION = ExplorationTuning()
