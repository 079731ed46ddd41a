"""People who come to a reception desk, turn away, hide and go."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lp_attention.core.geometry import Pair, Vector
from lp_attention.sim.scene import Actor, Portrait, polar

_WALK_TIME, _WALK_LENGTH = 2.0, 1.5
"""Seconds and metres of the walk up to the desk."""
_WIDEST_DEG = 50.0


class Stay(NamedTuple):
    """One visit. Times are in seconds, and spans are from and until."""

    span: Pair
    left_deg: float
    distance: float
    turned_away: Pair
    hidden: Pair
    lane: int

    def place(self, time: float) -> Vector:
        """They walk up, and then shift their weight."""
        to_go = _WALK_LENGTH * min(max(1 - (time - self.span[0]) / _WALK_TIME, 0.0), 1.0)
        return polar(self.left_deg + math.sin(0.9 * time + self.lane), self.distance + to_go)


def plan_stays(rng: np.random.Generator, lanes: int, duration: float) -> list[Stay]:
    """Stays of 25 to 45 s, in order. A lane is a range of bearings with one visitor at a time."""
    stays = []
    for lane in range(lanes):
        time = rng.uniform(0, 10 * lane)
        while (end := time + rng.uniform(25, 45)) < duration:
            left = _WIDEST_DEG * (2 * (lane + rng.uniform(0.25, 0.75)) / lanes - 1)
            starts = rng.permutation([time + rng.uniform(7, 9), end - rng.uniform(8, 10)]).tolist()
            away, hidden = ((start, start + rng.uniform(1, 5)) for start in starts)
            stays.append(Stay((time, end), left, rng.uniform(1.2, 2.2), away, hidden, lane))
            time = end + rng.uniform(18, 40)
    return sorted(stays)


def visitors(stays: Sequence[Stay], portraits: Sequence[Portrait]) -> list[Actor]:
    """An actor for each stay. Those who meet look different, if there are portraits enough."""
    lanes = 1 + max((stay.lane for stay in stays), default=0)

    def actor(index: int, stay: Stay) -> Actor:
        return Actor(
            stay.place,
            portraits[(stay.lane + lanes * index) % len(portraits)],
            present=lambda time: stay.span[0] <= time < stay.span[1],
            hidden=lambda time: stay.hidden[0] <= time < stay.hidden[1],
            turned_away=lambda time: stay.turned_away[0] <= time < stay.turned_away[1],
        )

    return [actor(index, stay) for index, stay in enumerate(stays)]
