"""What other nodes ask of gaze: `look_at`, `attend`, `home` and `point_head`."""

from __future__ import annotations

import time
from typing import Any

from std_srvs.srv import Trigger

from lp_attention.core.errors import InputError
from lp_attention.gaze.gaze import Gaze
from lp_attention.gaze.request import Request
from lp_attention.ros import interface
from lp_attention.ros.frames import Transforms
from lp_attention.ros.gaze.point_head import PointHeadServer
from lp_attention.ros.heads.link import HeadLink
from lp_attention.ros.runtime.inputs import installed
from lp_attention.ros.runtime.node import BaseNode

_TF_PATIENCE = 2.0
"""Seconds. tf2 starts with the first point that needs it, so that one waits for its transform."""


class Requests:
    """Converts each request, and steers at once."""

    def __init__(self, node: BaseNode, gaze: Gaze, link: HeadLink) -> None:
        self.optical_frame = ""
        self._node, self._gaze, self._link = node, gaze, link
        self.transforms = Transforms(node)
        self._waiting: tuple[Any, float] | None = None
        self._look_at = node.listen(interface.LOOK_AT, lambda m: self._look(m, time.monotonic()))
        node.listen(interface.ATTEND, lambda message: gaze.attend(message.data), depth=10)
        node.create_service(Trigger, interface.HOME.name, self._on_home)
        node.create_service(Trigger, interface.ASSUME_HOME.name, self._on_assume_home)
        self.action: PointHeadServer | None = None
        if installed(interface.POINT_HEAD):
            self.action = PointHeadServer(node, gaze, link, self._request_for)
        node.add_input(self)

    def poll(self) -> None:
        """Go on with whatever waits."""
        if self._waiting:
            self._node.guarded(self._look_at.name, self._look, *self._waiting)
        if self.action:
            self.action.update()

    def close(self) -> None:
        """Drop every request, for a pause or the exit."""
        self._waiting = None
        self._gaze.cancel_request()
        if self.action:
            self.action.abort("gaze_controller was paused or stopped.")

    def _request_for(self, point: Any, since: float) -> Request | None:
        """The request for a PointStamped that came at `since`; None if its transform may come."""
        base = self._node.settings.head.base_frame
        try:
            frame, place = self.transforms.express(point, [base, self.optical_frame])
        except InputError:
            if self.transforms.listening and time.monotonic() - since < _TF_PATIENCE:
                return None
            raise
        self._link.read_motion()
        return self._gaze.request_for(place, self._node.now(), optical=frame != base.lstrip("/"))

    def _look(self, point: Any, since: float) -> None:
        self._waiting = None
        if request := self._request_for(point, since):
            self._gaze.start(request, self._node.now())
            self._link.steer(self._node.now())
        else:
            self._waiting = point, since

    def _on_assume_home(self, _: Any, response: Any) -> Any:
        try:
            self._link.assume_home()
            response.success, response.message = True, "The head is taken to be at head.forward."
        except InputError as error:
            response.success, response.message = False, str(error)
        return response

    def _on_home(self, _: Any, response: Any) -> Any:
        node = self._node
        response.success, response.message = False, "gaze_controller is paused or not active."
        if not node.paused:
            self._link.read_motion()
            self._gaze.home(node.now())
            self._link.steer(node.now())
            response.success, response.message = True, self._gaze.status(node.now()).reason
        return response
