"""Who talks and who matters: the topics `voice`, `priority` and `heard`."""

from __future__ import annotations

import math
import time
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped
from std_msgs.msg import Header

from lp_attention.core.arrays import Floats
from lp_attention.core.errors import InputError
from lp_attention.gaze.gaze import Gaze
from lp_attention.head.clock import StreamClock
from lp_attention.ros import interface
from lp_attention.ros.frames import Transforms
from lp_attention.ros.messages import bearing_message, is_heard, point_message, seconds
from lp_attention.ros.runtime.node import BaseNode
from lp_attention.wire.requests import read_priority, rotation_matrix

_TF_PATIENCE = 2.0
"""Seconds. tf2 starts with the first bearing that needs it, so the first are dropped quietly."""
_BEARINGS_KEPT = 50


class Conversation:
    """Converts bearings to the base frame, and priorities from JSON."""

    def __init__(self, node: BaseNode, gaze: Gaze, transforms: Transforms) -> None:
        self._node, self._gaze, self._transforms = node, gaze, transforms
        self._optical_frame, self._clock, self._first = "", StreamClock(), math.inf
        self._heard = node.advertise(interface.HEARD)
        node.listen(interface.VOICE, self._on_voice, depth=_BEARINGS_KEPT)
        node.listen(
            interface.PRIORITY, lambda text: gaze.set_priority(*read_priority(text.data)), depth=10
        )

    def publish(self, header: Any) -> None:
        """The voice, as of the frame that gaze has just observed."""
        self._optical_frame = header.frame_id
        if (bearing := self._gaze.voice) is not None and is_heard(self._heard):
            base = Header(stamp=header.stamp, frame_id=self._node.settings.head.base_frame)
            self._heard.publish(bearing_message(bearing, base))

    def _on_voice(self, message: Any) -> None:
        direction = rotation_matrix(message.pose.orientation)[:, 0]
        self._first = min(self._first, time.monotonic())
        try:
            x, y, _ = self._in_base(direction, message.header.frame_id).tolist()
        except InputError:
            if self._transforms.listening and time.monotonic() - self._first < _TF_PATIENCE:
                return
            raise
        if math.hypot(x, y) < 1e-6:
            raise InputError("the pose's x axis points straight up or down, so it has no bearing.")
        offset = self._gaze.head.body.clock.offset
        heard = self._clock.take(seconds(message.header.stamp), self._node.now(), like=offset)
        self._gaze.hear(math.atan2(y, x), heard - offset)

    def _in_base(self, direction: Floats, frame: str) -> Floats:
        base = self._node.settings.head.base_frame
        header, frames = Header(frame_id=frame or base), [base, self._optical_frame]
        (found, tail), (_, tip) = (
            self._transforms.express(PointStamped(header=header, point=point_message(end)), frames)
            for end in (0 * direction, direction)
        )
        direction = np.subtract(tip, tail)
        return direction if found == base.lstrip("/") else self._gaze.pose.matrix @ direction
