"""Turning a path into a command whose every segment keeps within the limits.

A trajectory controller adds a segment of its own, the join: a line or a cubic to the command's
first point. It starts from the measured position, at the measured velocity or at none, or else
from the last setpoint. Which of these is not known, so a command must be safe for all.
"""

from __future__ import annotations

from collections.abc import Sequence

from lp_attention.core.geometry import apart, clamp
from lp_attention.head.trajectory import AT_REST, HEADROOM, Command, Limits, Path, State
from lp_attention.head.tuning import PATH

_CUBIC_PEAK_SPEED = 1.5
"""That of a cubic from rest to rest, of unit length and duration."""


def waypoints(path: Path, starts: Sequence[State], limits: Limits, now: float) -> Command | None:
    """The rest of the path, from the first point that can be joined. None if no point can."""
    knots = [path.start + k * path.step for k in range(1, len(path.points) - 1)]
    knots = [
        time for time in knots if time > now and time >= min(now + PATH.shortest_join, path.end)
    ]
    for index, time in enumerate(knots):
        state = path.at(time) if index + 1 < len(knots) else State(path.points[-1])
        if all(_strain(start, state, time - now, limits) <= 1 for start in starts):
            states = [path.at(time) for time in knots[index:-1]] + [State(path.points[-1])]
            positions, velocities = map(list, zip(*states))
            return Command([time - now for time in knots[index:]], positions, velocities)
    return None


def goal(path: Path, starts: Sequence[State], limits: Limits, now: float) -> Command:
    """Only the path's end, with time enough to get there at the speed limit."""
    last = limits.clip(path.points[-1])
    distance = max(apart(last, start.position) for start in starts)
    time = _CUBIC_PEAK_SPEED * distance / limits.speed / HEADROOM
    return Command([max(path.end - now, time, PATH.shortest_join)], [last], [AT_REST])


def joined_goal(path: Path, starts: Sequence[State], limits: Limits, now: float) -> Command:
    """Only the path's end, at the first time to which every join is safe, or else the safest."""
    command = goal(path, starts, limits, now)
    end, strains = State(command.positions[0]), {}
    for time in (command.times[0] * 1.1**k for k in range(50)):
        strains[time] = max(_strain(start, end, time, limits) for start in starts)
        if strains[time] <= 1:
            break
    return command._replace(times=[min(strains, key=strains.__getitem__)])


def _strain(start: State, end: State, time: float, limits: Limits) -> float:
    """At most 1 if both the line and the cubic between two states keep within the limits.

    With s = t / T and the mean velocity m, the cubic's velocity is v₀ + b s + c s², where
    b = 6m − 4v₀ − 2v₁ and c = 3(v₀ + v₁) − 6m. Its acceleration is greatest at an end.
    """
    strain = 0.0
    for axis, (low, high) in enumerate(limits.ranges):
        first, last = start.position[axis], end.position[axis]
        v0, v1, mean = start.velocity[axis], end.velocity[axis], (last - first) / time
        b, c = 6 * mean - 4 * v0 - 2 * v1, 3 * (v0 + v1) - 6 * mean
        peak = clamp(-b / (2 * c), 0, 1) if c else 0.0
        strain = max(
            strain,
            max(abs(mean), abs(v1)) / limits.speed,
            abs(v0 + peak * (b + peak * c)) / max(limits.speed, abs(v0)),
            max(abs(b), abs(b + 2 * c)) / time / (PATH.join_acceleration * limits.acceleration),
        )
        if not low <= last <= high:
            return float("inf")
        for s in _roots(c, b, v0):
            place = first + time * s * (v0 + s * (b / 2 + s * c / 3))
            if (beyond := max(min(low, first) - place, place - max(high, first))) > 1e-6:
                # A hundredth of a radian past a limit counts like twice the acceleration.
                strain = max(strain, 1 + 100 * beyond)
    return strain


def _roots(a: float, b: float, c: float) -> list[float]:
    """Those of a s² + b s + c between 0 and 1."""
    if abs(a) < 1e-12:
        roots = [-c / b] if b else []
    elif (square := b * b - 4 * a * c) >= 0:
        roots = [(sign * square**0.5 - b) / (2 * a) for sign in (1, -1)]
    else:
        roots = []
    return [s for s in roots if 0 < s < 1]
