"""A pan/tilt head behind a trajectory controller."""

from __future__ import annotations

import math
from bisect import bisect_right

from lp_attention.core.geometry import Pair, apart, clamp
from lp_attention.head.history import History
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import AT_REST, Command, State
from lp_attention.sim.settings import SimSettings

_TICK = 0.005


class SimulatedHead:
    """Servos with a first-order lag, limits on speed and acceleration, and end stops.

    The settings can add what hobby servos have: steps, a dead band, backlash, sag and a wrong gain.

    Like ros2_control's joint trajectory controller, it joins the points of a command with cubics,
    or with lines if they have no velocities, and starts from the measured state. Set
    `from_measured` to False for a controller that starts from its last setpoint. With no
    `sim.velocity_feedback`, it starts at zero velocity.
    """

    def __init__(
        self, settings: SimSettings, head: HeadSettings, start: Pair | None = None
    ) -> None:
        self._settings, self._ranges = settings, (head.pan_limits, head.tilt_limits)
        pan, tilt = map(clamp, head.forward, *zip(*self._ranges))
        self.position: Pair = start or (pan, tilt)
        self.velocity: Pair = AT_REST
        self.time = 0.0
        self.from_measured = head.feedback
        self._times, self._states, self._cubic = [0.0], [State(self.position)], False
        self._past, self._play = (History(), History()), math.radians(settings.backlash_deg) / 2
        self._sag = head.tilt_sign * math.radians(settings.sag_deg)
        self._record()

    def follow(self, command: Command) -> None:
        """Start on a trajectory now."""
        times, positions, velocities = command
        measured = self.velocity if self._settings.velocity_feedback else AT_REST
        start = State(self.position, measured) if self.from_measured else self._setpoint()
        self._cubic = bool(velocities)
        self._times = [self.time, *(self.time + time for time in times)]
        self._states = [start, *map(State, positions, velocities or [AT_REST] * len(positions))]

    def move_to(self, position: Pair) -> None:
        """Head straight for joint values, as fast as the servos go."""
        self.follow(Command([0.0], [position], []))

    def move_at(self, position: Pair, speeds: Pair) -> None:
        """Head for joint values at given speeds."""
        time = max(abs(a - b) / speed for a, b, speed in zip(position, self.position, speeds))
        self.follow(Command([time], [position], []))

    def advance(self, time: float) -> None:
        """Run the servos until `time`."""
        while self.time < time:
            settled = self.time >= self._times[-1] and self.velocity == AT_REST
            if settled and apart(self.position, self._rest_for(self._states[-1].position)) < 1e-6:
                self.time = time
            else:
                step = min(_TICK, time - self.time)
                self.time = time if step < _TICK else self.time + step
                goal = self._rest_for(self._setpoint().position)
                self.position, self.velocity = zip(*(self._servo(i, goal[i], step) for i in (0, 1)))
            self._record()

    def at(self, time: float) -> Pair:
        """The camera's pan and tilt at a moment of the last few seconds, backlash included."""
        return self._past[0].at(time, 0.0), self._past[1].at(time, 0.0)

    def _record(self) -> None:
        for past, value in zip(self._past, self.position):
            last = past.values[-1] if past.values else value
            past.add(self.time, clamp(last, value - self._play, value + self._play))

    def _rest_for(self, setpoint: Pair) -> Pair:
        """Where the servos come to rest from here. Cheap ones miss the setpoint."""
        settings, rest = self._settings, []
        step, band = math.radians(settings.step_deg), math.radians(settings.dead_band_deg)
        for value, here, sag in zip(setpoint, self.position, (0.0, self._sag)):
            goal = settings.gain * (round(value / step) * step if step else value) - sag
            rest.append(clamp(here, goal - band, goal + band))
        return rest[0], rest[1]

    def _servo(self, axis: int, goal: float, step: float) -> Pair:
        settings, (low, high) = self._settings, self._ranges[axis]
        position, velocity = self.position[axis], self.velocity[axis]
        error, change = goal - position, settings.max_acceleration * step
        if abs(error) < 1e-6 and abs(velocity) < change:
            return position, 0.0
        fastest = min(settings.max_speed, math.sqrt(1.8 * settings.max_acceleration * abs(error)))
        wish = clamp(error / (settings.lag + step), -fastest, fastest)
        velocity = clamp(wish, velocity - change, velocity + change)
        moved = clamp(position + velocity * step, min(low, position), max(high, position))
        return moved, velocity if moved != position else 0.0

    def _setpoint(self) -> State:
        index = bisect_right(self._times, self.time)
        if index == len(self._times):
            return State(self._states[-1].position)
        span = self._times[index] - self._times[index - 1]
        s = (self.time - self._times[index - 1]) / span
        axes = []
        for first, v0, last, v1 in zip(*self._states[index - 1], *self._states[index]):
            mean = (last - first) / span
            if not self._cubic:
                v0 = v1 = mean
            b, c = 3 * mean - 2 * v0 - v1, v0 + v1 - 2 * mean
            axes.append((first + span * s * (v0 + s * (b + s * c)), v0 + s * (2 * b + 3 * s * c)))
        return State(*zip(*axes))
