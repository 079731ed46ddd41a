"""Where the joints and the mobile base were at any recent moment."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.core.geometry import UNMOVED, Pair, Planar, Pose, compose, invert
from lp_attention.head.clock import StreamClock
from lp_attention.head.kinematics import Kinematics
from lp_attention.head.settings import HeadSettings

_USUAL_AGE = 0.3
_RATE_SPAN, _HABIT = 0.05, 0.4
_STEADY_DOUBT, _UNSTEADY_DOUBT = 0.008, 0.05
_MOST_AHEAD = 0.1
_ODOMETRY_TIMEOUT = 0.5
_READINGS_TO_BELIEVE_A_JUMP = 3
_NOISE = 0.03
_BREAK, _BREAK_PERIODS = 0.3, 4
"""After a silence of so many seconds and periods, a joint that is off its corridor has jumped."""


class History:
    """The last few seconds of one signal."""

    def __init__(self) -> None:
        self.kept = 6.0
        """Seconds."""
        self.times: list[float] = []
        self.values: list[float] = []

    def add(self, time: float, value: float) -> None:
        """Take in a reading, which may be out of order."""
        times = self.times
        index = bisect_left(times, time)
        if index < len(times) and times[index] == time:
            self.values[index] = value
            return
        times.insert(index, time)
        self.values.insert(index, value)
        if times[-1] - times[0] > 2 * self.kept:
            old = bisect_left(times, times[-1] - self.kept)
            del times[:old], self.values[:old]

    def cut(self, time: float) -> None:
        """Drop the readings from `time` on, but never the oldest."""
        index = max(bisect_left(self.times, time), 1)
        del self.times[index:], self.values[index:]

    def at(self, time: float, ahead: float = _MOST_AHEAD) -> float:
        """The value at `time`, carried on for at most `ahead` seconds after the last reading."""
        times, values = self.times, self.values
        index = bisect_left(times, time)
        if index == 0:
            return values[0]
        if index == len(times):
            return values[-1] + self.rate * min(time - times[-1], ahead)
        share = (times[index] - time) / (times[index] - times[index - 1])
        return values[index] + share * (values[index - 1] - values[index])

    def sample(self, moments: Floats) -> Floats:
        """The values at many moments, of which the first is the earliest."""
        first = max(bisect_left(self.times, moments.flat[0]) - 1, 0)
        return np.interp(moments, self.times[first:], self.values[first:])

    @property
    def rate(self) -> float:
        """The latest change per second."""
        return (self.values[-1] - self.at(self.times[-1] - _RATE_SPAN, 0.0)) / _RATE_SPAN


class Joint(History):
    """A joint's readings, less those that no joint could have produced."""

    def __init__(self, limits: Pair, max_speed: float) -> None:
        super().__init__()
        self.heard = -math.inf
        """When the last good reading arrived."""
        self.jumped = -math.inf
        """When a jump was last believed, as after its driver was restarted."""
        self.since = -math.inf
        """The time of the first reading after that. Where the joint was before is not known."""
        self.corridor: Sequence[float] = ()
        """Values to which it was lately sent."""
        self._range = limits[0] - math.pi / 2, limits[1] + math.pi / 2
        self._fastest = 2 * max(max_speed, 2.0)
        self._doubted: list[tuple[float, float]] = []

    def read(self, time: float, value: float, now: float) -> None:
        """Take in a reading. A jump is believed only once later readings agree with it."""
        if not self._range[0] <= value <= self._range[1]:
            return
        broke_off = self._broke_off(time)
        explained = not self.times or (broke_off and self._as_commanded(value))
        if not explained and not self._follows(self.times[-1], self.values[-1], time, value):
            if self._doubted and not self._follows(*self._doubted[-1], time, value):
                self._doubted.clear()
            self._doubted.append((time, value))
            if len(self._doubted) < _READINGS_TO_BELIEVE_A_JUMP:
                return
            self._jump(self._doubted, now)
        elif broke_off and not explained:
            self._jump([(time, value)], now)
        self._doubted.clear()
        self.add(time, value)
        self.heard = now

    @property
    def in_doubt(self) -> bool:
        """Whether the latest reading may be wild, or may be the first after a jump."""
        return bool(self._doubted)

    def _jump(self, readings: list[tuple[float, float]], now: float) -> None:
        self.times, self.values = [], []
        for reading in readings:
            self.add(*reading)
        self.jumped, self.since = now, self.times[0]

    def _broke_off(self, time: float) -> bool:
        times = self.times
        if len(times) < 2:
            return False
        period = (times[-1] - times[0]) / (len(times) - 1)
        return time - times[-1] > max(_BREAK, _BREAK_PERIODS * period)

    def _as_commanded(self, value: float) -> bool:
        values = self.values[-1], *self.corridor
        return min(values) - _NOISE <= value <= max(values) + _NOISE

    def _follows(self, then: float, before: float, time: float, value: float) -> bool:
        return abs(value - before) <= _NOISE + self._fastest * min(abs(time - then), 0.1)


