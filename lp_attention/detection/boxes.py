"""Telling which boxes show the same object."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from lp_attention.arrays import Floats

_SAME_PROPOSAL_IOU = 0.3


def strongest(boxes: Floats, most: int) -> list[list[float]]:
    """The best of rows of x, y, width, height, score, without those that a better one overlaps."""
    if len(boxes) < 2:
        return boxes.tolist()
    corners = boxes[:, :4].copy()
    corners[:, :2] -= corners[:, 2:] / 2
    kept = cv2.dnn.NMSBoxes(
        corners.tolist(), boxes[:, 4].tolist(), 0, _SAME_PROPOSAL_IOU, top_k=8 * most
    )
    return boxes[np.asarray(kept, int).ravel()[:most]].tolist()


def same_object(first: Sequence[float], second: Sequence[float]) -> bool:
    """Whether of two boxes, each starting x, y, width, height, one lies mostly in the other."""
    shared = 1.0
    for axis in (0, 1):
        a, b = first[axis + 2], second[axis + 2]
        shared *= max(0.0, min(a, b, (a + b) / 2 - math.fabs(first[axis] - second[axis])))
    return shared > 0.5 * min(first[2] * first[3], second[2] * second[3])
