"""Telling which boxes show the same object."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from lp_attention.core.arrays import Floats

_SAME_SHARE = 0.45


def strongest(boxes: Floats, most: int, overlap: float) -> list[list[float]]:
    """The best rows of x, y, width, height, score, with no IoU above `overlap` between them."""
    if len(boxes) < 2:
        return boxes.tolist()
    corners = boxes[:, :4].copy()
    corners[:, :2] -= corners[:, 2:] / 2
    kept = cv2.dnn.NMSBoxes(corners.tolist(), boxes[:, 4].tolist(), 0, overlap, top_k=8 * most)
    return boxes[np.asarray(kept, int).ravel()[:most]].tolist()


def lies_in(box: Sequence[float], other: Sequence[float]) -> bool:
    """Whether much of a box is inside another, so that it shows the same object or part of it.

    Each starts with x, y, width, height.
    """
    across = min(box[2], other[2], (box[2] + other[2]) / 2 - abs(box[0] - other[0]))
    down = min(box[3], other[3], (box[3] + other[3]) / 2 - abs(box[1] - other[1]))
    return across > 0 and across * down > _SAME_SHARE * box[2] * box[3]
