"""Giving gaze the voices and the requests that a bag holds, as gaze_controller would."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.core.errors import InputError
from lp_attention.gaze.gaze import Gaze
from lp_attention.head.clock import StreamClock
from lp_attention.wire.requests import read_priority, rotation_matrix

REQUEST_TYPES = {
    "voice": "geometry_msgs/msg/PoseStamped",
    "priority": "std_msgs/msg/String",
    "attend": "std_msgs/msg/UInt32",
    "look_at": "geometry_msgs/msg/PointStamped",
}
_LONGEST_CHAIN = 100


class BagRequests:
    """Of TF it knows only the fixed frames. Set `optical_frame` to that of the last picture."""

    def __init__(self, base_frame: str) -> None:
        self.optical_frame, self._base = "", base_frame.lstrip("/")
        self._clock = StreamClock()
        self._parents: dict[str, tuple[str, Floats]] = {}

    def add_fixed_frames(self, message: Any) -> None:
        """Take in a TFMessage of /tf_static."""
        for each in message.transforms:
            move, shift = np.eye(4), each.transform.translation
            move[:3, :3] = rotation_matrix(each.transform.rotation)
            move[:3, 3] = shift.x, shift.y, shift.z
            self._parents[each.child_frame_id.lstrip("/")] = each.header.frame_id.lstrip("/"), move

    def apply(self, kind: str, message: Any, now: float, gaze: Gaze) -> None:
        """Act on a message of one of `REQUEST_TYPES`, which was recorded at `now`."""
        if kind == "priority":
            gaze.set_priority(*read_priority(message.data))
        elif kind == "attend":
            gaze.attend(message.data)
        elif kind == "look_at":
            optical, move = self._route(message.header.frame_id)
            point = move @ (message.point.x, message.point.y, message.point.z, 1)
            gaze.look_at(point[:3].tolist(), now, optical=optical)
        else:
            optical, move = self._route(message.header.frame_id or self._base)
            direction = move[:3, :3] @ rotation_matrix(message.pose.orientation)[:, 0]
            x, y, _ = gaze.pose.turn(*direction) if optical else direction
            stamp = message.header.stamp
            offset = gaze.head.body.clock.offset
            heard = self._clock.take(stamp.sec + stamp.nanosec * 1e-9, now, like=offset)
            gaze.hear(math.atan2(y, x), heard - offset)

    def _route(self, frame: str) -> tuple[bool, Floats]:
        """Whether a frame is fixed to the camera rather than the base, and its pose in that one."""
        root, pose = self._rooted(frame)
        for optical, known in enumerate((self._base, self.optical_frame)):
            known_root, known_pose = self._rooted(known)
            if known and known_root == root:
                return bool(optical), np.linalg.inv(known_pose) @ pose
        raise InputError(f"frame {frame!r} is fixed to neither {self._base} nor the camera.")

    def _rooted(self, frame: str) -> tuple[str, Floats]:
        frame, pose = frame.lstrip("/"), np.eye(4)
        for _ in range(_LONGEST_CHAIN):
            if frame not in self._parents:
                break
            frame, move = self._parents[frame]
            pose = move @ pose
        return frame, pose
