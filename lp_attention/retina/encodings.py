"""From the bytes of an Image or CompressedImage message to pixels that the retina can sample."""

from __future__ import annotations

import re
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.retina.camera import check_frame_size
from lp_attention.retina.image_files import decompress, read_header
from lp_attention.retina.rasters import JpegRaster, PlanarRaster, Plane, Raster


class Frame(NamedTuple):
    """uint8 pixels: grey, BGR or BGRA, or with `rgb`, RGB or RGBA. They may be read-only."""

    pixels: Pixels
    rgb: bool = False

    def bgr(self) -> Pixels:
        """A copy in BGR, to draw on."""
        if self.pixels.ndim == 2:
            return cv2.cvtColor(self.pixels, cv2.COLOR_GRAY2BGR)
        if self.rgb:
            return cv2.cvtColor(self.pixels, cv2.COLOR_RGBA2BGR)
        return cv2.cvtColor(self.pixels, cv2.COLOR_BGRA2BGR)


class _Packed(NamedTuple):
    """An encoding that keeps each pixel's channels together."""

    channels: int
    sample_bytes: int = 1
    rgb: bool = False
    order: str = ""
    """For YUV and Bayer, the channels of a pair of pixels, or of a block of two by two."""


# OpenCV names a Bayer order by its second row and column, and ROS by its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_PAIRED = {"uyvy": cv2.COLOR_YUV2BGR_UYVY, "yuyv": cv2.COLOR_YUV2BGR_YUY2}
_AT_EITHER_DEPTH = {
    "mono": _Packed(1),
    "bgr": _Packed(3),
    "rgb": _Packed(3, rgb=True),
    "bgra": _Packed(4),
    "rgba": _Packed(4, rgb=True),
    **{f"bayer_{order}": _Packed(1, order=order) for order in _BAYER},
}
_PACKED = {
    **{
        f"{name}{8 * size}": packed._replace(sample_bytes=size)
        for name, packed in _AT_EITHER_DEPTH.items()
        for size in (1, 2)
    },
    **{f"8UC{channels}": _Packed(channels) for channels in (1, 3, 4)},
    **dict.fromkeys(("uyvy", "yuv422"), _Packed(2, order="uyvy")),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), _Packed(2, order="yuyv")),
}
_HALF_CHROMA = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
ENCODINGS = (*_PACKED, *_HALF_CHROMA, "nv24")
INFRARED_OR_DEPTH = "16UC1"
_DEPTH = (INFRARED_OR_DEPTH, "16SC1", "32FC1", "32SC1", "64FC1")
_DEPTH_NAME = re.compile(r"(?i)(^|_)(depth|disparity|compressedDepth)(_|$)")
_PICTURE_NAME = re.compile(r"(?i)(^|_)(colou?r|rgb|ir|infra(red)?\d*)(_|$)")
_VIDEO_NAME = re.compile(r"(?i)h\.?26[456]|hevc|\b(avc|av1|vp[89]|theora)\b")
_VIDEO_STARTS = (b"\0\0\0\1", b"\0\0\1")

# BT.601 with luma from 16 to 235, as OpenCV reads the other YUV encodings.
_YUV_GAINS = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
_YUV_OFFSETS = -_YUV_GAINS @ (16, 128, 128)
_CONVERTED_WHOLE = 500_000
"""Pixels up to which converting a whole frame is cheaper than converting each part of it."""
_DARK_FRAMES = 15
_PAGE = 4096
_ALIGNMENTS = [2**power for power in range(1, 10)]
"""The pixels or bytes to which drivers round a row up."""
_DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
SMALLEST_FRAME = 8
"""Pixels a side. No face can be found in less."""


