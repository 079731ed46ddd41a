"""A picture of what a model has learned."""

from __future__ import annotations

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.detection.eigen.bank import Exemplars
from lp_attention.detection.eigen.judge import Judge
from lp_attention.detection.eigen.locations import Cells, Extent, Location

_TILES, _ZOOM, _GAP, _CAPTION = 12, 4, 6, 24


def draw_eigenvectors(exemplars: Exemplars, judge: Judge) -> Pixels:
    """The model of a location that resolves the object fully, above the verifier's bases."""
    rows, columns = shape = exemplars.shape
    retina = Cells.uniform(rows, columns)
    model = exemplars.model_at(Location.under(Extent(0, 0, columns, rows), retina), retina)
    bank = [exemplars.objects.mean, model.fold()[0], *model.eigenvectors]
    strips = [
        _strip("Bank: mean, folded classifier, eigenvectors", bank, shape),
        _strip("Verifier: mean image, bases", list(judge.space.images[1:]), judge.shape),
    ]
    width = max(strip.shape[1] for strip in strips)
    padded = [np.pad(s, ((0, 0), (0, width - s.shape[1])), constant_values=255) for s in strips]
    return np.vstack(padded)


def _strip(caption: str, vectors: list[Floats], shape: tuple[int, int]) -> Pixels:
    height, width = _ZOOM * shape[0], _ZOOM * shape[1]
    strip = np.full((_CAPTION + height + _GAP, _TILES * (width + _GAP) + _GAP), 255, np.uint8)
    for index, vector in enumerate(vectors[:_TILES]):
        levels = 255 * (vector - vector.min()) / max(float(np.ptp(vector)), 1e-12)
        left = _GAP + index * (width + _GAP)
        tile = np.kron(levels.reshape(shape), np.ones((_ZOOM, _ZOOM)))
        strip[_CAPTION : _CAPTION + height, left : left + width] = tile
    cv2.putText(strip, caption, (_GAP, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0,), 1, cv2.LINE_AA)
    return strip
