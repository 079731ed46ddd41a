"""The simulated head's controller, which accepts and refuses what the real ones do."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pair
from lp_attention.head.trajectory import Command
from lp_attention.ros.heads.channels import command_topics
from lp_attention.ros.messages import seconds
from lp_attention.ros.runtime.inputs import message_type
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.sim.head import SimulatedHead


class SimController:
    """Takes commands of the kind `head.command`. `head` returns the head at the present moment."""

    def __init__(self, node: BaseNode, head: Callable[[], SimulatedHead]) -> None:
        self._node, self._head, self._settings = node, head, node.settings.head
        self.commands = 0
        kind = self._settings.command
        if kind == "action":
            from rclpy.action import ActionServer

            (topic,) = command_topics(node)
            name = node.resolved(topic.name)
            self._server = ActionServer(node, message_type(topic), name, self._on_goal)
        elif kind == "float64":
            self._goal = list(self._settings.forward)
            for axis, topic in enumerate(command_topics(node)):
                node.listen(topic, partial(self._on_value, axis), depth=10)
        elif kind != "none":
            callbacks = {
                "trajectory": self._follow,
                "position_array": self._on_positions,
                "joint_state": self._on_joint_state,
            }
            node.listen(command_topics(node)[0], callbacks[kind], depth=10)

    def _on_goal(self, handle: Any) -> Any:
        before, name = self.commands, self._node.settings.head.command
        self._node.guarded(name, self._follow, handle.request.trajectory)
        handle.succeed() if self.commands > before else handle.abort()
        return self._server.action_type.Result()

    def _follow(self, trajectory: Any) -> None:
        names, points = list(trajectory.joint_names), trajectory.points
        times = [seconds(point.time_from_start) for point in points]
        if not times or times[0] < 0 or any(a >= b for a, b in pairwise(times)):
            raise InputError("a trajectory needs points at strictly rising times.")
        positions = [self._pair(names, point.positions) for point in points]
        timed = all(point.velocities for point in points)
        velocities = [self._pair(names, point.velocities) for point in points] if timed else []
        if self._settings.command == "action" and not self._settings.waypoints:
            self._go(positions[-1], velocities[-1] if timed else None)
        elif timed and any(velocities[-1]):
            raise InputError("the velocity of a trajectory's last point must be zero.")
        else:
            self._head().follow(Command(times, positions, velocities))
            self.commands += 1

    def _on_positions(self, message: Any) -> None:
        self._go(self._pair([], message.data), None)

    def _on_value(self, axis: int, message: Any) -> None:
        goal = self._pair([], [message.data if i == axis else x for i, x in enumerate(self._goal)])
        self._goal = list(goal)
        self._go(goal, None)

    def _on_joint_state(self, message: Any) -> None:
        speeds = self._pair(message.name, message.velocity) if message.velocity else None
        self._go(self._pair(message.name, message.position), speeds)

    def _go(self, goal: Pair, speeds: Pair | None) -> None:
        head = self._head()
        if speeds is None:
            head.move_to(goal)
        elif min(speeds) <= 0:
            raise InputError(f"speeds must be positive, not {speeds}.")
        else:
            head.move_at(goal, speeds)
        self.commands += 1

    def _pair(self, names: Sequence[str], values: Sequence[float]) -> Pair:
        ours = [self._settings.pan_joint, self._settings.tilt_joint]
        if len(values) != 2 or sorted(names or ours) != sorted(ours):
            raise InputError(f"a command needs one value each for {' and '.join(ours)}.")
        if not math.isfinite(sum(values)):
            raise InputError("a command's values must be finite.")
        pan, tilt = values if list(names or ours) == ours else values[::-1]
        return pan, tilt
