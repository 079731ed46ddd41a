"""Subscriptions that never wake the process, and whose owners take the messages in batches.

rclpy has no call for that, so they are hidden from the executor. For joint states at 100 Hz this
saves more than 0.5 ms a frame. If an executor serves them all the same, nothing is lost.
"""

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
"""Seconds. A greater age comes from a clock that was set."""


class QueuedInput(Input):
    """Serialised messages wait in the middleware until `take_all`."""

    def __init__(self, node: Any, topic: Topic, *, depth: int, **options: bool) -> None:
        super().__init__(node, topic, self._on_served, depth=depth, raw=True, **options)
        self._served: list[tuple[bytes, float]] = []

    def take_all(self) -> list[tuple[bytes, float]]:
        """Each message with the Unix time of its arrival, the oldest first."""
        batch, self._served = self._served, []
        while len(batch) < self._depth and (taken := self._take()):
            self.received += 1
            # Some middlewares give 0.
            batch.append((taken[0], taken[1]["received_timestamp"] * 1e-9 or time.time()))
        return batch

    def close(self) -> None:
        self._node.unwatched.discard(self._subscription)
        super().close()

    def _subscribe(self) -> Any:
        subscription = super()._subscribe()
        self._node.unwatched.add(subscription)
        return subscription

    def _on_served(self, data: bytes) -> None:
        self._served = [*self._served, (data, time.time())][-self._depth :]


class BatchedInput(QueuedInput):
    """For a topic that comes faster than it is needed: `drain` decodes only some of its messages.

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
        super().__init__(node, topic, depth=depth, history=history, lossy=not newest_only)
        self._deliver, self._names, self._type = callback, names, message_type(topic)
        self._spacing = 0.0 if newest_only else _SPACING

    def drain(self) -> None:
        """Deliver the newest message, and before it the earlier ones that are not too close."""
        if not (batch := self.take_all()):
            return
        now = time.time()
        chosen: list[tuple[Any, float]] = []
        due, soonest = dict.fromkeys(self._names or [""], -math.inf), -math.inf
        for data, arrived in reversed(batch):
            age = now - arrived if 0 < now - arrived < _OLDEST else 0.0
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

    def _decode(self, data: bytes) -> Any:
        try:
            return deserialize_message(data, self._type)
        except (RuntimeError, UnicodeDecodeError):
            self._node.complain(self.name, "a message could not be read.")
            return None
