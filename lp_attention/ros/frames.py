"""Points in other coordinate frames, through tf2 where it is installed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from rclpy.time import Time

from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Vector
from lp_attention.ros.interface import TF, TF_STATIC
from lp_attention.ros.messages import rotated
from lp_attention.ros.runtime.node import BaseNode


class Transforms:
    """A tf2 buffer that listens only once it is needed: /tf costs Python more than frames do."""

    def __init__(self, node: BaseNode) -> None:
        self._node, self._started = node, False
        self._buffer: Any = None

    @property
    def listening(self) -> bool:
        """Whether a transform that is missing now may yet come."""
        return self._buffer is not None

    def express(self, message: Any, frames: Sequence[str]) -> tuple[str, Vector]:
        """A PointStamped in one of `frames`: its own, or else the first that tf2 can reach."""
        source, point = message.header.frame_id.lstrip("/"), message.point
        position = point.x, point.y, point.z
        if not all(map(math.isfinite, position)):
            raise InputError(f"the point {position} is not finite.")
        frames = [frame.lstrip("/") for frame in frames if frame]
        if source in frames:
            return source, position
        self._start()
        for target in frames if self._buffer is not None and source else ():
            if self._buffer.can_transform(target, source, Time()):
                move = self._buffer.lookup_transform(target, source, Time()).transform
                x, y, z = rotated(move.rotation, np.array(position)).tolist()
                shift = move.translation
                return target, (x + shift.x, y + shift.y, z + shift.z)
        reason = "tf2 is not installed" if self._buffer is None else "tf2 has no transform for it"
        raise InputError(
            f"frame {source!r} is refused, since {reason}. Give the point in {' or '.join(frames)}."
        )

    def _start(self) -> None:
        if self._started:
            return
        self._started = True
        try:
            from tf2_ros import Buffer
        except ImportError:
            return
        self._buffer = Buffer()
        self._node.listen(TF, lambda m: self._add(m, self._buffer.set_transform), depth=100)
        self._node.listen(
            TF_STATIC, lambda m: self._add(m, self._buffer.set_transform_static), depth=100
        )

    @staticmethod
    def _add(message: Any, store: Any) -> None:
        for transform in message.transforms:
            store(transform, "unknown")
