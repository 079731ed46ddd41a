"""What `voice` and `priority` messages mean. They may come from rclpy or from a bag."""

from __future__ import annotations

import json
import math
from typing import Any

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.core.errors import InputError


def read_priority(text: str) -> tuple[int, Any]:
    """The id and the weight, which `Gaze.set_priority` checks."""
    try:
        fields = json.loads(text)
        if type(fields["id"]) is int:
            return fields["id"], fields["weight"]
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise InputError(f'it takes JSON such as {{"id": 3, "weight": 2.0}}, not {text[:80]!r}.')


def rotation_matrix(quaternion: Any) -> Floats:
    """The axes of a Quaternion of any length, as columns."""
    parts = quaternion.x, quaternion.y, quaternion.z, quaternion.w
    if not 0 < (length := math.hypot(*parts)) < math.inf:
        raise InputError(f"the quaternion {parts} is not a rotation.")
    x, y, z, w = (part / length for part in parts)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross
