"""Keeping track of where a head without feedback is."""

from __future__ import annotations

import math
import time

from lp_attention.head.head import Head
from lp_attention.head.trajectory import Command
from lp_attention.ros.heads.channels import Channel
from lp_attention.ros.heads.drivers import Change, Drivers
from lp_attention.ros.heads.formats import Foreign
from lp_attention.ros.heads.last_position import LastPosition, Record

_DISCOVERY = 1.0
"""Seconds after one subscriber is found in which the others are, and their names."""
_DOUBTFUL = (
    "Its driver may have restarted, or missed commands. If other nodes subscribe to the commands, "
    "name the driver in head.driver."
)


class Whereabouts:
    """Tells a `Head` its position, from anyone's last command and from the driver's restarts."""

    def __init__(self, head: Head, channel: Channel) -> None:
        self.problem = ""
        """Why no driver receives the commands, or nothing."""
        self._head, self._channel, self._store = head, channel, LastPosition(channel.name)
        self._position: list[float | None] = [None, None]
        self._drivers: list[Drivers] = []
        """For each topic. Empty until the subscribers have been found."""
        self._matched, self._changed, self._settled = channel.matched(), -math.inf, True
        self._found, self._cause, self._unsaved = math.inf, "", False
        self._heard = False
        self._duration = self._until = 0.0

    @property
    def ready(self) -> bool:
        """Whether a driver is there, and it is decided where it has the head."""
        return bool(self._drivers) and not self.problem

    def may_send(self) -> bool:
        """False for the moment between finding a new subscriber and learning what it is."""
        if self._channel.matched() != self._matched or not self._settled:
            self.poll()
        return self._settled

    def poll(self) -> None:
        """Look at the subscribers."""
        now, matched, listeners = (
            time.monotonic(),
            self._channel.matched(),
            self._channel.listeners(),
        )
        if matched != self._matched:
            self._matched, self._changed = matched, now
        named = all(len(each) >= count for each, count in zip(listeners, matched))
        named &= not any("_UNKNOWN_" in name for each in listeners for name in each.values())
        self._settled = named or now - self._changed > _DISCOVERY
        self._found = min(self._found, now) if all(listeners) else math.inf
        if not self._settled or not (self._drivers or now - self._found > _DISCOVERY):
            return
        placed = bool(self._drivers)
        trusted = placed or self._recall(len(listeners))
        changes = [each.update(found) for each, found in zip(self._drivers, listeners)]
        for axis in (0, 1) if trusted else ():
            change = changes[axis % len(changes)]
            if change is Change.RESTARTED:
                self._position[axis], self._until = self._head.home[axis], 0.0
            elif change is Change.DOUBTFUL and self._position[axis] != self._head.home[axis]:
                self._position[axis], self._cause = None, _DOUBTFUL
        self.problem = (Change.ABSENT in changes) * (
            f"No subscriber of {self._channel.name} seems to be the driver. See head.driver."
        )
        if not placed or Change.RESTARTED in changes or Change.DOUBTFUL in changes:
            self._apply()

    def assume_home(self) -> None:
        """Take the user's word that the head is at `head.forward`, behind the present driver."""
        self._drivers = [Drivers(self._head.settings.driver) for _ in self._matched]
        for drivers, found in zip(self._drivers, self._channel.listeners()):
            drivers.update(found)
        self._position, self._until, self.problem = list(self._head.home), 0.0, ""
        self._save()
        self._head.assume_home()

    def hear(self, foreign: Foreign) -> None:
        """Take in someone else's command. One that names no joint leaves the head anywhere."""
        settings = self._head.settings
        now, values = time.monotonic(), foreign.values
        cut_short = now < self._until or foreign.duration == math.inf
        for axis, name in enumerate((settings.pan_joint, settings.tilt_joint)):
            value = values.get(name, None if cut_short else self._position[axis])
            self._position[axis] = value if value is not None and math.isfinite(value) else None
        self._cause, self._heard = "Someone else moved it, and did not say where to.", True
        self._duration = foreign.duration if foreign.duration < math.inf else 0.0
        self._until = now + self._duration
        if self._drivers:
            self._apply()

    def note(self, command: Command) -> None:
        """Take in a command of ours, before it is sent."""
        self._position = list(map(float, command.positions[-1]))
        self._duration = 0.0 if self._head.settings.streamed else command.times[-1]
        self._until, before = time.monotonic() + self._duration, self._unsaved
        if not self._save() and not before:
            self._head.lose(self._cause, brake=True)

    def _recall(self, topics: int) -> bool:
        """Read what the last run left. False if a driver that is new to us may not be at home."""
        name, heard = self._head.settings.driver, self._position
        self._drivers = [Drivers(name) for _ in range(topics)]
        if self._heard and None not in heard:
            return False
        self._cause = self._cause or "It was not known when the last run ended."
        try:
            record = self._store.read()
        except ValueError:
            self._cause = f"{self._store.path} is damaged or out of date."
            return False
        if not self._save(record):
            return False
        if record is not None:
            known = record.drivers + [{}] * topics
            self._drivers = [Drivers(name, each) for each in known[:topics]]
            self._duration, self._until = record.duration, record.until
            self._position = list(record.position)
        if self._heard:
            self._position = heard
        return not self._heard

    def _apply(self) -> None:
        (pan, tilt), before = self._position, self._unsaved
        if (not self._save() and not before) or pan is None or tilt is None:
            self._head.lose(self._cause)
        else:
            left = min(max(self._until - time.monotonic(), 0.0), self._duration)
            self._head.assume((pan, tilt), left)

    def _save(self, record: Record | None = None) -> bool:
        drivers = [each.known for each in self._drivers]
        try:
            self._store.write(
                record or Record(self._position, drivers, self._duration, self._until)
            )
        except OSError as error:
            self._cause = f"{self._store.path} cannot be written ({error.strerror}): set ROS_HOME."
            self._unsaved = True
            return False
        self._unsaved = False
        return True
