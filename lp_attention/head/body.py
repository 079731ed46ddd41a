"""Where the joints and the mobile base were at any recent moment."""

from __future__ import annotations

import math
from collections.abc import Sequence

from lp_attention.core.geometry import UNMOVED, Pair, Planar, Pose, clamp, compose, invert
from lp_attention.head.clock import StreamClock
from lp_attention.head.history import History
from lp_attention.head.joint import Joint
from lp_attention.head.kinematics import Kinematics
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import State
from lp_attention.head.tuning import CLOCK, FEEDBACK


class Body:
    """The head on its base. The world frame is where the base frame stood when odometry began."""

    def __init__(self, settings: HeadSettings) -> None:
        self._settings = settings
        self._cleared: list[State] = []
        """The last possible states before the readings were dropped."""
        self._start()
        self.configure(settings)

    def clear(self) -> None:
        """Drop every reading, since time has started again or the joints are others."""
        time = max([self.heard, *self.pan.expected.times[-1:]])
        self._cleared = self.possible_states(time, 0.0, math.inf)
        self._start()

    def _start(self) -> None:
        settings = self._settings
        self.clock = StreamClock(CLOCK.oldest_reading)
        self.pan = Joint(settings.pan_limits, settings.max_speed)
        self.tilt = Joint(settings.tilt_limits, settings.max_speed)
        self.known = False
        """Whether both joints have been read."""
        self._x, self._y = History(), History()
        self.yaw = History()
        """The base's heading in the world frame; empty without odometry."""
        self._odometry_clock = StreamClock(CLOCK.oldest_reading)
        self._anchor = UNMOVED
        self.ideal: Pair | None = None
        """Where an ideal head with our lag would be."""

    def configure(self, settings: HeadSettings) -> None:
        """Change the settings, and keep the readings."""
        self._settings, self.kinematics = settings, Kinematics(settings)
        self.pan.set_limits(settings.pan_limits, settings.max_speed)
        self.tilt.set_limits(settings.tilt_limits, settings.max_speed)
        self._last: tuple[tuple[Pair, float, Planar, bool], Pose] | None = None

    @property
    def named_joints(self) -> dict[str, Joint]:
        """Pan and tilt by name."""
        return {self._settings.pan_joint: self.pan, self._settings.tilt_joint: self.tilt}

    def add_joints(
        self, names: Sequence[str], positions: Sequence[float], stamp: float, now: float
    ) -> None:
        """Take whichever of the head's joints a message holds."""
        joints = self.named_joints
        ours = [(joints[name], float(q)) for name, q in zip(names, positions) if name in joints]
        if ours and len(names) == len(positions):
            offset, time = self.clock.offset, self.clock.take(stamp, now)
            if self.clock.offset < offset - FEEDBACK.rate_span:
                # What was taken for a slow clock was a backlog, so its readings lie too late.
                self.pan.cut(time)
                self.tilt.cut(time)
            for joint, value in ours:
                joint.read(time, value, now)
            self.known = bool(self.pan.times and self.tilt.times)

    def follow(self, setpoint: Pair | None, lag: float, elapsed: float, now: float) -> None:
        """Model joints that follow a setpoint with a lag. None means that they have no command.

        The model stands in for a head without feedback, and fills the gaps of a slow one.
        """
        left = math.exp(-elapsed / lag) if lag > 0 else 0.0
        before = self.ideal or setpoint
        self.ideal, moves = None, (0.0, 0.0)
        if setpoint is not None and before is not None:
            moves = (1 - left) * (setpoint[0] - before[0]), (1 - left) * (setpoint[1] - before[1])
            if max(map(abs, moves)) < 1e-7 and left < 0.99:
                # Coming to an exact rest lets every frame share one pose.
                moves = setpoint[0] - before[0], setpoint[1] - before[1]
            self.ideal = before[0] + moves[0], before[1] + moves[1]
        if self._settings.feedback:
            for expected, move in zip((self.pan.expected, self.tilt.expected), moves):
                expected.add(now, move + (expected.values[-1] if expected.values else 0.0))
        elif self.ideal is not None:
            for joint, value in zip((self.pan, self.tilt), self.ideal):
                joint.add(now, value)
                joint.heard = now
            self.known = True

    def add_odometry(self, robot: Planar, stamp: float, now: float) -> None:
        """Take the robot's pose in any frame that stands still."""
        if not all(abs(value) < 1e8 for value in robot):
            return
        time = self._odometry_clock.take(stamp, now, like=self.clock.offset)
        mounted, times = compose(robot, self._settings.mount), self.yaw.times
        before = self.base(time)
        x, y, yaw = compose(self._anchor, mounted)
        turn = math.remainder(yaw - before[2], math.tau)
        allowed = 0.2 + 4 * min(abs(time - times[-1]), 1.0) if times else -1.0
        if max(math.hypot(x - before[0], y - before[1]), abs(turn)) > allowed:
            # Odometry began or was reset: the robot itself did not jump.
            self._anchor = compose(before, invert(mounted))
            x, y, turn = before[0], before[1], 0.0
        for history, value in zip((self._x, self._y, self.yaw), (x, y, before[2] + turn)):
            history.add(time, value)

    @property
    def heard(self) -> float:
        """When the staler joint was last read."""
        return min(self.pan.heard, self.tilt.heard)

    @property
    def since(self) -> float:
        """The time from which the joints are known without a jump."""
        return max(self.pan.since, self.tilt.since)

    @property
    def turned(self) -> float:
        """The latest time at which the camera turned, or was expected to."""
        pan, tilt = self.pan, self.tilt
        expected = max(pan.expected.changed, tilt.expected.changed)
        return max(pan.changed, tilt.changed, self.yaw.changed, expected)

    @property
    def reported(self) -> Pair:
        """The latest joint values. A head that was never heard of looks forward."""
        return (self.pan.values[-1], self.tilt.values[-1]) if self.known else self._settings.forward

    def knows_pose_at(self, time: float) -> bool:
        """False before a jump, and before the first readings of a head that may have moved."""
        if not self.known or not self._settings.camera.on_head:
            return True
        early = [joint for joint in (self.pan, self.tilt) if joint.times and time < joint.times[0]]
        unread = any(len(joint.times) < 2 or joint.changed > joint.times[0] for joint in early)
        return time >= self.since and not unread

    def joints(self, time: float) -> Pair:
        """The best estimate of the joint values at `time`."""
        return (self.pan.at(time), self.tilt.at(time)) if self.known else self._settings.forward

    def state(self, time: float) -> State:
        """The same with their velocities."""
        span = FEEDBACK.rate_span
        (pan, tilt), before = self.joints(time), self.joints(time - span)
        return State((pan, tilt), ((pan - before[0]) / span, (tilt - before[1]) / span))

    def rests(self, time: float) -> bool:
        """Whether the joints have been read for a while, and stood still."""
        return self.pan.rests(time) and self.tilt.rests(time)

    def possible_states(self, time: float, lag: float, speed: float) -> list[State]:
        """The states from which a controller may start, by the joints. The likeliest is first."""
        if not self.known or not self._settings.feedback:
            return self._cleared
        span = FEEDBACK.rate_span
        state, earlier = self.state(time), self.state(time - span / 2)
        # The measured velocity is that of half its span ago.
        pan, tilt = (2 * new - old for new, old in zip(state.velocity, earlier.velocity))
        (left, up), doubted = state.position, self.pan.in_doubt or self.tilt.in_doubt
        reach = math.inf if doubted else FEEDBACK.longest_lag * speed
        read = (
            clamp(self.pan.latest, left - reach, left + reach),
            clamp(self.tilt.latest, up - reach, up + reach),
        )
        setpoint = left + lag * pan, up + lag * tilt
        states = state, State((left, up)), State((left, up), (pan, tilt)), State(read)
        return list(dict.fromkeys([*states, State(setpoint, (pan, tilt))]))

    def base(self, time: float, ahead: float = 0.0) -> Planar:
        """The base frame in the world frame at `time`, or as expected `ahead` seconds later."""
        if not self.yaw.times:
            return UNMOVED
        timeout = FEEDBACK.odometry_timeout
        most = timeout + ahead if time - self.yaw.times[-1] < timeout else 0.0
        time += ahead
        return self._x.at(time, most), self._y.at(time, most), self.yaw.at(time, most)

    def pose(self, time: float, roll: float, mirrored: bool = False) -> Pose:
        """The picture's axes in the world frame. While nothing moves, it is the same object."""
        state = self.joints(time), roll, self.base(time), mirrored
        if self._last is None or self._last[0] != state:
            self._last = state, self.kinematics.pose(*state)
        return self._last[1]

    def bearing(self, time: float) -> Pair:
        """The bearing of the optical axis in the world frame."""
        pan, tilt = self.kinematics.camera_bearing(self.joints(time))
        return pan + self.base(time)[2], tilt

    def movement(self, time: float) -> Pair:
        """How fast the camera turned around `time`, and how many radians its bearing may be off.

        Timing errors misplace a turning camera. In a steady turn that is a harmless constant, but
        when the speed changes it looks like a movement of the face, and chasing that oscillates.
        """
        short, long = FEEDBACK.rate_span, FEEDBACK.mean_rate_span
        if self.turned < time - long:
            return 0.0, 0.0
        early, before, after = (self.bearing(time + span) for span in (-long, -short, short))
        rate = [(b - a) / (2 * short) for a, b in zip(before, after)]
        usual = [(b - a) / (long + short) for a, b in zip(early, after)]
        speed = math.hypot(*rate)
        error = FEEDBACK.steady_timing_error * speed
        error += FEEDBACK.unsteady_timing_error * math.dist(rate, usual)
        if not self._settings.feedback:
            return speed, FEEDBACK.open_loop_factor * error
        if not self.known:
            return speed, error
        return speed, error + math.hypot(self.pan.uncertainty(time), self.tilt.uncertainty(time))
