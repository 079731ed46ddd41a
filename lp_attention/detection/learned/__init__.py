"""The default face models: a learned bank that proposes and a learned verifier that confirms."""

from __future__ import annotations

from collections.abc import Sequence

from lp_attention.core.arrays import Pixels
from lp_attention.detection.boxes import Scored
from lp_attention.detection.learned.bank import PROPOSAL_OVERLAP, Bank
from lp_attention.detection.learned.bodies import BodyFinder
from lp_attention.detection.learned.network import Scratch
from lp_attention.detection.learned.verifier import Verifier
from lp_attention.detection.model_file import ModelFile
from lp_attention.detection.models import Verdict
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.grid import Grid

FACE_SIZE = 0.18
"""Metres: the side of the square with the area of an adult's face box."""
_LEAST_LOG_ODDS = -0.2, -2.0
"""Of a proposal in the running loop, which verifies few, and in a look that stands alone."""


class LearnedModels:
    """The `Models` of a model file of kind `learned`."""

    object_size = FACE_SIZE
    proposal_overlap = PROPOSAL_OVERLAP
    most_proposed = 40
    photo_cells, photo_verdicts = 8.0, 4
    symmetric = True

    def __init__(self, model: ModelFile, grid: Grid) -> None:
        scratch = Scratch()
        self._bank = Bank(model, grid, scratch)
        self._verifier = Verifier(model.arrays, scratch)
        has_bodies = "bodies.0.kernel" in model.arrays
        self._bodies = BodyFinder(model.arrays, scratch) if has_bodies else None

    def propose(self, cortex: Cortex) -> list[Scored]:
        """See `Models.propose`."""
        return self._bank.propose(cortex, _LEAST_LOG_ODDS[cortex.look.verify_proposals])

    def propose_in(self, window: Pixels) -> list[Scored]:
        """See `Models.propose_in`."""
        return self._bank.propose_in(window, _LEAST_LOG_ODDS[False])

    def find_bodies(self, surround: Pixels) -> list[Scored]:
        """See `Models.find_bodies`."""
        return self._bodies.find(surround) if self._bodies else []

    def verify(self, spots: Sequence[Pixels], contexts: Sequence[Pixels]) -> list[Verdict]:
        """See `Models.verify`."""
        return self._verifier.verify(spots, contexts)
