"""The cortical image: all that the detector knows of a frame."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from lp_attention.core.arrays import Floats, Mask, Pixels
from lp_attention.core.errors import InputError
from lp_attention.retina.camera import Axes, Camera
from lp_attention.retina.grid import (
    CONTEXT_SIDE,
    SPOT_SIDE,
    SURROUND_SHAPE,
    TEMPLATE_SIDE,
    WINDOW_SIDE,
    Grid,
)
from lp_attention.retina.look import MOST_FOLLOWED, MOST_WINDOWS, Look, Window

OUTSIDE = 128
"""The value of a cell outside the frame. `Cortex.inside` says which cells those are."""

Numbers = TypeVar("Numbers", float, Floats)
Part = tuple[slice, slice]


class Layout(NamedTuple):
    """Where each part lies in the single image that crosses the network."""

    shape: tuple[int, int]
    rings: Part
    fovea: Part
    surround: Part
    spots: tuple[Part, ...]


@lru_cache(maxsize=8)
def layout(grid: Grid) -> Layout:
    """Rings on top, a row each. Below, the fovea; beside it the surround and then the spots."""
    width = max(grid.sectors, grid.fovea + SURROUND_SHAPE[1] if grid.fovea else 0)
    top, left = grid.rings, grid.fovea
    rows, columns = SURROUND_SHAPE if grid.fovea else (0, 0)
    per_row = (width - left) // SPOT_SIDE

    def part(y: int, x: int, height: int, width: int) -> Part:
        return slice(y, y + height), slice(x, x + width)

    places = [divmod(index, per_row) for index in range(grid.spots)]
    spots = [
        part(top + rows + y * SPOT_SIDE, left + x * SPOT_SIDE, SPOT_SIDE, SPOT_SIDE)
        for y, x in places
    ]
    return Layout(
        shape=(max([top + grid.fovea] + [spot[0].stop for spot in spots]), width),
        rings=part(0, 0, grid.rings, grid.sectors),
        fovea=part(top, 0, grid.fovea, grid.fovea),
        surround=part(top, left, rows, columns),
        spots=tuple(spots),
    )


def _extra_places(grid: Grid, look: Look) -> tuple[list[Part], tuple[int, int]]:
    """Where the windows, contexts and followed patches lie, and the whole image's shape.

    They fill rows below the `layout`, from the left, each as high as its first patch.
    """
    top, width = layout(grid).shape
    sides = [grid.fovea if window.wide else WINDOW_SIDE for window in look.windows]
    sides += [CONTEXT_SIDE] * len(look.spots) + [TEMPLATE_SIDE] * len(look.followed)
    least, places, left, bottom = top + CONTEXT_SIDE * bool(grid.spots), [], width, top
    for side in sides:
        if left + side > width or top + side > bottom:
            top, left, bottom = bottom, 0, bottom + side
        places.append((slice(top, top + side), slice(left, left + side)))
        left += side
    return places, (max(bottom, least), width)


class Cortex(ABC):
    """One frame as the retina saw it. Parts are uint8, BGR or grey, and upright."""

    def __init__(self, grid: Grid, camera: Camera, look: Look) -> None:
        if len(look.spots) > grid.spots:
            raise InputError(f"{len(look.spots)} spots were asked of a retina with {grid.spots}.")
        if not 0.01 <= look.pitch <= 1000 or not max(abs(look.u), abs(look.v)) < 1e6:
            raise InputError(f"No retina lies at ({look.u}, {look.v}) with pitch {look.pitch}.")
        if (
            len(look.windows) > MOST_WINDOWS * bool(grid.fovea)
            or len(look.followed) > MOST_FOLLOWED
        ):
            raise InputError(
                f"A look has at most {MOST_FOLLOWED} followed tracks and, with a fovea, "
                f"{MOST_WINDOWS} windows."
            )
        for u, v, size, _ in (*look.spots, *look.followed, *look.windows):
            if not (1 <= size < 1e5 and abs(u) + abs(v) < 1e6):
                raise InputError("A spot or window needs a finite place and at least a pixel.")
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

    @property
    @abstractmethod
    def contexts(self) -> list[Pixels]:
        """The coarse surroundings of each spot; none in an image that was stored without them."""

    @abstractmethod
    def window(self, index: int) -> Pixels:
        """The patch of one of the look's windows."""

    @property
    def windows(self) -> list[Pixels]:
        """A patch for each of them."""
        return list(map(self.window, range(len(self.look.windows))))

    @property
    @abstractmethod
    def followed(self) -> list[Pixels]:
        """A grey patch for each track that the look follows, (TEMPLATE_SIDE, TEMPLATE_SIDE)."""

    def as_fovea(self, window: Window, picture: Pixels) -> Cortex:
        """A wide window as a look of its own, in which only the fovea may be read."""
        look = Look.idle(*window[:3])._replace(search_fovea=True, verify_best=True)
        image = np.empty(layout(self.grid).shape + picture.shape[2:], np.uint8)
        image[layout(self.grid).fovea] = picture
        return PackedCortex(image, self.grid, self.camera, look)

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

    def from_frame(self, u: Numbers, v: Numbers) -> tuple[Numbers, Numbers]:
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
        places, (extras, shape) = layout(self.grid), _extra_places(self.grid, self.look)
        if len(self.contexts) < len(self.look.spots):
            extras, shape = [], places.shape
        image = np.full(shape + self.rings.shape[2:], OUTSIDE, np.uint8)
        image[places.rings] = self.rings
        if self.grid.fovea:
            image[places.fovea] = self.fovea
            image[places.surround] = self.surround[..., None] if image.ndim == 3 else self.surround
        for place, spot in zip(places.spots, self.spots):
            image[place] = spot
        for place, patch in zip(extras, self.windows + self.contexts + self.followed):
            image[place] = patch[..., None] if patch.ndim < image.ndim else patch
        return image


class PackedCortex(Cortex):
    """A cortical image that `Cortex.pack` made elsewhere."""

    def __init__(self, image: Pixels, grid: Grid, camera: Camera, look: Look) -> None:
        super().__init__(grid, camera, look)
        self._image, self._places = image, layout(grid)
        extras, shape = _extra_places(grid, look)
        if image.shape[:2] == self._places.shape and not (look.windows or look.followed):
            extras, shape = [], self._places.shape
        if image.shape not in (shape, (*shape, 3)):
            raise InputError(
                f"The cortical image has shape {image.shape}, but its grid and look need "
                f"{shape} in grey or BGR."
            )
        self._extras = [image[place] for place in extras]

    @property
    def rings(self) -> Pixels:
        return self._image[self._places.rings]

    @property
    def fovea(self) -> Pixels:
        return self._image[self._places.fovea]

    @property
    def surround(self) -> Pixels:
        return _first_channel(self._image[self._places.surround])

    @property
    def spots(self) -> list[Pixels]:
        return [self._image[place] for place in self._places.spots[: len(self.look.spots)]]

    @property
    def contexts(self) -> list[Pixels]:
        return self._extras[len(self.look.windows) :][: len(self.look.spots)]

    def window(self, index: int) -> Pixels:
        return self._extras[index]

    @property
    def followed(self) -> list[Pixels]:
        start = len(self.look.windows) + len(self.look.spots)
        return list(map(_first_channel, self._extras[start:]))


def _first_channel(part: Pixels) -> Pixels:
    return np.ascontiguousarray(part[..., 0] if part.ndim == 3 else part)
