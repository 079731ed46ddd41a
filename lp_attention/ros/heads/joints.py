"""The subscription to joint states."""

from __future__ import annotations

from typing import Any

from lp_attention.head.head import Head
from lp_attention.ros.interface import JOINT_STATES
from lp_attention.ros.messages import seconds
from lp_attention.ros.runtime.inputs import Input
from lp_attention.ros.runtime.node import BaseNode


class JointInput(Input):
    """Gives a head its joint states."""

    def __init__(self, node: BaseNode, head: Head) -> None:
        topic = JOINT_STATES._replace(name=node.settings.topics.joint_states)
        node.resolved(topic.name)
        super().__init__(node, topic, self._on_joints, depth=50)
        self.wanted, self._head = head.settings.feedback, head
        node.add_input(self)

    def drain(self) -> None:
        """Take what has come, without the executor."""
        if (message := self._take()) is not None:
            self._receive(message)

    def _on_joints(self, message: Any) -> None:
        stamp = seconds(message.header.stamp)
        self._head.add_joints(message.name, message.position, stamp, self._node.now())
