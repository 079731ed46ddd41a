"""The recent past of one signal."""

from __future__ import annotations

import math
from bisect import bisect_left

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.head.tuning import FEEDBACK


class History:
    """The last few seconds of one signal."""

    def __init__(self) -> None:
        self.kept = 6.0
        """Seconds."""
        self.times: list[float] = []
        self.values: list[float] = []
        self.changed = -math.inf
        """The latest time at which it moved by more than a negligible amount."""
        self._resting = math.nan

    def add(self, time: float, value: float) -> None:
        """Take in a reading, which may be out of order."""
        if not abs(value - self._resting) < FEEDBACK.negligible:
            self._resting, self.changed = value, max(time, self.changed)
        times = self.times
        index = bisect_left(times, time)
        if index < len(times) and times[index] == time:
            self.values[index] = value
            return
        times.insert(index, time)
        self.values.insert(index, value)
        if times[-1] - times[0] > 2 * self.kept:
            old = bisect_left(times, times[-1] - self.kept)
            del times[:old], self.values[:old]

    def cut(self, time: float) -> None:
        """Drop the readings from `time` on, but never the oldest."""
        index = max(bisect_left(self.times, time), 1)
        del self.times[index:], self.values[index:]

    def at(self, time: float, ahead: float = FEEDBACK.longest_extrapolation) -> float:
        """The value at `time`, carried on for at most `ahead` seconds after the last reading."""
        times, values = self.times, self.values
        index = bisect_left(times, time)
        if index == 0:
            return values[0]
        if index == len(times):
            return values[-1] + self.rate * min(time - times[-1], ahead) if ahead else values[-1]
        share = (times[index] - time) / (times[index] - times[index - 1])
        return values[index] + share * (values[index - 1] - values[index])

    def sample(self, moments: Floats) -> Floats:
        """The values at many moments, of which the first is the earliest."""
        first = max(bisect_left(self.times, moments.flat[0]) - 1, 0)
        return np.interp(moments, self.times[first:], self.values[first:])

    @property
    def rate(self) -> float:
        """The latest change per second."""
        span = FEEDBACK.rate_span
        return (self.values[-1] - self.at(self.times[-1] - span, 0.0)) / span
