"""The cortical image: all that the detector knows of a frame."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from lp_attention.core.arrays import Floats, Mask, Pixels
from lp_attention.core.errors import InputError
from lp_attention.retina.camera import Axes, Camera
from lp_attention.retina.grid import SPOT_SIDE, SURROUND_SHAPE, Grid
from lp_attention.retina.look import Look

OUTSIDE = 128
"""The value of a cell outside the frame. `Cortex.inside` says which cells those are."""

Numbers = TypeVar("Numbers", float, Floats)
Window = tuple[slice, slice]


class Layout(NamedTuple):
    """Where each part lies in the single image that crosses the network."""

    shape: tuple[int, int]
    rings: Window
    fovea: Window
    surround: Window
    spots: tuple[Window, ...]


@lru_cache(maxsize=8)
def layout(grid: Grid) -> Layout:
    """Rings on top, a row each. Below, the fovea; beside it the surround and then the spots."""
    width = max(grid.sectors, grid.fovea + SURROUND_SHAPE[1] if grid.fovea else 0)
    top, left = grid.rings, grid.fovea
    rows, columns = SURROUND_SHAPE if grid.fovea else (0, 0)
    per_row = (width - left) // SPOT_SIDE

    def window(y: int, x: int, height: int, width: int) -> Window:
        return slice(y, y + height), slice(x, x + width)

    places = [divmod(index, per_row) for index in range(grid.spots)]
    spots = [
        window(top + rows + y * SPOT_SIDE, left + x * SPOT_SIDE, SPOT_SIDE, SPOT_SIDE)
        for y, x in places
    ]
    return Layout(
        shape=(max([top + grid.fovea] + [spot[0].stop for spot in spots]), width),
        rings=window(0, 0, grid.rings, grid.sectors),
        fovea=window(top, 0, grid.fovea, grid.fovea),
        surround=window(top, left, rows, columns),
        spots=tuple(spots),
    )


class Cortex(ABC):
    """One frame as the retina saw it. Parts are uint8, BGR or grey, and upright."""

    def __init__(self, grid: Grid, camera: Camera, look: Look) -> None:
        if len(look.spots) > grid.spots:
            raise InputError(f"{len(look.spots)} spots were asked of a retina with {grid.spots}.")
        if not 0.01 <= look.pitch <= 1000 or not max(abs(look.u), abs(look.v)) < 1e6:
            raise InputError(f"No retina lies at ({look.u}, {look.v}) with pitch {look.pitch}.")
        if not all(1 <= s.size < 1e5 and abs(s.u) + abs(s.v) < 1e6 for s in look.spots):
            raise InputError("A spot needs a finite place and a size of at least a pixel.")
        self.grid, self.camera, self.look = grid, camera, look

    @property
    @abstractmethod
    def rings(self) -> Pixels:
        """The log-polar part, (rings, sectors[, 3])."""

    @property
    @abstractmethod
    def fovea(self) -> Pixels:
        """The uniform middle, (fovea, fovea[, 3]). Only a grid with a fovea has it."""

    @property
    @abstractmethod
    def surround(self) -> Pixels:
        """The whole frame, grey and very coarse, not turned upright. It comes with the fovea."""

    @property
    @abstractmethod
    def spots(self) -> list[Pixels]:
        """A patch for each of the look's spots, (SPOT_SIDE, SPOT_SIDE[, 3])."""

    @cached_property
    def axes(self) -> Axes:
        """The map from offsets in foveal cells to offsets in camera pixels."""
        a, b, c, d = self.camera.upright(self.look.u, self.look.v)
        pitch = self.look.pitch
        return a * pitch, b * pitch, c * pitch, d * pitch

    def to_frame(self, x: Numbers, y: Numbers) -> tuple[Numbers, Numbers]:
        """Camera pixels of offsets from the centre in foveal cells."""
        a, b, c, d = self.axes
        return self.look.u + a * x + b * y, self.look.v + c * x + d * y

    def from_frame(self, u: Floats, v: Floats) -> tuple[Floats, Floats]:
        """The inverse of `to_frame`."""
        a, b, c, d = self.axes
        du, dv, area = u - self.look.u, v - self.look.v, a * d - b * c
        return (d * du - b * dv) / area, (a * dv - c * du) / area

    @property
    def inside(self) -> Mask:
        """Which ring cells have their middle in the frame, (rings, sectors)."""
        ring, sector = np.ogrid[: self.grid.rings, : self.grid.sectors]
        u, v = self.to_frame(*self.grid.to_plane(ring + 0.5, sector + 0.5))
        return (u >= 0) & (u < self.camera.width) & (v >= 0) & (v < self.camera.height)

    @cached_property
    def rings_in_frame(self) -> int:
        """How many rings, from the innermost, can have a cell in the frame."""
        width, height = self.camera.width, self.camera.height
        x, y = self.from_frame(np.array([0, width, 0, width]), np.array([0, 0, height, height]))
        return min(self.grid.rings, max(0, int(self.grid.from_plane(x, y)[0].max()) + 1))

    def pack(self) -> Pixels:
        """All parts as one image, which `PackedCortex` reads."""
        places = layout(self.grid)
        image = np.full(places.shape + self.rings.shape[2:], OUTSIDE, np.uint8)
        image[places.rings] = self.rings
        if self.grid.fovea:
            image[places.fovea] = self.fovea
            image[places.surround] = self.surround[..., None] if image.ndim == 3 else self.surround
        for place, spot in zip(places.spots, self.spots):
            image[place] = spot
        return image


class PackedCortex(Cortex):
    """A cortical image that `Cortex.pack` made elsewhere."""

    def __init__(self, image: Pixels, grid: Grid, camera: Camera, look: Look) -> None:
        super().__init__(grid, camera, look)
        self._image, self._places = image, layout(grid)
        if image.shape not in (self._places.shape, (*self._places.shape, 3)):
            raise InputError(
                f"The cortical image has shape {image.shape}, but its grid needs "
                f"{self._places.shape} in grey or BGR."
            )

    @property
    def rings(self) -> Pixels:
        return self._image[self._places.rings]

    @property
    def fovea(self) -> Pixels:
        return self._image[self._places.fovea]

    @property
    def surround(self) -> Pixels:
        part = self._image[self._places.surround]
        return np.ascontiguousarray(part[..., 0] if part.ndim == 3 else part)

    @property
    def spots(self) -> list[Pixels]:
        return [self._image[place] for place in self._places.spots[: len(self.look.spots)]]
