"""Movements of the head that cannot break its limits.

A path is a uniform quadratic B-spline. It lies within the hull of its control points, its speed
within that of their differences and its acceleration within that of their second differences, so
limiting the control points limits the whole curve. They are laid along a minimum-jerk quintic.
"""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

from lp_attention.core.geometry import Pair, apart, clamp

AT_REST: Pair = (0.0, 0.0)
_LEAST_STEP = 0.02
_MOST_STEPS = 200
_LEAST_LEAD_IN = 0.055
_SHORTEST_MOVE = 0.16
_MOST_STRAY = 0.05
"""Radians."""
# Peak speed and acceleration of a minimum-jerk move of unit length and duration.
_PEAK_SPEED, _PEAK_ACCELERATION = 1.875, 5.7735
_HEADROOM = 0.995
"""Keeps a speed within its limit after times are rounded to whole nanoseconds."""


class Limits(NamedTuple):
    """Lowest and highest value of each joint, and the most speed and acceleration of either."""

    ranges: tuple[Pair, Pair]
    speed: float
    acceleration: float

    def clip(self, joints: Pair) -> Pair:
        """The nearest joint values that are allowed."""
        return clamp(joints[0], *self.ranges[0]), clamp(joints[1], *self.ranges[1])

    def duration(self, distance: float) -> float:
        """The time of the quickest minimum-jerk move from rest to rest."""
        return max(
            _PEAK_SPEED * distance / self.speed / _HEADROOM,
            math.sqrt(_PEAK_ACCELERATION * distance / self.acceleration),
            _SHORTEST_MOVE,
        )


class Command(NamedTuple):
    """Joint values and velocities at rising times, in seconds from receipt. It ends at rest."""

    times: list[float]
    positions: list[Pair]
    velocities: list[Pair]


class State(NamedTuple):
    """Both joints at one moment."""

    position: Pair
    velocity: Pair = AT_REST


class Path(NamedTuple):
    """Control points `step` seconds apart. At `start` the head is midway between the first two."""

    start: float
    step: float
    points: list[Pair]

    @classmethod
    def resting(cls, position: Pair, time: float) -> Path:
        """A head that has stopped by `time`."""
        return cls(time, _LEAST_STEP, [position, position])

    @property
    def end(self) -> float:
        """When the head comes to rest."""
        return self.start + self.step * (len(self.points) - 2)

    def at(self, time: float) -> State:
        """Where the head is meant to be."""
        if time >= self.end:
            return State(self.points[-1])
        index, share = divmod(max(time - self.start, 0.0) / self.step, 1)
        index = min(int(index), len(self.points) - 3)
        a, b, c = self.points[index : index + 3] if index >= 0 else [self.points[0]] * 3
        wa, wc = (1 - share) ** 2 / 2, share * share / 2
        ra, rc = (1 - share) / self.step, share / self.step
        pan = b[0] + wa * (a[0] - b[0]) + wc * (c[0] - b[0])
        tilt = b[1] + wa * (a[1] - b[1]) + wc * (c[1] - b[1])
        rates = (ra * (b[0] - a[0]) + rc * (c[0] - b[0]), ra * (b[1] - a[1]) + rc * (c[1] - b[1]))
        return State((pan, tilt), rates)

    def towards(self, goal: State, now: float, limits: Limits, coast: float) -> tuple[Path, float]:
        """Branch off to meet `goal`, which moves on from `now`, and go with it for `coast` seconds.

        Returns the new path and the time of the meeting.
        """
        path, met, stray = self._stem(now, limits)._onward(goal, now, limits, coast)
        if stray > _MOST_STRAY:
            # A long quintic sheds its first speed slowly, and would swing far the wrong way.
            stem = self.stopped(now, limits)
            stem.points.append(stem.points[-1])
            path, met, _ = stem._onward(goal, now, limits, coast)
        return path, met

    def _onward(
        self, goal: State, now: float, limits: Limits, coast: float
    ) -> tuple[Path, float, float]:
        """As `towards`, from the last point. Last comes how much wider it swings than a stop."""
        step, last = self.step, self.points[-1]
        before, earlier = self.points[-2], self.points[max(len(self.points) - 3, 0)]
        begin = self.start + step * (len(self.points) - 1.5)
        ends: list[tuple[float, ...]] = []
        for axis in (0, 1):
            acceleration = (last[axis] - 2 * before[axis] + earlier[axis]) / step**2
            rate = (last[axis] - before[axis]) / step + acceleration * step / 2
            speed = clamp(goal.velocity[axis], -0.8 * limits.speed, 0.8 * limits.speed)
            there = goal.position[axis] + speed * (begin - now)
            ends.append((last[axis] - there, rate - speed, acceleration, there, speed))
        steps = _fewest_steps(ends, step, limits)
        total = steps + math.ceil(coast / step)
        wishes, stray = [], 0.0
        for gap, rate, acceleration, there, speed in ends:
            gaps = _minimum_jerk(gap, rate, acceleration, steps, step) + [0.0] * (total - steps)
            wishes.append([there + speed * step * k + gap for k, gap in enumerate(gaps, 1)])
            swing = max(max(gaps) - max(gap, 0), min(gap, 0) - min(gaps))
            stray = max(stray, swing - rate * rate / (2 * limits.acceleration))
        return self._extended(wishes, limits), begin + steps * step, stray

    def stopped(self, now: float, limits: Limits) -> Path:
        """Branch off to stop as soon as the limits allow."""
        return self._stem(now, limits)._extended([[], []], limits)

    def command(self, now: float, measured: State, limits: Limits) -> Command | None:
        """The rest of the path, for a controller that interpolates; None if that is not yet safe.

        A controller joins the first point from where the head is, or from where it was meant to
        be, so points are left out until both joins keep within the limits.
        """
        knots = [self.start + k * self.step for k in range(1, len(self.points) - 1)]
        knots = [time for time in knots if time >= min(now + _LEAST_LEAD_IN, self.end)]
        starts = measured, State(measured.position), self.at(now)
        for index, time in enumerate(knots):
            state = self.at(time)
            if time > now and all(_joins(s, state, time - now, limits) for s in starts):
                states = [self.at(time) for time in knots[index:-1]] + [State(self.points[-1])]
                positions, velocities = map(list, zip(*states))
                return Command([time - now for time in knots[index:]], positions, velocities)
        return None

    def goal(self, now: float, measured: State, limits: Limits) -> Command:
        """Only the path's end, with time enough to get there from where the head is."""
        last = limits.clip(self.points[-1])
        distance = max(apart(last, measured.position), apart(last, self.at(now).position))
        time = max(self.end - now, 1.5 * distance / limits.speed / _HEADROOM, _LEAST_LEAD_IN)
        return Command([time], [last], [AT_REST])

    def _stem(self, now: float, limits: Limits) -> Path:
        """The control points that the head is already committed to."""
        if now >= self.end:
            span = max(high - low for low, high in limits.ranges)
            step = max(_LEAST_STEP, limits.duration(span) / _MOST_STEPS)
            return Path(now, step, self.points[-1:] * 2)
        index = min(int(max(now - self.start, 0.0) / self.step), len(self.points) - 3)
        return Path(self.start + index * self.step, self.step, self.points[index : index + 3])

    def _extended(self, wishes: list[list[float]], limits: Limits) -> Path:
        (before, last), step = self.points[-2:], self.step
        pan, tilt = (
            _limited(wishes[axis], before[axis], last[axis], limits.ranges[axis], step, limits)
            for axis in (0, 1)
        )
        pan += pan[-1:] * (len(tilt) - len(pan))
        tilt += tilt[-1:] * (len(pan) - len(tilt))
        return Path(self.start, step, self.points + list(zip(pan, tilt)))


