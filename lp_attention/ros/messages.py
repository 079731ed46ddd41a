"""Filling and reading the messages that carry stamps, pixels and points."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import Cortex, PackedCortex
from lp_attention.retina.encodings import Decoder
from lp_attention.wire.clouds import point_fields
from lp_attention.wire.metadata import Sampling
from lp_attention.wire.requests import rotation_matrix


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


def bearing_message(bearing: float, header: Any) -> Any:
    """A PoseStamped whose x axis points so many radians to the left."""
    turn = Quaternion(z=math.sin(bearing / 2), w=math.cos(bearing / 2))
    return PoseStamped(header=header, pose=Pose(orientation=turn))


def quaternion_message(rotation: Floats) -> Any:
    """A 3×3 rotation as a Quaternion."""
    x, y, z, w = rotations().from_matrix(np.reshape(rotation, (3, 3))).as_quat().tolist()
    return Quaternion(x=x, y=y, z=z, w=w)


def rotated(quaternion: Any, vector: Floats) -> Floats:
    """A vector turned by a Quaternion."""
    return rotation_matrix(quaternion) @ vector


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
    return publisher is not None and publisher.get_subscription_count() > 0


class CloudPublisher:
    """Publishes arrays of one layout from `wire.clouds`."""

    def __init__(self, publisher: Any, layout: Any) -> None:
        fields = [
            PointField(name=name, offset=offset, datatype=datatype, count=1)
            for name, offset, datatype in point_fields(layout)
        ]
        self._publisher = publisher
        self._cloud = PointCloud2(
            height=1, fields=fields, point_step=layout.itemsize, is_dense=True
        )

    @property
    def wanted(self) -> bool:
        """Whether anyone subscribes."""
        return is_heard(self._publisher)

    def publish(self, points: Any, header: Any) -> None:
        cloud = self._cloud
        cloud.header, cloud.width, cloud.row_step = header, len(points), points.nbytes
        del cloud.data[:]
        cloud.data.frombytes(points.tobytes())
        self._publisher.publish(cloud)
