"""Our small head's URDF and TF, which only the simulator and the bag player publish."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import Transform, TransformStamped, Vector3
from std_msgs.msg import Header, String

from lp_attention.core.geometry import Pair
from lp_attention.head.kinematics import Kinematics
from lp_attention.profiles import share_folder
from lp_attention.ros.interface import DESCRIPTION, TF
from lp_attention.ros.messages import quaternion_message
from lp_attention.ros.runtime.inputs import installed, message_type
from lp_attention.ros.runtime.node import BaseNode

_URDF_BASE = "head_base_link"


class HeadModel:
    """Does robot_state_publisher's job for one head, with any signs, offsets and camera roll."""

    def __init__(self, node: BaseNode, roll_deg: float) -> None:
        self._head, self._roll = node.settings.head, math.radians(roll_deg)
        self._kinematics = Kinematics(self._head)
        urdf = (share_folder() / "urdf" / "head.urdf").read_text(encoding="utf-8")
        self._description = node.advertise(DESCRIPTION)
        self._description.publish(String(data=urdf.replace(_URDF_BASE, self._head.base_frame)))
        self._tf = node.advertise(TF) if installed(TF) else None

    def publish(self, joints: Pair, optical_frame: str, stamp: Any) -> None:
        """The frames of the links and of the camera, if anyone listens."""
        if self._tf is None or not self._tf.get_subscription_count():
            return
        (pan, tilt), base = self._kinematics.bearing(joints), self._head.base_frame
        cp, sp, ct, st = math.cos(pan), math.sin(pan), math.cos(tilt), math.sin(tilt)
        links = [
            (base, "head_pan_link", (cp, -sp, 0, sp, cp, 0, 0, 0, 1), (0, 0, 0)),
            (
                "head_pan_link",
                "head_tilt_link",
                (ct, 0, -st, 0, 1, 0, st, 0, ct),
                self._head.tilt_offset,
            ),
            (base, optical_frame.lstrip("/"), *self._kinematics.pose(joints, self._roll)),
        ]
        transforms = [_transform(stamp, *link) for link in links if link[1] not in ("", base)]
        self._tf.publish(message_type(TF)(transforms=transforms))


def _transform(stamp: Any, parent: str, child: str, rotation: Any, origin: Any) -> Any:
    x, y, z = map(float, origin)
    turn = quaternion_message(np.array(rotation, float))
    return TransformStamped(
        header=Header(stamp=stamp, frame_id=parent),
        child_frame_id=child,
        transform=Transform(translation=Vector3(x=x, y=y, z=z), rotation=turn),
    )
