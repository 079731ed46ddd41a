"""Deciding when the head needs a new movement, and which."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from lp_attention.core.geometry import Pair, apart, clamp
from lp_attention.head.body import Body
from lp_attention.head.servos import Servo
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import AT_REST, Command, Limits, Path, State
from lp_attention.head.tuning import FEEDBACK, PATH, RESTART, STEERING


class Aim(NamedTuple):
    """Something to look at."""

    joints: Callable[[float], Pair]
    """The joint values that will face it, so many seconds from now."""
    dead_zone: float = STEERING.precision
    """Radians of error that a resting head ignores."""
    noise: float = 0.0
    """Radians by which it may be off."""
    quick: bool = False
    """Whether a saccade to it is as quick as the limits allow, and not as smooth as it can be."""


class Movement(NamedTuple):
    """A path, and how it was sent. Its times are on the head's clock."""

    path: Path
    sent: float = -math.inf
    joined: float = -math.inf
    """When the controller's own first segment has reached the path."""
    meets: float = -math.inf
    """When the path meets its target."""
    brakes: float = -math.inf
    """When it stops following the target."""
    end: float = -math.inf
    amplitude: float = 0.0
    """Radians that the head was from the target."""
    is_stop: bool = False
    overdriven: bool = False
    duration: float | None = None
    """The seconds to ask of a driver that takes speeds, if not those of the path."""
    origin: Pair | None = None
    """Where the joints were, for a controller that starts again from there."""
    straight: bool = False
    """Whether it joins with a line, as a driver that takes speeds does, and not with a cubic."""

    def setpoint(self, time: float) -> Pair:
        """About what the controller asks of the servos."""
        if self.origin is None or time >= self.joined:
            return self.path.at(time).position
        (pan, tilt), velocity = self.path.at(self.joined)
        span = self.joined - self.sent
        s = (time - self.sent) / span
        way, slope = (s, 0.0) if self.straight else (s * s * (3 - 2 * s), span * s * s * (s - 1))
        return (
            self.origin[0] + way * (pan - self.origin[0]) + slope * velocity[0],
            self.origin[1] + way * (tilt - self.origin[1]) + slope * velocity[1],
        )

    def delayed(self, seconds: float) -> Movement:
        """The same, later."""
        return self._replace(
            path=self.path._replace(start=self.path.start + seconds),
            sent=self.sent + seconds,
            joined=self.joined + seconds,
            meets=self.meets + seconds,
            brakes=self.brakes + seconds,
            end=self.end + seconds,
        )