class Decoder:
    """Decodes the messages of one camera. They may come from rclpy or from a bag.

    8-bit grey, BGR and RGB frames are views of the message's buffer, with or without alpha and
    row padding. Keep one decoder a camera: it remembers how many of 16 bits the camera uses.

    Drivers label both depth and infrared as 16UC1. It is read only if the user has chosen the
    topic, which is then given as `chosen_topic`, and its name does not say depth.
    """

    def __init__(self, chosen_topic: str = "") -> None:
        self._infrared = bool(chosen_topic) and not is_depth_topic(chosen_topic)
        self._bits = 8
        self._dark_frames = 0

    def decode(self, message: Any) -> Frame:
        """The pixels of an Image or CompressedImage, or an `InputError` that says why not."""
        raster = self.raster(message)
        return Frame(raster.pixels, raster.rgb)

    def raster(self, message: Any) -> Raster:
        """As `decode`, but a large YUV, Bayer or JPEG frame is converted only as it is sampled."""
        raster = self._raster(message)
        if isinstance(raster, PlanarRaster) and raster.width * raster.height <= _CONVERTED_WHOLE:
            return Raster(raster.pixels)
        return raster

    def _raster(self, message: Any) -> Raster:
        refuse_depth(message, infrared=self._infrared)
        if not hasattr(message, "encoding"):
            return self._compressed(message)
        check_frame_size(message.width, message.height)
        if message.encoding == INFRARED_OR_DEPTH:
            return self._packed(message, _PACKED["mono16"])
        if message.encoding in _PACKED:
            return self._packed(message, _PACKED[message.encoding])
        if message.encoding in ENCODINGS:
            return _planar(message)
        raise InputError(
            f"encoding {message.encoding!r} is not supported. Use one of {', '.join(ENCODINGS)}."
        )

    def _packed(self, message: Any, packed: _Packed) -> Raster:
        width, height, size = message.width, message.height, packed.sample_bytes
        pixels = _packed_rows(message, packed.channels * size)
        if size == 2:
            pixels = np.ascontiguousarray(pixels).view(">u2" if message.is_bigendian else "<u2")
        if packed.channels > 1:
            pixels = pixels.reshape(height, width, packed.channels)
        if size == 2:
            pixels = self._to_8_bits(pixels.astype(np.uint16, copy=False))
        if packed.channels == 2 and width % 2:
            raise InputError(f"{message.encoding} needs an even width, not {width}.")
        if packed.order:
            return (_mosaic if packed.order in _BAYER else _paired)(pixels, packed.order)
        return Raster(pixels, packed.rgb)

    def _compressed(self, message: Any) -> Raster:
        try:
            header = read_header(message.data)
        except InputError:
            _refuse_video(message)
            raise
        if header.format == "JPEG" and header.colour:
            return JpegRaster(message.data, header, _is_red_first(message.format))
        pixels = decompress(message.data, header=header)
        if pixels.dtype == np.uint16:
            pixels = self._to_8_bits(pixels)
        # image_transport compresses a Bayer mosaic as it is, unless it names another target.
        order = message.format.removeprefix("bayer_")[:4]
        if order in _BAYER and pixels.ndim == 2 and "mono" not in message.format:
            return _mosaic(pixels, order)
        return Raster(pixels, _is_red_first(message.format))

    def _to_8_bits(self, pixels: Pixels) -> Pixels:
        """Scale by the bits in use, which rise at once and fall only after a spell of darkness."""
        bits = bits_in_use(pixels)
        self._dark_frames = self._dark_frames + 1 if bits < self._bits - 2 else 0
        if bits > self._bits or self._dark_frames > _DARK_FRAMES:
            self._bits, self._dark_frames = bits + bits % 2, 0
        return to_8_bits(pixels, self._bits)


def depth_pixels(message: Any) -> Pixels:
    """A view of the values in a depth Image."""
    if message.encoding not in _DEPTH_TYPES:
        raise InputError(f"a depth image is 16UC1 or 32FC1, not {message.encoding!r}.")
    check_frame_size(message.width, message.height)
    kind = np.dtype("<>"[bool(message.is_bigendian)] + _DEPTH_TYPES[message.encoding])
    rows = _packed_rows(message, kind.itemsize)
    shape = message.height, message.width
    return np.ndarray(shape, kind, message.data, strides=(rows.strides[0], kind.itemsize))


