"""A subscription that never wakes the process, for topics that come faster than they are needed."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.serialization import deserialize_message

from lp_attention.core.errors import InputError
from lp_attention.ros.interface import Topic
from lp_attention.ros.runtime.inputs import Input

_SPACING = 0.035
"""Seconds. Between samples this far apart, a head at 10 rad/s² strays 0.09° from a line."""
_DEPTH = 100
_AFTER_STAMP = 12
"""Where a serialised message's header ends its stamp."""
_OLDEST = 1.0
"""Seconds. A greater age comes from a clock that was set, or from a middleware that gives none."""


class BatchedInput(Input):
    """Messages wait in the middleware until `drain`, which decodes only some of them.

    `callback` gets each of those with the seconds since its arrival. Several publishers may share
    a topic, so messages are thinned apart for each of `names` that they hold.
    `changes_only` is as `newest_only`, and passes over a message in which only the stamp is new.
    With `raw`, the callback gets the serialised bytes.
    """

    def __init__(
        self,
        node: Any,
        topic: Topic,
        callback: Callable[[Any, float], None],
        *,
        names: Sequence[str] = (),
        newest_only: bool = False,
        changes_only: bool = False,
        history: bool = False,
        raw: bool = False,
    ) -> None:
        depth = 1 if newest_only or changes_only else _DEPTH
        super().__init__(node, topic, lambda _: None, depth=depth, history=history, raw=True)
        self._deliver, self._changes_only = callback, changes_only
        self._decodes = not raw
        self._names, self._last = [name.encode() for name in names], b""

    def drain(self) -> None:
        """Deliver the newest message, and before it the earlier ones that are not too close."""
        if (subscription := self._subscription) is None:
            return
        batch: list[tuple[bytes, Any]] = []
        with subscription.handle:
            take, kind = subscription.handle.take_message, subscription.msg_type
            while len(batch) < self._depth and (taken := take(kind, True)):
                batch.append(taken)
        if not batch:
            return
        self.received += len(batch)
        now, chosen = time.time(), []
        kept_at: dict[tuple[bool, ...], float] = {}
        for data, info in reversed(batch):
            age, key = (
                now - info["received_timestamp"] * 1e-9,
                tuple([n in data for n in self._names]),
            )
            age = age if 0 < age < _OLDEST else 0.0
            if age - kept_at.get(key, -math.inf) >= _SPACING:
                kept_at[key] = age
                chosen.append((data, age))
        for data, age in reversed(chosen):
            if not self._changes_only or data[_AFTER_STAMP:] != self._last:
                self._last = data[_AFTER_STAMP:]
                self._node.guarded(self.name, self._decode, data, kind, age)

    def poll(self) -> None:
        self.drain()
        super().poll()

    def close(self) -> None:
        if self._subscription is not None:
            self._node._subscriptions.append(self._subscription)
        super().close()

    def _subscribe(self) -> Any:
        subscription = super()._subscribe()
        # An executor serves what it finds in this list. rclpy has no public way to hide from it.
        self._node._subscriptions.remove(subscription)
        return subscription

    def _decode(self, data: bytes, kind: Any, age: float) -> None:
        try:
            message = deserialize_message(data, kind) if self._decodes else data
        except (RuntimeError, UnicodeDecodeError) as error:
            raise InputError("a message could not be read.") from error
        self._deliver(message, age)