class Body:
    """The head on its base. The still frame is where the base frame stood when odometry began."""

    def __init__(self, head: HeadSettings) -> None:
        self.kinematics = Kinematics(head)
        self.clock = StreamClock(_USUAL_AGE)
        self.pan = Joint(head.pan_limits, head.max_speed)
        self.tilt = Joint(head.tilt_limits, head.max_speed)
        self.known = False
        """Whether both joints have ever been read."""
        self._head = head
        self._joints = {head.pan_joint: self.pan, head.tilt_joint: self.tilt}
        self._odometry = History(), History(), History()
        self._odometry_clock = StreamClock(_USUAL_AGE)
        self._anchor = UNMOVED
        self._last: tuple[tuple[Pair, float, Planar], Pose] | None = None

    def add_joints(
        self, names: Sequence[str], positions: Sequence[float], stamp: float, now: float
    ) -> None:
        """Take whichever of the head's joints a message holds."""
        ours = [(self._joints[n], float(q)) for n, q in zip(names, positions) if n in self._joints]
        if ours and len(names) == len(positions):
            offset, time = self.clock.offset, self.clock.take(stamp, now)
            if self.clock.offset < offset - _RATE_SPAN:
                # What was taken for a slow clock was a backlog, so its readings lie too late.
                self.pan.cut(time)
                self.tilt.cut(time)
            for joint, value in ours:
                joint.read(time, value, now)
            self.known = bool(self.pan.times and self.tilt.times)

    def assume(self, setpoint: Pair, now: float) -> None:
        """Take it that joints which report nothing follow their setpoint with the head's lag."""
        for joint, value in zip((self.pan, self.tilt), setpoint):
            if joint.times and self._head.lag:
                left = math.exp(-max(now - joint.times[-1], 0.0) / self._head.lag)
                value += left * (joint.values[-1] - value)
            joint.add(now, value)
            joint.heard = now
        self.known = True

    def add_odometry(self, robot: Planar, stamp: float, now: float) -> None:
        """Take the robot's pose in any frame that stands still."""
        if not all(abs(value) < 1e8 for value in robot):
            return
        time = self._odometry_clock.take(stamp, now, like=self.clock.offset)
        mounted, times = compose(robot, self._head.mount), self._odometry[0].times
        before = self.base(time)
        x, y, yaw = compose(self._anchor, mounted)
        turn = math.remainder(yaw - before[2], math.tau)
        allowed = 0.2 + 4 * min(abs(time - times[-1]), 1.0) if times else -1.0
        if max(math.hypot(x - before[0], y - before[1]), abs(turn)) > allowed:
            # Odometry began or was reset: the robot itself did not jump.
            self._anchor = compose(before, invert(mounted))
            x, y, turn = before[0], before[1], 0.0
        for history, value in zip(self._odometry, (x, y, before[2] + turn)):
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
    def yaw(self) -> History:
        """The base's heading in the still frame; empty without odometry."""
        return self._odometry[2]

    def joints(self, time: float, ahead: float = _MOST_AHEAD) -> Pair:
        """The joint values at `time`. A head that was never heard of looks forward."""
        if not self.known:
            return self._head.forward
        return self.pan.at(time, ahead), self.tilt.at(time, ahead)

    def base(self, time: float, ahead: float = 0.0) -> Planar:
        """The base frame in the still frame at `time`, or as expected `ahead` seconds later."""
        x, y, yaw = self._odometry
        if not x.times:
            return UNMOVED
        most = _ODOMETRY_TIMEOUT + ahead if time - x.times[-1] < _ODOMETRY_TIMEOUT else 0.0
        time += ahead
        return x.at(time, most), y.at(time, most), yaw.at(time, most)

    def pose(self, time: float, roll: float) -> Pose:
        """The camera in the still frame. While nothing moves, it is one and the same object."""
        state = self.joints(time), roll, self.base(time)
        if self._last is None or self._last[0] != state:
            self._last = state, self.kinematics.pose(*state)
        return self._last[1]

    def bearing(self, time: float) -> Pair:
        """The bearing of the optical axis in the still frame."""
        pan, tilt = self.kinematics.bearing(self.joints(time))
        return pan + self.base(time)[2], tilt

    def movement(self, time: float) -> Pair:
        """How fast the camera turned around `time`, and how many radians its bearing may be off.

        Timing errors misplace a turning camera. In a steady turn that is a harmless constant, but
        when the speed changes it looks like a movement of the face, and chasing that oscillates.
        """
        if not self.known and not self.yaw.times:
            return 0.0, 0.0
        early, before, after = (self.bearing(time + s) for s in (-_HABIT, -_RATE_SPAN, _RATE_SPAN))
        rate = [(b - a) / (2 * _RATE_SPAN) for a, b in zip(before, after)]
        usual = [(b - a) / (_HABIT + _RATE_SPAN) for a, b in zip(early, after)]
        speed, caution = math.hypot(*rate), 1 if self._head.feedback else 3
        return speed, caution * (_STEADY_DOUBT * speed + _UNSTEADY_DOUBT * math.dist(rate, usual))
