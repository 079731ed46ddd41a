"""People who sit at a table and talk, and the microphone array that hears them."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence

import numpy as np

from lp_attention.sim.scene import Actor, Portrait, Scene, standing
from lp_attention.sim.settings import SimSettings

_FIRST_WORD, _LATECOMER = 4.0, 20.0
"""Seconds at which the talk begins, and after which the latecomer comes in and speaks."""
_TURN, _GAP = (3.0, 9.0), (0.2, 1.0)
"""The range of a turn of speech, and of the silence after it, in seconds."""
_ECHOES, _CLICKS = 0.1, 0.2
"""The share of bearings that point anywhere, and the lone bearings a second in silence."""


def table_talk(rng: np.random.Generator, portraits: Sequence[Portrait], duration: float) -> Scene:
    """Three people take turns to speak. A fourth comes, and first speaks from outside the view."""
    seats = [left + rng.uniform(-5, 5) for left in (-30, 0, 30)]
    side = int(rng.choice([-1, 1]))
    starts, ends, speakers, came = [_FIRST_WORD], [], [int(rng.integers(3))], math.inf
    while starts[-1] < duration:
        ends.append(starts[-1] + rng.uniform(*_TURN))
        starts.append(ends[-1] + rng.uniform(*_GAP))
        others = [each for each in range(3 + (came < math.inf)) if each != speakers[-1]]
        # The latecomer waits until the head is on someone from whom the door cannot be seen.
        if came == math.inf and starts[-1] > _LATECOMER and speakers[-1] != 1 + side:
            came, others = starts[-1] - 0.1, [3]
        speakers.append(int(rng.choice(others)))

    def talks(index: int) -> Callable[[float], bool]:
        def talking(time: float) -> bool:
            turn = bisect_right(starts, time) - 1
            return 0 <= turn < len(ends) and speakers[turn] == index and time < ends[turn]

        return talking

    places = [standing(left, rng.uniform(1.1, 1.7), rng.uniform(-4, 4)) for left in seats]
    places.append(standing(side * rng.uniform(58, 70), rng.uniform(1.6, 2.2), rng.uniform(0, 15)))
    return Scene(
        [
            Actor(
                place,
                portraits[index % len(portraits)],
                present=lambda time, late=index == 3: time >= came or not late,  # type: ignore[misc]
                talking=talks(index),
            )
            for index, place in enumerate(places)
        ]
    )


class Microphone:
    """An array at the head's base. It is silent in a scene in which nobody ever talks."""

    def __init__(self, scene: Scene, settings: SimSettings) -> None:
        self._talkers = [(actor.place, actor.talking) for actor in scene.actors if actor.talking]
        self._base, self._settings, self._next = scene.base, settings, 0
        self._rng = np.random.default_rng(settings.seed)

    def listen(self, until: float) -> list[tuple[float, float]]:
        """The bearings since the last call, in radians left in the base frame, with their times."""
        rate, rng, heard = self._settings.voice_rate, self._rng, []
        first, self._next = max(self._next, int((until - 1) * rate)), int(until * rate) + 1
        for time in (index / rate for index in range(first, self._next) if self._talkers):
            voices = [place(time) for place, talking in self._talkers if talking(time)]
            if rng.random() < (_ECHOES if voices else _CLICKS / rate):
                heard.append((rng.uniform(-math.pi, math.pi), time))
            elif voices:
                (x, y, _), base = voices[rng.integers(len(voices))], self._base(time)
                noise = rng.normal(0, math.radians(self._settings.voice_noise_deg))
                heard.append((math.atan2(y - base[1], x - base[0]) - base[2] + noise, time))
        return heard
