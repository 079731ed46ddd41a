"""Reading a camera frame through the retina, with a bounded number of samples a cell."""

from __future__ import annotations

import math
from functools import cached_property, lru_cache

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.retina.camera import Axes, Camera
from lp_attention.retina.cortex import OUTSIDE, Cortex
from lp_attention.retina.exact import exact_rings
from lp_attention.retina.grid import (
    SURROUND_SHAPE,
    TEMPLATE_OBJECT,
    TEMPLATE_SIDE,
    WINDOW_SIDE,
    Grid,
)
from lp_attention.retina.look import Look, context_patch, spot_patch

_FILL = (OUTSIDE,) * 4
_TO_BGR = {
    (3, True): cv2.COLOR_RGB2BGR,
    (4, True): cv2.COLOR_RGBA2BGR,
    (4, False): cv2.COLOR_BGRA2BGR,
}
# A bilinear sample stands for about two pixels each way. Cells up to this many pixels wide get
# this many samples each way: more where the verifier reads the rings than where only the bank does.
_DENSE, _SPARSE = ((8.0, 2), (math.inf, 4)), ((math.inf, 2),)
_POOLED = 3.0, 5.5
"""For cells of these widths, pooling a patch's pixels by twos is cheaper than four samples each."""


class SampledCortex(Cortex):
    """A frame seen through the retina. Each part is sampled when it is first read.

    `frame` is uint8: grey, BGR or BGRA, or with `rgb`, RGB or RGBA. It is read in place, so it
    must not change while this object is in use.
    """

    def __init__(
        self, frame: Pixels, grid: Grid, camera: Camera, look: Look, *, rgb: bool = False
    ) -> None:
        super().__init__(grid, camera, look)
        if frame.shape[:2] == (1, 1):
            frame = frame.reshape(-1)[:1, None]  # OpenCV 4.5 rejects a single colour pixel.
        self._frame = frame
        self._conversion = _TO_BGR.get((frame.shape[2], rgb)) if frame.ndim == 3 else None

    @cached_property
    def rings(self) -> Pixels:
        grid, look = self.grid, self.look
        if grid.exact:
            return self._as_bgr(exact_rings(self._frame, self))
        rings = np.full((grid.rings, grid.sectors, *self._frame.shape[2:]), OUTSIDE, np.uint8)
        a, b, c, d = self.axes
        placing = np.array([[a, b, look.u - 0.5], [c, d, look.v - 0.5]])
        first, last = 0, self.rings_in_frame
        for widest, count in _DENSE if look.verify_proposals else _SPARSE:
            stop = math.ceil(min(last, math.log(widest / look.pitch) / grid.step))
            if stop > first:
                offsets = _ring_samples(grid, count)[first * count : stop * count]
                points = cv2.transform(offsets, placing)
                samples = cv2.remap(
                    self._frame,
                    points,
                    None,
                    cv2.INTER_LINEAR,
                    borderValue=_FILL,  # type: ignore[call-overload]
                )
                rings[first:stop] = _average(samples, count)
                first = stop
        return self._as_bgr(rings)

    @cached_property
    def fovea(self) -> Pixels:
        look = self.look
        side, sparse = self.grid.fovea, not self.grid.exact
        return self._as_bgr(
            sample_patch(self._frame, look.u, look.v, self.axes, side, sparse=sparse)
        )

    @cached_property
    def surround(self) -> Pixels:
        rows, columns = SURROUND_SHAPE
        # Reading memory is the cost here, and interpolating would read twice as many rows.
        samples = cv2.resize(self._frame, (2 * columns, 2 * rows), interpolation=cv2.INTER_NEAREST)
        return as_grey(self._as_bgr(halve(samples)))

    @cached_property
    def spots(self) -> list[Pixels]:
        return [self.patch(*spot_patch(spot)) for spot in self.look.spots]

    @cached_property
    def contexts(self) -> list[Pixels]:
        return [self.patch(*context_patch(spot, self.camera)) for spot in self.look.spots]

    @cached_property
    def windows(self) -> list[Pixels]:
        return [
            self.patch(u, v, pitch, self.grid.fovea if wide else WINDOW_SIDE, sparse=True)
            for u, v, pitch, wide in self.look.windows
        ]

    @cached_property
    def followed(self) -> list[Pixels]:
        return [
            as_grey(self.patch(u, v, size / TEMPLATE_OBJECT, TEMPLATE_SIDE, sparse=True))
            for u, v, size, _ in self.look.followed
        ]

    def patch(self, u: float, v: float, pitch: float, side: int, *, sparse: bool = False) -> Pixels:
        """An upright patch of `side` × `side` cells, each `pitch` pixels wide, around (u, v)."""
        a, b, c, d = self.camera.upright(u, v)
        axes = a * pitch, b * pitch, c * pitch, d * pitch
        return self._as_bgr(sample_patch(self._frame, u, v, axes, side, sparse=sparse))

    def _as_bgr(self, part: Pixels) -> Pixels:
        return part if self._conversion is None else cv2.cvtColor(part, self._conversion)


