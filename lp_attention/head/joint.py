"""One joint's readings, checked and filled in."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.core.geometry import Pair
from lp_attention.head.history import History
from lp_attention.head.tuning import FEEDBACK


class Joint(History):
    """A joint's readings, less those that no joint could have produced.

    Where readings are far apart or have stopped, it is taken to move as commanded, plus an error
    that changes evenly from one reading to the next.
    """

    def __init__(self, limits: Pair, max_speed: float) -> None:
        super().__init__()
        self.heard = -math.inf
        """When the last good reading arrived."""
        self.latest, self.arrived = math.nan, -math.inf
        """The last reading in range, though it be in doubt, and when it arrived."""
        self.since = -math.inf
        """The time of the first reading after a jump. Where the joint was before is not known."""
        self.commanded_range: Sequence[float] = ()
        """Values to which it was lately sent."""
        self.expected = History()
        """How far the commands should have moved it, from an arbitrary zero."""
        self.period = 0.0
        """The usual seconds between readings."""
        self._doubted: list[tuple[float, float]] = []
        self._out_of_range = 0
        self._limits, self._fastest = limits, 0.0
        self.set_limits(limits, max_speed)

    def set_limits(self, limits: Pair, max_speed: float) -> None:
        """Say which readings are possible. Tighter settings do not make the joint another one."""
        self._limits = limits = min(limits[0], self._limits[0]), max(limits[1], self._limits[1])
        self._middle = (limits[0] + limits[1]) / 2
        self._reach = (limits[1] - limits[0] + math.pi) / 2
        self._fastest = max(self._fastest, 2 * max_speed, 4.0)

    def can_be(self, value: float) -> bool:
        """Whether a value is near enough to the limits to be this joint's angle."""
        return abs(value - self._middle) <= self._reach

    def read(self, time: float, value: float, now: float) -> None:
        """Take in a reading. A jump is believed only once later readings agree with it."""
        value = self._unwrapped(value)
        if not self.can_be(value):
            self._out_of_range += math.isfinite(value)
            return
        self._out_of_range, self.latest, self.arrived = 0, value, now
        if self.times:
            gap = time - self.times[-1]
            silent = gap > max(FEEDBACK.silence, FEEDBACK.silent_periods * (self.period or gap))
            if not (silent and self._as_commanded(value)):
                if not self._follows(self.times[-1], self.values[-1], time, value):
                    if not self._confirms_jump(time, value):
                        return
                    self._jump(self._doubted)
                elif silent:
                    self._jump([(time, value)])
            if (gap := time - self.times[-1]) > 0:
                longest = min(0.5, 2 * self.period or gap)
                self.period += (0.3 if self.period else 1) * (min(gap, longest) - self.period)
                if gap > FEEDBACK.sparse_period:
                    self._fill(time, value)
        self._doubted.clear()
        self.add(time, value)
        self.heard = now

    @property
    def patience(self) -> float:
        """Seconds after a reading from which the next is overdue."""
        return max(FEEDBACK.silent_periods * self.period, FEEDBACK.sparse_period)

    @property
    def in_doubt(self) -> bool:
        """Whether the latest reading may be wild, or may be the first after a jump."""
        return bool(self._doubted)

    @property
    def out_of_range(self) -> bool:
        """Whether the latest readings cannot be this joint's angle in radians."""
        return self._out_of_range >= FEEDBACK.readings_to_believe

    @property
    def sparse(self) -> bool:
        """Whether readings come too rarely to show the shape of a movement."""
        return not 0 < self.period <= FEEDBACK.sparse_period and bool(self.expected.times)

    def at(self, time: float, ahead: float = FEEDBACK.longest_extrapolation) -> float:
        """The value at `time`. With no `ahead`, it stays at the last reading after that."""
        late = time - self.times[-1]
        if ahead and late > 0 and (self.sparse or (late > ahead and self.expected.times)):
            return self.values[-1] + self.expected.at(time) - self.expected.at(self.times[-1])
        return super().at(time, ahead)

    def sample(self, moments: Floats) -> Floats:
        """The values at many moments, of which the first is the earliest."""
        values, last = super().sample(moments), self.times[-1]
        if self.sparse:
            values += self.expected.sample(np.maximum(moments, last)) - self.expected.at(last, 0.0)
        return values

    def rests(self, time: float) -> bool:
        """Whether it has been read for a while, and stood still."""
        span = max(FEEDBACK.resting_span, 2 * self.period)
        if not self.times or time - self.times[-1] >= span:
            return False
        index = bisect_right(self.times, self.times[-1] - span + 1e-9) - 1
        read = index >= 0 and self.times[index + 1] - self.times[index] <= self.patience
        return read and abs(self.values[index] - self.values[-1]) < FEEDBACK.resting

    def may_move(self, time: float) -> bool:
        """Whether the latest readings differ, or follow a jump. Their times are not relied on."""
        latest = self.values[-2 - round(FEEDBACK.resting_span / (self.period or 1.0)) :]
        jumped = 0 <= time - self.since < FEEDBACK.resting_span
        # A noisy encoder passes now and then, which is enough.
        moved = (abs(latest[-1] - latest[index]) for index in (0, len(latest) // 2))
        return jumped or max(moved) > FEEDBACK.flicker

    def rewind(self, now: float) -> None:
        """Drop what lies in the future of a clock that was set back a little."""
        self.cut(now)
        self.expected.cut(now)
        self.heard = min(self.heard, now)

    def uncertainty(self, time: float) -> float:
        """Radians by which the value at `time` may be off for lack of readings."""
        if not self.sparse:
            return 0.0
        travel = self.expected.at(time) - self.expected.at(time - (self.period or 0.3))
        return FEEDBACK.sparse_error * abs(travel)

    def _unwrapped(self, value: float) -> float:
        """An encoder may report any angle as one from −π to π, or from 0 to 2π."""
        if not abs(value) <= math.tau + FEEDBACK.noise:
            return value
        plausible = self.can_be(value)
        if plausible and not self.values:
            return value
        near = self.values[-1] if self.values else self._middle
        turned = value + math.tau * round((near - value) / math.tau)
        return value if plausible and not self.can_be(turned) else turned

    def _fill(self, time: float, value: float) -> None:
        """Add the commanded motion between the last reading and a new one."""
        expected, then = self.expected, self.times[-1]
        between = slice(bisect_right(expected.times, then), bisect_left(expected.times, time))
        if between.start >= between.stop:
            return
        before, after = self.values[-1] - expected.at(then), value - expected.at(time)
        for moment, place in zip(expected.times[between], expected.values[between]):
            self.add(moment, place + before + (after - before) * (moment - then) / (time - then))

    def _confirms_jump(self, time: float, value: float) -> bool:
        if self._doubted and not self._follows(*self._doubted[-1], time, value):
            self._doubted.clear()
        self._doubted.append((time, value))
        return len(self._doubted) >= FEEDBACK.readings_to_believe

    def _jump(self, readings: list[tuple[float, float]]) -> None:
        self.times, self.values = [], []
        for reading in readings:
            self.add(*reading)
        self.since = self.times[0]

    def _as_commanded(self, value: float) -> bool:
        values = self.values[-1], *self.commanded_range
        return min(values) - FEEDBACK.noise <= value <= max(values) + FEEDBACK.noise

    def _follows(self, then: float, before: float, time: float, value: float) -> bool:
        span = min(abs(time - then), max(FEEDBACK.longest_extrapolation, self.period))
        return abs(value - before) <= FEEDBACK.noise + self._fastest * span
