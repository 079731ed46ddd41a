"""The last check of every command: position, speed and acceleration, from where the head may be."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

from lp_attention.core.geometry import Pair, apart, clamp
from lp_attention.head.clock import Tick
from lp_attention.head.controller import Run, is_within
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import AT_REST, HEADROOM, Command, Limits, State
from lp_attention.head.tuning import FEEDBACK, GATE, PATH


class Gate:
    """Knows what was sent, and lets out only what is safe after it.

    It trusts no plan and reads no clock: it is told how much time has passed, at least and at
    most. `joints` is every state that the joint readings allow, the likeliest first, or empty.
    """

    def __init__(self, settings: HeadSettings) -> None:
        self._settings, self._unsettled = settings, 0.0
        self.rest_at(None)

    def rest_at(self, position: Pair | None, after: float = 0.0) -> None:
        """Take it that the controller holds this setpoint, from `after` seconds on.

        With None, only the joints can say where the head is.
        """
        self.setpoint = position
        """Where the head ends up if it is sent nothing more; None if that is not known."""
        self.velocity = AT_REST
        """That of a stream's last step."""
        self._runs = [Run.resting(position, halts) for halts in (False, True)] if position else []
        self._wait, self._counting, self._stepped = after, False, False
        self._span = self._last_span = PATH.stream_period
        self._halt = 0.0
        """Seconds for which a stream stays silent."""

    def found_at(self, position: Pair) -> None:
        """The joints have jumped to here, where the controller may rest or have begun a command."""
        start = State(position)
        self._runs += [run._replace(start=start) for run in self._runs[-2:]]
        self._runs += [Run.resting(position, halts) for halts in (False, True) if self._runs]

    @property
    def waiting(self) -> bool:
        """Whether the head is still on its way to the place that `rest_at` gave."""
        return self._wait > 0

    @property
    def knows_time(self) -> bool:
        """Whether it is sure how far the controller has come with what was sent."""
        return all(run.oldest - run.youngest < GATE.time_grain for run in self._runs)

    def advance(self, tick: Tick) -> None:
        """Let time pass."""
        # The first tick began before the wait did.
        self._wait, self._counting = self._wait - tick.least * self._counting, True
        stepped = abs(tick.shown - tick.likely) > GATE.time_grain
        self._unsettled = FEEDBACK.longest_lag if stepped else self._unsettled - tick.least
        self._runs = [run.aged(tick.least, tick.most) for run in self._runs]
        if tick.likely:
            if self._stepped and tick.least <= PATH.stream_stall < tick.likely:
                # If the clock only leapt, the head is still at speed, and needs time to stop.
                self._halt = PATH.stream_stall + tick.least
            self._halt -= tick.least
            if not self._stepped or tick.likely > PATH.stream_stall:
                self.velocity = AT_REST
            self._last_span, self._span = self._span, min(tick.least, PATH.stream_stall)
            self._stepped = False

    def admit(
        self,
        wish: Command,
        joints: Sequence[State],
        limits: Limits,
        *,
        insist: bool = False,
        repeated: bool = False,
    ) -> Command | None:
        """The command to send in place of `wish`, or None. It is then taken to have been sent.

        A path loses its leading points until the controller can join it. If we `insist`, one that
        cannot be joined becomes a slower way to its end. A command that will be `repeated` may be
        lost, so the next must be safe after the earlier ones too.
        """
        if self.waiting or not (self.setpoint or joints):
            return None
        if not math.isfinite(sum(map(sum, wish.positions)) + sum(wish.times)):
            return None
        if self._settings.streamed:
            return self._step(wish.positions[-1], joints, limits)
        starts = {(state, run.halts) for run in self._runs for state in run.starts()}
        states = [*joints, *{state for state, _ in starts}]
        lagging = FEEDBACK.longest_lag * limits.speed
        still = bool(joints) and apart(joints[0].velocity, AT_REST) < FEEDBACK.negligible
        if joints and (still or self._unsettled > 0 or _distance(joints[0], starts) > lagging):
            # The readings are mistimed or stuck, and the head may be some way behind its setpoint.
            states += {s for run in self._runs for s in run.starts(FEEDBACK.longest_lag)}
        if len(states) > GATE.most_starts:
            return None
        if self._settings.takes_speeds:
            command: Command | None = _paced(wish, states, limits)
        else:
            command = _joined(wish, states, limits)
            if command is None and (insist or len(wish.times) == 1):
                command = _stretched(wish, states, limits)
        if command is not None:
            if not starts or (
                joints
                and _distance(joints[0], starts) > FEEDBACK.noise
                and apart(joints[0].velocity, AT_REST) < FEEDBACK.flicker / FEEDBACK.resting_span
            ):
                # The controller may have missed a command, or restarted where the joints are.
                starts |= {(joints[0], False), (State(joints[0].position), True)}
            self._runs = self._runs * repeated + [Run(s, command, halts) for s, halts in starts]
            self.setpoint = command.positions[-1]
        return command

    def next_setpoint(self, wish: Pair, joints: Sequence[State], limits: Limits) -> Pair:
        """The nearest setpoint that a stream may take now. It can always still stop in range."""
        span, acceleration = self._span, limits.acceleration * (1 - 1e-3)
        change = limits.acceleration * (span + self._last_span) / 2 * (1 - 1e-6)
        fastest = limits.speed * min(PATH.stream_period / span, 1) * (1 - 1e-9)

        def stoppable(room: float) -> float:
            gentle = acceleration * span / 2
            room = max(room, 0.0)
            return min(room / span, max(math.sqrt(2 * acceleration * room) - gentle, gentle))

        setpoint = []
        for axis, last in enumerate(self.setpoint or _first_setpoint(joints[0], limits)):
            low, high = least, most = limits.ranges[axis]
            if joints:
                # A controller that ignores the stream would jump to it on waking.
                here, rate = joints[0].position[axis], joints[0].velocity[axis]
                lead = GATE.lead + GATE.lead_time * abs(rate)
                least, most = max(low, here - lead), min(high, here + lead)
            speed = (wish[axis] - last) / span
            speed = clamp(speed, -stoppable(last - least), stoppable(most - last))
            # A late setpoint has slowed the head already, so the same step again is no change.
            before = self.velocity[axis], self.velocity[axis] * min(self._last_span / span, 1)
            speed = clamp(speed, min(before) - change, max(before) + change)
            place = last + clamp(speed, -fastest, fastest) * span
            place = wish[axis] if abs(place - wish[axis]) < 1e-12 else place
            setpoint.append(clamp(place, min(low, last), max(high, last)))
        return setpoint[0], setpoint[1]

    def _step(self, wish: Pair, joints: Sequence[State], limits: Limits) -> Command | None:
        if self._stepped or self._halt > 0:
            return None
        last = self.setpoint or _first_setpoint(joints[0], limits)
        self.setpoint = pan, tilt = self.next_setpoint(wish, joints, limits)
        # A head at rest takes a whole period for the first step, however soon it came.
        span = max(self._span, PATH.stream_period * (self.velocity == AT_REST))
        self.velocity = (pan - last[0]) / span, (tilt - last[1]) / span
        self._stepped = True
        return Command([PATH.stream_period], [self.setpoint], [AT_REST])


