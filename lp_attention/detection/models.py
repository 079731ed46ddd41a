"""The interface that every kind of model bank offers to the detector."""

from __future__ import annotations

from typing import Protocol

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.retina.cortex import Cortex


class Models(Protocol):
    """A bank with a model for each location of a grid, and the verifier of its proposals."""

    object_size: float
    """Metres across a typical object, for range from apparent size."""
    proposal_overlap: float
    """The intersection over union above which the weaker of two proposals is dropped."""
    symmetric: bool
    """Whether the verifier takes an object's mirror image for the object."""

    def propose(self, cortex: Cortex) -> Floats:
        """Search the parts that the look names. Boxes may overlap, and come in any order.

        Rows of x, y, width, height in foveal cells from the centre, and a score from 0 to 1.
        """

    def verify(self, patches: list[Pixels]) -> Floats:
        """Judge patches of `SPOT_SIDE` cells, each aimed at an object of `SPOT_OBJECT` cells.

        A row each of x, y, width, height in cells from the patch's middle, and a probability.
        """
