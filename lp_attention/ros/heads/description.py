"""The head's limits and geometry, as the robot's URDF gives them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple
from xml.etree import ElementTree

from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pair
from lp_attention.head.settings import HeadSettings
from lp_attention.ros.heads.chain import read_geometry

MAX_LENGTH = 16 << 20


class RobotLimits(NamedTuple):
    """Ranges in radians and a speed in rad/s. None where the URDF sets no limit."""

    pan: Pair | None
    tilt: Pair | None
    max_speed: float | None


class Description(NamedTuple):
    """What a URDF says of a head."""

    limits: RobotLimits
    settings: dict[str, Any]
    """Fields of `HeadSettings`. Empty unless the two joints form a pan/tilt head."""


def read_description(urdf: str, head: HeadSettings) -> Description:
    """The limits of the head's joints, soft limits included, and the geometry of their chain."""
    if len(urdf) > MAX_LENGTH:
        raise InputError(f"the URDF is longer than {MAX_LENGTH >> 20} MB.")
    try:
        # Only the robot's own children: ros2_control and transmissions have <joint> too.
        elements = ElementTree.fromstring(urdf).findall("joint")
        joints = {each.get("name"): each for each in elements}
        pair = [joints.get(name) for name in (head.pan_joint, head.tilt_joint)]
        speeds = [_number(joint, "limit", "velocity", 0) for joint in pair if joint is not None]
        pan, tilt = (None if joint is None else _range(joint) for joint in pair)
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"the URDF cannot be read ({error}), so nothing changes.") from error
    try:
        settings = read_geometry(elements, head)
        replace(head, **settings)
    except (ValueError, InputError):
        # The limits hold, however odd the rest of the robot is.
        settings = {}
    speed = min((speed for speed in speeds if speed > 0), default=None)
    return Description(RobotLimits(pan, tilt, speed), settings)


def _range(joint: ElementTree.Element) -> Pair | None:
    if joint.get("type") == "continuous":
        return None
    low, high = _number(joint, "limit", "lower", 0), _number(joint, "limit", "upper", 0)
    # CAD exporters write zeros for limits that nobody filled in.
    if low >= high:
        return None
    soft_low = _number(joint, "safety_controller", "soft_lower_limit", low)
    soft_high = _number(joint, "safety_controller", "soft_upper_limit", high)
    soft = max(low, soft_low), min(high, soft_high)
    return soft if soft[0] < soft[1] else (low, high)


def _number(joint: ElementTree.Element, tag: str, name: str, default: float) -> float:
    element = joint.find(tag)
    value = default if element is None else float(element.get(name, default))
    if math.isnan(value):
        raise ValueError(f"{name} is not a number")
    return value
