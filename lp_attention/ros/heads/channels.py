"""The topics or the action through which commands reach a head's controller."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from rclpy.duration import Duration

from lp_attention.core.errors import InputError
from lp_attention.ros.heads.drivers import Listeners
from lp_attention.ros.heads.formats import UNKNOWN_MOVE, Foreign, read_foreign
from lp_attention.ros.heads.goals import GoalWatch, new_goal_id
from lp_attention.ros.heads.inputs import LastingInputs
from lp_attention.ros.interface import COMMANDS, TILT_COMMAND, Topic
from lp_attention.ros.runtime.inputs import installed, message_type
from lp_attention.ros.runtime.node import BaseNode

_DELIVERY = 0.3
"""Seconds that the last command gets to leave the process."""
_UNANSWERED_KEPT, _ECHOES_KEPT = 16, 64


def command_topics(node: BaseNode) -> list[Topic]:
    """The topic or action of the node's kind of head, or for `float64`, pan's and tilt's."""
    kind, given = node.settings.head.command, node.settings.topics.command
    topics = [COMMANDS[kind], TILT_COMMAND] if kind == "float64" else [COMMANDS[kind]]
    if not installed(topics[0]):
        package = topics[0].type.partition("/")[0]
        raise InputError(f"head.command {kind!r} needs {package}. Install it with rosdep.")
    names = given.replace(",", " ").split() or [topic.name for topic in topics]
    if len(names) != len(topics):
        wanted = "two topics, pan's first, with a comma between" if topics[1:] else "one name"
        raise InputError(
            f"With head.command {kind!r}, topics.command takes {wanted}: not {given!r}."
        )
    return [topic._replace(name=name) for topic, name in zip(topics, names)]


class TopicChannel:
    """Command topics. `on_foreign` gets anyone else's command on them."""

    def __init__(
        self,
        node: BaseNode,
        inputs: BaseNode | LastingInputs,
        on_foreign: Callable[[Foreign], None],
    ) -> None:
        self._node, self._on_foreign, self._topics = node, on_foreign, command_topics(node)
        self._publishers = list(map(node.advertise, self._topics))
        self._awaited: list[deque[Any]] = [deque(maxlen=_ECHOES_KEPT) for _ in self._topics]
        """What we sent on each topic, and have not heard ourselves yet."""
        self._echoes = [
            inputs.listen(topic, partial(self._on_echo, index), depth=_ECHOES_KEPT)
            for index, topic in enumerate(self._topics)
        ]
        self.name = self._echoes[0].name
        self.goals: GoalWatch | None = None
        if node.settings.head.command == "trajectory":
            # joint_trajectory_controller takes goals on an action beside its topic.
            action = f"{self.name.rpartition('/')[0]}/follow_joint_trajectory"
            self.goals = GoalWatch(inputs, action, lambda: on_foreign(UNKNOWN_MOVE))

    def problem(self) -> str:
        """Why commands do not reach a controller, or nothing."""
        for publisher, echo in zip(self._publishers, self._echoes):
            if publisher.get_subscription_count() < 2:
                return f"No controller subscribes to {echo.name}. Check head.command and the topic."
        return ""

    def matched(self) -> list[int]:
        """For each topic, how many other subscriptions get what is sent now. It is quick."""
        return [publisher.get_subscription_count() - 1 for publisher in self._publishers]

    def listeners(self) -> list[Listeners]:
        """For each topic, the other nodes' subscriptions."""
        find = self._node.get_subscriptions_info_by_topic
        return [_others(self._node, find(echo.name)) for echo in self._echoes]

    def send(self, messages: list[Any]) -> None:
        for publisher, awaited, message in zip(self._publishers, self._awaited, messages):
            awaited.append(message)
            publisher.publish(message)

    def flush(self) -> None:
        """Wait a moment for the last command to arrive."""
        with suppress(NotImplementedError):
            for publisher in self._publishers:
                publisher.wait_for_all_acked(Duration(seconds=_DELIVERY))

    def _on_echo(self, index: int, message: Any) -> None:
        """Each message of ours comes back once, in order. Its value does not say whose it is."""
        awaited = self._awaited[index]
        while awaited:
            if awaited.popleft() == message:
                return
        # Those of ours that follow this one reach the driver after it, and so are heard as well.
        self._on_foreign(read_foreign(message, index, self._node.settings.head, self._node.now()))


class ActionChannel:
    """Sends FollowJointTrajectory goals. A new goal replaces the last, so none is cancelled.

    It calls the action's goal service itself. An ActionClient would deserialise all the feedback,
    and the server's whole list of goals at every change.
    """

    def __init__(
        self,
        node: BaseNode,
        inputs: BaseNode | LastingInputs,
        on_foreign: Callable[[Foreign], None],
    ) -> None:
        self._on_foreign = on_foreign
        (topic,) = command_topics(node)
        # ROS does not remap an action by its own name before Kilted.
        self._node, self.name = node, node.resolved(topic.name)
        self._service = message_type(topic).Impl.SendGoalService
        self._client = node.create_client(self._service, f"{self.name}/_action/send_goal")
        self.goals = GoalWatch(inputs, self.name, lambda: on_foreign(UNKNOWN_MOVE))
        self._unanswered: deque[Any] = deque()
        self._sent_at = 0.0

    def problem(self) -> str:
        """Why commands do not reach a controller, or nothing."""
        ready = self.goals.served and self._client.service_is_ready()
        return "" if ready else f"Nobody serves the action {self.name}."

    def matched(self) -> list[int]:
        """Whether a server gets what is sent now."""
        return [int(self._client.service_is_ready())]

    def listeners(self) -> list[Listeners]:
        """The server, by its status publisher."""
        found = self._node.get_publishers_info_by_topic(f"{self.name}/_action/status")
        return [_others(self._node, found)]

    def send(self, messages: list[Any]) -> None:
        request = self._service.Request()
        request.goal_id.uuid, request.goal.trajectory = list(new_goal_id()), messages[0]
        answer = self._client.call_async(request)
        answer.add_done_callback(self._on_answer)
        self._unanswered.append(answer)
        if len(self._unanswered) > _UNANSWERED_KEPT:
            self._client.remove_pending_request(self._unanswered.popleft())
        self._sent_at = time.monotonic()

    def flush(self) -> None:
        """Wait a moment for the last goal to arrive."""
        time.sleep(max(0, self._sent_at + _DELIVERY - time.monotonic()))

    def _on_answer(self, answer: Any) -> None:
        if answer.result() is not None and not answer.result().accepted:
            self._node.complain(
                self.name,
                "a goal was rejected. Check the joints' names, that the controller is active, "
                "and head.command_rate.",
            )
            if not self._node.settings.head.feedback:
                self._on_foreign(UNKNOWN_MOVE)


Channel = TopicChannel | ActionChannel


def _others(node: BaseNode, endpoints: list[Any]) -> Listeners:
    ours = node.get_name(), node.get_namespace()
    return {
        bytes(each.endpoint_gid).hex(): f"{each.node_namespace.rstrip('/')}/{each.node_name}"
        for each in endpoints
        if (each.node_name, each.node_namespace) != ours
    }
