"""The default face models: a learned bank that proposes and a learned verifier that confirms."""

from __future__ import annotations

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.detection.learned.bank import PROPOSAL_OVERLAP, Bank
from lp_attention.detection.learned.network import Scratch
from lp_attention.detection.learned.verifier import Verifier
from lp_attention.detection.model_file import ModelFile
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.grid import Grid

FACE_SIZE = 0.18
"""Metres: the side of the square with the area of an adult's face box."""
_LEAST_LOG_ODDS = -1.3, -2.0
"""Of a proposal that is to wait for a spot, and of one that is verified at once."""


class LearnedModels:
    """The `Models` of a model file of kind `learned`."""

    object_size = FACE_SIZE
    proposal_overlap = PROPOSAL_OVERLAP
    symmetric = True

    def __init__(self, model: ModelFile, grid: Grid) -> None:
        scratch = Scratch()
        self._bank = Bank(model.arrays, grid, scratch)
        self._verifier = Verifier(model.arrays, scratch)

    def propose(self, cortex: Cortex) -> Floats:
        """See `Models.propose`."""
        return self._bank.propose(cortex, _LEAST_LOG_ODDS[cortex.look.verify_proposals])

    def verify(self, patches: list[Pixels]) -> Floats:
        """See `Models.verify`."""
        return self._verifier.verify(patches)
