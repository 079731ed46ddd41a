"""The `point_head` action: a `look_at` that says how it goes."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from lp_attention.core.errors import InputError
from lp_attention.gaze.gaze import Gaze
from lp_attention.gaze.request import Progress, Request
from lp_attention.gaze.tuning import POLICY
from lp_attention.ros.heads.link import HeadLink
from lp_attention.ros.interface import POINT_HEAD
from lp_attention.ros.messages import seconds
from lp_attention.ros.runtime.inputs import message_type
from lp_attention.ros.runtime.node import BaseNode


@dataclass
class _Goal:
    handle: Any
    ended: Any
    """A future, for which the goal's coroutine waits."""
    received: float
    request: Request | None = None


class PointHeadServer:
    """Serves one goal at a time. Its result is empty, so a reason goes to the diagnostics."""

    def __init__(
        self,
        node: BaseNode,
        gaze: Gaze,
        link: HeadLink,
        request_for: Callable[[Any, float], Request | None],
    ) -> None:
        self._node, self._gaze, self._link, self._request_for = node, gaze, link, request_for
        self._type = message_type(POINT_HEAD)
        self._goal: _Goal | None = None
        # ROS does not remap an action by its own name before Kilted.
        self._name = node.resolved(POINT_HEAD.name)
        self._server = ActionServer(
            node,
            self._type,
            self._name,
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
            result_timeout=10,
        )

    def update(self) -> None:
        """Report on the goal, if there is one, and end it when that is due."""
        if self._goal is not None:
            try:
                self._advance(self._goal, self._node.now())
            except InputError as error:
                self.abort(str(error))

    def abort(self, reason: str) -> None:
        """End the goal, if there is one, as failed."""
        if self._goal is not None:
            self._node.complain(self._name, reason)
            self._end(self._goal.handle.abort)

    async def _execute(self, handle: Any) -> Any:
        if self._goal is not None:
            self._end(self._goal.handle.abort)
        self._goal = goal = _Goal(handle, Future(executor=self._node.executor), time.monotonic())
        if self._node.paused:
            self.abort("The pipeline is paused. Resume it first.")
        self._node.guarded(self._name, self.update)
        await goal.ended
        return self._type.Result()

    def _advance(self, goal: _Goal, now: float) -> None:
        if goal.handle.is_cancel_requested:
            if goal.request and goal.request.is_active(now):
                self._gaze.cancel_request()
            self._end(goal.handle.canceled)
            return
        request = goal.request or self._request_for(goal.handle.request.target, goal.received)
        if request is None:
            return
        goal.handle.publish_feedback(self._type.Feedback(pointing_angle_error=request.error(now)))
        if reason := request.out_of_reach(now):
            raise InputError(reason)
        if goal.request is None:
            goal.request = request
            self._gaze.start(request, now, self._speed_for(goal.handle.request, request, now))
            self._link.steer(now)
        if request.progress is Progress.ARRIVED:
            self._end(goal.handle.succeed)
        elif request.progress is Progress.CANCELLED:
            raise InputError("Another request, or a change of mode, took the head.")
        elif request.progress is Progress.FAILED or request.waited(now) > POLICY.request_patience:
            head = self._gaze.head
            cause = head.explain(fault, now) if (fault := head.fault(now)) else self._link.problem()
            if request.is_active(now):
                self._gaze.cancel_request()
            raise InputError(f"The head did not get there. {cause}")

    def _speed_for(self, wishes: Any, request: Request, now: float) -> float:
        """The speed limit that a goal's `max_velocity` and `min_duration` amount to."""
        speed = wishes.max_velocity if wishes.max_velocity > 0 else math.inf
        duration = seconds(wishes.min_duration)
        return min(speed, request.speed_for(duration, now)) if duration > 0 else speed

    def _end(self, outcome: Callable[[], None]) -> None:
        goal, self._goal = self._goal, None
        assert goal is not None
        outcome()
        goal.ended.set_result(None)