def _minimum_jerk(
    gap: float, rate: float, acceleration: float, steps: int, step: float
) -> list[float]:
    """The quintic that takes a gap and its derivatives to zero, after each of `steps` steps."""
    linear = 3 * gap + rate * steps * step
    square = 6 * gap + 3 * rate * steps * step + acceleration * (steps * step) ** 2 / 2
    shares = [k / steps for k in range(1, steps + 1)]
    return [(1 - s) ** 3 * (gap + s * (linear + s * square)) for s in shares]


def _fewest_steps(ends: list[tuple[float, ...]], step: float, limits: Limits) -> int:
    """The length of the quickest quintic that both joints can follow."""
    longest = limits.duration(max(abs(end[0]) for end in ends))
    steps = max(math.ceil(_SHORTEST_MOVE / step), int(0.5 * longest / step), 3)
    while steps < _MOST_STEPS:
        fits = True
        for gap, rate, acceleration, _, speed in ends:
            gaps = [gap, *_minimum_jerk(gap, rate, acceleration, 12, steps * step / 12)]
            slice_time = steps * step / 12
            rates = [(b - a) / slice_time + speed for a, b in pairwise(gaps)]
            change = max(abs(b - a) for a, b in pairwise(rates)) / slice_time
            # A head that is at a limit already may stay near it: `_limited` trims the rest.
            fastest = max(limits.speed, 1.05 * abs(rate + speed))
            fits &= max(map(abs, rates)) <= fastest and change <= limits.acceleration
        if fits:
            return steps
        steps += 1 + steps // 16
    return _MOST_STEPS


def _limited(
    wishes: list[float], before: float, last: float, span: Pair, step: float, limits: Limits
) -> list[float]:
    """Control points as near the wishes as the limits allow, and then to a stop."""
    stride, change = (limits.speed * step * _HEADROOM, limits.acceleration * step**2 * _HEADROOM)

    def stoppable(room: float) -> float:
        """The longest stride after which the joint can still stop within `room`."""
        if room <= 0:
            return 0.0
        strides = math.floor((math.sqrt(1 + 8 * room / change) - 1) / 2) + 1
        return min(stride, room / strides + change * (strides - 1) / 2)

    points: list[float] = []
    move = last - before
    while len(points) < len(wishes) or move or not points:
        wish = wishes[len(points)] - last if len(points) < len(wishes) else 0.0
        wish = clamp(wish, -stoppable(last - span[0]), stoppable(span[1] - last))
        move = clamp(wish, move - change, move + change)
        inside = span[0] <= last <= span[1]
        last += move
        if inside and abs(clamp(last, *span) - last) < 1e-9:
            last = clamp(last, *span)
        points.append(last)
    return points


def _joins(start: State, end: State, time: float, limits: Limits) -> bool:
    """Whether both the line and the cubic between two states keep within the limits."""
    for axis, (low, high) in enumerate(limits.ranges):
        first, last = start.position[axis], end.position[axis]
        v0, v1, mean = start.velocity[axis], end.velocity[axis], (last - first) / time
        if not low <= last <= high or max(abs(mean), abs(v1)) > limits.speed:
            return False
        b, c = 6 * mean - 4 * v0 - 2 * v1, 3 * (v0 + v1) - 6 * mean
        peak = clamp(-b / (2 * c), 0, 1) if c else 0.0
        if abs(v0 + peak * (b + peak * c)) > max(limits.speed, abs(v0)):
            return False
        for s in (0.2, 0.4, 0.6, 0.8):
            place = first + time * s * (v0 + s * (b / 2 + s * c / 3))
            if not min(low, first) - 1e-9 <= place <= max(high, first) + 1e-9:
                return False
    return True
