"""What a source gives: frames, and whatever else it says of the robot."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from lp_attention.retina.camera import Camera
from lp_attention.retina.encodings import Frame

if TYPE_CHECKING:
    from lp_attention.gaze.gaze import Gaze
    from lp_attention.people.depth import Depth


class Picture(NamedTuple):
    """A frame. `stamp_ns` is its own stamp, and `time_ns` is when it was recorded."""

    frame: Frame
    camera: Camera
    stamp_ns: int
    time_ns: int
    frame_id: str = "camera"
    depth: Depth | None = None


class Joints(NamedTuple):
    """A JointState, as `Gaze.add_joints` takes it."""

    names: list[str]
    positions: list[float]
    stamp: float
    now: float


class Odometry(NamedTuple):
    """The base's pose in the plane, as `Gaze.add_odometry` takes it."""

    x: float
    y: float
    yaw: float
    stamp: float
    now: float


class Silence(NamedTuple):
    """A live source's word, now and then, that no frame has come by `now`."""

    now: float


class Instruction(NamedTuple):
    """A voice or a request that came on `topic`. `apply` raises an InputError if it is refused."""

    topic: str
    apply: Callable[[Gaze], None]


class Replay(NamedTuple):
    """A source's events in order, its frames a second, and its frames in all or 0."""

    events: Iterator[Picture | Joints | Odometry | Instruction | Silence]
    rate: float
    length: int
    live: bool = False


def yaw_of(turn: Any) -> float:
    """The heading of a quaternion, in radians."""
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
