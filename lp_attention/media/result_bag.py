"""Writing the loop's results to a bag, on the topics on which the nodes publish them."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from lp_attention.attention import Result
from lp_attention.core.arrays import Pixels
from lp_attention.media.bags import COMPRESSED_IMAGE, IMAGE, BagWriter, message_types
from lp_attention.media.replay import Picture
from lp_attention.wire.clouds import candidate_points, face_points, point_fields
from lp_attention.wire.metadata import Context, Sampling

VIEW_WIDTH = 1280


def write_result(
    bag: BagWriter, picture: Picture, result: Result, attended: int, view: Pixels
) -> None:
    """Add all that one frame gave, with its stamp and at its time. Metadata comes first."""
    cortex, (candidates, shift, compared), stamp = (
        result.cortex,
        result.findings,
        picture.stamp_ns,
    )
    time = _make("builtin_interfaces/msg/Time", *divmod(stamp, 10**9))
    header = _make("std_msgs/msg/Header", time, picture.frame_id)
    jpeg = cv2.imencode(".jpg", view)[1].ravel()
    messages = {
        "/cortical/info": _text(Sampling(stamp, cortex.grid, cortex.camera, cortex.look).text()),
        "/cortical/image": _image(header, cortex.pack()),
        "/candidates/info": _text(Context(stamp, cortex.camera, shift, compared).text()),
        "/candidates": _cloud(header, candidate_points(candidates)),
        "/faces": _cloud(header, face_points(result.faces, attended)),
        "/in_view": _cloud(header, face_points(result.people, attended)),
        "/view/image/compressed": _make(
            COMPRESSED_IMAGE, header, "bgr8; jpeg compressed bgr8", jpeg
        ),
    }
    # Players sort by time, and need not keep the order of messages that share one.
    for order, (topic, message) in enumerate(messages.items()):
        bag.write(topic, picture.time_ns + order, message)


def _make(kind: str, *fields: Any) -> Any:
    return message_types().types[kind](*fields)


def _text(text: str) -> Any:
    return _make("std_msgs/msg/String", text)


def _image(header: Any, pixels: Pixels) -> Any:
    encoding = "bgr8" if pixels.ndim == 3 else "mono8"
    return _make(IMAGE, header, *pixels.shape[:2], encoding, 0, pixels.strides[0], pixels.ravel())


def _cloud(header: Any, points: Any) -> Any:
    fields = [_make("sensor_msgs/msg/PointField", *each, 1) for each in point_fields(points.dtype)]
    layout = 1, len(points), fields, False, points.itemsize, points.nbytes
    return _make("sensor_msgs/msg/PointCloud2", header, *layout, points.view(np.uint8), True)
