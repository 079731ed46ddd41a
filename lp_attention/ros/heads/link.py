"""All that passes between a head and the object that steers it."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from lp_attention.core.geometry import Pair, clamp
from lp_attention.head.trajectory import Command, Limits
from lp_attention.ros.heads.description import read_limits
from lp_attention.ros.heads.senders import (
    ActionChannel,
    TopicChannel,
    position_message,
    trajectory_message,
)
from lp_attention.ros.interface import DESCRIPTION, JOINT_STATES
from lp_attention.ros.messages import seconds
from lp_attention.ros.runtime.node import BaseNode

PERIOD = 0.02
_LONGEST_STRIDE = 3 * PERIOD
"""After a stall, a stream catches up by no more than this many seconds of travel at a time."""
_SLOWEST = 0.05
"""rad/s. A FLIR PTU refuses a speed near zero, and Stretch takes zero for no limit at all."""
_LONGEST_BRAKE = 2.0


class Pilot(Protocol):
    """What steers a head: gaze, or the calibration."""

    @property
    def joints(self) -> Pair: ...
    @property
    def limits(self) -> Limits: ...
    def add_joints(
        self, names: Sequence[str], positions: Sequence[float], stamp: float, now: float
    ) -> None: ...
    def narrow_limits(
        self, pan: Pair | None, tilt: Pair | None, max_speed: float | None
    ) -> None: ...
    def command(self, now: float) -> Command | None: ...
    def setpoint(self, now: float) -> Pair | None: ...
    def brake(self, now: float) -> Command | None: ...


class HeadLink:
    """Feeds a pilot the joints and the robot's limits, and sends what it commands."""

    def __init__(self, node: BaseNode, pilot: Pilot, on_foreign: Callable[[], None]) -> None:
        self._node, self._pilot, self._on_foreign = node, pilot, on_foreign
        head = self._head = node.settings.head
        self._names = [head.pan_joint, head.tilt_joint]
        self._stream: tuple[Pair, Pair, float] | None = None
        """While streaming: the last position wanted, the last one sent, and when."""
        self.commands = 0
        self._channel: ActionChannel | TopicChannel | None = None
        if head.command != "none":
            channel = ActionChannel if head.command == "action" else TopicChannel
            self._channel = channel(node, self._give_way)
        joints = JOINT_STATES._replace(name=node.settings.topics.joint_states)
        self.joint_input = node.listen(joints, self._on_joints, depth=50, wanted=head.feedback)
        node.listen(DESCRIPTION, self._on_description)
        node.every(PERIOD, self._tick)

    def problem(self) -> str:
        """Why commands do not reach a controller, or nothing."""
        return self._channel.problem() if self._channel else ""

    def steer(self, now: float) -> None:
        """Send the pilot's new command, if it has one."""
        self._send(self._pilot.command(now))
        if self._head.streamed and self._stream is None:
            # A stream begins with its path, or a stall before the next tick would make it jump.
            self._feed(now)

    def brake(self) -> None:
        """Stop the head. A streamed one is led to rest first, which blocks for that long."""
        now, began = self._node.now(), time.monotonic()
        self._send(self._pilot.brake(now))
        # A simulator's clock cannot advance while we block, so count real time from it.
        while self._stream and (elapsed := time.monotonic() - began) < _LONGEST_BRAKE:
            self._feed(now + elapsed)
            time.sleep(PERIOD)
        self._stream = None

    def close(self) -> None:
        """Brake, and see that the command leaves before the process does."""
        self.brake()
        if self._channel and self.commands:
            self._channel.flush()

    def _tick(self) -> None:
        now = self._node.now()
        self.steer(now)
        if self._stream is not None:
            self._feed(now)

    def _send(self, command: Command | None) -> None:
        if command is None or self._head.streamed:
            return
        goal, duration = command.positions[-1], max(command.times[-1], 1e-3)
        if self._head.command == "trajectory" or self._head.waypoints:
            self._publish(trajectory_message(self._names, command))
            return
        fastest = self._pilot.limits.speed
        pan, tilt = (
            min(max(abs(there - here) / duration, _SLOWEST), fastest)
            for there, here in zip(goal, self._pilot.joints)
        )
        if self._head.command == "action":
            self._publish(
                trajectory_message(self._names, Command([duration], [goal], [(pan, tilt)]))
            )
        else:
            self._publish_position(goal, (pan, tilt))

    def _feed(self, now: float) -> None:
        """A forward controller jumps to what it is sent, so every step keeps within the speed."""
        wanted, speed = self._pilot.setpoint(now), self._pilot.limits.speed
        position = wanted
        if self._stream is not None:
            unreached, sent, then = self._stream
            wanted = wanted or (unreached if unreached != sent else None)
            if now == then and wanted:
                return
            stride = speed * clamp(now - then, 0, _LONGEST_STRIDE)
            position = wanted and (
                clamp(wanted[0], sent[0] - stride, sent[0] + stride),
                clamp(wanted[1], sent[1] - stride, sent[1] + stride),
            )
        self._stream = (wanted, position, now) if wanted and position else None
        if position:
            self._publish_position(position, (speed, speed))

    def _publish_position(self, position: Pair, speeds: Pair) -> None:
        stamp = self._node.get_clock().now().to_msg()
        self._publish(position_message(self._head.command, self._names, position, speeds, stamp))

    def _publish(self, message: Any) -> None:
        if self._channel:
            self._channel.publish(message)
            self.commands += 1

    def _give_way(self) -> None:
        if self._node.settings.head.yield_time:
            self._stream = None
            self._on_foreign()

    def _on_joints(self, message: Any) -> None:
        stamp = seconds(message.header.stamp)
        self._pilot.add_joints(message.name, message.position, stamp, self._node.now())

    def _on_description(self, message: Any) -> None:
        self._pilot.narrow_limits(*read_limits(message.data, self._head))