class Steering:
    """Saccades and pursuit are the same movement: meet the target where it will be, at its speed.

    The path runs ahead of the target by the joints' lag, which is measured during pursuit.
    """

    def __init__(self, settings: HeadSettings, limits: Limits) -> None:
        self.settings, self.limits, self.lag = settings, limits, settings.lag
        self.movement: Movement | None = None
        """None while the head is on no path of ours. The next then starts from the joints."""
        self._refining = self._may_refine = False
        """Whether the last movement may still get one correction that is inside the dead zone."""
        self.servos = Servo(feedback=settings.feedback), Servo(feedback=settings.feedback)
        self._overdrive, self._passed = PATH.overshoot, -math.inf
        """How far past its goal a quick turn may aim, and how far past the joints have gone."""
        self._lag_measured = -math.inf
        self._lag_weight = STEERING.first_lag_weight

    def configure(self, settings: HeadSettings) -> None:
        """Change the settings. A new `head.lag` replaces the measured one."""
        if settings.lag != self.settings.lag:
            self.lag = settings.lag
        self.settings = settings

    @property
    def path(self) -> Path | None:
        """The path that the head is on, or has finished."""
        return self.movement and self.movement.path

    @property
    def offsets(self) -> Pair:
        """By how much each joint rests short of its setpoint."""
        return self.servos[0].offset, self.servos[1].offset

    def moving(self, now: float) -> bool:
        """Whether a movement is under way."""
        return self.movement is not None and now < self.movement.end

    def rest_at(self, position: Pair | None) -> None:
        """Take it that the controller holds this setpoint, or with None, wherever the head is."""
        self.movement = position and Movement(Path.resting(position, -math.inf))

    def watch(self, setpoint: Pair, body: Body, now: float) -> None:
        """Learn how the joints rest at a setpoint. If one misses it, neither is trusted."""
        (pan, tilt), ideal = self.servos, body.ideal or setpoint
        pan.watch(setpoint[0], ideal[0], body.pan, now)
        tilt.watch(setpoint[1], ideal[1], body.tilt, now)
        pan.misses = tilt.misses = pan.misses or tilt.misses

    def steer(self, aim: Aim, measured: State, now: float) -> Movement | None:
        """A new movement, if the present one will not do."""
        (pan, tilt), offsets = measured.position, self.offsets
        measured = State((pan + offsets[0], tilt + offsets[1]), measured.velocity)
        self._measure_lag(measured, now)
        self._measure_overshoot(measured, now)
        settings, period = self.settings, 1 / self.settings.command_rate
        last = self.movement or Movement(Path.resting(measured.position, -math.inf))
        if now - last.sent < period - 1e-6 or (goal := self._goal(aim)) is None:
            return None
        goal, corrected = self._served(goal, aim, (pan, tilt), now)
        resting, pursuing = now > last.end + STEERING.settling, goal.velocity != AT_REST
        self._may_refine &= now < last.end + 2 * STEERING.settling
        refining = resting and not pursuing and self._may_refine
        distance, coast = apart(goal.position, measured.position), period + STEERING.coast_margin
        tolerance = max(aim.dead_zone, 2 * aim.noise)
        saccading = last.amplitude > STEERING.saccade and now < last.meets - STEERING.look_ahead / 2
        if self._restarts and last.overdriven:
            # The joints arrive well after so quick a path.
            saccading = now < last.meets + max(self.lag, 0.0)
        if saccading:
            # Controllers restart from the measured state, so correcting a saccade slows it down.
            tolerance = max(tolerance, distance / 4)
        elif corrected and not pursuing:
            tolerance = STEERING.precision
        elif refining:
            tolerance = 1.5 * max(STEERING.precision, aim.noise)
        elif pursuing and (not resting or apart(goal.velocity, AT_REST) > STEERING.brisk_pursuit):
            tolerance = max(STEERING.precision, aim.noise)
        running_out = pursuing and not resting and last.brakes - now < coast - 0.02
        running_out &= not (saccading and last.overdriven)
        if self._restarts:
            if pursuing and distance < RESTART.widest_catch_up:
                goal = self._with_catch_up(goal, measured)
            if now < last.joined and not last.is_stop and not self._overshoots(goal, measured, now):
                return None
            coast += RESTART.coast * clamp(self.lag, 0.0, RESTART.slow_lag)
            if not resting:
                # A restart brings the head nearly to rest, for about half of the join.
                lost = apart(measured.velocity, AT_REST) * (last.joined - last.sent) / 2
                tolerance = max(tolerance, lost)
        if not running_out and self._shortfall(last, goal, now) < tolerance:
            return None

        path, coast = last.path, coast * pursuing
        off_path = apart(path.points[-1], measured.position) > STEERING.off_path
        if resting and off_path and not settings.streamed:
            path = Path.resting(measured.position, now)
        behind = apart(goal.position, path.at(now).position) > STEERING.off_path
        from_rest = now >= path.end and self.limits.clip(path.points[-1]) == path.points[-1]
        far = apart(goal.position, path.points[-1]) > STEERING.saccade
        quick = aim.quick and from_rest and far and not pursuing and not settings.takes_speeds
        if quick:
            path, meets = path.quickest(goal.position, now, self.limits, self.lag, self._overdrive)
        elif aim.quick and settings.streamed and (behind if pursuing else far):
            path, meets = path.dash(goal, now, self.limits, coast)
        else:
            path, meets = path.towards(goal, now, self.limits, coast)
        self._refining = refining
        duration = self._pace(path, goal, measured) if settings.takes_speeds and pursuing else None
        return Movement(
            path,
            meets=meets,
            brakes=meets + coast,
            amplitude=distance,
            overdriven=quick,
            duration=duration,
        )

    def wish(self, movement: Movement, now: float) -> Command:
        """A movement as the driver takes it."""
        path = movement.path
        if self.settings.waypoints:
            return path.command(now)
        return Command([movement.duration or path.end - now], path.points[-1:], [AT_REST])

    def adopt(self, movement: Movement, command: Command | None, joints: Pair, now: float) -> None:
        """Take it that a movement was sent as this command, or with None, is being streamed."""
        times = command.times if command else [0.0]
        straight = self.settings.takes_speeds
        self._may_refine, self._passed = not (self._refining or movement.is_stop), -math.inf
        self.movement = movement._replace(
            sent=now,
            joined=now + times[0],
            end=max(movement.path.end, now + times[-1]),
            origin=joints if self._restarts or straight else None,
            straight=straight,
        )

    @property
    def _restarts(self) -> bool:
        """Whether each command makes the controller start again from the measured state."""
        settings = self.settings
        return settings.feedback and settings.waypoints and not settings.streamed

    def _goal(self, aim: Aim) -> State | None:
        """Where the path should be now, and how that moves."""
        span = STEERING.slope_span
        here, soon = (self.limits.goal(aim.joints(self.lag + ahead)) for ahead in (0, span))
        velocity = (soon[0] - here[0]) / span, (soon[1] - here[1]) / span
        if not math.isfinite(sum(here) + sum(velocity)):
            return None
        # A target that is about to be reached the other way round has no velocity to speak of.
        moving = STEERING.slowest_pursuit < apart(velocity, AT_REST) < math.pi / span
        return State(here, velocity if moving else AT_REST)

    def _served(self, goal: State, aim: Aim, joints: Pair, now: float) -> tuple[State, bool]:
        """The goal as inexact servos need it, and whether either is such a one."""
        dead_zone, axes, corrected = max(aim.dead_zone, 2 * aim.noise), [], False
        seen: tuple[float | None, ...] = goal.position if aim.noise else (None, None)
        if aim.noise and any(servo.slack.play for servo in self.servos):
            seen = self.limits.goal(aim.joints(-STEERING.slope_span))
        for servo, place, rate, last, joint in zip(self.servos, *goal, seen, joints):
            served = servo.serve(place, rate, last, joint, dead_zone, now)
            corrected |= served is not None
            axes.append(served or (place, rate))
        if not corrected:
            return goal, False
        position, velocity = zip(*axes)
        return State(self.limits.goal(position), velocity), True

    def _with_catch_up(self, goal: State, measured: State) -> State:
        """Aim further, to win back what a restart loses and what a slow head is behind."""
        lag = clamp(self.lag, 0.0, RESTART.slow_lag)
        gain = max(lag - RESTART.quick_lag, 0.0) / (RESTART.slow_lag - RESTART.quick_lag)
        pan, tilt = (
            there + gain * (there - self.lag * rate - here) + RESTART.extra_lead * lag * rate
            for there, rate, here in zip(*goal, measured.position)
        )
        return State(self.limits.goal((pan, tilt)), goal.velocity)

    def _pace(self, path: Path, goal: State, measured: State) -> float:
        """Time a goal so that the straight way to it meets the target when the next one is due."""
        period, (pan, tilt), (pan_rate, tilt_rate) = 1 / self.settings.command_rate, *goal
        span = max(period, RESTART.shortest_pace)
        needed = apart((pan + pan_rate * span, tilt + tilt_rate * span), measured.position) / span
        speed = clamp(needed, STEERING.slowest_pursuit, self.limits.speed)
        distance = apart(path.points[-1], measured.position)
        longest = max(path.end - path.start, 1.5 * distance / self.limits.speed, period)
        return clamp(distance / speed, period, longest)

    def _overshoots(self, goal: State, measured: State, now: float) -> bool:
        """Whether the path leads past the goal. Only then is it worth cutting a join short."""
        assert self.path is not None
        span = STEERING.look_ahead
        axes = zip(self.path.at(now + span).position, *goal, measured.position)
        return any(
            math.copysign(1, planned - here) * (planned - there - rate * span)
            > RESTART.overshoot + RESTART.overshoot_rate * self.lag
            for planned, there, rate, here in axes
        )

    def _shortfall(self, movement: Movement, goal: State, now: float) -> float:
        """By how much the movement is going to miss the goal."""
        (pan, tilt), (pan_rate, tilt_rate), last = *goal, movement.path.points[-1]
        if self.limits.clip(last) != last:
            return math.inf
        if goal.velocity == AT_REST:
            return apart(last, goal.position)
        span = max(movement.meets - now, STEERING.look_ahead)
        later = self.limits.clip((pan + pan_rate * span, tilt + tilt_rate * span))
        return apart(movement.path.at(now + span).position, later)

    def _measure_overshoot(self, measured: State, now: float) -> None:
        """A joint that lags smoothly hides the overdrive, so it gets more. A late one does not."""
        last = self.movement
        if last is None or not last.overdriven or not self.settings.feedback:
            return
        first, goal = last.path.points[0], last.path.points[-1]
        axis = abs(goal[1] - first[1]) > abs(goal[0] - first[0])
        past = math.copysign(1, goal[axis] - first[axis]) * (measured.position[axis] - goal[axis])
        self._passed = max(self._passed, past)
        if now > last.end + max(self.lag, 0.0) + STEERING.look_ahead:
            spare = PATH.overshoot / 2 - max(self._passed, -PATH.overshoot / 2)
            self._overdrive = clamp(self._overdrive + spare, PATH.overshoot / 2, 3 * PATH.overshoot)
            self.movement = last._replace(overdriven=False)

    def _measure_lag(self, measured: State, now: float) -> None:
        """Least squares over recent movements: setpoint − joints = lag × the joints' velocity."""
        elapsed, self._lag_measured = clamp(now - self._lag_measured, 0.0, 0.1), now
        last, ((pan, tilt), (pan_rate, tilt_rate)) = self.movement, measured
        pace = pan_rate**2 + tilt_rate**2
        if last is None or not self.settings.feedback or now >= last.end or not pace:
            return
        # The velocity is that of half its span ago.
        age = FEEDBACK.rate_span / 2
        if now - age < last.sent and last.origin:
            return
        setpoint = last.setpoint(now - age)
        behind = (setpoint[0] - pan) * pan_rate + (setpoint[1] - tilt) * tilt_rate + age * pace
        # Fast movements count no more than brisk ones, since a servo may saturate in them.
        weight = elapsed / (pace + STEERING.brisk_for_lag**2)
        self._lag_weight = min(self._lag_weight + weight * pace, STEERING.lag_memory)
        lag = self.lag + weight * (behind - self.lag * pace) / self._lag_weight
        self.lag = clamp(lag, *STEERING.lag_range)
