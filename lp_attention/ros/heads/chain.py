"""The signs and offsets of a head, from the chain of joints in a URDF.

Every joint is taken at zero. Directions are those of `head.base_frame` if the URDF has that link,
and otherwise those of its root, which by ROS's convention has x forward and z up.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element

import cv2
import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.head.settings import HeadSettings

_SQUARE = math.cos(math.radians(10))
"""Axes that are further than this from upright and from level make no pan/tilt head."""
_OTHER_SENSORS = "depth", "infra", "_ir", "imu", "gyro", "accel"
_X, _Y, _Z = np.eye(3)


def read_geometry(joints: Sequence[Element], head: HeadSettings) -> dict[str, Any]:
    """Fields of `HeadSettings`; none if the joints are no pan that carries a tilt."""
    tree = _Tree(joints)
    children = {joint.get("name"): link for link, joint in tree.joints.items()}
    pan, tilt = children.get(head.pan_joint, ""), children.get(head.tilt_joint, "")
    if not pan or pan not in tree.ancestry(tilt)[1:]:
        return {}
    base = head.base_frame.lstrip("/")
    named = base in tree.links and pan not in tree.ancestry(base)
    frame = tree.pose(base) if named else np.eye(4)
    to_base = np.linalg.inv(frame)
    pan_pose, tilt_pose = to_base @ tree.pose(pan), to_base @ tree.pose(tilt)
    up, across = pan_pose[:3, :3] @ tree.axis(pan), tilt_pose[:3, :3] @ tree.axis(tilt)
    if abs(up[2]) < _SQUARE or math.hypot(*across[:2]) < _SQUARE:
        return {}

    camera = _camera(tree, tilt) if head.camera.on_head else None
    lens = to_base @ tree.pose(camera or tilt)
    # Only an optical frame is sure to say where the camera looks.
    sight = lens[:3, 2] if camera and "optical" in camera else _X
    if sight is _X and abs(across[1]) < _SQUARE:
        return {}
    right = across * math.copysign(1, np.cross(sight, _Z) @ across)
    ahead = np.cross(_Z, right)
    left, raised = math.atan2(ahead[1], ahead[0]), math.atan2(sight[2], sight @ ahead)
    pan_sign, tilt_sign = int(math.copysign(1, up[2])), int(math.copysign(1, right @ across))

    origin = pan_pose[:3, 3] * (1, 1, not named)
    turned = _rotation(_Z, -left)
    tilt_offset = turned @ (tilt_pose[:3, 3] - origin)
    camera_offset = _rotation(_Y, raised) @ turned @ (lens[:3, 3] - tilt_pose[:3, 3])
    x, y = (frame @ (*origin, 1))[:2]
    forward = _tidy((-pan_sign * left, -tilt_sign * raised))
    usual = HeadSettings()
    return {
        "pan_sign": pan_sign,
        "tilt_sign": tilt_sign,
        "forward": forward,
        "pan_limits": _tidy(np.add(usual.pan_limits, forward[0])),
        "tilt_limits": _tidy(np.add(usual.tilt_limits, forward[1])),
        "tilt_offset": _tidy(tilt_offset),
        "camera_offset": _tidy(camera_offset),
        "mount": _tidy((x, y, math.atan2(frame[1, 0], frame[0, 0]))),
    }


class _Tree:
    """A robot's links, by the joint that carries each."""

    def __init__(self, joints: Sequence[Element]) -> None:
        self.joints = {_link(joint, "child"): joint for joint in joints if _link(joint, "child")}
        self.links = {*self.joints, *(_link(joint, "parent") for joint in joints)}

    def ancestry(self, link: str) -> list[str]:
        """A link, then its parent, and so on to the root."""
        links = [link]
        while links[-1] in self.joints:
            links.append(_link(self.joints[links[-1]], "parent"))
            if len(links) > 256:
                raise ValueError("its joints form a loop")
        return links

    def pose(self, link: str) -> Floats:
        """A link's frame in the root's, 4×4."""
        pose = np.eye(4)
        for each in self.ancestry(link)[:-1]:
            joint, step = self.joints[each], np.eye(4)
            roll, pitch, yaw = _vector(joint, "origin", "rpy", "0 0 0")
            step[:3, :3] = _rotation(_Z, yaw) @ _rotation(_Y, pitch) @ _rotation(_X, roll)
            step[:3, 3] = _vector(joint, "origin", "xyz", "0 0 0")
            pose = step @ pose
        return pose

    def axis(self, link: str) -> Floats:
        """The unit axis about which a link turns, in its own frame."""
        axis = _vector(self.joints[link], "axis", "xyz", "1 0 0")
        return axis / (np.linalg.norm(axis) or 1.0)


def _camera(tree: _Tree, tilt: str) -> str | None:
    """The link on the head that is most likely the colour camera's optical frame."""
    cameras = [
        link
        for link in sorted(tree.joints)
        if ("optical" in link or "camera" in link) and tilt in tree.ancestry(link)
    ]

    def doubt(link: str) -> tuple[bool, bool]:
        return "optical" not in link, any(word in link for word in _OTHER_SENSORS)

    return min(cameras, key=doubt, default=None)


def _link(joint: Element, tag: str) -> str:
    element = joint.find(tag)
    return "" if element is None else element.get("link", "")


def _vector(joint: Element, tag: str, name: str, default: str) -> Floats:
    element = joint.find(tag)
    x, y, z = map(float, (default if element is None else element.get(name, default)).split())
    if not math.isfinite(x + y + z):
        raise ValueError(f"{name} is not finite")
    return np.array([x, y, z])


def _rotation(axis: Floats, angle: float) -> Floats:
    return np.asarray(cv2.Rodrigues(axis * angle)[0])


def _tidy(values: Any) -> tuple[float, ...]:
    """Without the noise of a quarter turn that was typed with few digits."""
    return tuple(round(float(value), 4) + 0.0 for value in values)
