"""Decoding JPEG, PNG and other image files, once their header shows that they are not too large."""

from __future__ import annotations

import io
import warnings
from importlib import import_module
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.retina.camera import check_frame_size

_PLUGINS = {
    "JPEG": "Jpeg",
    "PNG": "Png",
    "TIFF": "Tiff",
    "WebP": "WebP",
    "BMP": "Bmp",
    "GIF": "Gif",
    "PNM": "Ppm",
}
"""Pillow's plugin for each format."""


class Header(NamedTuple):
    """What an image file says of itself."""

    format: str
    width: int
    height: int
    colour: bool = False

    @property
    def damaged(self) -> InputError:
        """The error for a file that cannot be decoded."""
        return InputError(f"the {self.format} image is damaged or cut short.")


def read_header(data: bytes | memoryview) -> Header:
    """The format and size of an image file's bytes, if it is within the limits."""
    # Raw cameras need no Pillow.
    from PIL import Image

    if not len(data):
        raise InputError("the image is empty (0 bytes).")
    start = bytes(data[:16]).ljust(16, b"\xff")
    for name, plugin in _PLUGINS.items():
        import_module(f"PIL.{plugin}ImagePlugin")
        # `Image.open` would refuse a huge image without telling its size.
        parse, accepts = Image.OPEN[plugin.upper()]
        if accepts and accepts(start):
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    image = parse(io.BytesIO(data), "")
            except Exception as error:
                raise Header(name, 0, 0).damaged from error
            check_frame_size(*image.size)
            return Header(name, *image.size, image.mode == "RGB")
    raise InputError(f"not an image. The formats are {', '.join(_PLUGINS)}.")


def decompress(
    data: bytes | memoryview, flags: int = cv2.IMREAD_UNCHANGED, header: Header | None = None
) -> Pixels:
    """The pixels of an image file's bytes, as `cv2.imdecode` gives them with `flags`."""
    header = header or read_header(data)
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error as error:
        raise header.damaged from error
    if pixels is None:
        raise header.damaged
    if pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(
            f"the {header.format} image holds {pixels.dtype}. Use 8 or 16 bits a channel."
        )
    return pixels
