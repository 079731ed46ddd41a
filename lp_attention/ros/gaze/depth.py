"""The subscription to a registered depth image."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np

from lp_attention.core.errors import InputError
from lp_attention.people.depth import Depth
from lp_attention.ros.interface import DEPTH
from lp_attention.ros.messages import seconds
from lp_attention.ros.runtime.node import BaseNode

_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_KEPT = 4


class DepthInput:
    """Keeps the last few, since they need not arrive in step with the frames."""

    def __init__(self, node: BaseNode) -> None:
        self._images: deque[tuple[float, str, Any]] = deque(maxlen=_KEPT)
        self._node = node
        self._input = node.listen(DEPTH._replace(name=node.settings.topics.depth), self._on_image)

    def nearest(self, header: Any) -> Depth | None:
        """The one that was taken nearest to a frame."""
        if not self._images:
            return None
        stamp = seconds(header.stamp)
        taken, frame, image = min(reversed(self._images), key=lambda each: abs(each[0] - stamp))
        if frame and header.frame_id and frame.lstrip("/") != header.frame_id.lstrip("/"):
            self._node.complain(
                self._input.name,
                f"it is in the frame {frame}, and the camera in {header.frame_id}, so it is not "
                "used. Take the driver's aligned or registered depth topic.",
            )
            return None
        return Depth(image, stamp - taken)

    def _on_image(self, message: Any) -> None:
        if message.encoding not in _TYPES:
            raise InputError(f"a depth image is 16UC1 or 32FC1, not {message.encoding!r}.")
        kind = np.dtype("<>"[bool(message.is_bigendian)] + _TYPES[message.encoding])
        shape, step = (message.height, message.width), message.step
        if not 0 < message.width * kind.itemsize <= step or not 0 < step * shape[0] <= len(
            message.data
        ):
            raise InputError(f"{len(message.data)} bytes do not hold {shape[1]}×{shape[0]} depths.")
        image = np.ndarray(shape, kind, message.data, strides=(step, kind.itemsize))
        self._images.append((seconds(message.header.stamp), message.header.frame_id, image))
