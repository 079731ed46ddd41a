"""Telling from a command topic's subscribers whether the head's driver has been restarted."""

from __future__ import annotations

import re
from enum import Enum, auto

Listeners = dict[str, str]
"""The full node name of each subscription, by its id in hex. A restart gives a new id."""

_OBSERVER = re.compile(
    r"record|rosbag|ros2cli|rviz|rqt|foxglove|plot|echo|monitor|logger|gaze_controller|calibrate"
)
_DRIVER = re.compile(r"driver|servo|motor|controller|dynamixel|pwm")
_PROCESS = 16
"""Hex digits of an id that name its process."""


class Change(Enum):
    """What has become of the driver that was sent the last command."""

    NONE = auto()
    ABSENT = auto()
    RESTARTED = auto()
    DOUBTFUL = auto()
    """It may have restarted, or have missed commands."""


class Drivers:
    """Those subscribers of one topic that may be the driver.

    ROS does not say what a subscriber does, so its name decides: `name` if the user gave one,
    or else the most driver-like. Among equals, a change that only some of them show is doubtful.
    """

    def __init__(self, name: str = "", known: Listeners | None = None) -> None:
        self.known = known or {}
        self._name = "/" + name.strip("/") if name else ""
        self._stems = set(map(_stem, self.known.values()))
        self._seen, self._missed = set(self.known), set[str]()
        self._started = False

    def update(self, listeners: Listeners) -> Change:
        """Take in the topic's present subscribers."""
        listeners = {key: name for key, name in listeners.items() if name.endswith(self._name)}
        rank, before = _best(listeners), _best(self.known)
        new = {k: n for k, n in listeners.items() if _rank(n) == rank and k not in self._seen}
        alive = {key: name for key, name in self.known.items() if key in listeners}
        gone, returned = self.known.keys() - alive, self._missed.intersection(alive)
        self._missed = gone if self._started else set()
        self._seen, self._started = self._seen.union(listeners), True
        if rank == 0 < before or not (new or alive):
            return Change.ABSENT
        # The subscription of a process that was killed lingers for a while beside its successor's.
        others = {
            key: name
            for key, name in alive.items()
            if not any(
                _stem(name) == _stem(n) and key[:_PROCESS] != k[:_PROCESS] for k, n in new.items()
            )
        }
        namesake = any(_stem(name) in self._stems for name in new.values())
        if new and (not others or before == 0 < rank):
            self._take(new)
            return Change.RESTARTED
        if new and (
            gone or others != alive or rank > before or (namesake and not _shares(new, alive))
        ):
            self._take({**others, **new})
            return Change.DOUBTFUL
        return Change.DOUBTFUL if returned else Change.NONE

    def _take(self, drivers: Listeners) -> None:
        self.known, self._missed = drivers, set()
        self._stems.update(map(_stem, drivers.values()))


def _rank(name: str) -> int:
    node = name.rpartition("/")[2].lower()
    return 0 if _OBSERVER.search(node) else 2 if _DRIVER.search(node) else 1


def _best(listeners: Listeners) -> int:
    return max(map(_rank, listeners.values()), default=-1)


def _stem(name: str) -> str:
    """A name without the numbers that make an anonymous node's unique."""
    return re.sub(r"_[0-9_]{4,}$", "", name)


def _shares(one: Listeners, other: Listeners) -> bool:
    """Whether all of one's subscriptions belong to processes of the other."""
    return {key[:_PROCESS] for key in one} <= {key[:_PROCESS] for key in other}
