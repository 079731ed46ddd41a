"""What odd cameras do to the verifier's sheets: swap red and blue, or add a projector's dots."""

from __future__ import annotations

import numpy as np
import torch

from lp_attention.retina.grid import CONTEXT_OBJECT, CONTEXT_SIDE, SPOT_OBJECT, SPOT_SIDE
from lp_attention.retina.sampling import sample_patch
from lp_attention.training.faces.augment import LUMA
from lp_attention.training.faces.painting import projector_dots

_SWAPPED, _DOTTED = 0.11, 0.09
"""Shares of the sheets."""
_FIELDS, _FIELD_SIDE, _SHEETS_A_FIELD = 12, 512, 100


class Oddities:
    """Spoils a random few sheets of each batch, in place."""

    def __init__(self, rng: np.random.Generator) -> None:
        dots = np.zeros((_FIELDS, _SHEETS_A_FIELD, SPOT_SIDE + CONTEXT_SIDE, SPOT_SIDE), np.uint8)
        for sheets in dots:
            share, blur = rng.uniform((0.005, 0.7), (0.02, 1.3))
            field = projector_dots((_FIELD_SIDE, _FIELD_SIDE), share, blur, 80, rng)
            for sheet in sheets:
                size, (u, v) = 24 * 4 ** rng.random(), _FIELD_SIDE / 2 + rng.uniform(-60, 60, 2)
                for part, pitch in (
                    (sheet[:SPOT_SIDE], size / SPOT_OBJECT),
                    (sheet[SPOT_SIDE:, :CONTEXT_SIDE], size / CONTEXT_OBJECT),
                ):
                    part[:] = sample_patch(field, u, v, (pitch, 0, 0, pitch), len(part))
        self._dots = torch.from_numpy(dots).flatten(0, 1)

    def __call__(self, sheets: torch.Tensor) -> torch.Tensor:
        drawn = torch.rand(len(sheets))
        swapped, dotted = (drawn < _SWAPPED).nonzero()[:, 0], (drawn > 1 - _DOTTED).nonzero()[:, 0]
        sheets[swapped] = sheets[swapped].flip(3)
        dots = self._dots[torch.randint(len(self._dots), dotted.shape)]
        grey = sheets[dotted] @ LUMA + dots * torch.empty(len(dots), 1, 1).uniform_(0.4, 1.5)
        sheets[dotted] = grey.clamp_(max=255)[..., None]
        return sheets
