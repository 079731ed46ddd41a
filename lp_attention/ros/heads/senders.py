"""Sending commands in the form that each kind of head controller takes."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from builtin_interfaces.msg import Duration
from rclpy.duration import Duration as Timeout
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pair
from lp_attention.head.trajectory import Command
from lp_attention.ros.interface import COMMANDS, Topic
from lp_attention.ros.messages import time_message
from lp_attention.ros.runtime.inputs import installed, message_type
from lp_attention.ros.runtime.node import BaseNode

_GOAL_STATUS = Topic("/_action/status", "action_msgs/msg/GoalStatusArray", "")
_OUR_GOALS = b"lp_gaze"
"""The start of our goals' ids, so that those of a run that was killed are not taken for others'."""
_ACTIVE = (1, 2)
_DELIVERY_TIME = 0.3


def command_topic(node: BaseNode) -> Topic:
    """The topic or action of the node's kind of head."""
    topic = COMMANDS[node.settings.head.command]
    if not installed(topic):
        package = topic.type.partition("/")[0]
        raise InputError(
            f"head.command {node.settings.head.command!r} needs {package}. Install it with rosdep."
        )
    return topic._replace(name=node.settings.topics.command or topic.name)


def trajectory_message(joints: list[str], command: Command) -> Any:
    """Its stamp is zero, which starts the move on receipt; a bag's would be rejected as past."""
    points = [
        JointTrajectoryPoint(
            positions=list(map(float, position)),
            velocities=list(map(float, velocity)),
            time_from_start=time_message(time, Duration),
        )
        for time, position, velocity in zip(*command)
    ]
    return JointTrajectory(joint_names=joints, points=points)


class TopicChannel:
    """A command topic, which also notices the commands of others."""

    def __init__(self, node: BaseNode, on_foreign: Callable[[], None]) -> None:
        topic = command_topic(node)
        self._node, self._on_foreign = node, on_foreign
        self._publisher = node.advertise(topic)
        self._sent: deque[Any] = deque(maxlen=64)
        self._echo = node.listen(topic, self._on_echo, depth=20)

    def problem(self) -> str:
        """Why commands do not reach a controller, or nothing."""
        if self._publisher.get_subscription_count() > 1:
            return ""
        return f"No controller subscribes to {self._echo.name}. Check head.command and the topic."

    def publish(self, message: Any) -> None:
        self._sent.appendleft(message)
        self._publisher.publish(message)

    def flush(self) -> None:
        """Wait a moment for the last command to arrive."""
        with suppress(NotImplementedError):
            self._publisher.wait_for_all_acked(Timeout(seconds=_DELIVERY_TIME))

    def _on_echo(self, message: Any) -> None:
        if message not in self._sent:
            self._on_foreign()


class ActionChannel:
    """A FollowJointTrajectory client. A new goal replaces the last, so none is cancelled."""

    def __init__(self, node: BaseNode, on_foreign: Callable[[], None]) -> None:
        from rclpy.action import ActionClient

        topic = command_topic(node)
        # ROS does not remap an action by its own name before Kilted.
        self._name, self._type = node.resolved(topic.name), message_type(topic)
        self._node, self._on_foreign = node, on_foreign
        self._client = ActionClient(node, self._type, self._name)
        self._sent_at = 0.0
        node.listen(_GOAL_STATUS._replace(name=self._name + _GOAL_STATUS.name), self._on_status)

    def problem(self) -> str:
        """Why commands do not reach a controller, or nothing."""
        return "" if self._client.server_is_ready() else f"Nobody serves the action {self._name}."

    def publish(self, trajectory: Any) -> None:
        from unique_identifier_msgs.msg import UUID

        if self._client.server_is_ready():
            name = UUID(uuid=list(_OUR_GOALS + os.urandom(16 - len(_OUR_GOALS))))
            goal = self._type.Goal(trajectory=trajectory)
            self._client.send_goal_async(goal, goal_uuid=name).add_done_callback(self._on_answer)
            self._sent_at = time.monotonic()

    def flush(self) -> None:
        """Wait a moment for the last goal to arrive."""
        time.sleep(max(0, self._sent_at + _DELIVERY_TIME - time.monotonic()))

    def _on_answer(self, answer: Any) -> None:
        if not answer.result().accepted:
            self._node.complain(
                self._name,
                "a goal was rejected. Check the joints' names, that the controller is active, "
                "and head.command_rate.",
            )

    def _on_status(self, message: Any) -> None:
        if any(
            goal.status in _ACTIVE and not bytes(goal.goal_info.goal_id.uuid).startswith(_OUR_GOALS)
            for goal in message.status_list
        ):
            self._on_foreign()


def position_message(kind: str, joints: list[str], position: Pair, speeds: Pair, stamp: Any) -> Any:
    """One position, for `position_array` or `joint_state`."""
    values = list(map(float, position))
    if kind == "position_array":
        return Float64MultiArray(data=values)
    message = JointState(name=joints, position=values, velocity=list(map(float, speeds)))
    message.header.stamp = stamp
    return message
