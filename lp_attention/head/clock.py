"""Telling the time from clocks and stamps that may step."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

from lp_attention.head.tuning import CLOCK, PATH


class Tick(NamedTuple):
    """The seconds from one call to the next."""

    shown: float
    """By the caller's clock, which may have stepped."""
    likely: float
    least: float
    most: float


class CommandClock:
    """Judges the time between calls by the rhythm in which they come.

    A call that is out of rhythm came early or late, or else the clock stepped. Only a second,
    steady clock can tell which.
    """

    def __init__(self) -> None:
        self._gaps: deque[float] = deque(maxlen=CLOCK.gaps_kept)
        self._last: tuple[float, float | None] | None = None

    def advance(self, now: float, steady: float | None) -> Tick:
        """The time since the last call."""
        (then, steady_then), self._last = self._last or (now, None), (now, steady)
        gap = now - then
        if steady is not None and steady_then is not None:
            return Tick(gap, *[max(steady - steady_then, 0.0)] * 3)
        if not gap:
            return Tick(0.0, 0.0, 0.0, 0.0)
        gaps = sorted(self._gaps) or [min(abs(gap), PATH.stream_period)]
        # A few of them may be steps themselves.
        short, long = gaps[len(gaps) // 6], gaps[-1 - len(gaps) // 6]
        if gap < 0:
            return Tick(gap, short, short, math.inf)
        self._gaps.append(gap)
        if gap > long + CLOCK.jitter:
            return Tick(gap, gap if gap < CLOCK.longest_stall else short, short, gap)
        return Tick(gap, gap, gap, long if gap < short - CLOCK.jitter else gap)


class StreamClock:
    """Turns one stream's stamps into the receiver's time.

    Stamps that make messages up to `usual_age` seconds old are believed. Others are shifted so
    that the quickest message seems to have taken no time, which keeps the spacing between them.
    A stamp that is zero or repeats is replaced by the time of arrival.
    """

    def __init__(self, usual_age: float = CLOCK.oldest_frame) -> None:
        self.offset = 0.0
        self._usual_age = usual_age
        self._stamp = self._received = -math.inf
        self._steady = math.inf, math.inf
        """An age that messages have kept close to, and since when."""

    def take(self, stamp: float, now: float, *, like: float = 0.0) -> float:
        """The time of a message that arrives `now`. `like` is the offset of a related stream."""
        if not stamp or not math.isfinite(stamp):
            return now
        if stamp == self._stamp:
            # The halves of a split message share a stamp, and come together.
            together = abs(now - self._received) < CLOCK.steady_spread
            return stamp + self.offset if together else now
        age = now - stamp
        if abs(age - self._steady[0]) > CLOCK.steady_spread:
            self._steady = age, now
        for known in (like, 0.0):
            if -CLOCK.earliest <= age - known <= self._usual_age:
                self.offset = known
                break
        else:
            late = age - self.offset
            # A queue that has backed up makes messages late too, but never evenly so.
            steady = now - self._steady[1] > CLOCK.steady_time
            if late > CLOCK.oldest_frame or (late > self._usual_age and steady):
                self.offset = age
            else:
                drift = CLOCK.drift * min(abs(now - self._received), 1.0)
                self.offset = min(age, self.offset + drift)
        self._stamp, self._received = stamp, now
        return stamp + self.offset
