"""Deciding when the head needs a new movement, and sending it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from lp_attention.core.geometry import Pair, apart, clamp
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import AT_REST, Command, Limits, Path, State

_FINE = math.radians(0.3)
_SETTLING = 0.3
"""Seconds after its path ends in which a head is still arriving."""
_SLOWEST_PURSUIT, _BRISK_PURSUIT = math.radians(1.0), math.radians(3.0)
_ASTRAY = 0.03
_SLOPE_SPAN = 0.1
_LOOK_AHEAD = 0.12
_LAG_MEMORY = 1.5
_LARGE = math.radians(8)


class Aim(NamedTuple):
    """Something to look at."""

    joints: Callable[[float], Pair]
    """The joint values that will face it, so many seconds from now."""
    dead_zone: float
    """Radians of error that a resting head ignores."""
    noise: float = 0.0
    """Radians by which it may be off."""


class Steering:
    """Saccades and pursuit are the same movement: meet the target where it will be, at its speed.

    The path leads the target by the joints' lag, which is measured while the head pursues.
    """

    def __init__(self, head: HeadSettings) -> None:
        self.limits = Limits(
            (head.pan_limits, head.tilt_limits), head.max_speed, head.max_acceleration
        )
        self.lag = head.lag
        self.path: Path | None = None
        self._head = head
        self._sent = self._met = self._coasted = self._learned = -math.inf
        """When the path was sent, meets its target and starts to brake; when lag was measured."""
        self._streaming = False
        self._untrimmed = False
        """Whether the last movement may still get one correction that is inside the dead zone."""
        self._amplitude, self._pursued = 0.0, 0.25

    def moving(self, now: float) -> bool:
        """Whether a movement is under way."""
        return self.path is not None and now < self.path.end

    def steer(self, aim: Aim, measured: State, now: float) -> Command | None:
        """A new movement, if the present one will not do."""
        self._learn_lag(measured, now)
        head, limits, period = self._head, self.limits, 1 / self._head.command_rate
        if now - self._sent < period - 1e-6 or (goal := self._goal(aim)) is None:
            return None
        path = self.path or Path.resting(measured.position, -math.inf)
        resting, pursuing = now > path.end + _SETTLING, goal.velocity != AT_REST
        distance = apart(goal.position, measured.position)
        self._untrimmed &= now < path.end + 2 * _SETTLING
        trim = resting and not pursuing and self._untrimmed
        tolerance = max(aim.dead_zone, 2 * aim.noise)
        if self._amplitude > _LARGE and now < self._met - _LOOK_AHEAD / 2:
            # Controllers restart from the measured state, so correcting a saccade slows it down.
            tolerance = max(tolerance, distance / 4)
        elif trim:
            tolerance = 1.5 * max(_FINE, aim.noise)
        elif pursuing and (not resting or apart(goal.velocity, AT_REST) > _BRISK_PURSUIT):
            tolerance = max(_FINE, aim.noise)
        running_out = pursuing and not resting and self._coasted - now < period + 0.04
        if self._shortfall(path, goal, now) < tolerance and not running_out:
            return None

        if resting and not head.streamed and apart(path.points[-1], measured.position) > _ASTRAY:
            path = Path.resting(measured.position, now)
        coast = period + 0.06 if pursuing else 0.0
        path, met = path.towards(goal, now, limits, coast)
        command = path.command(now, measured, limits) if head.waypoints else None
        if command is None and head.waypoints and not head.streamed and self.moving(now):
            return None
        self._untrimmed, self._amplitude = not trim, distance
        self._met, self._coasted = met, met + coast
        self._start(path, now)
        return command or path.goal(now, measured, limits)

    def brake(self, measured: State, now: float) -> Command | None:
        """Stop a movement that is under way, once."""
        if self.path is None or not self.moving(now) or self._coasted == -math.inf:
            return None
        path = self.path.stopped(now, self.limits)
        self._met = self._coasted = -math.inf
        self._start(path, now)
        command = path.command(now, measured, self.limits) if self._head.waypoints else None
        return command or path.goal(now, measured, self.limits)

    def release(self) -> None:
        """Forget the path, since the head is not on it. The next starts from the joints."""
        self.path, self._streaming = None, False
        self._met = self._coasted = -math.inf

    def setpoint(self, now: float) -> Pair | None:
        """The path's position, up to and including its end."""
        if self.path is None or not self._streaming:
            return None
        self._streaming = now < self.path.end
        return self.path.at(now).position

    def _goal(self, aim: Aim) -> State | None:
        """Where the path should be now, and how that moves."""
        here, soon = (self.limits.clip(aim.joints(self.lag + span)) for span in (0, _SLOPE_SPAN))
        velocity = (soon[0] - here[0]) / _SLOPE_SPAN, (soon[1] - here[1]) / _SLOPE_SPAN
        if not math.isfinite(sum(here) + sum(velocity)):
            return None
        return State(here, velocity if apart(velocity, AT_REST) > _SLOWEST_PURSUIT else AT_REST)

    def _shortfall(self, path: Path, goal: State, now: float) -> float:
        """By how much the path is going to miss the goal."""
        (pan, tilt), (pan_rate, tilt_rate), last = *goal, path.points[-1]
        if self.limits.clip(last) != last:
            return math.inf
        if goal.velocity == AT_REST:
            return apart(last, goal.position)
        span = max(self._met - now, _LOOK_AHEAD)
        later = self.limits.clip((pan + pan_rate * span, tilt + tilt_rate * span))
        return apart(path.at(now + span).position, later)

    def _start(self, path: Path, now: float) -> None:
        self.path, self._sent, self._streaming = path, now, True

    def _learn_lag(self, measured: State, now: float) -> None:
        elapsed, self._learned = min(now - self._learned, 0.1), now
        if self.path is None or not self._head.feedback or not now < self._coasted:
            return
        (pan, tilt), (pan_rate, tilt_rate) = self.path.at(now)
        pace = pan_rate**2 + tilt_rate**2
        if pace > 0.06**2 and self._coasted > self._met and self._amplitude < _LARGE:
            self._pursued = min(self._pursued + elapsed, _LAG_MEMORY)
            behind = (pan - measured.position[0]) * pan_rate
            behind += (tilt - measured.position[1]) * tilt_rate
            # A driver that heads straight for the last point runs ahead: its lag is negative.
            self.lag += (clamp(behind / pace, -0.4, 0.6) - self.lag) * elapsed / self._pursued
