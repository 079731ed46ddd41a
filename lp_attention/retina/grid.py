"""The shape of the retina."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.core.declare import Group, setting
from lp_attention.core.errors import InputError

SPOT_SIDE = 32
"""Cells along the side of a spot."""
SPOT_OBJECT = 18.0
"""Cells across the object that a spot is aimed at."""
CONTEXT_SIDE, CONTEXT_OBJECT = 24, 6.0
"""The same for a spot's context: a coarse patch that shows hair, neck and shoulders."""
CONTEXT_DROP = 0.5
"""Object sizes by which the middle of the context lies below that of its spot."""
WINDOW_SIDE = 48
"""Cells along the side of a window: a small fovea that searches where something moved."""
TEMPLATE_SIDE, TEMPLATE_OBJECT = 24, 10.0
"""Cells along the side of the grey patch in which an object is followed, and across the object."""
SURROUND_SHAPE = (32, 64)
"""Rows and columns of the coarse grey picture of the whole frame."""
MAX_REACH = 1e5


@dataclass(frozen=True)
class Grid(Group):
    """Log-polar rings around a blind spot, which a uniform fovea may fill.

    Lengths are in foveal cells; a `Look` says how many camera pixels that is. Ring i spans the
    radii `inner`·exp(i·`step`) to `inner`·exp((i + 1)·`step`), so that cells are square. Sector j
    spans the angles j·`step` to (j + 1)·`step`, from the picture's x axis towards its y axis.
    """

    prefix: ClassVar[str] = "retina."

    rings: int = setting(80, at_least=8, at_most=512, doc="Rings of the log-polar grid.")
    sectors: int = setting(192, at_least=32, at_most=512, doc="Sectors; a multiple of 16.")
    fovea: int = setting(
        96,
        unit="cells",
        at_least=0,
        at_most=256,
        doc="Side of the uniform fovea, a multiple of 16. 0 leaves the blind spot empty.",
    )
    spots: int = setting(
        6, at_least=0, at_most=16, doc="Small foveae that check candidates and follow faces."
    )
    exact: bool = setting(
        False, doc="Average every pixel of a ring cell, not a bounded number of samples."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("sectors", "fovea"):
            if getattr(self, name) % 16:
                raise InputError(
                    f"retina.{name} must be a multiple of 16, not {getattr(self, name)}."
                )
        if self.fovea and self.fovea < 2 * self.inner:
            raise InputError(
                f"retina.fovea must be 0 or at least {2 * self.inner:.0f}, "
                f"to cover the blind spot of {self.sectors} sectors."
            )
        if self.outer > MAX_REACH:
            most = int(math.log(MAX_REACH / self.inner) / self.step)
            raise InputError(f"retina.rings must be at most {most} with {self.sectors} sectors.")

    @property
    def step(self) -> float:
        """A sector's angle, and the logarithm of the ratio between neighbouring rings."""
        return 2 * math.pi / self.sectors

    @property
    def inner(self) -> float:
        """Radius of the blind spot: where a ring cell is as large as a foveal one."""
        return 1 / self.step

    @property
    def outer(self) -> float:
        """Radius of the last ring's outer edge."""
        return self.inner * math.exp(self.rings * self.step)

    @property
    def inner_rings(self) -> int:
        """How many rings a quick search of the whole frame uses; a multiple of 8."""
        return max(8, self.rings // 20 * 8)

    def to_plane(self, ring: Floats, sector: Floats) -> tuple[Floats, Floats]:
        """Offsets x, y from the centre. Cell (i, j) has its middle at (i + 0.5, j + 0.5)."""
        radius, angle = self.inner * np.exp(ring * self.step), sector * self.step
        return radius * np.cos(angle), radius * np.sin(angle)

    def from_plane(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The inverse of `to_plane`. The ring is negative in the blind spot."""
        ring = np.log(np.maximum(x * x + y * y, 1e-12) / self.inner**2) / (2 * self.step)
        sector = np.arctan2(y, x) / self.step
        return ring, sector + (sector < 0) * np.float32(self.sectors)
