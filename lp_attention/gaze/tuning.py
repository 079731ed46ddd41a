"""The constants of gaze, which suit every robot and so are not settings."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class PictureTuning:
    """Waiting for the camera."""

    camera_timeout: float = 1.0
    """Seconds without candidates after which the head is held."""


@dataclass(frozen=True)
class PolicyTuning:
    """Serving a request to look somewhere."""

    arrived: float = math.radians(1.5)
    """Radians from a requested point at which the head is there."""
    request_patience: float = 1.5
    """The least seconds for which a request waits for a head that does not move."""


PICTURE, POLICY = PictureTuning(), PolicyTuning()
