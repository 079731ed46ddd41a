"""What a trajectory controller makes of a command.

It joins the points with lines or cubics, and adds a segment of its own to the first: the join.
That starts from the measured position or from the last setpoint, moving or at rest. Which of these
is not known, so a command must be safe for all.

With s = t / T and the mean velocity m, a cubic's velocity is v₀ + b s + c s², where
b = 6m − 4v₀ − 2v₁ and c = 3(v₀ + v₁) − 6m. Its acceleration is greatest at an end.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from typing import NamedTuple

from lp_attention.core.geometry import Pair
from lp_attention.head.trajectory import AT_REST, Command, Limits, State
from lp_attention.head.tuning import FEEDBACK, GATE


class Run(NamedTuple):
    """One way in which a controller may be executing a command."""

    start: State
    command: Command
    halts: bool
    """Whether this controller starts each command at zero velocity."""
    youngest: float = 0.0
    oldest: float = 0.0
    """The least and the most seconds that can have passed since it was sent."""

    @classmethod
    def resting(cls, position: Pair, halts: bool) -> Run:
        """A controller that holds a setpoint."""
        return cls(State(position), Command([0.0], [position], [AT_REST]), halts)

    def aged(self, least: float, most: float) -> Run:
        """The same, later."""
        if self.youngest >= self.command.times[-1] + FEEDBACK.longest_lag:
            return self
        return self._replace(youngest=self.youngest + least, oldest=self.oldest + most)

    def starts(self, lag: float = 0.0) -> list[State]:
        """The states from which it may start another command now, if up to `lag` seconds behind."""
        first = max(self.youngest - lag, 0.0)
        doubt = max(min(self.oldest, self.command.times[-1]) - first, 0.0)
        count = min(math.ceil(doubt / GATE.time_grain), GATE.most_moments)
        states = [self.at(first + doubt * k / (count or 1)) for k in range(count + 1)]
        return [State(state.position) for state in states] if self.halts else states

    def at(self, age: float) -> State:
        """The setpoint so many seconds after the command was sent."""
        times, positions, velocities = self.command
        index = bisect_right(times, age)
        if index == len(times):
            return State(positions[-1])
        began = times[index - 1] if index else 0.0
        start = (positions[index - 1], velocities[index - 1]) if index else self.start
        span, axes = times[index] - began, []
        s = (age - began) / span
        for first, v0, last, v1 in zip(*start, positions[index], velocities[index]):
            mean = (last - first) / span
            b, c = 6 * mean - 4 * v0 - 2 * v1, 3 * (v0 + v1) - 6 * mean
            axes.append((first + span * s * (v0 + s * (b / 2 + s * c / 3)), v0 + s * (b + s * c)))
        return State(*zip(*axes))


def is_within(start: State, end: State, time: float, limits: Limits) -> bool:
    """Whether the line and the cubic between two states keep within the limits.

    A head that starts beyond a limit may come back, but go no further.
    """
    if not time > 0:
        return False
    speed, change = limits.speed, limits.acceleration * time
    for first, v0, last, v1, (low, high) in zip(*start, *end, limits.ranges):
        mean = (last - first) / time
        b, c = 6 * mean - 4 * v0 - 2 * v1, 3 * (v0 + v1) - 6 * mean
        if not (low <= last <= high and abs(b) <= change and abs(b + 2 * c) <= change):
            return False
        if abs(mean) > speed or abs(v1) > speed:
            return False
        if c and 0 < -b / (2 * c) < 1 and abs(v0 - b * b / (4 * c)) > max(speed, abs(v0)):
            return False
        reach = max(speed, abs(v0)) * time
        if low <= last - reach and last + reach <= high:
            continue
        for s in _roots(c, b, v0):
            place = first + time * s * (v0 + s * (b / 2 + s * c / 3))
            if not min(low, first) - 1e-9 <= place <= max(high, first) + 1e-9:
                return False
    return True


def _roots(a: float, b: float, c: float) -> list[float]:
    """Those of a s² + b s + c between 0 and 1."""
    if abs(a) < 1e-12:
        roots = [-c / b] if b else []
    elif (square := b * b - 4 * a * c) >= 0:
        roots = [(sign * square**0.5 - b) / (2 * a) for sign in (1, -1)]
    else:
        roots = []
    return [s for s in roots if 0 < s < 1]
