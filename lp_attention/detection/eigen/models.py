"""Model files of kind "eigen", and the bank and verifier that are prepared from one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.detection.boxes import Scored
from lp_attention.detection.eigen.bank import Bank, Exemplars
from lp_attention.detection.eigen.judge import Judge
from lp_attention.detection.eigen.pca_lrim import Moments
from lp_attention.detection.eigen.stored import Stored
from lp_attention.detection.eigen.verifier import Verifier
from lp_attention.detection.model_file import ModelFile
from lp_attention.detection.models import Verdict
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.grid import Grid

KIND = "eigen"
MAX_ASPECT = 5.0
OBJECT_SIZES = (0.001, 100.0)
_MODESTY = 0.8
"""A linear model scores objects hardly above 0.5. This power makes that a strong proposal."""


class EigenModels:
    """The first paper's bank proposes, and the second paper's method verifies."""

    symmetric = False
    most_proposed = 12
    photo_cells, photo_verdicts = 12.0, 24
    # A linear model may rank a wrong neighbour above the object, so fewer boxes are suppressed.
    proposal_overlap = 0.55

    def __init__(self, model: ModelFile, grid: Grid) -> None:
        stored = Stored(model, KIND)
        self.object_size = stored.number("object_size", *OBJECT_SIZES)
        exemplars = read_exemplars(stored)
        self._verifier = Verifier(Judge.from_stored(stored), exemplars.aspect)
        self._bank = Bank(exemplars, grid)

    def propose(self, cortex: Cortex) -> list[Scored]:
        """See `Models.propose`."""
        boxes = self._bank.search(cortex).tolist()
        return [(*box, score**_MODESTY) for *box, score in boxes]

    def propose_in(self, window: Pixels) -> list[Scored]:
        """Nothing: these models know no heads, and the fovea searches what has changed."""
        return []

    def find_bodies(self, surround: Pixels) -> list[Scored]:
        """None: these models know one kind of object."""
        return []

    def verify(self, spots: Sequence[Pixels], contexts: Sequence[Pixels]) -> list[Verdict]:
        """See `Models.verify`. The contexts are not used."""
        return [Verdict(*row) for row in self._verifier.verify(list(spots)).tolist()]


def as_model_file(exemplars: Exemplars, judge: Judge, info: dict[str, Any]) -> ModelFile:
    """A model that serves any grid. `info` holds at least `object_size`, in metres."""
    arrays = judge.to_arrays()
    info = {
        **info,
        "aspect": exemplars.aspect,
        "variance_share": exemplars.variance_share,
    }
    for name, moments in (("objects", exemplars.objects), ("others", exemplars.others)):
        info[f"{name}_count"] = moments.size
        arrays[f"{name}_mean"] = moments.mean.reshape(exemplars.shape).astype(np.float32)
        arrays[f"{name}_factor"] = moments.factor.astype(np.float16)
    return ModelFile(KIND, info, arrays)


def read_exemplars(stored: Stored) -> Exemplars:
    """The exemplars that `as_model_file` stored."""
    rows, columns = stored.picture("objects_mean").shape
    objects, others = (
        Moments(
            stored.number(f"{name}_count", 1, 1e9),
            stored.array(f"{name}_mean", rows, columns).ravel().astype(float),
            np.asfortranarray(stored.array(f"{name}_factor", None, rows * columns), float),
        )
        for name in ("objects", "others")
    )
    aspect = stored.number("aspect", 1 / MAX_ASPECT, MAX_ASPECT)
    return Exemplars(
        (rows, columns), aspect, stored.number("variance_share", 0, 1), objects, others
    )
