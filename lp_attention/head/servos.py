"""Steady gaze on servos that do not go exactly where they are sent."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

from lp_attention.core.geometry import clamp
from lp_attention.head.joint import Joint
from lp_attention.head.tuning import GATE, SERVO, STEERING


class _Moment(NamedTuple):
    """Where the face seemed to be, as a joint value, and where the joint was."""

    time: float
    face: float
    joint: float


class Slack:
    """Tells a face's movement from the play of one joint, which no encoder shows.

    With play, a still face seems to move whenever the joint does, and to pursue that is to hunt.
    So a face is pursued only once it has moved further than the joint's own travel explains.
    """

    def __init__(self, usual: float) -> None:
        self.usual = usual
        """Radians of play that are allowed for, unless the joint has hunted lately."""
        self.direction = 0.0
        """The sign of the pursuit that is under way, or 0."""
        self.unfollowed = 1.0
        """The share of recent turns that the picture did not show. With few, it is not hunting."""
        self._more, self._hunted = 0.0, -math.inf
        self._past: deque[_Moment] = deque()
        self._first = self._last = _Moment(-math.inf, math.nan, math.nan)
        self._heading = 0.0
        """The two ends of the latest pursuit, and its sign."""
        self._turns: deque[_Moment] = deque(maxlen=SERVO.hunting_turns)
        """The starts of the latest pursuits, each of which turned back from the one before."""

    @property
    def play(self) -> float:
        """Radians of play that are allowed for now."""
        return self.usual + self._more

    @property
    def doubt(self) -> float:
        """Radians by which the joint's recent travel may have misplaced a face."""
        return self.play and self.play + SERVO.gain_error * self._travel()

    def faces(self, since: float) -> list[float]:
        """Where the face has lately seemed to be."""
        return [each.face for each in self._past if each.time >= since]

    def watch(self, face: float, rate: float, joint: float, now: float) -> None:
        """Take in where the face seems to be, and how fast it seems to move."""
        past, moment = self._past, _Moment(now, face, joint)
        if past and now < past[-1].time:
            past.clear()
        past.append(moment)
        while now - past[0].time > SERVO.window:
            past.popleft()
        if not 0 <= now - self._hunted < SERVO.slack_memory:
            self._more = 0.0
        direction = math.copysign(abs(rate) > STEERING.slowest_pursuit, rate)
        if direction != self.direction:
            self.direction = direction if direction and self._is_real(direction, moment) else 0.0
            if self.direction:
                self._begin(moment)
        if self.direction:
            self._last = moment

    def _travel(self) -> float:
        joints = [each.joint for each in self._past]
        return max(joints) - min(joints)

    def _is_real(self, direction: float, moment: _Moment) -> bool:
        if not self.play:
            return True
        pause = abs(moment.time - self._last.time)
        if direction == self._heading and pause < SERVO.window / 2:
            return True
        if pause < SERVO.window and abs(self._last.face - self._first.face) > self.doubt:
            # Someone who has really moved may well turn back.
            return True
        before, travel = self._past[0], self._travel()
        if direction * (moment.joint - before.joint) < -travel / 2:
            # Play only ever drags a face along with the joint.
            explained = SERVO.gain_error * travel + SERVO.precision
            if direction * (moment.face - before.face) > explained + SERVO.precision:
                return True
        before = next(each for each in self._past if moment.time - each.time <= SERVO.face_window)
        explained = min(SERVO.tracker_gain * travel, self.doubt)
        return direction * (moment.face - before.face) > explained + SERVO.precision

    def _begin(self, moment: _Moment) -> None:
        """The joint sets off after a face. Short ways back and forth may be its own doing."""
        turns, first, last = self._turns, self._first, self._last
        if self._travel() < SERVO.precision / 2:
            # The face moved while the joint did not.
            turns.clear()
            if moment.time - self._hunted < SERVO.hunting_time:
                self._more = 0.0
        elif self.direction == self._heading and moment.time - last.time < SERVO.window:
            return
        self._first, self._heading = moment, self.direction
        if not 2 * SERVO.notable < abs(last.joint - first.joint) < 3 * (SERVO.slack + self.play):
            turns.clear()
        turns.append(moment)
        brief = len(turns) == turns.maxlen and moment.time - turns[0].time < SERVO.hunting_time
        # About a still face, each swing turns where the last but one did.
        faces = [each.face for each in turns]
        regular = all(abs(a - b) < 2 * SERVO.notable for a, b in zip(faces, faces[2:]))
        if brief and regular and self.unfollowed > SERVO.least_unfollowed:
            self._more = min(self._more + SERVO.slack, SERVO.most_slack)
            self._hunted, self._last, self.direction = moment.time, moment, 0.0
            self._heading = 0.0
            turns.clear()


