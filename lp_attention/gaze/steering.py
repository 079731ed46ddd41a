"""Deciding when the head needs a new movement, and sending it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from lp_attention.gaze.kinematics import apart, clamp
from lp_attention.gaze.settings import HeadSettings, Pair
from lp_attention.gaze.trajectory import AT_REST, Command, Limits, Path, State

_FINE = math.radians(0.3)
_SETTLING = 0.3
"""Seconds after its path ends in which a head is still arriving."""
_SLOWEST_PURSUIT = math.radians(1.0)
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
        self._streaming = self._untrimmed = False
        self._amplitude, self._pursued = 0.0, 0.25

    def moving(self, now: float) -> bool:
        """Whether a movement is under way."""
        return self.path is not None and now < self.path.end

    def steer(self, aim: Aim, measured: State, now: float) -> Command | None:
        """A new movement, if the present one will not do."""
        self._learn_lag(measured, now)
        period = 1 / self._head.command_rate
        if now - self._sent < period - 1e-6:
            return None
        limits, path = (self.limits, self.path or Path.resting(measured.position, -math.inf))
        here, soon = aim.joints(self.lag), aim.joints(self.lag + _SLOPE_SPAN)
        here, soon = limits.clip(here), limits.clip(soon)
        velocity = (soon[0] - here[0]) / _SLOPE_SPAN, (soon[1] - here[1]) / _SLOPE_SPAN
        if not math.isfinite(sum(here) + sum(velocity)):
            return None
        pursuing = apart(velocity, AT_REST) > _SLOWEST_PURSUIT
        resting = now > path.end + _SETTLING
        # A controller restarts from the measured state, so a small correction waits for arrival.
        saccade = self._sent < now < self._met - _LOOK_AHEAD / 2 and self._amplitude > _LARGE
        brisk = apart(velocity, AT_REST) > 3 * _SLOWEST_PURSUIT
        trim = resting and not pursuing and self._untrimmed
        tolerance = max(aim.dead_zone, 2 * aim.noise)
        if trim or (pursuing and not saccade and (brisk or not resting)):
            tolerance = max(_FINE, aim.noise) * (1.5 if trim else 1)
        elif saccade:
            tolerance = max(tolerance, 0.25 * apart(here, measured.position))
        self._untrimmed &= not resting or now < path.end + 2 * _SETTLING
        if pursuing:
            span = max(self._met - now, _LOOK_AHEAD)
            later = limits.clip((here[0] + velocity[0] * span, here[1] + velocity[1] * span))
            running_out = not resting and self._coasted - now < period + 0.04
            if apart(path.at(now + span).position, later) < tolerance and not running_out:
                return None
        else:
            velocity = AT_REST
            inside = limits.clip(path.points[-1]) == path.points[-1]
            if apart(path.points[-1], here) < tolerance and inside:
                return None

        if resting and apart(path.points[-1], measured.position) > 0.03:
            path = Path.resting(measured.position, now)
        coast = period + 0.06 if pursuing else 0.0
        path, met = path.towards(State(here, velocity), now, limits, coast)
        if self._head.waypoints or self._head.streamed:
            command = path.command(now, measured, limits)
            if command is None and not self._head.streamed and self.moving(now):
                return None
        else:
            command = None
        self._untrimmed, self._amplitude = not trim, apart(here, measured.position)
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
