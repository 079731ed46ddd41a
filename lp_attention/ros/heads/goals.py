"""Noticing other nodes' goals on a head's action server."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable

from lp_attention.ros.heads.inputs import LastingInputs
from lp_attention.ros.interface import Topic
from lp_attention.ros.runtime.node import BaseNode

_STATUS = Topic("/_action/status", "action_msgs/msg/GoalStatusArray", "", latched=True)
_OURS = b"lp_gaze"
"""The start of our goals' ids, so that those of a run that was killed are not taken for others'."""
_ACTIVE = b"\x01\x02\x03"
"""Accepted, executing and cancelling."""
_FIRST_ID, _FIRST_STATUS, _ENTRY = 8, 32, 28
"""Bytes of a serialised GoalStatusArray. Each later id follows the status before it."""
_DELIVERY = 0.5
"""Seconds after a server is found in which its latched list of goals may still arrive."""


def new_goal_id() -> bytes:
    """A random id that `GoalWatch` knows for ours."""
    return _OURS + os.urandom(16 - len(_OURS))


def has_foreign_goal(statuses: bytes) -> bool:
    """Whether a serialised GoalStatusArray lists an active goal that is not ours.

    Servers list finished goals for 15 minutes. Deserialising a thousand takes longer than a frame.
    """
    count = int.from_bytes(statuses[4:8], "little" if statuses[1] & 1 else "big")
    column = statuses[_FIRST_STATUS::_ENTRY][:count]
    for status in _ACTIVE:
        index = -1
        while (index := column.find(status, index + 1)) >= 0:
            start = _FIRST_STATUS + 1 + _ENTRY * (index - 1) if index else _FIRST_ID
            if not statuses.startswith(_OURS, start):
                return True
    return False


class GoalWatch:
    """Follows the status topic of an action, whether or not anyone serves it."""

    def __init__(
        self, node: BaseNode | LastingInputs, action: str, on_goal: Callable[[], None]
    ) -> None:
        self._on_goal = on_goal
        self.occupied = False
        """Whether someone else's goal is active."""
        self._found = math.inf
        self._input = node.listen(
            _STATUS._replace(name=action + _STATUS.name), self._on_status, raw=True
        )
        node.add_input(self)

    @property
    def served(self) -> bool:
        """Whether the action has a server."""
        return self._input.publishers > 0

    @property
    def informed(self) -> bool:
        """Whether a goal that began before we listened would be known by now."""
        return not self.served or time.monotonic() - self._found > _DELIVERY

    def poll(self) -> None:
        """Follow the server's coming and going."""
        if self.served:
            self._found = min(self._found, time.monotonic())
        else:
            self._found, self.occupied = math.inf, False

    def close(self) -> None:
        """Nothing is heard during a pause."""
        self._found = math.inf

    def _on_status(self, statuses: bytes) -> None:
        self.occupied = has_foreign_goal(statuses)
        if self.occupied:
            self._on_goal()
            if not self.served:
                self._input.poll()
