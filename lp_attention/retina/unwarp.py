"""The inverse mapping: from a cortical image back to the plane of the frame."""

from __future__ import annotations

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import OUTSIDE, Cortex
from lp_attention.retina.look import Window
from lp_attention.retina.sampling import halve, sample_patch


def read_plane(cortex: Cortex, x: Floats, y: Floats) -> Pixels:
    """What the retina saw at two-dimensional arrays of offsets from its centre, in cells."""
    grid = cortex.grid
    x, y = np.broadcast_arrays(x.astype(np.float32), y.astype(np.float32))
    central = np.maximum(np.abs(x), np.abs(y)) < (grid.fovea - 1) / 2
    middle = np.float32((grid.fovea - 1) / 2)
    if central.all():
        return cv2.remap(cortex.fovea, x + middle, y + middle, cv2.INTER_LINEAR)
    ring, sector = grid.from_plane(x, y)
    rows = np.clip(ring - 0.5, 0, grid.rings - 1).astype(np.float32)
    columns = (sector - 0.5).astype(np.float32)
    seen = cv2.remap(cortex.rings, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    seen[(ring < 0) | (ring > grid.rings)] = OUTSIDE
    if central.any():
        seen[central] = cv2.remap(cortex.fovea, x + middle, y + middle, cv2.INTER_LINEAR)[central]
    return seen


def read_patch(cortex: Cortex, u: float, v: float, pitch: float, side: int) -> Pixels:
    """An upright patch of `side` × `side` cells, each `pitch` camera pixels wide, around (u, v)."""
    a, b, c, d = cortex.camera.upright(u, v)
    steps = (np.arange(2 * side) + 0.5 - side) * pitch / 2
    x, y = steps[None, :], steps[:, None]
    return halve(read_plane(cortex, *cortex.from_frame(u + a * x + b * y, v + c * x + d * y)))


def read_window(
    picture: Pixels, window: Window, camera: Camera, u: float, v: float, pitch: float, side: int
) -> Pixels:
    """As `read_patch`, from the picture of a window or of the fovea alone."""
    x, y = upright_offset(camera, window.u, window.v, u, v)
    middle, scale = len(picture) / 2, pitch / window.pitch
    x, y = middle + x / window.pitch, middle + y / window.pitch
    return sample_patch(picture, x, y, (scale, 0, 0, scale), side)


def upright_offset(camera: Camera, u0: float, v0: float, u: float, v: float) -> tuple[float, float]:
    """Pixels from the first place to the second, along the axes of an upright patch there."""
    a, b, c, d = camera.upright(u0, v0)
    return d * (u - u0) - b * (v - v0), a * (v - v0) - c * (u - u0)


def retinal_image(cortex: Cortex, width: int, height: int) -> Pixels:
    """The whole frame as the rings and the fovea saw it, drawn at the given size."""
    u = (np.arange(width) + 0.5) * cortex.camera.width / width
    v = (np.arange(height) + 0.5) * cortex.camera.height / height
    return read_plane(cortex, *cortex.from_frame(u[None, :], v[:, None]))
