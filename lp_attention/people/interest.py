"""Who counts: the user's limits on score, distance and direction."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pair, Planar, Vector, carry, invert
from lp_attention.people.track import Track

_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+))\s*°?"
_RANGE = rf"{_NUMBER}(?:\s*(?:to|,)\s*|\s+){_NUMBER}"
_SECTOR = re.compile(rf"{_RANGE}(?:(?:\s*,\s*|\s+){_RANGE})?", re.IGNORECASE)


class Sector(NamedTuple):
    """Directions from the base frame, in degrees left and up of forward."""

    left: Pair
    up: Pair

    def holds(self, left: float, up: float) -> bool:
        """Whether a direction is inside. One that reaches past 180° goes on behind the robot."""
        across = (left - self.left[0]) % 360 <= self.left[1] - self.left[0]
        return across and self.up[0] <= up <= self.up[1]


def read_sectors(text: str, name: str) -> list[Sector]:
    """The sectors in a setting such as `20 to 40; -60 to -45, 5 to 25`."""
    sectors = []
    for part in filter(None, map(str.strip, text.replace("−", "-").split(";"))):
        if (match := _SECTOR.fullmatch(part)) is None:
            raise InputError(
                f"{name}: {part!r} is not a range of degrees to the left, as in '20 to 40', or one "
                "and a range upwards, as in '20 to 40, 5 to 25'. Put ; between sectors."
            )
        a, b, c, d = (
            float(number or default) for number, default in zip(match.groups(), (0, 0, -90, 90))
        )
        if a > b or c > d:
            raise InputError(
                f"{name}: {part!r} must have each lower angle first. Behind is 170 to 190."
            )
        sectors.append(Sector((a, b), (c, d)))
    return sectors


class Interest(NamedTuple):
    """Tracks outside these limits are still followed, so that they are not found over and over."""

    least_score: float
    distances: Pair
    ignored: list[Sector]
    base: Callable[[float], Planar]
    """The base frame in the world frame at a time."""

    def admits(self, track: Track, time: float) -> bool:
        """Whether a track counts as a person."""
        return track.score >= self.least_score and self.covers(track.position, time)

    def shows(self, track: Track, time: float) -> bool:
        """Whether it is also reported in this frame, whose verdict may have been a weak one."""
        weak = self.least_score and track.evidence.score < self.least_score
        return not weak and self.admits(track, time)

    def covers(self, point: Vector, time: float) -> bool:
        """Whether someone at a point of the world frame would count."""
        x, y, z = point
        if any(base := self.base(time)):
            x, y, z = carry(invert(base), point)
        if not self.distances[0] <= math.hypot(x, y, z) <= self.distances[1]:
            return False
        if not self.ignored:
            return True
        left, up = math.degrees(math.atan2(y, x)), math.degrees(math.atan2(z, math.hypot(x, y)))
        return not any(sector.holds(left, up) for sector in self.ignored)
