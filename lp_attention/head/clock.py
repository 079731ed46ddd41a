"""Putting messages on the receiver's clock, whatever their stamps say."""

from __future__ import annotations

import math

from lp_attention.head.tuning import CLOCK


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