def refuse_tiny(width: int, height: int) -> None:
    """Raise if a frame is too small to show anyone, as a placeholder or an icon is."""
    if min(width, height) < SMALLEST_FRAME:
        raise InputError(
            f"a frame of {width}×{height} is too small. It needs {SMALLEST_FRAME} pixels a side."
        )


def is_depth_topic(topic: str) -> bool:
    """Whether a topic's name says depth. Some drivers give depth as mono16, so only that tells."""
    # A "depth_camera" has a colour stream too, but "aligned_depth_to_color" is depth.
    for part in reversed(topic.split("/")):
        if _DEPTH_NAME.search(part) and not part.lower().endswith(("cam", "camera")):
            return True
        if _PICTURE_NAME.search(part):
            break
    return False


def refuse_depth(message: Any, *, infrared: bool = False) -> None:
    """Raise if the encoding or format of an Image or CompressedImage is that of a depth image."""
    name = message.encoding if hasattr(message, "encoding") else message.format
    doubtful = name.startswith(INFRARED_OR_DEPTH) and "compressedDepth" not in name
    if (name.startswith(_DEPTH) or "compressedDepth" in name) and not (doubtful and infrared):
        advice = " Infrared is read from a topic that you name." if doubtful else ""
        raise InputError(
            f"encoding {name!r} is a depth image. "
            f"Subscribe to the camera's colour or mono topic.{advice}"
        )


