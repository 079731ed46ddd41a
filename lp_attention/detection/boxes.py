"""Telling which boxes show the same object."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import cv2

from lp_attention.core.geometry import Box
from lp_attention.detection.candidates import Candidate

_SAME_SHARE = 0.45

Scored = Sequence[float]
"""The x and y of a box's centre, its width and height, and a score from 0 to 1."""


def touch(box: Box, other: Box) -> bool:
    """Whether two boxes overlap at all."""
    return (
        2 * abs(box.u - other.u) < box.width + other.width
        and 2 * abs(box.v - other.v) < box.height + other.height
    )


def strongest(boxes: list[Scored], most: int, overlap: float) -> list[Scored]:
    """The best boxes, with no IoU above `overlap` between them."""
    if len(boxes) < 2:
        return boxes
    corners = [(x - width / 2, y - height / 2, width, height) for x, y, width, height, _ in boxes]
    kept: Any = cv2.dnn.NMSBoxes(corners, [box[4] for box in boxes], 0, overlap, top_k=8 * most)
    return [boxes[index] for index in kept.ravel().tolist()[:most]] if len(kept) else []


def lies_in(box: Box, other: Box, share: float = _SAME_SHARE) -> bool:
    """Whether much of a box is inside another, so that it shows the same object or part of it."""
    across = (box.width + other.width) / 2 - abs(box.u - other.u)
    if across <= 0:
        return False
    down = min(box.height, other.height, (box.height + other.height) / 2 - abs(box.v - other.v))
    return min(box.width, other.width, across) * down > share * box.width * box.height


def is_part_or_surround(box: Box, face: Box) -> bool:
    """Whether a box shows part of a face, or the face with its hair or a neighbour."""
    area, surround = box.width * box.height, 4 * face.width * face.height
    return lies_in(box, face) or (area < surround and lies_in(face, box))


def distinct(candidates: Iterable[Candidate], share: float = _SAME_SHARE) -> list[Candidate]:
    """Best first, less those that lie in a better one or hold one."""
    kept: list[Candidate] = []
    for each in sorted(candidates, key=lambda each: -each.score - each.head):
        # A large photo has thousands, of which few are near.
        u, width = each.u, each.width
        near = [other for other in kept if 2 * abs(u - other.u) < width + other.width]
        if not any(lies_in(each, other, share) or lies_in(other, each, share) for other in near):
            kept.append(each)
    return kept
