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
from lp_attention.ros.heads.channels import ActionChannel, Channel, TopicChannel
from lp_attention.ros.heads.description import read_description
from lp_attention.ros.heads.formats import Foreign, command_messages
from lp_attention.ros.heads.inputs import LastingInputs
from lp_attention.ros.heads.whereabouts import Whereabouts
from lp_attention.ros.interface import DESCRIPTION, JOINT_STATES, ODOMETRY
from lp_attention.ros.messages import seconds
from lp_attention.ros.runtime.inputs import installed
from lp_attention.ros.runtime.node import BaseNode

_LONGEST_BRAKE = 3.0
"""Seconds for which a pause or an exit waits for the head to stop."""
_SLOW_FRAMES = 0.045
"""Seconds between frames above which a moving head is steered from a timer as well."""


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
            wanted=head.settings.feedback,
        )
        self._motion = [self.joints]
        if odometry and installed(ODOMETRY):
            self._motion.append(node.listen_in_batches(ODOMETRY, self._on_odometry))
        node.listen(DESCRIPTION, self._on_description)
        self._channel: Channel | None = None
        self._lasting: LastingInputs | None = None
        self._whereabouts: Whereabouts | None = None
        self._simulated = False
        if head.settings.command == "none":
            return
        head.connect(False)
        self._lasting = None if head.settings.feedback else LastingInputs(node)
        kind = ActionChannel if head.settings.command == "action" else TopicChannel
        self._channel = kind(node, self._lasting or node, self._give_way)
        if self._lasting:
            self._whereabouts = Whereabouts(head, self._channel)
            self._lasting.add_input(self._whereabouts)
        self._timer, self._ticking = node.every(PATH.stream_period, self._tick), True
        self._steered, self._steer_gap = -math.inf, math.inf
        node.add_input(self)

    def problem(self) -> str:
        """Why commands do not reach a controller, or nothing."""
        problem = self._channel.problem() if self._channel else ""
        return problem or (self._whereabouts.problem if self._whereabouts else "")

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
        if self._whereabouts:
            self._whereabouts.assume_home()

    def brake(self) -> None:
        """Stop the head, and wait until it has stopped: nothing is heard or sent afterwards."""
        node, head, began = self._node, self._head, time.monotonic()
        start = node.now()
        while self._channel and (elapsed := time.monotonic() - began) < _LONGEST_BRAKE:
            self.read_motion()
            # A simulator's clock cannot advance while we block, so count real time from it.
            now = start + elapsed
            self._send(lambda now: head.drive(None, now), now)
            if not head.busy(now):
                break
            time.sleep(PATH.stream_period)

    def finish(self) -> None:
        """Brake, and see that the command leaves before the process does."""
        if not self._node.paused:
            self.brake()
        if self._channel and self.commands:
            self._channel.flush()
        if self._lasting:
            self._lasting.close()

    def poll(self) -> None:
        """Follow the controller's coming and going."""
        self._simulated = self._node.get_parameter("use_sim_time").value
        self._connect()
        if not self._ticking and abs(self._node.now() - self._steered) > _SLOW_FRAMES:
            self._tick()

    def close(self) -> None:
        """After a pause, the controller is looked for afresh."""
        self._head.connect(False)

    def _connect(self) -> None:
        channel, whereabouts = self._channel, self._whereabouts
        assert channel is not None
        informed = channel.goals is None or channel.goals.informed
        placed = whereabouts is None or whereabouts.ready
        self._head.connect(informed and placed and not channel.problem())

    def _tick(self) -> None:
        self.read_motion()
        self._drive(self._node.now())

    def _drive(self, now: float) -> None:
        if self._node.paused:
            return
        head, goals = self._head, self._channel and self._channel.goals
        head.occupied = bool(goals and goals.occupied)
        self._send(self._command, now)
        # Waking the process costs more than steering does, so the timer runs only when it must.
        slow = max(self._steer_gap, abs(now - self._steered)) > _SLOW_FRAMES
        if (ticking := head.busy(now) and (head.settings.streamed or slow)) != self._ticking:
            self._ticking = ticking
            self._timer.reset() if ticking else self._timer.cancel()

    def _send(self, ask: Callable[[float], Command | None], now: float) -> None:
        if self._whereabouts:
            if not self._whereabouts.may_send():
                return
            if not self._whereabouts.ready:
                self._head.connect(False)
        # A simulated controller keeps the simulator's time, however fast that runs.
        self._head.steady_time = None if self._simulated else time.monotonic()
        if (command := ask(now)) is not None and self._channel:
            if self._whereabouts:
                self._whereabouts.note(command)
            self._channel.send(command_messages(command, self._head, self._node.get_clock()))
            self.commands += 1

    def _give_way(self, foreign: Foreign) -> None:
        head = self._head
        names, last = head.body.named_joints, head.setpoint or head.body.reported
        if foreign.values and foreign.values.keys().isdisjoint(names) and head.settings.streamed:
            # The driver's other servos are no concern of ours.
            return
        head.give_way(self._node.now())
        if self._whereabouts:
            self._whereabouts.hear(foreign)
        elif foreign.values:
            pan, tilt = (foreign.values.get(name, value) for name, value in zip(names, last))
            head.assume((pan, tilt))
        self._on_foreign()

    def _on_joints(self, message: Any, age: float) -> None:
        stamp = seconds(message.header.stamp)
        self._head.add_joints(message.name, message.position, stamp, self._node.now() - age)

    def _on_odometry(self, message: Any, age: float) -> None:
        pose, stamp = message.pose.pose, seconds(message.header.stamp)
        place = pose.position.x, pose.position.y, yaw_of(pose.orientation)
        self._head.add_odometry(*place, stamp, self._node.now() - age)

    def _on_description(self, message: Any) -> None:
        description = read_description(message.data, self._head.settings)
        self._head.describe(description.settings)
        self._head.narrow_limits(*description.limits)
