"""The operator's pause, which gaze_controller keeps for all the nodes of its namespace."""

from __future__ import annotations

import math
import os
import time
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir
from typing import Any
from urllib.parse import quote

from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from lp_attention.ros import interface
from lp_attention.ros.runtime.node import BaseNode

_DISCOVERY = 3.0
"""Seconds in which another gaze_controller's pause would have reached us."""


class Pause:
    """Serves `pause` and `resume`. An empty file carries a pause through a restart."""

    def __init__(self, node: BaseNode) -> None:
        self._node, self._publisher = node, node.advertise(interface.PAUSED)
        self._ours, self._announce_at = False, time.monotonic() + _DISCOVERY
        domain = os.environ.get("ROS_DOMAIN_ID") or 0
        name = quote(f"{domain}{node.resolved('~')}", safe="")[-200:] + ".paused"
        home = Path(os.environ.get("ROS_HOME") or Path.home() / ".ros").expanduser()
        # The second is for a robot whose home folder is read-only.
        self._marks = home / "lp_attention" / name, Path(gettempdir(), f"lp_attention.{name}")
        node.create_service(Trigger, interface.PAUSE.name, lambda _, r: self._answer(True, r))
        node.create_service(Trigger, interface.RESUME.name, lambda _, r: self._answer(False, r))
        if self._marked:
            self._set(True)
            resume = node.resolved(interface.RESUME.name)
            node.get_logger().warning(f"Still paused, as when it last ran. Call {resume} to go on.")

    def hear(self, paused: bool) -> None:
        """Take in a word on the topic. Only our own `resume` ends our own pause."""
        if self._ours and not paused:
            # The other nodes have heard this too.
            self._publisher.publish(Bool(data=True))
            return
        if paused:
            self._announce_at = math.inf
        self._node.hold(operator=paused)

    def poll(self) -> None:
        """Nodes that outlived another's pause cannot hear otherwise that it is gone."""
        if time.monotonic() > self._announce_at:
            self._announce_at = math.inf
            self._publisher.publish(Bool(data=False))

    @property
    def _marked(self) -> bool:
        return any(map(os.path.lexists, self._marks))

    def _answer(self, paused: bool, response: Any) -> Any:
        # First, since braking takes a while.
        for mark in self._marks:
            with suppress(OSError):
                if not paused:
                    mark.unlink()
                elif not self._marked:
                    mark.parent.mkdir(parents=True, exist_ok=True)
                    mark.touch()
        self._set(paused)
        response.success, response.message = True, "paused" if paused else "running"
        if self._marked != paused:
            response.message += f", but only until a restart: {self._marks[0]} cannot be changed."
            self._node.get_logger().warning(response.message)
        return response

    def _set(self, paused: bool) -> None:
        self._ours = paused
        self.hear(paused)
        self._publisher.publish(Bool(data=paused))