def _first_setpoint(joints: State, limits: Limits) -> Pair:
    """Where a stream begins. Beyond a limit, a reading's error must not take it further out."""
    pan, tilt = (
        clamp(inside, read - GATE.reading_error, read + GATE.reading_error)
        for read, inside in zip(joints.position, limits.clip(joints.position))
    )
    return pan, tilt


def _distance(joints: State, starts: set[tuple[State, bool]]) -> float:
    return min((apart(joints.position, start.position) for start, _ in starts), default=0.0)


def _joined(wish: Command, starts: Sequence[State], limits: Limits) -> Command | None:
    """The command from the first point that can be reached from every start."""
    points = list(zip(wish.times, map(State, wish.positions, wish.velocities)))
    if points[-1][1].velocity != AT_REST:
        return None
    gentle = Limits(
        limits.ranges, GATE.join_speed * limits.speed, GATE.join_acceleration * limits.acceleration
    )
    for index, (time, end) in enumerate(points):
        if all(is_within(start, end, time, gentle) for start in starts):
            rest = pairwise(points[index:])
            if all(is_within(a, b, then - time, limits) for (time, a), (then, b) in rest):
                return Command(wish.times[index:], wish.positions[index:], wish.velocities[index:])
    return None


def _stretched(wish: Command, starts: Sequence[State], limits: Limits) -> Command | None:
    """Only the command's end, at the first time by which it can be reached from every start."""
    goal = _paced(wish, starts, limits)
    tries = (goal._replace(times=[goal.times[0] * 1.1**k]) for k in range(GATE.stretches))
    return next(filter(None, (_joined(each, starts, limits) for each in tries)), None)


def _paced(wish: Command, starts: Sequence[State], limits: Limits) -> Command:
    """Only the command's end, with time enough to get there at the speed limit."""
    goal = limits.clip(wish.positions[-1])
    time = max(apart(goal, start.position) for start in starts) / limits.speed / HEADROOM
    return Command([max(wish.times[-1], time, PATH.shortest_join)], [goal], [AT_REST])
