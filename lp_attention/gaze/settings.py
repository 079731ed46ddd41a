"""How gaze behaves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from lp_attention.core.declare import Group, setting
from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pair, Planar
from lp_attention.people.interest import Interest, read_sectors

MODES = ("social", "track", "scan", "idle")


@dataclass(frozen=True)
class ModeSettings(Group):
    """The one setting with no prefix."""

    mode: str = setting(
        "social",
        choices=MODES,
        doc="`social` shares gaze and explores; `track` stays on one face; `scan` only explores; "
        "`idle` keeps detecting and holds still.",
    )


@dataclass(frozen=True)
class GazeSettings(Group):
    """Timing and manners."""

    prefix: ClassVar[str] = "gaze."

    dead_zone_deg: float = setting(
        1.2, unit="°", at_least=0.1, at_most=30, doc="A resting head ignores errors below this."
    )
    quick_turns: bool = setting(
        True, doc="Turn to a person as quickly as the limits allow. False is gentler and slower."
    )
    dwell: float = setting(
        2.0, unit="s", at_least=0.5, doc="A turn in `social` mode. Near people get longer ones."
    )
    glance_interval: float = setting(
        8.0,
        unit="s",
        at_least=0,
        doc="Time with people between glances around, in `social` mode. Space that was never seen "
        "gets a glance sooner. 0 never looks away from people.",
    )
    speaking_weight: float = setting(
        7.0,
        at_least=0,
        doc="The score for speaking. The default outranks everything but a request.",
    )
    new_weight: float = setting(
        3.0, at_least=0, doc="The score for someone who has not been looked at yet."
    )
    facing_weight: float = setting(
        6.0, at_least=0, doc="Facing the robot multiplies a claim on the gaze by 1 plus this."
    )
    near_weight: float = setting(
        1.7, at_least=0, doc="A claim on the gaze is divided by the distance to this power."
    )
    waiting_weight: float = setting(
        1.0, at_least=0, doc="How quickly waiting earns a turn in `social` mode."
    )
    sure_score: float = setting(
        0.95,
        at_least=0,
        at_most=1,
        doc="A face that neither reaches this score nor moves gets only brief looks in `social` "
        "mode, and gives way to a sure one in `track` mode. Lower it for a model of your own.",
    )
    min_score: float = setting(
        0.0, at_least=0, at_most=1, doc="People with a lower score are not reported or looked at."
    )
    distance_range: Pair = setting(
        (0.0, 1000.0),
        unit="m",
        at_least=0,
        doc="People who are nearer or further than this are not reported or looked at.",
    )
    ignored_directions: str = setting(
        "",
        unit="°",
        doc="Sectors of `head.base_frame` in which nobody is reported or looked at, as degrees to "
        "the left and optionally up: `20 to 40; -60 to -45, 5 to 25`.",
    )
    look_at_time: float = setting(
        3.0,
        unit="s",
        above=0,
        doc="How long `look_at` and going home hold, once the head is there.",
    )
    hidden_time: float = setting(
        5.5,
        unit="s",
        above=0,
        doc="A person who is missing from their place has left after this long.",
    )
    memory_time: float = setting(
        60.0, unit="s", above=0, doc="A person who is out of view is forgotten after this long."
    )
    max_work: float = setting(
        10.0,
        unit="verdicts",
        at_least=2,
        at_most=100,
        doc="The ceiling on the average frame's work at 30 Hz, which only a crowd reaches. "
        "A search by the fovea counts as 4 verdicts.",
    )
    stamp_offset: float = setting(
        0.0,
        unit="s",
        at_least=-2,
        at_most=2,
        doc="Added to a frame's stamp to give the moment of exposure on the joints' clock.",
    )
    estimate_offset: bool = setting(
        True, doc="Keep measuring `gaze.stamp_offset` from how the picture follows the joints."
    )
    pin_fovea: bool = setting(
        False, doc="Keep the fovea at the frame's centre, and turn the head to check candidates."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.distance_range[0] > self.distance_range[1]:
            given = list(self.distance_range)
            raise InputError(f"gaze.distance_range must have the nearer end first, not {given}.")
        read_sectors(self.ignored_directions, "gaze.ignored_directions")

    def interest(self, base: Callable[[float], Planar]) -> Interest:
        """Who counts, for a robot whose base frame is at `base(time)`."""
        sectors = read_sectors(self.ignored_directions, "gaze.ignored_directions")
        return Interest(self.min_score, self.distance_range, sectors, base)

    @property
    def timing(self) -> tuple[float, bool]:
        """The settings that say when a frame was taken."""
        return self.stamp_offset, self.estimate_offset
