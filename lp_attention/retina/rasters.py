"""A frame as the camera sent it, turned into BGR only where, and as finely as, it is sampled."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.retina.image_files import Header, decompress

Bounds = tuple[float, float, float, float]
"""Left, top, right and bottom, in the frame's pixels."""

_TO_BGR = {
    (3, True): cv2.COLOR_RGB2BGR,
    (4, True): cv2.COLOR_RGBA2BGR,
    (4, False): cv2.COLOR_BGRA2BGR,
}
_SHARP = 1.5
"""A plane's pixels in a cell, each way, below which interpolating between them blurs the cell."""
_SMALL = 60_000
"""Pixels that are quicker to convert than several planes are to sample."""
_REDUCED = {1: cv2.IMREAD_COLOR, 2: cv2.IMREAD_REDUCED_COLOR_2, 4: cv2.IMREAD_REDUCED_COLOR_4}


class Plane(NamedTuple):
    """Channels that are stored together, and where they lie in the frame."""

    pixels: Pixels
    step_x: int = 1
    """Frame pixels from one of its columns to the next."""
    step_y: int = 1
    left: int = 0
    top: int = 0


Sampler = Callable[[Plane], Pixels]
"""Reads the same cells from whichever plane it is given."""


class Raster:
    """uint8 pixels that are read in place: grey, BGR or BGRA, or with `rgb`, RGB or RGBA."""

    def __init__(self, pixels: Pixels, rgb: bool = False) -> None:
        if pixels.shape[:2] == (1, 1):
            pixels = pixels.reshape(-1)[:1, None]  # OpenCV 4.5 rejects a single colour pixel.
        self.height, self.width = pixels.shape[:2]
        self.rgb, self._plane = rgb, Plane(pixels)
        self._conversion = _TO_BGR.get((pixels.shape[2], rgb)) if pixels.ndim == 3 else None

    @property
    def pixels(self) -> Pixels:
        """The whole frame."""
        return self._plane.pixels

    def prepare(self, pitch: float) -> None:
        """Expect cells of `pitch` pixels and more. Finer ones may cost a second decoding."""

    def sample(self, sampler: Sampler, pitch: float, bounds: Bounds | None = None) -> Pixels:
        """BGR or grey cells, `pitch` pixels wide or more, all of which lie within any `bounds`."""
        cells = sampler(self._plane)
        return cells if self._conversion is None else cv2.cvtColor(cells, self._conversion)

    def thumbnail(self, size: tuple[int, int]) -> Pixels:
        """Evenly spaced samples, in BGR or grey, that stay the same while the scene does."""
        # Reading memory is the cost here, and interpolating would read twice as many rows.
        return self.sample(
            lambda plane: cv2.resize(plane.pixels, size, interpolation=cv2.INTER_NEAREST), math.inf
        )


class PlanarRaster(Raster):
    """YUV or a Bayer mosaic. `to_bgr` maps the channels of all `planes`, and 1, to BGR.

    `convert` gives the exact BGR of some rows and columns, which start and stop at even numbers.
    """

    def __init__(
        self,
        size: tuple[int, int],
        planes: Sequence[Plane],
        to_bgr: Floats,
        convert: Callable[[slice, slice], Pixels],
    ) -> None:
        (self.width, self.height), self.rgb = size, False
        self._planes, self._to_bgr, self._convert = planes, to_bgr, convert

    @cached_property
    def pixels(self) -> Pixels:
        return self._convert(slice(0, self.height), slice(0, self.width))

    def sample(self, sampler: Sampler, pitch: float, bounds: Bounds | None = None) -> Pixels:
        if bounds:
            left, right = _even_range(bounds[0], bounds[2], self.width)
            top, bottom = _even_range(bounds[1], bounds[3], self.height)
            in_view = left + 2 < right and top + 2 < bottom
            if in_view and (pitch < 2 * _SHARP or (right - left) * (bottom - top) < _SMALL):
                pixels = self._convert(slice(top, bottom), slice(left, right))
                return sampler(Plane(pixels, 1, 1, left, top))
        parts = list(map(sampler, self._planes))
        return cv2.transform(cv2.merge(parts) if parts[1:] else parts[0], self._to_bgr)


class JpegRaster(Raster):
    """A colour JPEG, decoded at a half or a quarter of its size if no cell is finer than that."""

    def __init__(self, data: bytes | memoryview, header: Header, rgb: bool = False) -> None:
        self.width, self.height, self.rgb = header.width, header.height, rgb
        self._data, self._header = data, header
        self._conversion = _TO_BGR.get((3, rgb))
        self._decoded = False

    @property
    def pixels(self) -> Pixels:
        self.prepare(1)
        return self._plane.pixels

    def prepare(self, pitch: float) -> None:
        step = max(step for step in _REDUCED if step <= max(1, pitch / _SHARP))
        if not self._decoded or step < self._plane.step_x:
            flags = _REDUCED[step] | cv2.IMREAD_IGNORE_ORIENTATION
            self._plane = Plane(decompress(self._data, flags, self._header), step, step)
            self._decoded = True

    def sample(self, sampler: Sampler, pitch: float, bounds: Bounds | None = None) -> Pixels:
        self.prepare(pitch)
        return super().sample(sampler, pitch)

    def thumbnail(self, size: tuple[int, int]) -> Pixels:
        """Means of blocks of 4 × 4, or the motion sensor would see each change of the step."""

        def block_means(plane: Plane) -> Pixels:
            points = _block_points(self.width, self.height, size, plane.step_x)
            quarters = cv2.remap(plane.pixels, points, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
            return cv2.resize(quarters, size, interpolation=cv2.INTER_AREA)

        return self.sample(block_means, math.inf)


def _even_range(start: float, stop: float, limit: int) -> tuple[int, int]:
    """With a margin for interpolating and demosaicing."""
    return max(0, int(start) - 4) & ~1, min(limit, int(stop) + 6) & ~1


@lru_cache(maxsize=8)
def _block_points(width: int, height: int, size: tuple[int, int], step: int) -> Floats:
    """Four points in each of some evenly spaced blocks, whose bilinear samples cover it."""
    within = np.array({1: (0.5, 2.5), 2: (0, 1), 4: (0, 0)}[step])
    x, y = (
        ((np.arange(count) * (side // 4) // count * 4 // step)[:, None] + within).ravel()
        for count, side in zip(size, (width, height))
    )
    return np.dstack(np.meshgrid(x, y)).astype(np.float32)
