"""What a frame may do, and what that costs."""

from __future__ import annotations

from enum import Enum
from typing import Any, NamedTuple

from lp_attention.fovea.tuning import TUNING


class Work(Enum):
    """A kind of job."""

    VERIFY = "a verdict on a spot"
    MATCH = "a template match around a spot"
    WINDOW = "a small search around a spot"
    TILE = "a search by the fovea or the rings"
    EYES = "a verdict, and the fovea on the eyes"
    WATCH = "a verdict, and a comparison of the face with an earlier view"


COSTS = {
    Work.VERIFY: 1.0,
    Work.MATCH: TUNING.match_cost,
    Work.WINDOW: TUNING.window_cost,
    Work.TILE: TUNING.tile_cost,
    Work.EYES: TUNING.tile_cost,
    Work.WATCH: TUNING.window_cost,
}


class Job(NamedTuple):
    """One job. Its value is for each unit of cost; it reaches 1 when the job is due."""

    value: float
    work: Work
    aim: Any
    """A `Spot`, or the index of a tile."""
