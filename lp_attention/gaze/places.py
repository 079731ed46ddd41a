"""Places that may hold someone. Each loses its pull when a look there finds nobody."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

from lp_attention.core.geometry import Vector, apart
from lp_attention.gaze.manners import MANNERS
from lp_attention.head.head import Head

_KEPT = 256


class Place(NamedTuple):
    """A point of the world frame. One look settles `radius` radians around it."""

    point: Vector
    purpose: str
    radius: float = MANNERS.place_radius


class Places:
    """What was sensed lately, and where the head has looked in vain."""

    def __init__(self, head: Head) -> None:
        self._head = head
        self._sensed: deque[tuple[Place, float, float]] = deque(maxlen=_KEPT)
        self._vain: deque[tuple[Place, float]] = deque(maxlen=_KEPT)

    def suggest(self, place: Place, score: float, now: float) -> bool:
        """Offer a place. False if it has lost its pull: for longer, after each vain look."""
        alike = [each for each in self._vain if each[0].purpose == place.purpose]
        looks = [time for old, time in alike if self.holds(old, [place.point], now)]
        if pulls := now - max(looks, default=-math.inf) > MANNERS.rest * (1 + len(looks)) ** 2:
            self._sensed.append((place, score, now))
        return pulls

    def scores(self, people: list[Vector], now: float) -> dict[Place, float]:
        """The places that are worth a look, newest first: not those of known `people`."""
        fresh = [each for each in reversed(self._sensed) if now - each[2] < MANNERS.place_life]
        return {place: score for place, score, _ in fresh if not self.holds(place, people, now)}

    def note_vain(self, place: Place, now: float) -> None:
        """Take in that a look found nobody."""
        self._vain.append((place, now))
        left = (each for each in self._sensed if not self.holds(place, [each[0].point], now))
        self._sensed = deque(left, _KEPT)

    def holds(self, place: Place, points: list[Vector], now: float) -> bool:
        """Whether any of these points lies in a place's direction."""
        aim = self._head.joints_for
        return any(apart(aim(place.point, now), aim(each, now)) < place.radius for each in points)
