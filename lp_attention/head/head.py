"""The one object through which every command reaches a head."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pair, Vector, apart, carry, clamp, invert
from lp_attention.head.body import Body
from lp_attention.head.clock import CommandClock, Tick
from lp_attention.head.faults import Fault
from lp_attention.head.pilot import Pilot
from lp_attention.head.settings import HeadSettings
from lp_attention.head.steering import Aim
from lp_attention.head.straying import Straying
from lp_attention.head.supervisor import Supervisor, Verdict
from lp_attention.head.trajectory import Command, Limits
from lp_attention.head.tuning import CLOCK, FEEDBACK, STEERING, SUPERVISION

_FIXED = ("command", "waypoints", "feedback", "pan_joint", "tilt_joint")
"""The settings that say which machine this is."""


class Head:
    """A head's joints, limits and safety stops. It lives as long as the program does.

    A `stamp` is a message's own, and may be zero or on another clock. `now` is the caller's clock.
    """

    def __init__(self, settings: HeadSettings = HeadSettings()) -> None:  # noqa: B008
        self.settings, self.body = settings, Body(settings)
        self.now = -math.inf
        """The latest time that was given."""
        self.restarts = 0
        """How often all that was seen became void: time started again, or the geometry changed."""
        self.occupied = False
        """Whether someone else's goal is being executed. The head is left alone until it ends."""
        self.steady_time: float | None = None
        """Set it before each `drive`, from a clock that never steps, if there is one."""
        self._connected, self._given, self._described = True, settings, dict[str, Any]()
        self._robot_limits: tuple[Pair | None, Pair | None, float | None] = None, None, None
        self._requested_speed = math.inf
        self.limits = self._combined_limits()
        """The limits in force."""
        self._pilot = Pilot(settings, self.body, self.limits)
        self._supervisor, self._straying, self._clock = Supervisor(), Straying(), CommandClock()
        self._stop: Fault | None = None
        self._lost = ""
        """Why a head without feedback is not known to be anywhere."""
        self._foreign: Pair | None = None
        """Where someone else last sent a head with feedback."""
        self._clocks: dict[str, float] = {}
        self._watched = self._since = self._retry_at = self._yielded_until = -math.inf
        self.assume_home()

    def configure(self, settings: HeadSettings) -> None:
        """Change settings while running. Nothing else changes, and no safety stop ends."""
        if fixed := [n for n in _FIXED if getattr(settings, n) != getattr(self.settings, n)]:
            raise InputError(f"head.{fixed[0]} cannot be changed while running.")
        self._given = settings
        self.settings = replace(settings, **settings.unstated(self._described))
        self._pilot.steering.configure(self.settings)
        self.body.configure(self.settings)
        self.limits = self._combined_limits()

    def describe(self, values: Mapping[str, Any]) -> None:
        """Take settings from the robot's description, for those that the user has not stated."""
        geometry, self._described = self.settings.geometry, dict(values)
        self.configure(self._given)
        if self.settings.geometry != geometry:
            self.restarts += 1
            if self._stop in (Fault.PAN_REVERSED, Fault.TILT_REVERSED):
                self._stop = None

    def narrow_limits(
        self, pan: Pair | None = None, tilt: Pair | None = None, max_speed: float | None = None
    ) -> None:
        """Also keep within the robot's own limits. Each call replaces the last."""
        for name, span in (("pan", pan), ("tilt", tilt)):
            if span is not None and not span[0] <= span[1]:
                raise InputError(f"The robot's {name} limits {list(span)} are not a range.")
        self._robot_limits = pan, tilt, max_speed
        self.limits = self._combined_limits()

    def limit_speed(self, speed: float) -> None:
        """Also keep below this speed, until the next call. `math.inf` lifts the limit."""
        self._requested_speed = speed
        self.limits = self._combined_limits()

    def tick(self, stream: str, now: float) -> bool:
        """Advance the clock by one stream's time. False if `now` is no time at all."""
        if not abs(now) < 1e12:
            return False
        if now < self._clocks.get(stream, now) - CLOCK.restart:
            self._restart_clock(now)
        self._clocks[stream], self.now = now, max(now, self.now)
        return True

    def add_joints(
        self, names: Sequence[str], positions: Sequence[float], stamp: float, now: float
    ) -> None:
        """Take in a joint state message. Other joints and wild readings are ignored."""
        if self.settings.feedback and self.tick("joints", now):
            self.body.add_joints(names, positions, stamp, now)

    def add_odometry(self, x: float, y: float, yaw: float, stamp: float, now: float) -> None:
        """Take in the robot's pose in a frame that stands still."""
        if self.tick("odometry", now):
            self.body.add_odometry((x, y, yaw), stamp, now)

    @property
    def home(self) -> Pair:
        """Where a driver without feedback puts its servos when it starts."""
        given = self._given
        return clamp(given.forward[0], *given.pan_limits), clamp(
            given.forward[1], *given.tilt_limits
        )

    def assume(self, position: Pair, after: float = 0.0) -> None:
        """Take it that others, or an earlier run, sent the head here. It takes `after` seconds."""
        joints = self.body.pan, self.body.tilt
        if self.settings.feedback:
            self._foreign = position if all(map(math.isfinite, position)) else None
            self._pilot.release(None)
        elif all(joint.can_be(value) for joint, value in zip(joints, position)):
            self._lost = ""
            self._pilot.release(position, after)
        else:
            self.lose("It was sent to a place that it cannot reach.")

    def assume_home(self) -> None:
        """Take it that a head without feedback is at `head.forward`."""
        if not self.settings.feedback:
            self.assume(self.home)

    def lose(self, cause: str, *, brake: bool = False) -> None:
        """Hold a head without feedback until `assume`. It is braked only if that is still safe."""
        if not self.settings.feedback:
            self._lost = cause
            if not brake:
                self._pilot.release(None)

    def connect(self, connected: bool) -> None:
        """Say whether a controller receives the commands. A new one gets all its tries."""
        if connected and not self._connected:
            self._supervisor.forgive()
        self._connected = connected

    def give_way(self, now: float) -> None:
        """Leave the head to someone else for a while. Braking would overrule their command."""
        if self.settings.yield_time:
            self._yielded_until = now + self.settings.yield_time
            self._supervisor.forget_commands()
            self._pilot.leave()

    def suspect_play(self, shares: Sequence[float]) -> None:
        """Take the share of each joint's recent turns that the picture did not follow."""
        for servo, share in zip(self._pilot.steering.servos, shares):
            servo.slack.unfollowed = share

    def stop(self, fault: Fault) -> None:
        """Brake, and hold the head until `retry`."""
        self._stop = fault

    def retry(self) -> None:
        """End a stop, at the user's request."""
        self._stop = None
        self._supervisor.forgive()

    def drive(self, aim: Aim | None, now: float) -> Command | None:
        """What to send now, if anything: towards `aim`, or a brake if there is none.

        Call it at 30 Hz or more, and at 50 Hz for a streamed head, whose commands are setpoints.
        """
        if not self.tick("commands", now) or self.settings.command == "none":
            return None
        pilot, tick = self._pilot, self._clock.advance(now, self.steady_time)
        self.steady_time = None
        self._follow_clock(tick, now)
        self._watch(tick, now)
        before, joints = pilot.adopted, (self.body.pan, self.body.tilt)
        hears = self._hears_joints(now)
        if not pilot.accepts(self.limits, now) or self._obstacle(now) or not self.body.known:
            aim = None
        # If the head has jumped, a movement from where it was would break the speed limit.
        wait = now < self._retry_at or any(joint.in_doubt for joint in joints)
        command = pilot.drive(aim, now, hears=hears, wait=wait, hint=self._foreign)
        if pilot.adopted != before and (movement := pilot.steering.movement):
            self._supervisor.add(movement.path, movement.end)
            self._foreign = None
        return command

    def speeds(self, command: Command) -> Pair:
        """For a driver that takes a goal and speeds: how fast each joint is to go there."""
        fastest = self.limits.speed
        if self.settings.streamed:
            return fastest, fastest
        pan, tilt = (
            min(max(abs(there - here) / command.times[-1], STEERING.slowest_goal), fastest)
            for there, here in zip(command.positions[-1], self.body.joints(self.now))
        )
        return pan, tilt

    def joints_for(self, point: Vector, now: float, ahead: float = 0.0) -> Pair:
        """The joint values that face a point of the world frame `ahead` seconds from now.

        They may be beyond the limits. A head that can reach it both ways round takes the short one.
        """
        body, (low, high) = self.body, self.limits.ranges[0]
        pan, tilt = body.kinematics.aim(carry(invert(body.base(now, ahead)), point))
        here, slack = body.reported[0], STEERING.limit_slack
        if abs(pan - here) < math.pi and low <= pan <= high:
            return pan, tilt

        def cost(value: float) -> Pair:
            return max(low - slack - value, value - high - slack, 0.0), abs(value - here)

        return min((pan + turns * math.tau for turns in range(-2, 3)), key=cost), tilt

    def busy(self, now: float) -> bool:
        """Whether a movement or a brake is under way."""
        return self._pilot.busy(now)

    @property
    def setpoint(self) -> Pair | None:
        """Where the controller holds the head if it is sent nothing more; None if not known."""
        return self._pilot.gate.setpoint or self._foreign

    @property
    def turns_camera(self) -> bool:
        """Whether the camera is on a head whose joints are known."""
        return self.body.known and self.settings.camera.on_head

    @property
    def lag(self) -> float:
        """Seconds by which the joints follow a command, as measured."""
        return self._pilot.steering.lag

    def fault(self, now: float) -> Fault | None:
        """What is wrong with the head, if anything."""
        if self.settings.command == "none":
            return None
        return self._obstacle(now) or (Fault.NOT_FOLLOWING if self._supervisor.stalls else None)

    def explain(self, fault: Fault, now: float) -> str:
        """A fault's message, with the joints that it concerns."""
        joints = self.body.named_joints
        names = [
            name
            for name, joint in joints.items()
            if joint.out_of_range or not now - joint.heard <= self.settings.joint_timeout
        ]
        return fault.value.format(joints=" and ".join(names or joints), cause=self._lost)

    def _obstacle(self, now: float) -> Fault | None:
        """Why the head must not be moved."""
        body = self.body
        if body.pan.out_of_range or body.tilt.out_of_range:
            return Fault.NOT_RADIANS
        if self._stop is not None:
            return self._stop
        if self.settings.feedback and not self._hears_joints(now):
            return Fault.JOINT_STATES_STOPPED if body.known else Fault.NO_JOINT_STATES
        if self._lost:
            return Fault.POSITION_UNKNOWN
        if now < self._yielded_until or self._pilot.gate.waiting:
            return Fault.YIELDING
        if not self._connected:
            return Fault.NO_CONTROLLER
        return Fault.GAVE_UP if self._supervisor.stalls >= SUPERVISION.tries else None

    def _hears_joints(self, now: float) -> bool:
        return self.settings.feedback and now - self.body.heard <= self.settings.joint_timeout

    def _follow_clock(self, tick: Tick, now: float) -> None:
        """Keep what is under way in step with real time, if the clock was not."""
        step = tick.shown - tick.likely
        self._yielded_until += step
        self._retry_at += step
        if tick.shown < 0:
            self.now, self._straying = now, Straying()
            self.body.pan.rewind(now)
            self.body.tilt.rewind(now)
        if step:
            self._supervisor.delay(step)
        self._pilot.advance(tick, now)

    def _watch(self, tick: Tick, now: float) -> None:
        """Compare the joints with the path, and act if the head is not on it."""
        body, pilot, supervisor = self.body, self._pilot, self._supervisor
        if self.occupied:
            self.give_way(now)
            self.lose("Someone else sent a goal to its controller.")
        movement = pilot.steering.movement
        # The newest reading is judged by the offsets that were learnt before it.
        setpoint, offsets = movement and movement.setpoint(now), pilot.steering.offsets
        body.follow(setpoint, self.lag, tick.least, now)
        if setpoint:
            pilot.steering.watch(setpoint, body, now)
        if not self.settings.feedback:
            return
        streamed, busy = self.settings.streamed, pilot.busy(now)
        if streamed and self._straying.check(body, pilot.gate.setpoint, offsets, streaming=busy):
            pilot.release(None)
        if not self._hears_joints(now):
            return
        if body.since > self._since:
            pilot.gate.found_at(body.joints(body.since))
        if body.since > self._since or now - self._watched > self.settings.joint_timeout:
            supervisor.forget_place()
            if not (streamed or busy):
                pilot.steering.rest_at(None)
        self._watched, self._since, joints = now, body.since, body.reported
        verdict = supervisor.check(joints, offsets, pilot.steering.path, now)
        if verdict is Verdict.MOVED_BY_OTHERS:
            self.give_way(now)
            pilot.release(None)
        elif verdict is Verdict.STALLED:
            self._retry_at = pilot.retreat(now) + SUPERVISION.retry_wait
        if self._reports_degrees(joints, now):
            self._stop = Fault.NOT_RADIANS
        body.pan.commanded_range = supervisor.commanded_range(0)
        body.tilt.commanded_range = supervisor.commanded_range(1)

    def _reports_degrees(self, joints: Pair, now: float) -> bool:
        """Whether readings that are still small enough for radians are the setpoint in degrees."""
        setpoint = self._pilot.gate.setpoint
        if setpoint is None or self.busy(now) or apart(joints, setpoint) < FEEDBACK.noise:
            return False
        pairs = zip(joints, map(math.degrees, setpoint))
        return all(abs(value - degrees) < 0.02 * abs(value) + 1e-3 for value, degrees in pairs)

    def _restart_clock(self, now: float) -> None:
        """Drop the readings of the old times. The next `drive` carries a movement over."""
        self.body.clear()
        self._clocks, self.now = {}, now
        self._watched = self._since = -math.inf
        self.restarts += 1

    def _combined_limits(self) -> Limits:
        settings, (pan, tilt, speed) = self.settings, self._robot_limits
        # Where two ranges do not meet, the robot's own is the one that is physical.
        pans, tilts = (
            (clamp(ours[0], *(theirs or ours)), clamp(ours[1], *(theirs or ours)))
            for ours, theirs in ((settings.pan_limits, pan), (settings.tilt_limits, tilt))
        )
        other = min(speed if speed and speed > 0 else math.inf, self._requested_speed)
        return Limits(
            (pans, tilts), clamp(other, 0.01, settings.max_speed), settings.max_acceleration
        )
