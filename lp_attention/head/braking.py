"""Seeing that a brake takes effect. A controller may reject one, and a topic may lose it."""

from __future__ import annotations

import math

from lp_attention.core.geometry import Pair, apart
from lp_attention.head.trajectory import AT_REST, Command, State
from lp_attention.head.tuning import SUPERVISION


class Braking:
    """The repeats of one brake. They end by `deadline`, when the movement would be over anyway."""

    def __init__(self, deadline: float) -> None:
        self._deadline, self._count = deadline, 0
        self._sent = self._end = -math.inf
        self._ranges: list[Pair] = []

    def add(self, command: Command, origin: Pair, now: float) -> None:
        """Take in a brake that was sent when the head was at `origin`."""
        self._sent, self._end, self._count = now, now + command.times[-1], self._count + 1
        self._ranges = [(min(values), max(values)) for values in zip(origin, *command.positions)]

    def delay(self, seconds: float) -> None:
        """Follow a step of the clock."""
        self._deadline += seconds
        self._sent += seconds
        self._end += seconds

    @property
    def is_last(self) -> bool:
        """Whether the next is the last that is sent without joint states."""
        return self._count + 1 >= SUPERVISION.blind_brakes

    def is_due(self, measured: State | None, period: float, now: float) -> bool:
        """Whether to send it again. Without a `measured` state, that is done a few times."""
        if measured is None:
            return self._count < SUPERVISION.blind_brakes and now - self._sent >= period
        return now - self._sent >= SUPERVISION.brake_interval and any(
            (value - high > SUPERVISION.brake_overrun and rate > SUPERVISION.still_speed)
            or (low - value > SUPERVISION.brake_overrun and rate < -SUPERVISION.still_speed)
            for value, rate, (low, high) in zip(*measured, self._ranges)
        )

    def is_over(self, measured: State | None, heard: float, now: float) -> bool:
        """Whether the head has stopped, as far as can be known from joints last `heard` then."""
        if measured is None:
            return self._count >= SUPERVISION.blind_brakes or now > self._deadline
        # A movement that had only just been sent needs a moment to show.
        waited = heard > max(self._end, self._sent + 3 * SUPERVISION.brake_interval)
        still = apart(measured.velocity, AT_REST) < SUPERVISION.still_speed
        return (waited and still) or now > self._deadline
