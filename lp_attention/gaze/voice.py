"""From a microphone array's bearings to who is speaking."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from statistics import median

import numpy as np

from lp_attention.gaze.manners import MANNERS

_SPREAD = MANNERS.voice_spread


class Voice:
    """Bearings are radians to the left in the world frame."""

    def __init__(self) -> None:
        self.speaker = 0
        """The id of the person who has the floor, or 0."""
        self.bearing: float | None = None
        """Where most of the present sound comes from."""
        self.news = False
        """Whether a bearing has come since the last `update`."""
        self._heard: deque[tuple[float, float]] = deque(maxlen=256)
        self._spoke: dict[int, float] = {}

    def hear(self, bearing: float, time: float) -> None:
        """Take in one bearing."""
        self._heard.append((time, bearing))
        self.news = True

    def update(
        self,
        people: Mapping[int, tuple[float, float]],
        stranger: Callable[[float], bool],
        now: float,
    ) -> None:
        """Give each source to one of `people`, who come with their bearing and their `life`.

        A source that fits nobody goes to `stranger`, which says whether it takes the floor.
        """
        talking: list[int] = []
        for bearing, heard in self._sources(now) if self.news else ():
            owner, rival = self._owner(bearing, people), people.get(self.speaker)
            if owner != self.speaker and rival:
                # The end of one person's speech is no part of the next one's.
                own = people[owner][0] if owner else bearing
                heard = [(t, b) for t, b in heard if _off(b, own) < _off(b, rival[0])]
            lasting = _duration([time for time, _ in heard]) >= MANNERS.shortest_speech
            if heard and owner and (lasting or owner in self._spoke):
                self._spoke[owner] = heard[-1][0]
            if lasting and (owner or stranger(bearing)):
                talking.append(owner)
        self.news, pause = False, MANNERS.longest_pause
        self._spoke = {k: t for k, t in self._spoke.items() if k in people and now - t < pause}
        if talking and not (self.speaker and self.speaker in talking):
            self.speaker = talking[0]
        self.speaker *= self.speaker in self._spoke
        if not self._heard or now - self._heard[-1][0] > MANNERS.voice_window:
            self.bearing = None

    def is_speaking(self, person: int) -> bool:
        """Whether someone has spoken for longer than a word, and has not paused for long."""
        return person in self._spoke

    def _sources(self, now: float) -> Iterator[tuple[float, list[tuple[float, float]]]]:
        """The directions in which the last phrase's bearings gather, the strongest first."""
        left = sorted(each for each in self._heard if abs(now - each[0]) < MANNERS.voice_window)
        least, self.bearing = max(MANNERS.echo_share * len(left), 2), None
        while len(left) >= least:
            turns = np.exp(1j * np.array([bearing for _, bearing in left]))
            near = np.abs(np.angle(turns[:, None] / turns)) < 2 * _SPREAD
            middle = turns[near[near.sum(axis=1).argmax()]].sum()
            inside = np.abs(np.angle(turns / middle)) < 2.5 * _SPREAD
            if inside.sum() < least:
                return
            bearing = float(np.angle(turns[inside].sum()))
            self.bearing = bearing if self.bearing is None else self.bearing
            yield bearing, [each for each, kept in zip(left, inside) if kept]
            left = [each for each, kept in zip(left, inside) if not kept]

    def _owner(self, bearing: float, people: Mapping[int, tuple[float, float]]) -> int:
        """The likeliest person within two deviations, or 0. Pictures seldom speak."""
        costs = {
            key: (_off(bearing, own) / _SPREAD) ** 2 - math.log(life)
            for key, (own, life) in people.items()
            if _off(bearing, own) < 2 * _SPREAD
        }
        return min(costs, key=costs.__getitem__, default=0)


def _off(one: float, other: float) -> float:
    return abs(math.remainder(one - other, math.tau))


def _duration(times: list[float]) -> float:
    """Seconds of sound that bearings at these times stand for."""
    gaps = [min(later - time, MANNERS.voice_period) for time, later in pairwise(times)]
    return sum(gaps) + median(gaps or [0.0])
