"""Receiving an Image without rclpy's last copy of its pixels, which takes 0.6 ms at 720p.

rclpy takes a message into a C structure, and calls the function that the message's class names to
copy that into Python objects. The class made here names a function that keeps the pixels where
they are. ROS has no public way to do that. So it is used only on a release that the tests have
run on, and after a check of the structure's layout. Otherwise Images are received as usual.
"""

from __future__ import annotations

import ctypes
from contextlib import suppress
from ctypes import PYFUNCTYPE, c_char_p, c_size_t, c_uint32, c_void_p, py_object
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from builtin_interfaces.msg import Time
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from lp_attention.core.arrays import Pixels
from lp_attention.ros.runtime.release import is_tested


class ImageView(NamedTuple):
    """The fields of an Image, with `data` as a read-only array."""

    header: Any
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: Pixels


class _Sequence(ctypes.Structure):
    _fields_ = (("address", c_void_p), ("size", c_size_t), ("capacity", c_size_t))

    def text(self) -> str:
        return ctypes.string_at(self.address, self.size).decode(errors="replace")


class _CImage(ctypes.Structure):
    """sensor_msgs__msg__Image, as rosidl_generator_c lays it out."""

    _fields_ = (
        ("sec", ctypes.c_int32),
        ("nanosec", c_uint32),
        ("frame_id", _Sequence),
        ("height", c_uint32),
        ("width", c_uint32),
        ("encoding", _Sequence),
        ("is_bigendian", ctypes.c_uint8),
        ("step", c_uint32),
        ("data", _Sequence),
    )


_open_capsule = PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_new_capsule = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


@cache
def _function(name: str, result: Any, *arguments: Any) -> Any:
    """One of the C functions that were generated for Image."""
    return PYFUNCTYPE(result, *arguments)(_open_capsule(getattr(type(Image), name), None))


class _Owner:
    """A C message that lives as long as any array of its data does."""

    def __init__(self) -> None:
        self._destroy = _function("_DESTROY_ROS_MESSAGE", None, c_void_p)
        self.address = _function("_CREATE_ROS_MESSAGE", c_void_p)()
        self.fields = _CImage.from_address(self.address)

    def __del__(self) -> None:
        self._destroy(self.address)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        data = self.fields.data
        return {"shape": (data.size,), "typestr": "|u1", "data": (data.address, True), "version": 3}


@PYFUNCTYPE(py_object, c_void_p)  # type: ignore[untyped-decorator]
def _convert(address: int) -> ImageView:
    """Takes the pixels from the message, which rclpy is about to destroy. It must not raise."""
    taken, data = _CImage.from_address(address), np.empty(0, np.uint8)
    if taken.data.size:
        owner = _Owner()
        owner.fields.data, taken.data = taken.data, _Sequence()
        data = np.asarray(owner)
    header = Header(
        stamp=Time(sec=taken.sec, nanosec=taken.nanosec), frame_id=taken.frame_id.text()
    )
    layout = taken.height, taken.width, taken.encoding.text(), taken.is_bigendian, taken.step
    return ImageView(header, *layout, data)


@cache
def in_place_image_type() -> Any:
    """A class to subscribe with, whose messages arrive as `ImageView`. Or else Image itself."""
    with suppress(AttributeError, TypeError, ValueError):
        type(Image).__import_type_support__()
        if is_tested() and _has_expected_layout():

            class InPlace(type(Image)):  # type: ignore[misc]
                _CONVERT_TO_PY = _new_capsule(ctypes.cast(_convert, c_void_p), None, None)

                @classmethod
                def __import_type_support__(cls) -> None:
                    """All but the conversion is inherited."""

            return InPlace("Image", (Image,), {})
    return Image


def _has_expected_layout() -> bool:
    """Fill a C message from Python, and read its numbers back. No pointer is followed."""
    sample, owner = Image(height=11, width=12, encoding="abc", is_bigendian=1, step=13), _Owner()
    sample.header = Header(stamp=Time(sec=14, nanosec=15), frame_id="ab")
    sample.data.frombytes(bytes(7))
    _function("_CONVERT_FROM_PY", ctypes.c_bool, py_object, c_void_p)(sample, owner.address)
    c = owner.fields
    numbers = c.height, c.width, c.step, c.sec, c.nanosec, c.is_bigendian
    sizes = c.frame_id.size, c.encoding.size, c.data.size, c.data.capacity
    return (*numbers, *sizes) == (11, 12, 13, 14, 15, 1, 2, 3, 7, 7)