class Servo:
    """Turns one joint's goal into the setpoint that serves it, and learns how that joint errs.

    An exact joint gets its goal as it is. Any other is moved, left to settle, and corrected by what
    is then left. A correction that only carries the error to the other side shows that the joint
    cannot resolve it. The next are then smaller, and more error is tolerated.
    """

    def __init__(self, *, feedback: bool) -> None:
        self.offset = 0.0
        """Radians by which the encoder rests short of the setpoint, through sag or a dead band."""
        self.slack = Slack(0.0 if feedback else SERVO.slack)
        self.misses = False
        """Whether an encoder has shown the head to be inexact."""
        self._feedback, self._watched = feedback, -math.inf
        self._lasting = 0.0
        """The encoder's recent mean error, in units of what is notable."""
        self._setpoint = math.nan
        self._error, self._overshoots, self._resting = 0.0, 0, False
        """What the last correction was for, how many went too far, and whether they have ended."""
        self._held, self._held_since = math.nan, -math.inf

    def watch(self, setpoint: float, ideal: float, joint: Joint, now: float) -> None:
        """Take in the setpoint, and compare the encoder with an `ideal` joint that follows it."""
        elapsed, self._watched = clamp(now - self._watched, 0.0, 0.1), now
        if not abs(setpoint - self._held) < SERVO.steady or now < self._held_since:
            self._held, self._held_since = setpoint, now
        read = self._feedback and joint.values and now - joint.heard <= joint.patience
        if not (read and abs(setpoint - ideal) < SERVO.slow):
            return
        if not abs(offset := ideal - joint.values[-1]) < GATE.most_sag:
            return
        held, share = now - self._held_since, elapsed / SERVO.offset_time
        if not self.misses:
            # A joint that is only late is off for a moment, however far.
            self._lasting += share * (clamp(offset / SERVO.notable, -3.0, 3.0) - self._lasting)
            stays = held > SERVO.settling and abs(offset) > SERVO.notable and joint.rests(now)
            self.misses = stays or abs(self._lasting) > 2
        if self.misses:
            rests = held > STEERING.settling and joint.rests(now)
            self.offset += (offset - self.offset) * (1 if rests else share)
            self.slack.usual = SERVO.slack / 2

    def serve(
        self,
        goal: float,
        rate: float,
        seen: float | None,
        joint: float,
        dead_zone: float,
        now: float,
    ) -> tuple[float, float] | None:
        """The setpoint and its velocity, or None to take the goal as it is.

        A goal from the picture comes with the place where it was `seen`, with no prediction. That
        is wrong whenever the camera's pose is.
        """
        slack = self.slack
        if seen is not None:
            slack.watch(seen, rate, joint, now)
        if not (self.misses or (seen is not None and slack.play)):
            self._setpoint = math.nan
            return None
        if seen is not None and not slack.direction:
            goal, rate = seen, 0.0
        doubt = max(dead_zone, slack.play if seen is None else slack.doubt)
        if rate or not abs(goal + self.offset - self._setpoint) <= doubt:
            self._setpoint = goal + self.offset
            self._error, self._overshoots, self._resting = 0.0, 0, False
        elif now - self._held_since > SERVO.settling:
            since = min(self._held_since + SERVO.settling, now - STEERING.settling)
            faces = [goal] if seen is None else slack.faces(since)
            steady = max(faces) - min(faces) < SERVO.precision
            if steady or now - self._held_since > 2 * SERVO.settling:
                self._correct(sum(faces) / len(faces) - joint, dead_zone, now)
        return self._setpoint, rate

    def _correct(self, error: float, dead_zone: float, now: float) -> None:
        tolerance = SERVO.precision + SERVO.coarser * max(self._overshoots - 1, 0)
        if self._resting:
            # Both joints together stay within the dead zone.
            tolerance = max(tolerance + SERVO.noise, dead_zone / math.sqrt(2))
        if abs(error) > tolerance:
            self._overshoots += error * self._error < 0
            step = abs(error) if self._overshoots < 2 else SERVO.precision
            self._setpoint += math.copysign(step, error)
            self._error, self._held_since, self._resting = error, now, False
        elif now - self._held_since > 2 * SERVO.settling:
            self._resting = True
            if now - self._held_since > SERVO.hunting_time:
                self._error = 0.0
