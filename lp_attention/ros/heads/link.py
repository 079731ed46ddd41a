"""All that passes between a `Head` and the robot."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

from lp_attention.core.errors import InputError
from lp_attention.head.head import Head
from lp_attention.head.trajectory import Command
from lp_attention.head.tuning import PATH
from lp_attention.media.replay import yaw_of
from lp_attention.ros.heads.channels import ActionChannel, TopicChannel
from lp_attention.ros.heads.description import read_limits
from lp_attention.ros.heads.formats import command_messages
from lp_attention.ros.heads.last_position import LastPosition
from lp_attention.ros.interface import DESCRIPTION, JOINT_STATES, ODOMETRY
from lp_attention.ros.messages import seconds
from lp_attention.ros.runtime.inputs import installed
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.wire.joint_states import read_joint_state

_LONGEST_BRAKE = 3.0
"""Seconds for which a pause or an exit waits for the head to stop."""
_SLOW_FRAMES = 0.045
"""Seconds between frames above which a moving head is steered from a timer as well."""
_DISCOVERY = 1.0
"""Seconds after one subscriber is found in which the others are."""


class HeadLink:
    """Feeds a head its joints and the robot's limits, and sends what `command` returns.

    `on_foreign` is called when someone else commands the head.
    """

    def __init__(
        self,
        node: BaseNode,
        head: Head,
        command: Callable[[float], Command | None],
        on_foreign: Callable[[], None] = lambda: None,
        *,
        odometry: bool = False,
    ) -> None:
        self._node, self._head, self._command, self._on_foreign = node, head, command, on_foreign
        self.commands = 0
        self.joints = node.listen_in_batches(
            JOINT_STATES._replace(name=node.settings.topics.joint_states),
            self._on_joints,
            names=list(head.body.named_joints),
            raw=True,
            wanted=head.settings.feedback,
        )
        self._motion = [self.joints]
        if odometry and installed(ODOMETRY):
            self._motion.append(node.listen_in_batches(ODOMETRY, self._on_odometry))
        node.listen(DESCRIPTION, self._on_description)
        self._channel: ActionChannel | TopicChannel | None = None
        self._record: LastPosition | None = None
        self._receivers: set[str] = set()
        self._found, self._placed = math.inf, head.settings.feedback
        if head.settings.command == "none":
            return
        action = head.settings.command == "action"
        self._channel = ActionChannel(node) if action else TopicChannel(node, self._give_way)
        if not head.settings.feedback:
            self._record = LastPosition(self._channel.name)
        self._timer, self._ticking = node.every(PATH.stream_period, self._tick), True
        self._steered, self._steer_gap = -math.inf, math.inf
        node.add_input(self)

    def problem(self) -> str:
        """Why commands do not reach a controller, or nothing."""
        return self._channel.problem() if self._channel else ""

    def read_motion(self) -> None:
        """Take in the joint states and odometry that have come. They wake nobody by themselves."""
        for source in self._motion:
            source.drain()

    def steer(self, now: float) -> None:
        """Send a new command at once, if there is one. A stream keeps to its timer."""
        if self._channel and not (self._head.settings.streamed and self._head.busy(now)):
            self._steered, self._steer_gap = now, now - self._steered
            self._drive(now)

    def assume_home(self) -> None:
        """Take it that a head without feedback is at `head.forward`. InputError if it has any."""
        if self._head.settings.feedback:
            raise InputError("This head reports its joints, so its position is not assumed.")
        self._head.assume_home()
        self._placed = True

    def brake(self) -> None:
        """Stop the head, and wait until it has stopped: nothing is heard or sent afterwards."""
        node, head, began = self._node, self._head, time.monotonic()
        start = node.now()
        while self._channel and (elapsed := time.monotonic() - began) < _LONGEST_BRAKE:
            self.read_motion()
            # A simulator's clock cannot advance while we block, so count real time from it.
            now = start + elapsed
            self._send(head.drive(None, now))
            if not head.busy(now):
                break
            time.sleep(PATH.stream_period)

    def finish(self) -> None:
        """Brake, and see that the command leaves before the process does."""
        if not self._node.paused:
            self.brake()
        if self._channel and self.commands:
            self._channel.flush()
        if self._record:
            self._record.close()

    def poll(self) -> None:
        """Follow the controller's coming and going."""
        channel = self._channel
        assert channel is not None
        reached = not channel.problem()
        if reached and self._record:
            self._receivers = channel.receivers()
            self._placed = self._placed or self._place(self._record)
        informed = channel.goals is None or channel.goals.informed
        self._head.connect(reached and informed and self._placed)
        if not self._ticking and abs(self._node.now() - self._steered) > _SLOW_FRAMES:
            self._tick()

    def close(self) -> None:
        """After a pause, the controller is looked for afresh."""
        self._head.connect(False)

    def _place(self, record: LastPosition) -> bool:
        """Find where an earlier run left a head without feedback. False while that is open."""
        self._found = min(self._found, time.monotonic())
        if (position := record.read(self._receivers)) is not None:
            self._head.assume(position)
            return True
        return not record.path.exists() or time.monotonic() - self._found > _DISCOVERY

    def _tick(self) -> None:
        self.read_motion()
        self._drive(self._node.now())

    def _drive(self, now: float) -> None:
        head, goals = self._head, self._channel and self._channel.goals
        head.occupied = bool(goals and goals.occupied)
        if head.occupied:
            self._on_foreign()
        self._send(self._command(now))
        # Waking the process costs more than steering does, so the timer runs only when it must.
        slow = max(self._steer_gap, abs(now - self._steered)) > _SLOW_FRAMES
        if (ticking := head.busy(now) and (head.settings.streamed or slow)) != self._ticking:
            self._ticking = ticking
            self._timer.reset() if ticking else self._timer.cancel()

    def _send(self, command: Command | None) -> None:
        if command is not None and self._channel:
            self._channel.send(command_messages(command, self._head, self._node.get_clock()))
            self.commands += 1
            self._remember(*command.positions[-1])

    def _remember(self, pan: float, tilt: float) -> None:
        if self._record:
            try:
                self._record.write((pan, tilt), self._receivers)
            except OSError as error:
                text = (
                    f"{error.strerror}, so a restart will not know where the head is. Set ROS_HOME."
                )
                self._node.complain(str(self._record.path), text)

    def _give_way(self, values: dict[str, float]) -> None:
        head = self._head
        head.give_way(self._node.now())
        if self._record and (position := head.setpoint):
            names = head.settings.pan_joint, head.settings.tilt_joint
            pan, tilt = (values.get(name, value) for name, value in zip(names, position))
            head.assume((pan, tilt))
            self._placed = True
            self._remember(*head.setpoint or position)
        self._on_foreign()

    def _on_joints(self, data: bytes, age: float) -> None:
        self._head.add_joints(*read_joint_state(data), self._node.now() - age)

    def _on_odometry(self, message: Any, age: float) -> None:
        pose, stamp = message.pose.pose, seconds(message.header.stamp)
        place = pose.position.x, pose.position.y, yaw_of(pose.orientation)
        self._head.add_odometry(*place, stamp, self._node.now() - age)

    def _on_description(self, message: Any) -> None:
        self._head.narrow_limits(*read_limits(message.data, self._head.settings))
