"""Subscriptions that stay open during a pause."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType

from lp_attention.ros.interface import Topic
from lp_attention.ros.runtime.inputs import Input
from lp_attention.ros.runtime.node import BaseNode

_POLL_EVERY = 0.1


class LastingInputs:
    """Like a node's own inputs. A head without feedback is only known by all that it is sent."""

    def __init__(self, node: BaseNode) -> None:
        self._node, self._sources = node, list[Any]()
        self._inputs: list[Input] = []
        self._timer = node.create_timer(
            _POLL_EVERY, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def listen(
        self, topic: Topic, callback: Callable[[Any], None], *, depth: int = 1, raw: bool = False
    ) -> Input:
        """Subscribe."""
        self._inputs.append(Input(self._node, topic, callback, depth=depth, raw=raw))
        self.add_input(self._inputs[-1])
        return self._inputs[-1]

    def add_input(self, source: Any) -> None:
        """Have something's `poll` called now and then."""
        source.poll()
        self._sources.append(source)

    def close(self) -> None:
        """Unsubscribe for good."""
        self._timer.cancel()
        for each in self._inputs:
            each.close()

    def _poll(self) -> None:
        for source in self._sources:
            self._node.guarded("head", source.poll)
