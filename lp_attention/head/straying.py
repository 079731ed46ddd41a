"""Noticing that a streamed head is not at our last setpoint, so that the next would be a jump."""

from __future__ import annotations

import math

from lp_attention.core.geometry import Pair
from lp_attention.head.body import Body
from lp_attention.head.tuning import FEEDBACK, GATE, SUPERVISION


class Straying:
    """A driver that was away has missed setpoints, and others may move a head that is at rest.

    A joint that stays short of its setpoint is no such proof, since its encoder may be stuck,
    unless the readings were missing while it should have moved.
    """

    def __init__(self) -> None:
        self._arrived, self._patience = -math.inf, 0.0
        """The last reading's time, and the usual wait as it was known then."""
        self._unheard, self._streamed = 0, False
        """The calls since the last reading, and whether a stream was under way at that."""
        self._before: list[Pair] = []
        """Each joint's last reading, and how far the commands should have moved it by then."""
        self._doubted = [False, False]
        self._nearest = [math.inf, math.inf]
        """How near each has come to a setpoint that is being held."""
        self._rested = False
        """Whether they have come to rest there. Until then the tilt may still sag."""

    def check(self, body: Body, setpoint: Pair | None, offsets: Pair, *, streaming: bool) -> bool:
        """Whether new readings show that the controller holds some other setpoint."""
        joints = body.pan, body.tilt
        if streaming or setpoint is None:
            self._nearest, self._rested = [math.inf, math.inf], False
        arrived = min(joint.arrived for joint in joints)
        if arrived in (self._arrived, -math.inf):
            self._unheard += 1
            return False
        gap, before = abs(arrived - self._arrived) > self._patience, self._before
        # If we did not run in the gap, it may be a stall of ours or a step of the clock.
        silence = self._unheard > FEEDBACK.readings_to_believe
        underway = streaming if silence else self._streamed or streaming
        self._arrived, self._unheard, self._streamed = arrived, 0, streaming
        self._patience = body.pan.patience
        self._before = [(joint.latest, joint.expected.values[-1]) for joint in joints]
        if setpoint is None:
            return False
        margin, strayed = SUPERVISION.margin if underway else FEEDBACK.resting, False
        for axis, ((old, then), (new, now)) in enumerate(zip(before, self._before)):
            goal = setpoint[axis]
            if gap and max(abs(new - old), abs(now - then) * silence) > FEEDBACK.resting:
                least = old + SUPERVISION.least_progress * (now - then) if underway else goal
                low, high = min(least, goal) - margin, max(least, goal) + margin
                strayed |= not low <= new + offsets[axis] <= high
            doubted = (
                joints[axis].in_doubt or len(joints[axis].times) <= FEEDBACK.readings_to_believe
            )
            again, self._doubted[axis] = self._doubted[axis], doubted
            if doubted:
                # One jump is the encoder's fault. Several in a row are a servo at full speed.
                strayed |= again and not streaming and abs(new - old) > FEEDBACK.noise
                # A joint that had come to rest must be there again once it is believed.
                self._nearest[axis] = self._nearest[axis] if self._rested else math.inf
            else:
                self._nearest[axis] = min(self._nearest[axis], abs(new - goal))
                allowed = GATE.most_sag if axis and not self._rested else FEEDBACK.noise
                strayed |= abs(new - goal) > self._nearest[axis] + allowed
        if not (streaming or self._rested) and body.rests(arrived):
            self._rested = True
            self._nearest = [abs(joint.values[-1] - goal) for joint, goal in zip(joints, setpoint)]
        return strayed
