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
    SPOT_OBJECT,
    SURROUND_SHAPE,
    TEMPLATE_OBJECT,
    TEMPLATE_SIDE,
    WINDOW_SIDE,
    Grid,
)
from lp_attention.retina.look import Look, context_patch, spot_patch
from lp_attention.retina.rasters import Plane, Raster

_FILL = (OUTSIDE,) * 4
# A bilinear sample stands for about two pixels each way. Cells up to this many pixels wide get
# this many samples each way: more where the verifier reads the rings than where only the bank does.
_DENSE, _SPARSE = ((8.0, 2), (math.inf, 4)), ((math.inf, 2),)
_POOLED = 3.0, 5.5
"""For cells of these widths, pooling a patch's pixels by twos is cheaper than four samples each."""


class SampledCortex(Cortex):
    """A frame seen through the retina. Each part is sampled when it is first read.

    `frame` is a `Raster`, or uint8: grey, BGR or BGRA, or with `rgb`, RGB or RGBA. It is read in
    place, so it must not change while this object is in use.
    """

    def __init__(
        self, frame: Pixels | Raster, grid: Grid, camera: Camera, look: Look, *, rgb: bool = False
    ) -> None:
        super().__init__(grid, camera, look)
        self._raster = frame if isinstance(frame, Raster) else Raster(frame, rgb)

    @cached_property
    def rings(self) -> Pixels:
        if self.grid.exact:
            whole = Raster(self._raster.pixels, self._raster.rgb)
            return whole.sample(lambda plane: exact_rings(plane.pixels, self), 1)
        return self._raster.sample(self._sample_rings, self.look.pitch)

    @cached_property
    def fovea(self) -> Pixels:
        look = self.look
        return self.patch(look.u, look.v, look.pitch, self.grid.fovea, sparse=not self.grid.exact)

    @cached_property
    def surround(self) -> Pixels:
        rows, columns = SURROUND_SHAPE
        return as_grey(halve(self._raster.thumbnail((2 * columns, 2 * rows))))

    @cached_property
    def spots(self) -> list[Pixels]:
        return [self.patch(*spot_patch(spot)) for spot in self.look.spots]

    @cached_property
    def contexts(self) -> list[Pixels]:
        return [self.patch(*context_patch(spot, self.camera)) for spot in self.look.spots]

    def window(self, index: int) -> Pixels:
        u, v, pitch, wide = self.look.windows[index]
        return self.patch(u, v, pitch, self.grid.fovea if wide else WINDOW_SIDE, sparse=True)

    @cached_property
    def followed(self) -> list[Pixels]:
        return [
            as_grey(self.patch(u, v, size / TEMPLATE_OBJECT, TEMPLATE_SIDE, sparse=True))
            for u, v, size, _ in self.look.followed
        ]

    def through(self, camera: Camera) -> SampledCortex:
        """The same frame, with another camera model."""
        return SampledCortex(self._raster, self.grid, camera, self.look)

    def patch(self, u: float, v: float, pitch: float, side: int, *, sparse: bool = False) -> Pixels:
        """An upright patch of `side` × `side` cells, each `pitch` pixels wide, around (u, v)."""
        a, b, c, d = self.camera.upright(u, v)
        a, b, c, d = a * pitch, b * pitch, c * pitch, d * pitch

        def sample(plane: Plane) -> Pixels:
            pixels, across, down, left, top = plane
            axes = a / across, b / across, c / down, d / down
            return sample_patch(
                pixels, (u - left) / across, (v - top) / down, axes, side, sparse=sparse
            )

        wide, high = side * (abs(a) + abs(b)) / 2, side * (abs(c) + abs(d)) / 2
        return self._raster.sample(sample, pitch, (u - wide, v - high, u + wide, v + high))

    def _sample_rings(self, plane: Plane) -> Pixels:
        grid, look, (a, b, c, d) = self.grid, self.look, self.axes
        rings = np.full((grid.rings, grid.sectors, *plane.pixels.shape[2:]), OUTSIDE, np.uint8)
        across, down = plane.step_x, plane.step_y
        placing = np.array(
            [
                [a / across, b / across, look.u / across - 0.5],
                [c / down, d / down, look.v / down - 0.5],
            ]
        )
        first, last = 0, self.rings_in_frame
        for widest, count in _DENSE if look.verify_proposals else _SPARSE:
            stop = math.ceil(min(last, math.log(widest / look.pitch) / grid.step))
            if stop > first:
                offsets = _ring_samples(grid, count)[first * count : stop * count]
                points = cv2.transform(offsets, placing)
                samples = cv2.remap(
                    plane.pixels,
                    points,
                    None,
                    cv2.INTER_LINEAR,
                    borderValue=_FILL,  # type: ignore[call-overload]
                )
                rings[first:stop] = _average(samples, count)
                first = stop
        return rings


def finest_pitch(look: Look) -> float:
    """The side in pixels of the smallest cell that the detector reads for a look."""
    pitches = [spot.size / SPOT_OBJECT for spot in look.spots]
    pitches += [spot.size / TEMPLATE_OBJECT for spot in look.followed]
    pitches += [window.pitch for window in look.windows]
    if look.search_fovea or look.search_periphery or look.find_eyes:
        pitches.append(look.pitch)
    return min(pitches, default=math.inf)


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
    if frame.flags.c_contiguous or (frame[:1].flags.c_contiguous and frame.strides[0] > 0):
        return frame
    return frame.copy()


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
