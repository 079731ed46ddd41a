"""Decoding JPEG, PNG and other image files, once their header shows that they are not too large."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.retina.camera import check_frame_size

Size = tuple[int, int]


def decompress(data: bytes | memoryview, flags: int = cv2.IMREAD_UNCHANGED) -> Pixels:
    """The pixels of an image file's bytes, as `cv2.imdecode` gives them with `flags`."""
    data = memoryview(data)
    if not data:
        raise InputError("the image is empty (0 bytes).")
    start = bytes(data[:12])
    name = next((name for name, (magic, _) in _FORMATS.items() if re.match(magic, start)), None)
    if name is None:
        raise InputError(f"not an image. The formats are {', '.join(_FORMATS)}.")
    damaged = InputError(f"the {name} image is damaged or cut short.")
    try:
        size = _FORMATS[name][1](data)
    except (IndexError, KeyError, OverflowError, ValueError, struct.error) as error:
        raise damaged from error
    check_frame_size(*size)
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error as error:
        raise damaged from error
    if pixels is None:
        raise damaged
    if pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(f"the {name} image holds {pixels.dtype}. Use 8 or 16 bits a channel.")
    return pixels


def _jpeg_size(data: memoryview) -> Size:
    at = 2
    while True:
        # Some cameras pad between segments, which decoders skip.
        found = _JPEG_MARKER.search(data, at)
        if found is None:
            raise ValueError("no frame header")
        marker, at = data[found.end() - 1], found.end()
        if 0xC0 <= marker <= 0xCF and marker not in (0xC4, 0xC8, 0xCC):
            height, width = struct.unpack_from(">HH", data, at + 3)
            return width, height
        at += struct.unpack_from(">H", data, at)[0]


def _png_size(data: memoryview) -> Size:
    return struct.unpack_from(">II", data, 16)


def _tiff_size(data: memoryview) -> Size:
    order = "<" if data[0] == ord("I") else ">"
    (table,) = struct.unpack_from(order + "I", data, 4)
    (count,) = struct.unpack_from(order + "H", data, table)
    values: dict[int, int] = {}
    for at in range(table + 2, table + 2 + 12 * count, 12):
        tag, kind = struct.unpack_from(order + "HH", data, at)
        (value,) = struct.unpack_from(order + ("H" if kind == 3 else "I"), data, at + 8)
        values.setdefault(tag, value)
    return values[256], values[257]


def _webp_size(data: memoryview) -> Size:
    chunk = bytes(data[12:16])
    if chunk == b"VP8X":
        return int.from_bytes(data[24:27], "little") + 1, int.from_bytes(data[27:30], "little") + 1
    if chunk == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", data, 26)
    return width & 0x3FFF, height & 0x3FFF


def _bmp_size(data: memoryview) -> Size:
    width, height = struct.unpack_from("<HH" if data[14] == 12 else "<ii", data, 18)
    return width, abs(height)


def _gif_size(data: memoryview) -> Size:
    return struct.unpack_from("<HH", data, 6)


def _pnm_size(data: memoryview) -> Size:
    _, width, height, *_ = re.sub(rb"#[^\r\n]*", b"", bytes(data[:4096])).split()
    return int(width), int(height)


_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd9\xff]")
_FORMATS: dict[str, tuple[bytes, Callable[[memoryview], Size]]] = {
    "JPEG": (rb"\xff\xd8\xff", _jpeg_size),
    "PNG": (rb"\x89PNG", _png_size),
    "TIFF": (rb"II\*\x00|MM\x00\*", _tiff_size),
    "WebP": (rb"(?s)RIFF....WEBP", _webp_size),
    "BMP": (rb"(?s)BM....\x00\x00\x00\x00", _bmp_size),
    "GIF": (rb"GIF8[79]a", _gif_size),
    "PNM": (rb"P[1-6]\s", _pnm_size),
}