def check_frame(frame: Pixels) -> Pixels:
    """Return `frame` in a shape that `SampledCortex` takes, or say what is wrong with it."""
    if not isinstance(frame, np.ndarray):
        raise InputError(f"A frame must be a numpy array, not {type(frame).__name__}.")
    if frame.dtype != np.uint8:
        raise InputError(f"A frame must hold uint8, not {frame.dtype}.")
    if frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"A frame must be grey, BGR or BGRA, not of shape {frame.shape}.")
    if frame.shape[2:] == (1,):
        frame = frame[..., 0]
    # OpenCV would copy a flipped or channel-reversed view again for every part that is sampled.
    return frame if frame[:1].flags.c_contiguous and frame.strides[0] > 0 else frame.copy()


def sample_patch(
    frame: Pixels, u: float, v: float, axes: Axes, side: int, *, sparse: bool = False
) -> Pixels:
    """`side` × `side` cells around (u, v), where `axes` maps cells to pixels.

    Cells wider than 2 pixels, or with `sparse` 3, average more than one bilinear sample's pixels.
    """
    a, b, c, d = axes
    pitch = math.sqrt(abs(a * d - b * c))
    count = 1 if pitch <= (_POOLED[0] if sparse else 2) else 2
    if _POOLED[0] < pitch <= _POOLED[1]:
        left, right = _even_span(u, side * (abs(a) + abs(b)), frame.shape[1])
        top, bottom = _even_span(v, side * (abs(c) + abs(d)), frame.shape[0])
        if left < right and top < bottom:
            frame, u, v = halve(frame[top:bottom, left:right]), (u - left) / 2, (v - top) / 2
            a, b, c, d, count = a / 2, b / 2, c / 2, d / 2, 1
    a, b, c, d = a / count, b / count, c / count, d / count
    half = (side * count - 1) / 2
    placing = np.array([[a, b, u - 0.5 - (a + b) * half], [c, d, v - 0.5 - (c + d) * half]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (side * count, side * count)
    return _average(cv2.warpAffine(frame, placing, size, flags=flags, borderValue=_FILL), count)


def as_grey(image: Pixels) -> Pixels:
    """A BGR or grey image in grey."""
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image


def halve(image: Pixels) -> Pixels:
    """Average each block of two by two."""
    size = (image.shape[1] // 2, image.shape[0] // 2)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _even_span(middle: float, length: float, limit: int) -> tuple[int, int]:
    """An even number of pixels, from 0 to `limit`, that hold a stretch with a margin."""
    start = max(0, int(middle - length / 2) - 2)
    stop = min(limit, int(middle + length / 2) + 4)
    return start, stop - (stop - start) % 2


def _average(samples: Pixels, count: int) -> Pixels:
    # Halving twice is faster than OpenCV's general area filter.
    return samples if count == 1 else _average(halve(samples), count // 2)


@lru_cache(maxsize=8)
def _ring_samples(grid: Grid, count: int) -> Floats:
    """Offsets in foveal cells of `count` × `count` samples in every ring cell."""
    ring, sector = np.ogrid[: grid.rings * count, : grid.sectors * count]
    offsets = np.dstack(grid.to_plane((ring + 0.5) / count, (sector + 0.5) / count))
    return offsets.astype(np.float32)
