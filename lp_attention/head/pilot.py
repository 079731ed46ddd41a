"""From an aim to a command: movements, brakes and streams, which all leave through the gate."""

from __future__ import annotations

import math
from functools import partial

from lp_attention.core.geometry import Pair, apart
from lp_attention.head.body import Body
from lp_attention.head.braking import Braking
from lp_attention.head.clock import Tick
from lp_attention.head.gate import Gate
from lp_attention.head.settings import HeadSettings
from lp_attention.head.steering import Aim, Movement, Steering
from lp_attention.head.stream import progress
from lp_attention.head.trajectory import AT_REST, Command, Limits, Path, State
from lp_attention.head.tuning import FEEDBACK, GATE, PATH, SUPERVISION


class Pilot:
    """Offers the gate one command at a time, and keeps the plan true to what the gate let out."""

    def __init__(self, settings: HeadSettings, body: Body, limits: Limits) -> None:
        self.steering, self.gate = Steering(settings, limits), Gate(settings)
        self.adopted = 0
        """How many movements were begun."""
        self._body, self._streamed = body, settings.streamed
        self._braking: Braking | None = None
        self._streaming = False

    def busy(self, now: float) -> bool:
        """Whether a movement or a brake is under way."""
        if self._streamed:
            return self._streaming
        return self._braking is not None or self.steering.moving(now)

    def release(self, setpoint: Pair | None, after: float = 0.0) -> None:
        """Take it that the controller holds this setpoint, or with None, wherever the head is."""
        self.gate.rest_at(setpoint, after)
        self._rest()

    def leave(self) -> None:
        """Drop the movement with no brake, since the head is in other hands."""
        if self.steering.settings.feedback:
            self.gate.rest_at(None)
        self._rest()

    def retreat(self, now: float) -> float:
        """Start again from the joints of a head that has stalled. Returns when that is done."""
        steering, path = self.steering, self.steering.path
        if not self._streamed or path is None:
            steering.rest_at(None)
            return now
        # The head may be at the setpoint, behind a stuck encoder, or where its joints say.
        # Leading the setpoint back is the one way on that is no step in either case.
        path, _ = path.towards(State(self._body.reported), now, steering.limits, 0.0)
        self._adopt(Movement(path, is_stop=True), None, now)
        return path.end

    def accepts(self, limits: Limits, now: float) -> bool:
        """Take new limits, unless the head must first brake, which only the old ones may allow."""
        steering = self.steering
        if steering.limits != limits:
            if (steering.moving(now) or self._streaming) and not limits.includes(steering.limits):
                return False
            steering.limits = limits
        return True

    def advance(self, tick: Tick, now: float) -> None:
        """Let time pass. A stream's path goes on only as far as the gate allows its next step."""
        steering, gate = self.steering, self.gate
        gate.advance(tick)
        if self._streaming and tick.likely > PATH.stream_stall:
            self._rest()
        step = tick.shown - (tick.least if self._streaming else tick.likely)
        if step and steering.movement:
            steering.movement = steering.movement.delayed(step)
        if self._braking:
            self._braking.delay(step)
        if self._streaming and tick.least and steering.movement and gate.setpoint:
            joints, path = self._joints(now), steering.movement.path
            allowed = partial(gate.next_setpoint, joints=joints, limits=steering.limits)
            reached = progress(path, now - tick.least, now, gate.setpoint, allowed)
            steering.movement = steering.movement.delayed(now - reached)
            if reached == now - tick.least:
                self._branch(now - tick.least)

    def drive(
        self, aim: Aim | None, now: float, *, hears: bool, wait: bool, hint: Pair | None
    ) -> Command | None:
        """What to send: towards `aim`, or a brake if there is none.

        With `wait`, no new movement starts. `hint` is a setpoint that someone else sent.
        """
        steering, gate, body = self.steering, self.gate, self._body
        if aim and self._streamed and steering.settings.feedback:
            # A driver that is away would miss setpoints, and a moving head has some other one.
            aim = None if now - body.heard > body.pan.patience else aim
            wait |= not (gate.setpoint or body.rests(now))
        elif aim and not gate.setpoint:
            # A moving head is on a path that we do not know, such as that of a run that was killed.
            wait |= body.pan.may_move(now) or body.tilt.may_move(now)
        if (
            aim
            and hint
            and not (wait or gate.setpoint)
            and apart(hint, body.reported) < GATE.most_sag
        ):
            self.release(hint)
        movement = None
        if aim is None:
            movement = self._brake(now, hears=hears)
        elif not wait:
            movement = steering.steer(aim, body.state(now), now)
        movement = movement or self._repeat_brake(now, hears=hears)
        if self._streamed:
            if movement:
                self._adopt(movement, None, now)
            if not self._streaming or steering.path is None:
                return None
            wish = Command([0.0], [steering.path.at(now).position], [AT_REST])
        elif movement:
            wish = steering.wish(movement, now)
        else:
            return None
        stopping = movement is not None and movement.is_stop
        command = gate.admit(
            wish,
            self._joints(now),
            steering.limits,
            insist=stopping or not steering.moving(now),
            repeated=stopping and not (self._braking and self._braking.is_last),
        )
        if command and self._streamed:
            self._streaming = steering.moving(now)
            if apart(command.positions[0], wish.positions[0]) > FEEDBACK.negligible:
                self._branch(now)
        elif command and movement:
            self._adopt(movement, command, now)
        return command

    def _joints(self, now: float) -> list[State]:
        steering, body = self.steering, self._body
        if self._streamed:
            return [body.state(now)] if body.known and steering.settings.feedback else []
        speed = steering.limits.speed if self.gate.knows_time else math.inf
        lag = max(steering.lag, 0.0 if self.gate.setpoint else FEEDBACK.longest_lag)
        return body.possible_states(now, lag, speed)

    def _adopt(self, movement: Movement, command: Command | None, now: float) -> None:
        steering, joints = self.steering, self._body.joints(now)
        if not movement.is_stop:
            self._braking = None
        elif command is not None:
            end = steering.movement.end if steering.movement else -math.inf
            self._braking = self._braking or Braking(end + SUPERVISION.latest_arrival)
            self._braking.add(command, joints, now)
        steering.adopt(movement, command, joints, now)
        self._streaming, self.adopted = self._streamed, self.adopted + 1

    def _branch(self, time: float) -> None:
        """The gate has led a stream off its path, so stop it from where it really is."""
        gate, steering = self.gate, self.steering
        assert gate.setpoint is not None
        path = Path.through(State(gate.setpoint, gate.velocity), time)
        self._adopt(Movement(path.stopped(time, steering.limits), is_stop=True), None, time)

    def _rest(self) -> None:
        self.steering.rest_at(self.gate.setpoint)
        self._streaming, self._braking = False, None

    def _brake(self, now: float, *, hears: bool) -> Movement | None:
        movement = self.steering.movement
        if movement is None or movement.is_stop or now >= movement.end:
            return None
        # A driver that takes a speed follows no path of ours, so only its joints say where it is.
        return self._stop(now, from_joints=hears and self.steering.settings.takes_speeds)

    def _repeat_brake(self, now: float, *, hears: bool) -> Movement | None:
        if (braking := self._braking) is None:
            return None
        # Sparse or overdue readings come too late to show whether the brake has arrived.
        pan = self._body.pan
        watched = hears and not pan.sparse and now - pan.heard <= pan.patience
        measured = self._body.state(now) if watched else None
        if braking.is_over(measured, self._body.heard, now):
            self._braking = None
        elif braking.is_due(measured, 1 / self.steering.settings.command_rate, now):
            return self._stop(now, from_joints=watched)
        return None

    def _stop(self, now: float, *, from_joints: bool) -> Movement | None:
        path = Path.through(self._body.state(now), now) if from_joints else self.steering.path
        return path and Movement(path.stopped(now, self.steering.limits), is_stop=True)
