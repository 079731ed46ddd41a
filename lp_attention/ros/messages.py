"""Filling and reading the messages that carry stamps, pixels and points."""

from __future__ import annotations

from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import Cortex, PackedCortex
from lp_attention.retina.encodings import Decoder
from lp_attention.wire.clouds import point_fields
from lp_attention.wire.metadata import Sampling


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
    (a, b, c), (d, e, f), (g, h, i) = np.reshape(rotation, (3, 3)).tolist()
    # Each row is the quaternion times four times one of its parts; the largest is best conditioned.
    rows = [
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    ]
    best = max(range(4), key=lambda index: rows[index][index])
    x, y, z, w = (part / (2 * rows[best][best] ** 0.5) for part in rows[best])
    return Quaternion(x=x, y=y, z=z, w=w)


def rotated(quaternion: Any, vector: Floats) -> Floats:
    """A vector turned by a unit Quaternion."""
    axis = np.array([quaternion.x, quaternion.y, quaternion.z])
    return vector + 2 * np.cross(axis, np.cross(axis, vector) + quaternion.w * vector)


def image_message(pixels: Pixels, header: Any) -> Any:
    """BGR or grey uint8 pixels as an Image."""
    height, width = pixels.shape[:2]
    image = Image(header=header, height=height, width=width, step=pixels[0].size)
    image.encoding = "bgr8" if pixels.ndim == 3 else "mono8"
    # Assigning to `data` would check every byte in Python.
    image.data.frombytes(np.ascontiguousarray(pixels).reshape(-1).data)
    return image


def unpack_cortex(image: Any, note: Sampling) -> Cortex:
    """The cortical image that a message and its note hold."""
    if image.encoding not in ("bgr8", "mono8"):
        raise InputError(f"a cortical image is bgr8 or mono8, not {image.encoding!r}.")
    return PackedCortex(Decoder().decode(image).pixels, note.grid, note.camera, note.look)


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


class CloudPublisher:
    """Publishes arrays of one layout from `media.clouds`, refilling one message."""

    def __init__(self, publisher: Any, layout: Any) -> None:
        self._publisher = publisher
        fields = [
            PointField(name=name, offset=offset, datatype=datatype, count=1)
            for name, offset, datatype in point_fields(layout)
        ]
        self._cloud = PointCloud2(
            height=1, fields=fields, point_step=layout.itemsize, is_dense=True
        )

    @property
    def wanted(self) -> bool:
        """Whether anyone subscribes."""
        return self._publisher.get_subscription_count() > 0

    def publish(self, points: Any, header: Any) -> None:
        cloud = self._cloud
        cloud.header, cloud.width, cloud.row_step = header, len(points), points.nbytes
        del cloud.data[:]
        cloud.data.frombytes(points.tobytes())
        self._publisher.publish(cloud)
