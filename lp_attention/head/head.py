"""The one object through which every command reaches a head."""

from __future__ import annotations

import math
from collections.abc import Sequence

from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pair, Vector, apart, carry, clamp, invert
from lp_attention.head.body import Body
from lp_attention.head.braking import Braking
from lp_attention.head.faults import Fault
from lp_attention.head.settings import HeadSettings
from lp_attention.head.steering import Aim, Steering
from lp_attention.head.stream import Stream
from lp_attention.head.supervisor import Supervisor, Verdict
from lp_attention.head.trajectory import Command, Limits, Path, State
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
        """How often time has started again."""
        self.occupied = False
        """Whether someone else's goal is being executed. The head is left alone until it ends."""
        self._connected = True
        self._robot_limits: tuple[Pair | None, Pair | None, float | None] = None, None, None
        self._requested_speed = math.inf
        self.limits = self._combined_limits()
        """The limits in force."""
        self._steering, self._supervisor = Steering(settings, self.limits), Supervisor()
        self._stream = Stream()
        self._braking: Braking | None = None
        self._stop: Fault | None = None
        self._clocks: dict[str, float] = {}
        self._watched = self._since = self._retry_at = self._yielded_until = -math.inf
        self._last_joints = settings.forward
        if not settings.feedback:
            self._steering.rest_at(self.limits.clip(settings.forward))

    def configure(self, settings: HeadSettings) -> None:
        """Change settings while running. Nothing else changes, and no safety stop ends."""
        if fixed := [n for n in _FIXED if getattr(settings, n) != getattr(self.settings, n)]:
            raise InputError(f"head.{fixed[0]} cannot be changed while running.")
        if settings.lag != self.settings.lag:
            self._steering.lag = settings.lag
        self.settings = self._steering.settings = settings
        self.body.configure(settings)
        self.limits = self._combined_limits()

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

    def assume(self, position: Pair) -> None:
        """Take it that a head without feedback was sent here, by others or by an earlier run."""
        if not self.settings.feedback and all(abs(value) < 100 for value in position):
            self._release(position)

    def assume_home(self) -> None:
        """Take it that a head without feedback is at `head.forward`."""
        self.assume(self.limits.clip(self.settings.forward))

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
            self._release(None if self.settings.feedback else self.setpoint)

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
        steering, streamed = self._steering, self.settings.streamed
        if streamed:
            self._pace_stream(now)
        before = steering.movement
        self._watch(now)
        command = self._choose(aim, now)
        if steering.movement is not before and steering.movement is not None:
            self._supervisor.add(steering.movement.path, steering.movement.end)
        return self._stream.sample(steering.path, now) if streamed else command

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
        if self.settings.streamed:
            return self._stream.running
        return self._braking is not None or self._steering.moving(now)

    @property
    def setpoint(self) -> Pair | None:
        """Where the controller holds the head if it is sent nothing more; None if not known."""
        path = self._steering.path
        return self._stream.setpoint if self._stream.running else path and path.points[-1]

    @property
    def turns_camera(self) -> bool:
        """Whether the camera is on a head whose joints are known."""
        return self.body.known and self.settings.camera.on_head

    @property
    def lag(self) -> float:
        """Seconds by which the joints follow a command, as measured."""
        return self._steering.lag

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
        return fault.value.format(joints=" and ".join(names or joints))

    def _obstacle(self, now: float) -> Fault | None:
        """Why the head must not be moved."""
        body = self.body
        if body.pan.out_of_range or body.tilt.out_of_range:
            return Fault.NOT_RADIANS
        if self._stop is not None:
            return self._stop
        if self.settings.feedback and not self._hears_joints(now):
            return Fault.JOINT_STATES_STOPPED if body.known else Fault.NO_JOINT_STATES
        if now < self._yielded_until:
            return Fault.YIELDING
        if not self._connected:
            return Fault.NO_CONTROLLER
        return Fault.GAVE_UP if self._supervisor.stalls >= SUPERVISION.tries else None

    def _hears_joints(self, now: float) -> bool:
        return self.settings.feedback and now - self.body.heard <= self.settings.joint_timeout

    def _choose(self, aim: Aim | None, now: float) -> Command | None:
        steering, body = self._steering, self.body
        if steering.limits != self.limits:
            # Only the old limits are sure to allow a stop from the present speed.
            if steering.moving(now) and not self.limits.includes(steering.limits):
                return self._brake(now)
            steering.limits = self.limits
        if aim is None or self._obstacle(now) or not body.known:
            return self._brake(now)
        if body.pan.in_doubt or body.tilt.in_doubt:
            # If the head has jumped, a movement from where it was would break the speed limit.
            return None
        if now < self._retry_at:
            return None
        command = steering.steer(aim, body.state(now), now)
        if command is None:
            return self._repeat_brake(now)
        self._braking = None
        return command

    def _brake(self, now: float) -> Command | None:
        movement = self._steering.movement
        if movement is None or movement.is_stop or now >= movement.end:
            return self._repeat_brake(now)
        if not self.settings.streamed:
            self._braking = Braking(movement.end + SUPERVISION.latest_arrival)
        # A driver that takes a speed follows no path of ours, so only its joints say where it is.
        return self._send_brake(movement.path, now, from_joints=self.settings.takes_speeds)

    def _repeat_brake(self, now: float) -> Command | None:
        braking, path = self._braking, self._steering.path
        if braking is None or path is None:
            return None
        # Sparse readings come too late to show whether the brake has arrived.
        watched = self._hears_joints(now) and not self.body.pan.sparse
        measured = self.body.state(now) if watched else None
        if braking.is_over(measured, now):
            self._braking = None
        elif braking.is_due(measured, 1 / self.settings.command_rate, now):
            return self._send_brake(path, now, from_joints=watched)
        return None

    def _send_brake(self, path: Path, now: float, *, from_joints: bool) -> Command:
        measured = path.at(now)
        if self._hears_joints(now):
            measured = self.body.state(now)
            path = Path.through(measured, now) if from_joints else path
        command = self._steering.stop(path, measured, now)
        if self._braking is not None:
            self._braking.add(command, measured.position, now)
        return command

    def _watch(self, now: float) -> None:
        """Compare the joints with the path, and act if the head is not on it."""
        body, steering = self.body, self._steering
        if self.occupied:
            self.give_way(now)
        movement = steering.movement
        body.follow(movement and movement.setpoint(now), steering.lag, now)
        if not self._hears_joints(now):
            return
        joints = body.reported
        self._notice_gap(joints, now)
        self._watched, self._last_joints = now, joints
        verdict = self._supervisor.check(joints, steering.path, now)
        if verdict is Verdict.MOVED_BY_OTHERS:
            self.give_way(now)
            self._release(None)
        elif verdict is Verdict.STALLED:
            self._retry_at = now + SUPERVISION.retry_wait
            if self.settings.streamed and steering.path:
                # The head may be at the setpoint, behind a stuck encoder, or where its joints say.
                # Leading the setpoint back is the one way on that is no step in either case.
                self._retry_at += steering.retreat(steering.path, State(joints), now).times[-1]
            else:
                self._release(None)
        if self._reports_degrees(joints):
            self._stop = Fault.NOT_RADIANS
        body.pan.commanded_range = self._supervisor.commanded_range(0)
        body.tilt.commanded_range = self._supervisor.commanded_range(1)

    def _notice_gap(self, joints: Pair, now: float) -> None:
        """After a jump, or a time in which nobody watched, the head may be anywhere."""
        both = self.body.pan, self.body.tilt
        jumps = [joint.restarted for joint in both if joint.since > self._since]
        self._since = self.body.since
        if not jumps and now - self._watched <= self.settings.joint_timeout:
            return
        self._supervisor.forget_place()
        moved = apart(joints, self._last_joints) > FEEDBACK.noise
        if not self.settings.streamed:
            if not self._steering.moving(now):
                self._release(None)
        # A jump with no silence before it is the encoder's: the controller keeps its setpoint.
        elif any(jumps) or (moved and not jumps and not self._stream.running):
            self._release(None)

    def _reports_degrees(self, joints: Pair) -> bool:
        """Whether readings that are still small enough for radians are the setpoint in degrees."""
        setpoint = self._stream.setpoint
        if setpoint is None or self._stream.running or apart(joints, setpoint) < FEEDBACK.noise:
            return False
        pairs = zip(joints, map(math.degrees, setpoint))
        return all(abs(value - degrees) < 0.02 * abs(value) + 1e-3 for value, degrees in pairs)

    def _pace_stream(self, now: float) -> None:
        steering, stream = self._steering, self._stream
        if stream.stalled(now):
            self._release(stream.setpoint)
        elif steering.movement is not None and stream.running:
            delay = stream.delay(steering.movement.path, steering.limits.speed, now)
            steering.movement = steering.movement.delayed(delay)

    def _release(self, setpoint: Pair | None) -> None:
        """Drop the path. The next starts at rest from `setpoint`, or else from the joints."""
        self._steering.rest_at(setpoint)
        self._stream.running, self._braking = False, None

    def _restart_clock(self, now: float) -> None:
        """Drop all that is tied to the old times. Stops and the last setpoint remain."""
        self._release(self.setpoint if self._stream.running or not self.settings.feedback else None)
        self._yielded_until += now - self.now
        self._last_joints = self.body.reported
        self.body.clear()
        self._supervisor.forget_commands()
        self._clocks, self.now = {}, now
        self._watched = self._since = self._retry_at = -math.inf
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
