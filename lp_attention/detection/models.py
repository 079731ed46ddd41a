"""The interface that every kind of model bank offers to the detector."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from lp_attention.core.arrays import Pixels
from lp_attention.detection.boxes import Scored
from lp_attention.retina.cortex import Cortex


class Verdict(NamedTuple):
    """What a verifier makes of a spot. The box is in cells from the spot's middle."""

    x: float
    y: float
    width: float
    height: float
    score: float
    """The probability of the object: for the shipped models, of a visible face."""
    head: float = 0.0
    """The probability of a head, seen from any side; 0 from models that know no heads."""
    yaw: float = 0.0
    pitch: float = 0.0


class Models(Protocol):
    """A bank with a model for each location of a grid, and the verifier of its proposals."""

    object_size: float
    """Metres across a typical object, for range from apparent size."""
    proposal_overlap: float
    """The intersection over union above which the weaker of two proposals is dropped."""
    most_proposed: int
    """Of one search in the loop. Each costs a verdict, and gives the verifier a chance to err."""
    photo_cells: float
    photo_verdicts: int
    """In a photo's search: cells across the smallest object, and verdicts for each tile."""
    symmetric: bool
    """Whether the verifier takes an object's mirror image for the object."""

    def propose(self, cortex: Cortex) -> list[Scored]:
        """Search the fovea and rings, if the look says so. Boxes may overlap, in any order.

        They are in foveal cells from the centre.
        """

    def propose_in(self, window: Pixels) -> list[Scored]:
        """The same for a window, in its own cells."""

    def find_bodies(self, surround: Pixels) -> list[Scored]:
        """For each upper body in an upright `Cortex.surround`, the box where its face should be.

        Centre and size are shares of the frame's width and height, so y is negative for a face
        above the frame. The likeliest comes first. Models that know no bodies find none.
        """

    def verify(self, spots: Sequence[Pixels], contexts: Sequence[Pixels]) -> list[Verdict]:
        """Judge spots of `SPOT_SIDE` cells, each aimed at an object of `SPOT_OBJECT` cells."""
