"""Filling and reading the messages that carry stamps, pixels and points."""

from __future__ import annotations

import math
import struct
from functools import lru_cache
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import Cortex, PackedCortex
from lp_attention.retina.encodings import Decoder
from lp_attention.wire.clouds import point_fields
from lp_attention.wire.metadata import Sampling

_STAMP, _STAMP_AT = struct.Struct("=iI"), 4
"""A serialised message that has a header starts with four bytes of format, and then its stamp."""


def nanoseconds(stamp: Any) -> int:
    """A stamp, exactly."""
    return stamp.sec * 10**9 + stamp.nanosec


def seconds(stamp: Any) -> float:
    """A stamp or a duration."""
    return stamp.sec + stamp.nanosec * 1e-9


def time_message(time: float, kind: Any = Time) -> Any:
    """Seconds as a Time, or as another `kind` with its fields."""
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return kind(sec=sec, nanosec=nanosec)


def point_message(position: Any) -> Any:
    """A Point. rclpy would serialise an int or a float32 as garbage, silently."""
    x, y, z = map(float, position)
    return Point(x=x, y=y, z=z)


def quaternion_message(rotation: Floats) -> Any:
    """A 3×3 rotation as a Quaternion."""
    x, y, z, w = rotations().from_matrix(np.reshape(rotation, (3, 3))).as_quat().tolist()
    return Quaternion(x=x, y=y, z=z, w=w)


def rotated(quaternion: Any, vector: Floats) -> Floats:
    """A vector turned by a Quaternion."""
    parts = quaternion.x, quaternion.y, quaternion.z, quaternion.w
    if not 0 < math.hypot(*parts) < math.inf:
        raise InputError(f"the quaternion {parts} is not a rotation.")
    return rotations().from_quat(parts).apply(vector)


def rotations() -> Any:
    """scipy's Rotation. Its import takes ten frames, so a node that needs it asks as it starts."""
    from scipy.spatial.transform import Rotation

    return Rotation


def image_message(pixels: Pixels, header: Any) -> Any:
    """BGR or grey uint8 pixels as an Image."""
    height, width = pixels.shape[:2]
    image = Image(header=header, height=height, width=width, step=pixels[0].size)
    image.encoding = "bgr8" if pixels.ndim == 3 else "mono8"
    # Assigning to `data` would check every byte in Python.
    image.data.frombytes(np.ascontiguousarray(pixels).reshape(-1).data)
    return image


def unpack_cortex(image: Any, metadata: Sampling) -> Cortex:
    """The cortical image that a message and its metadata hold."""
    if image.encoding not in ("bgr8", "mono8"):
        raise InputError(f"a cortical image is bgr8 or mono8, not {image.encoding!r}.")
    return PackedCortex(
        Decoder().decode(image).pixels, metadata.grid, metadata.camera, metadata.look
    )


def camera_info_message(camera: Camera) -> Any:
    """A camera's calibration, with no header."""
    fx, fy, cx, cy = map(float, (camera.fx, camera.fy, camera.cx - 0.5, camera.cy - 0.5))
    return CameraInfo(
        width=camera.width,
        height=camera.height,
        distortion_model=camera.lens,
        d=list(map(float, camera.distortion)) or [0.0] * 5,
        k=[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
        r=np.eye(3).ravel().tolist(),
        p=[fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
    )


def is_heard(publisher: Any) -> bool:
    """Whether there is a publisher, and anyone subscribes to it."""
    # rclpy's own method also locks the handle, against threads that we do not have.
    return publisher is not None and publisher.handle.get_subscription_count() > 0


class CloudPublisher:
    """Publishes arrays of one layout from `wire.clouds`.

    rclpy takes longer to convert a cloud's list of fields than to send it. So a cloud of each size
    is serialised once, and later ones change only its stamp and its points.
    """

    def __init__(self, publisher: Any, layout: Any) -> None:
        self._publisher, self._layout = publisher, layout
        self._around_points = lru_cache(maxsize=64)(self._serialise)

    @property
    def wanted(self) -> bool:
        """Whether anyone subscribes."""
        return is_heard(self._publisher)

    def publish(self, points: Any, header: Any) -> None:
        start, middle, end = self._around_points(header.frame_id, len(points))
        stamp = _STAMP.pack(header.stamp.sec, header.stamp.nanosec)
        self._publisher.publish(b"".join((start, stamp, middle, points.tobytes(), end)))

    def _serialise(self, frame_id: str, count: int) -> tuple[bytes, bytes, bytes]:
        """What comes before the stamp, between it and the points, and after them."""
        fields = [
            PointField(name=name, offset=offset, datatype=datatype, count=1)
            for name, offset, datatype in point_fields(self._layout)
        ]
        step = self._layout.itemsize
        cloud = PointCloud2(height=1, width=count, fields=fields, point_step=step, is_dense=True)
        cloud.header.frame_id, cloud.row_step = frame_id, count * step
        filler = b"\xa5" * cloud.row_step
        cloud.data.frombytes(filler)
        data = serialize_message(cloud)
        at = data.rindex(filler)
        return data[:_STAMP_AT], data[_STAMP_AT + _STAMP.size : at], data[at + len(filler) :]