def bits_in_use(pixels: Pixels) -> int:
    """The bits, at least 8, that the brightest pixel in a sample of rows needs."""
    # An odd stride meets both rows of a Bayer mosaic.
    colours = pixels[:: (len(pixels) // 32) | 1]
    if colours.ndim == 3:
        colours = colours[..., :3]
    return max(8, int(colours.max()).bit_length())


def to_8_bits(pixels: Pixels, bits: int) -> Pixels:
    """Scale 16-bit pixels whose white is `bits` bits."""
    return cv2.convertScaleAbs(pixels, alpha=255 / (2**bits - 1))


def _is_red_first(label: str) -> bool:
    """compressed_image_transport hands OpenCV an RGB image as it is, unless it names BGR."""
    source, separator, target = label.partition(";")
    if not separator or "compressed bgr" in target:
        return False
    return source.startswith("rgb") or "compressed rgb" in target


def _refuse_video(message: Any) -> None:
    if _VIDEO_NAME.search(message.format) or bytes(message.data[:4]).startswith(_VIDEO_STARTS):
        raise InputError(
            f"format {message.format!r} holds a video stream, such as H.264, and not single "
            "images. Use the camera's raw or JPEG topic, or decode it with image_transport's "
            "republish."
        )


def _packed_rows(message: Any, pixel_bytes: int) -> Pixels:
    row = message.width * pixel_bytes
    pixels = _rows(message, 0, message.height, row, message.step or row)
    _refuse_surplus(message, message.height, message.step or row, pixel_bytes)
    return pixels


def _refuse_surplus(
    message: Any, rows: int, step: int, pixel_bytes: int = 1, *, planar: bool = False
) -> None:
    """Drivers round their buffers up. Refuse one that another layout would explain as well."""
    size, needed = len(message.data), rows * step
    if size <= needed:
        return
    widest = (size - message.width * pixel_bytes) // max(rows - 1, 1)
    aligned = (step + -step % (n * unit) for n in _ALIGNMENTS for unit in (1, pixel_bytes))
    if (
        size - needed > max(needed // 8, _PAGE)
        or size % rows == 0
        or any(step < other <= widest for other in aligned)
        or (size % step and any(size % other == 0 for other in range(step + 1, widest + 1)))
        # Spare rows may lie between the planes.
        or (planar and size - needed >= step and size != needed + -needed % _PAGE)
    ):
        raise InputError(
            f"the image has {size} bytes, which is more than the {needed} of its step × height "
            f"({message.width}×{message.height} {message.encoding}, step {message.step}). "
            "The driver's encoding, step or size is wrong."
        )


@cache
def _to_bgr(channels: str) -> Floats:
    """The matrix from channels such as "yuyv" or "grbg", and 1, to BGR. Repeats are averaged."""
    is_yuv = "y" in channels
    repeats = np.array(
        [[each == wanted for each in channels] for wanted in ("yuv" if is_yuv else "bgr")]
    )
    means = repeats / repeats.sum(axis=1, keepdims=True)
    return np.column_stack([_YUV_GAINS @ means, _YUV_OFFSETS]) if is_yuv else means


def _paired(pixels: Pixels, order: str) -> Raster:
    """YUV in which two pixels side by side share their chroma."""
    height, width = pixels.shape[:2]
    pairs = Plane(pixels.reshape(height, width // 2, 4), step_x=2)
    return PlanarRaster(
        (width, height),
        [pairs],
        _to_bgr(order),
        lambda *part: cv2.cvtColor(pixels[part], _PAIRED[order]),
    )


def _mosaic(pixels: Pixels, order: str) -> Raster:
    height, width = pixels.shape
    blocks = pixels[: height & ~1, : width & ~1].reshape(height // 2, 2, width // 2, 2)
    planes = [Plane(blocks[:, row], 2, 2) for row in (0, 1)]
    return PlanarRaster(
        (width, height),
        planes,
        _to_bgr(order),
        lambda *part: cv2.cvtColor(pixels[part], _BAYER[order]),
    )


def _planar(message: Any) -> Raster:
    """A plane of luma and then one of interleaved chroma."""
    width, height, full_chroma = (message.width, message.height, message.encoding == "nv24")
    rows = 3 * height if full_chroma else height + (height + 1) // 2
    step, size = message.step or width, len(message.data)
    if step * rows > size:
        # Some publishers' `step` counts the chroma too, or two bytes a pixel.
        step = next((s for s in (step * height // rows, step // 2) if s * rows == size), width)
    step = max(step, width)
    _refuse_surplus(message, rows, step, planar=True)
    if not full_chroma and (width % 2 or height % 2):
        raise InputError(f"{message.encoding} needs even sides, not {width}×{height}.")
    luma, shared = _rows(message, 0, height, width, step), 1 if full_chroma else 2
    chroma = _rows(
        message, height * step, height // shared, 2 * width // shared, 2 * step // shared
    )
    chroma = chroma.reshape(height // shared, width // shared, 2)
    to_bgr = _to_bgr("yvu" if message.encoding == "nv21" else "yuv")

    def convert(rows: slice, columns: slice) -> Pixels:
        colour = chroma[rows.start // shared : rows.stop // shared]
        colour = colour[:, columns.start // shared : columns.stop // shared]
        if full_chroma:
            return cv2.transform(cv2.merge([luma[rows, columns], colour]), to_bgr)
        # OpenCV 4.5 wants both planes in one buffer.
        both = np.vstack([luma[rows, columns], colour.reshape(len(colour), -1)])
        return cv2.cvtColor(both, _HALF_CHROMA[message.encoding])

    planes = [Plane(luma), Plane(chroma, shared, shared)]
    return PlanarRaster((width, height), planes, to_bgr, convert)


def _rows(message: Any, start: int, count: int, length: int, step: int) -> Pixels:
    """A view of `count` rows of `length` bytes that lie `step` bytes apart."""
    if step < length or len(message.data) < start + (count - 1) * step + length:
        raise InputError(
            f"{len(message.data)} bytes with a step of {message.step} do not hold a "
            f"{message.width}×{message.height} {message.encoding} image."
        )
    return np.ndarray((count, length), np.uint8, message.data, start, (step, 1))
