"""Places that may hold someone. Each loses its pull when a look there finds nobody."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lp_attention.core.geometry import Vector, apart
from lp_attention.gaze.manners import MANNERS
from lp_attention.head.head import Head
from lp_attention.people.interest import Interest


class Place(NamedTuple):
    """A point of the world frame. One look settles `radius` radians around it."""

    point: Vector
    purpose: str
    radius: float = MANNERS.place_radius


class Places:
    """What was sensed lately, and where the head has looked in vain."""

    def __init__(self, head: Head, interest: Callable[[], Interest]) -> None:
        self._head, self._interest = head, interest
        self.sensed: list[tuple[Place, float, float]] = []  # with its score and its time
        self.vain: deque[tuple[Place, float]] = deque(maxlen=MANNERS.most_kept)

    def suggest(self, place: Place, score: float, now: float) -> bool:
        """Offer a place, which joins any like it. False if it has lost its pull."""
        wide = place._replace(radius=2 * place.radius)
        for old in [each for each in self.sensed if self._is_like(wide, each[0], now)][:1]:
            self.sensed.remove(old)
            # What a look has shown to be nobody is probably still, so its place is trusted more.
            weight = 2 if self._pulls(old[0], now) else 8
            x, y, z = np.average([old[0].point, place.point], 0, [weight, 1]).tolist()
            place = place._replace(point=(x, y, z))
        self.sensed.append((place, score, now))
        return self._pulls(place, now)

    def scores(self, people: list[Vector], now: float) -> dict[Place, float]:
        """The places that are worth a look, newest first: not those of known `people`."""
        self.sensed = [each for each in self.sensed if now - each[2] < MANNERS.place_life]
        for look in [each for each in self.vain if self.holds(each[0], people, now)]:
            self.vain.remove(look)
        new = [each for each in self.sensed[::-1] if not self.holds(each[0], people, now)]
        return {place: score for place, score, _ in new if self._pulls(place, now)}

    def latest(self, place: Place, now: float) -> Place:
        """Where a place was last sensed to be."""
        wide = place._replace(radius=2 * place.radius)
        return next((old for old, *_ in self.sensed[::-1] if self._is_like(wide, old, now)), place)

    def holds(self, place: Place, points: list[Vector], now: float) -> bool:
        """Whether any of these points lies in a place's direction."""
        aim = self._head.joints_for
        return any(apart(aim(place.point, now), aim(each, now)) < place.radius for each in points)

    def _is_like(self, place: Place, other: Place, now: float) -> bool:
        return place.purpose == other.purpose and self.holds(place, [other.point], now)

    def _pulls(self, place: Place, now: float) -> bool:
        looks = [time for old, time in self.vain if self._is_like(place, old, now)]
        rested = now - max(looks, default=-math.inf) > MANNERS.longest_wait * (1 + len(looks)) ** 2
        return rested and self._interest().covers(place.point, now)
