"""What odd cameras do to training patches: swap red and blue, or add a projector's dots."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch

from lp_attention.retina.sampling import sample_patch
from lp_attention.training.faces.augment import LUMA
from lp_attention.training.faces.painting import projector_dots

_SWAPPED, _DOTTED = 0.11, 0.09
"""Shares of the sheets."""
_FIELDS, _FIELD_SIDE, _SHEETS_A_FIELD = 12, 512, 100


class Oddities:
    """Spoils a random few sheets of each batch, in place."""

    def __init__(self, patches: Sequence[tuple[int, float]], rng: np.random.Generator) -> None:
        """A sheet stacks `patches`, each given by its side and the cells across its face."""
        sides = [side for side, _ in patches]
        dots = np.zeros((_FIELDS, _SHEETS_A_FIELD, sum(sides), max(sides)), np.uint8)
        for sheets in dots:
            share, blur = rng.uniform((0.005, 0.7), (0.02, 1.3))
            field = projector_dots((_FIELD_SIDE, _FIELD_SIDE), share, blur, 80, rng)
            for sheet in sheets:
                size, (u, v) = 24 * 4 ** rng.random(), _FIELD_SIDE / 2 + rng.uniform(-60, 60, 2)
                for part, (side, cells) in zip(np.split(sheet, np.cumsum(sides)), patches):
                    part[:, :side] = sample_patch(
                        field, u, v, (size / cells, 0, 0, size / cells), side
                    )
        self._dots, self._luma = torch.as_tensor(dots).flatten(0, 1), torch.tensor(LUMA)

    def __call__(self, sheets: torch.Tensor) -> torch.Tensor:
        drawn = torch.rand(len(sheets))
        swapped, dotted = (drawn < _SWAPPED).nonzero()[:, 0], (drawn > 1 - _DOTTED).nonzero()[:, 0]
        sheets[swapped] = sheets[swapped].flip(3)
        dots = self._dots[torch.randint(len(self._dots), dotted.shape)]
        grey = sheets[dotted] @ self._luma + dots * torch.empty(len(dots), 1, 1).uniform_(0.4, 1.5)
        sheets[dotted] = grey.clamp_(max=255)[..., None]
        return sheets
