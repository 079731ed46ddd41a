"""Noticing that a streamed head is not at our last setpoint, so that the next would be a jump."""

from __future__ import annotations

import math

from lp_attention.core.geometry import Pair
from lp_attention.head.body import Body
from lp_attention.head.tuning import FEEDBACK, GATE, SUPERVISION


class Straying:
    """A driver that was away has missed setpoints, and others may move a head that is at rest.

    A joint that stays short of its setpoint is no such proof: its encoder may be stuck.
    """

    def __init__(self) -> None:
        self._arrived = -math.inf
        self._before: list[Pair] = []
        """Each joint's last reading, and how far the commands should have moved it by then."""
        self._doubted = [False, False]
        self._nearest = [math.inf, math.inf]
        """How near each has come to a setpoint that is being held."""
        self._rested = False
        """Whether they have come to rest there. Until then they may still sag."""

    def check(self, body: Body, setpoint: Pair | None, *, streaming: bool) -> bool:
        """Whether new readings show that the controller holds some other setpoint."""
        joints = body.pan, body.tilt
        if streaming or setpoint is None:
            self._nearest, self._rested = [math.inf, math.inf], False
        arrived = min(joint.arrived for joint in joints)
        if arrived in (self._arrived, -math.inf):
            return False
        gap, before = abs(arrived - self._arrived) > body.pan.patience, self._before
        self._arrived = arrived
        self._before = [(joint.latest, joint.expected.values[-1]) for joint in joints]
        if setpoint is None:
            return False
        margin, strayed = SUPERVISION.margin, False
        for axis, ((old, then), (new, now)) in enumerate(zip(before, self._before)):
            goal = setpoint[axis]
            if gap:
                least = old + SUPERVISION.least_progress * (now - then)
                strayed |= new != old and not (
                    min(least, goal) - margin <= new <= max(least, goal) + margin
                )
            doubted = (
                joints[axis].in_doubt or len(joints[axis].times) <= FEEDBACK.readings_to_believe
            )
            again, self._doubted[axis] = self._doubted[axis], doubted
            if doubted:
                # One jump is the encoder's fault. Several in a row are a servo at full speed.
                strayed |= again and not streaming and abs(new - old) > FEEDBACK.noise
                self._nearest[axis] = math.inf
            else:
                self._nearest[axis] = min(self._nearest[axis], abs(new - goal))
                allowed = FEEDBACK.noise if self._rested else GATE.most_sag
                strayed |= abs(new - goal) > self._nearest[axis] + allowed
        if not (streaming or self._rested) and body.rests(arrived):
            self._rested = True
            self._nearest = [abs(joint.values[-1] - goal) for joint, goal in zip(joints, setpoint)]
        return strayed
