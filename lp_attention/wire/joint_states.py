"""Reading a serialised JointState, which is quicker than having rclpy build its message.

In CDR, four bytes of format come first. After them, each number is aligned to its own size, and
each string and list starts with its length.
"""

from __future__ import annotations

import struct
from typing import NamedTuple

from lp_attention.core.errors import InputError

_START = 4
_BYTE_ORDERS = {b"\0\0": ">", b"\0\1": "<"}


class JointReading(NamedTuple):
    """The fields that a head needs. `stamp` is in seconds."""

    names: list[str]
    positions: tuple[float, ...]
    stamp: float


def read_joint_state(data: bytes) -> JointReading:
    """The reading in a message as the middleware delivers it."""
    try:
        order = _BYTE_ORDERS[data[:2]]
        sec, nanosec, frame_length = struct.unpack_from(order + "iII", data, _START)
        at, length_at = _aligned(_START + 12 + frame_length), struct.Struct(order + "I").unpack_from
        names, (count,), at = [], length_at(data, at), at + 4
        for _ in range(count):
            start = at + 4
            stop = start + length_at(data, at)[0]
            names.append(data[start : stop - 1].decode(errors="replace"))
            at = _aligned(stop)
        (count,), at = length_at(data, at), _aligned(at + 4, 8)
        positions = struct.unpack_from(f"{order}{count}d", data, at) if count else ()
    except (KeyError, struct.error) as error:
        raise InputError("a message could not be read.") from error
    return JointReading(names, positions, sec + nanosec * 1e-9)


def _aligned(offset: int, size: int = 4) -> int:
    return offset + (_START - offset) % size
