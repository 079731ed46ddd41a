"""Where the retina is aimed for one frame, and what is to be searched there."""

from __future__ import annotations

import math
from typing import NamedTuple

from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import (
    CONTEXT_DROP,
    CONTEXT_OBJECT,
    CONTEXT_SIDE,
    SPOT_OBJECT,
    SPOT_SIDE,
    TEMPLATE_OBJECT,
    Grid,
)

FINEST_PITCH = 1.5
GLANCE_PITCH = 2.0
MOST_WINDOWS, MOST_FOLLOWED, MOST_RESTING = 8, 64, 96


class Spot(NamedTuple):
    """A small fovea aimed at an object of `size` pixels. Its verdict comes back with `tag`."""

    u: float
    v: float
    size: float
    tag: int = 0


class Window(NamedTuple):
    """A further square to search. `pitch` is the side of one of its cells, in pixels."""

    u: float
    v: float
    pitch: float
    wide: bool = False
    """As large as the fovea, and searched like it. A small one is also searched for heads."""


class Look(NamedTuple):
    """One fixation, in camera pixels. `pitch` is the side of a foveal cell.

    The flags say what the detector does with it. Their defaults make a look that stands alone;
    the gaze loop spreads that work over frames.
    """

    u: float
    v: float
    pitch: float
    spots: tuple[Spot, ...] = ()
    search_fovea: bool = True
    search_periphery: bool = True
    verify_proposals: bool = True
    """Verify what the bank proposes at once, rather than leave it to later spots."""
    find_eyes: bool = True
    """Look for the eyes of a face that is verified under the fovea."""
    verify_best: bool = False
    """Verify at once the best proposals of each search. That saves them a frame."""
    windows: tuple[Window, ...] = ()
    followed: tuple[Spot, ...] = ()
    """Tracks to find by template matching, which costs far less than a verdict."""
    resting: tuple[Spot, ...] = ()
    """Still people who need no measurement in this frame. Nothing is sampled for them."""
    find_bodies: bool = False
    """Search the surround for upper bodies."""
    sense_motion: bool = True
    """Compare the surround with the last one that was compared."""
    watched: int = 0
    """The tag of a spot whose verdict is to say how much the face has changed, or 0."""

    @classmethod
    def idle(cls, u: float, v: float, pitch: float) -> Look:
        """A look that asks for nothing."""
        return cls(u, v, pitch, (), False, False, False, False)


Patch = tuple[float, float, float, int]
"""The middle of an upright square in the frame, its cells' pitch, and its side in cells."""


def spot_patch(spot: Spot) -> Patch:
    """The sharp patch of a spot."""
    return spot.u, spot.v, spot.size / SPOT_OBJECT, SPOT_SIDE


def context_patch(spot: Spot, camera: Camera) -> Patch:
    """The coarse patch around and below a spot."""
    u, v, size, _ = spot
    _, b, _, d = camera.upright(u, v)
    drop = CONTEXT_DROP * size
    return u + b * drop, v + d * drop, size / CONTEXT_OBJECT, CONTEXT_SIDE


def window_around(spot: Spot) -> Window:
    """The small window that finds an object within two of its sizes from a spot."""
    return Window(spot.u, spot.v, max(spot.size / TEMPLATE_OBJECT, 1.0))


def glance(camera: Camera, grid: Grid, centre: tuple[float, float] | None = None) -> Look:
    """A look that stands alone, at `centre` or the middle of the frame."""
    u, v = centre or (camera.width / 2, camera.height / 2)
    half_diagonal = math.hypot(camera.width, camera.height) / 2
    pitch = half_diagonal / grid.outer
    if grid.fovea:
        # Small frames get a finer fovea, but the rings always reach the corners from the middle.
        pitch = max(pitch, min(GLANCE_PITCH, max(FINEST_PITCH, 1.5 * pitch)))
    return Look(u, v, pitch)


def overview(camera: Camera, grid: Grid) -> Look:
    """An idle look so coarse that the whole frame lies within the grid's `inner_rings`."""
    reach = grid.inner * math.exp((grid.inner_rings - 0.5) * grid.step)
    pitch = math.hypot(camera.width, camera.height) / 2 / reach
    return Look.idle(camera.width / 2, camera.height / 2, pitch)
