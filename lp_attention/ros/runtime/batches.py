"""A subscription that never wakes the process, for topics that come faster than they are needed."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.serialization import deserialize_message

from lp_attention.ros.interface import Topic
from lp_attention.ros.runtime.inputs import Input, message_type

_SPACING = 0.035
"""Seconds. Between samples this far apart, a head at 10 rad/s² strays 0.09° from a line."""
_DEPTH = 100
_OLDEST = 1.0
"""Seconds. A greater age comes from a clock that was set, or from a middleware that gives none."""


class BatchedInput(Input):
    """Messages wait in the middleware until `drain`, which decodes only some of them.

    `callback` gets each of those with the seconds since its arrival. Several publishers may share
    a topic of joint states, so those are thinned apart for each joint of `names`.
    """

    def __init__(
        self,
        node: Any,
        topic: Topic,
        callback: Callable[[Any, float], None],
        *,
        names: Sequence[str] = (),
        newest_only: bool = False,
        history: bool = False,
    ) -> None:
        depth = 1 if newest_only else _DEPTH
        # In a stream that is thinned anyway, no message is worth its acknowledgement.
        super().__init__(
            node, topic, self._on_served, depth=depth, history=history, raw=True, lossy=depth > 1
        )
        self._deliver, self._names, self._type = callback, names, message_type(topic)
        self._spacing = 0.0 if newest_only else _SPACING

    def drain(self) -> None:
        """Deliver the newest message, and before it the earlier ones that are not too close."""
        batch: list[tuple[bytes, Any]] = []
        while len(batch) < self._depth and (taken := self._take()):
            batch.append(taken)
        if not batch:
            return
        self.received += len(batch)
        now = time.time()
        chosen: list[tuple[Any, float]] = []
        due, soonest = dict.fromkeys(self._names or [""], -math.inf), -math.inf
        for data, info in reversed(batch):
            age = now - info["received_timestamp"] * 1e-9
            age = age if 0 < age < _OLDEST else 0.0
            if age < soonest or (message := self._decode(data)) is None:
                continue
            held = message.name if self._names else [""]
            if fresh := [name for name in due if name in held and age >= due[name]]:
                due.update(dict.fromkeys(fresh, age + self._spacing))
                soonest = min(due.values())
            # The newest goes in any case, so that the user can be told which joints it does have.
            if fresh or not chosen:
                chosen.append((message, age))
        for message, age in reversed(chosen):
            self._node.guarded(self.name, self._deliver, message, age)

    def poll(self) -> None:
        self.drain()
        super().poll()

    def close(self) -> None:
        self._node.unwatched.discard(self._subscription)
        super().close()

    def _subscribe(self) -> Any:
        subscription = super()._subscribe()
        self._node.unwatched.add(subscription)
        return subscription

    def _on_served(self, data: bytes) -> None:
        """The fallback, for an executor that serves the subscription after all."""
        if (message := self._decode(data)) is not None:
            self._deliver(message, 0.0)

    def _decode(self, data: bytes) -> Any:
        try:
            return deserialize_message(data, self._type)
        except (RuntimeError, UnicodeDecodeError):
            self._node.complain(self.name, "a message could not be read.")
            return None
