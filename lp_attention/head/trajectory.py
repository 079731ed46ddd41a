"""Movements of the head that cannot break its limits.

A path is a uniform quadratic B-spline. It lies within the hull of its control points, its speed
within that of their differences and its acceleration within that of their second differences, so
limiting the control points limits the whole curve. They are laid along a minimum-jerk quintic,
or for a quick turn, along a trapezoid of speed.
"""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

from lp_attention.core.geometry import Pair, apart, clamp
from lp_attention.head.tuning import PATH

AT_REST: Pair = (0.0, 0.0)
# Peak speed and acceleration of a minimum-jerk move of unit length and duration.
PEAK_SPEED, _PEAK_ACCELERATION = 1.875, 5.7735
HEADROOM = 0.995
"""Keeps a speed within its limit after times are rounded to whole nanoseconds."""


class Limits(NamedTuple):
    """Lowest and highest value of each joint, and the most speed and acceleration of either."""

    ranges: tuple[Pair, Pair]
    speed: float
    acceleration: float

    def clip(self, joints: Pair) -> Pair:
        """The nearest joint values that are allowed."""
        return clamp(joints[0], *self.ranges[0]), clamp(joints[1], *self.ranges[1])

    def goal(self, joints: Pair) -> Pair:
        """The same, a little inside. A servo that is still arriving must not be carried past."""
        pan, tilt = (
            clamp(value, low + margin, high - margin)
            for value, (low, high) in zip(joints, self.ranges)
            for margin in [min(PATH.limit_margin, (high - low) / 2)]
        )
        return pan, tilt

    def includes(self, other: Limits) -> bool:
        """Whether every movement within the other limits is within these."""
        corners = list(zip(*other.ranges))
        within = all(self.clip(corner) == corner for corner in corners)
        return within and self.speed >= other.speed and self.acceleration >= other.acceleration

    def duration(self, distance: float) -> float:
        """The time of the quickest minimum-jerk move from rest to rest."""
        return max(
            PEAK_SPEED * distance / self.speed / HEADROOM,
            math.sqrt(_PEAK_ACCELERATION * distance / self.acceleration),
            PATH.shortest_move,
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


class _Approach(NamedTuple):
    """One joint relative to its moving target: the gap and its derivatives, then the target."""

    gap: float
    rate: float
    acceleration: float
    target: float
    target_speed: float


class Path(NamedTuple):
    """Control points `step` seconds apart. At `start` the head is midway between the first two."""

    start: float
    step: float
    points: list[Pair]

    @classmethod
    def resting(cls, position: Pair, time: float) -> Path:
        """A head that has stopped by `time`."""
        return cls(time, PATH.shortest_step, [position, position])

    @classmethod
    def through(cls, state: State, time: float, step: float = PATH.shortest_step) -> Path:
        """A head that passes through a state at `time`. It is only for branching off."""
        (pan, tilt), (pan_rate, tilt_rate) = state
        spans = -step / 2, step / 2, 3 * step / 2
        return cls(time, step, [(pan + pan_rate * s, tilt + tilt_rate * s) for s in spans])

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
        start = self._stem(now, limits, goal.position)
        path, met, excess = start._onward(goal, now, limits, coast)
        if excess > PATH.widest_swing:
            # A long quintic sheds its first speed slowly, and would swing far the wrong way.
            stem = start._extended([[], []], limits)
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
        fastest, ends = PATH.fastest_pursuit * limits.speed, []
        for axis in (0, 1):
            acceleration = (last[axis] - 2 * before[axis] + earlier[axis]) / step**2
            rate = (last[axis] - before[axis]) / step + acceleration * step / 2
            speed = clamp(goal.velocity[axis], -fastest, fastest)
            there = goal.position[axis] + speed * (begin - now)
            ends.append(_Approach(last[axis] - there, rate - speed, acceleration, there, speed))
        steps = _fewest_steps(ends, step, limits)
        total = steps + math.ceil(coast / step)
        wishes, excess = [], 0.0
        for gap, rate, acceleration, there, speed in ends:
            gaps = _minimum_jerk(gap, rate, acceleration, steps, step) + [0.0] * (total - steps)
            wishes.append([there + speed * step * k + gap for k, gap in enumerate(gaps, 1)])
            swing = max(max(gaps) - max(gap, 0), min(gap, 0) - min(gaps))
            excess = max(excess, swing - rate * rate / (2 * limits.acceleration))
        return self._extended(wishes, limits), begin + steps * step, excess

    def quickest(
        self, goal: Pair, now: float, limits: Limits, lag: float, overdrive: float
    ) -> tuple[Path, float]:
        """From rest to a still goal at the limits, in a straight line. Also returns when it is met.

        A lagging joint creeps through the last degrees. So the path goes up to `overdrive` radians
        past the goal, and comes back when a joint with this `lag` is nearly there.
        """
        path, start = self._stem(now, limits, goal), self.points[-1]
        distance = apart(goal, start)
        peak = min(limits.speed, math.sqrt(limits.acceleration * distance))
        extra = min(overdrive, PATH.overdrive * max(lag, 0.0) * peak)
        along = _run_to(0.0, distance + extra, path.step, limits)
        meets = now + path.step * len(along)
        along += along[-1:] * int(max(lag, 0.0) / 2 / path.step)
        along += _run_to(along[-1], distance, path.step, limits)
        wishes = [[a + (b - a) * s / distance for s in along] for a, b in zip(start, goal)]
        return path._extended(wishes, limits), meets

    def dash(self, goal: State, now: float, limits: Limits, coast: float) -> tuple[Path, float]:
        """As `towards`, but each joint closes its gap as quickly as the limits allow."""
        path, wishes, steps = self._stem(now, limits, goal.position), [], 0
        step, (before, last) = path.step, path.points[-2:]
        begin = path.start + step * (len(path.points) - 1.5)
        stride = limits.speed * step * HEADROOM
        change = PATH.quick_acceleration * limits.acceleration * step**2
        for there, speed, here, was in zip(*goal, last, before):
            drift = clamp(
                speed * step, -PATH.fastest_pursuit * stride, PATH.fastest_pursuit * stride
            )
            gap, move, points = there + drift * (begin - now) / step - here, here - was, [here]
            while abs(gap) + abs(move - drift) > change / 2 and len(points) < PATH.most_steps:
                wish = drift + math.copysign(_stoppable(abs(gap), 2 * stride, change), gap)
                move = clamp(clamp(wish, -stride, stride), move - change, move + change)
                gap += drift - move
                points.append(points[-1] + move)
            wishes.append((points[1:], points[-1] + gap, drift))
            steps = max(steps, len(points) - 1)
        total = steps + math.ceil(coast / step)
        ways = [w + [end + d * (k + 1) for k in range(total - len(w))] for w, end, d in wishes]
        return path._extended(ways, limits), begin + steps * step

    def stopped(self, now: float, limits: Limits) -> Path:
        """Branch off to stop as soon as the limits allow."""
        return self._stem(now, limits)._extended([[], []], limits)

    def command(self, now: float) -> Command:
        """The rest of the path, from the first point that still lies ahead when it arrives."""
        first = min(now + PATH.shortest_join, self.end)
        knots = [self.start + k * self.step for k in range(1, len(self.points) - 2)]
        knots = [time for time in knots if time >= first]
        states = [*map(self.at, knots), State(self.points[-1])]
        times = [time - now for time in (*knots, max(self.end, now + PATH.shortest_join))]
        return Command(times, [s.position for s in states], [s.velocity for s in states])

    def _stem(self, now: float, limits: Limits, goal: Pair | None = None) -> Path:
        """The control points that the head is committed to, spaced to suit the way to `goal`."""
        state = self.at(now)
        way = apart(goal or state.position, state.position)
        step = max(PATH.shortest_step, 2 * limits.duration(way) / PATH.most_steps)
        if now >= self.end:
            return Path(now, step, self.points[-1:] * 2)
        if not step / 2 <= self.step <= 2 * step:
            return Path.through(state, now, step)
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
    """The quintic that takes a gap and its derivatives to zero, after each of `steps` steps.

    With duration T and s = t / T: g(s) = (1 − s)³ (g + (3g + g′T) s + (6g + 3g′T + g″T²/2) s²).
    """
    linear = 3 * gap + rate * steps * step
    square = 6 * gap + 3 * rate * steps * step + acceleration * (steps * step) ** 2 / 2
    shares = [k / steps for k in range(1, steps + 1)]
    return [(1 - s) ** 3 * (gap + s * (linear + s * square)) for s in shares]


def _fewest_steps(ends: list[_Approach], step: float, limits: Limits) -> int:
    """The length of the quickest quintic that both joints can follow."""
    longest = limits.duration(max(abs(end.gap) for end in ends))
    steps = max(math.ceil(PATH.shortest_move / step), int(0.5 * longest / step), 3)
    while steps < PATH.most_steps:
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
    return PATH.most_steps


def _run_to(start: float, goal: float, step: float, limits: Limits) -> list[float]:
    """The control points of the quickest movement along a line, from rest to rest."""
    stride, change = limits.speed * step * HEADROOM, limits.acceleration * step**2 * HEADROOM
    points: list[float] = []
    move, left = 0.0, abs(goal - start)
    while left > 1e-9:
        joining = len(points) * step < PATH.shortest_join + step
        push = change * (PATH.quick_acceleration if joining else 1)
        move = min(move + push, _stoppable(left, stride, change))
        left -= move
        points.append(goal - math.copysign(left, goal - start))
    return [*points, goal]


def _stoppable(room: float, stride: float, change: float) -> float:
    """The longest stride after which a joint can still stop within `room`."""
    if room <= 0:
        return 0.0
    strides = math.floor((math.sqrt(1 + 8 * room / change) - 1) / 2) + 1
    return min(stride, room / strides + change * (strides - 1) / 2)


def _limited(
    wishes: list[float], before: float, last: float, span: Pair, step: float, limits: Limits
) -> list[float]:
    """Control points as near the wishes as the limits allow, and then to a stop."""
    stride, change = (limits.speed * step * HEADROOM, limits.acceleration * step**2 * HEADROOM)

    points: list[float] = []
    move = last - before
    while len(points) < len(wishes) or move or not points:
        wish = wishes[len(points)] - last if len(points) < len(wishes) else 0.0
        back, on = (_stoppable(room, stride, change) for room in (last - span[0], span[1] - last))
        wish = clamp(wish, -back, on)
        move = clamp(wish, move - change, move + change)
        inside = span[0] <= last <= span[1]
        last += move
        if inside and abs(clamp(last, *span) - last) < 1e-9:
            last = clamp(last, *span)
        points.append(last)
    return points
