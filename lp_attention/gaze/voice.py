"""From a microphone array's bearings to who is speaking."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from lp_attention.core.arrays import Floats, Mask
from lp_attention.core.geometry import Pair
from lp_attention.gaze.manners import MANNERS

_GATE = 2 * MANNERS.voice_spread


class Voice:
    """Bearings are radians to the left in the world frame."""

    def __init__(self) -> None:
        self.speaker = 0  # the id of the person who has the floor
        self.bearing: float | None = None  # where most of the present sound comes from
        self.news = False  # whether a bearing has come since the last `update`
        self._heard: deque[Pair] = deque(maxlen=MANNERS.most_kept)
        self._spoke: dict[int, float] = {}

    def hear(self, bearing: float, time: float) -> None:
        """Take in one bearing."""
        self._heard.append((time, bearing))
        self.news = True

    def is_speaking(self, person: int, now: float) -> bool:
        """Whether someone has spoken for longer than a word, and has not paused for long."""
        return now - self._spoke.get(person, -math.inf) < MANNERS.longest_pause

    def update(self, people: Mapping[int, Pair], seek: Callable[[float], bool], now: float) -> None:
        """Give each source to one of `people`, who come with their bearing and their odds.

        A source that fits nobody goes to `seek`, which says whether it takes the floor.
        """
        recent = sorted(each for each in self._heard if abs(now - each[0]) < MANNERS.voice_window)
        self._heard, talking = deque(recent, self._heard.maxlen), []
        self.bearing = None if self.news or not recent else self.bearing
        times, bearings = np.transpose(recent) if recent and self.news else np.empty((2, 0))
        for bearing, own in _sources(bearings):
            self.bearing = bearing if self.bearing is None else self.bearing
            # The likeliest person within the gate. Pictures seldom speak.
            near = {k: each for k, each in people.items() if _off(bearing, each[0]) < _GATE}
            owner = max(near, key=lambda k: near[k][1] * _fit(bearing, near[k][0]), default=0)
            if owner != self.speaker and self.speaker in people:
                # Their speech is the stretch in which they lead the last speaker by most votes.
                place = people[owner][0] if owner else bearing
                votes = np.sign(_off(bearings, people[self.speaker][0]) - _off(bearings, place))
                lead = np.cumsum(np.r_[0, votes - MANNERS.incumbency])
                end = (lead - np.minimum.accumulate(lead)).argmax()
                own[: lead[: end + 1].argmin()] = own[end:] = False
            gaps = np.minimum(np.diff(times[own]), MANNERS.voice_period)
            lasting = len(gaps) and gaps.sum() + np.median(gaps) >= MANNERS.shortest_speech
            if owner and len(gaps) and (lasting or self.is_speaking(owner, now)):
                self._spoke[owner] = float(times[own][-1])
            if lasting and (owner or seek(bearing)):
                talking.append(owner)
        # The floor is theirs until it is clear that nobody took it in their pause.
        self.news, pause = False, MANNERS.longest_pause + MANNERS.shortest_speech
        self._spoke = {k: t for k, t in self._spoke.items() if k in people and now - t < pause}
        if talking and not (self.speaker and self.speaker in talking):
            self.speaker = talking[0]
        self.speaker *= self.speaker in self._spoke


def _sources(bearings: Floats) -> Iterator[tuple[float, Mask]]:
    """The directions in which bearings gather, the strongest first, and which belong to each."""
    left, least = np.ones(len(bearings), bool), max(MANNERS.echo_share * len(bearings), 2)
    while left.sum() >= least:
        near = (_off(bearings[:, None], bearings) < _GATE) & left
        middle = np.angle(np.exp(1j * bearings[near[near.sum(axis=1).argmax()]]).sum())
        own = left & (_off(bearings, middle) < _GATE + MANNERS.voice_spread / 2)
        if own.sum() < least:
            return
        left = left & ~own
        yield float(np.angle(np.exp(1j * bearings[own]).sum())), own


def _off(one: Floats | float, other: Floats | float) -> Floats:
    return np.abs((np.subtract(one, other) + math.pi) % math.tau - math.pi)


def _fit(bearing: float, place: float) -> float:
    return math.exp(-((_off(bearing, place) / MANNERS.voice_spread) ** 2))
