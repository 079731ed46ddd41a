"""Labelled photos, and comparing boxes with their labels."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

import numpy as np

from lp_attention.core.arrays import Floats, Mask
from lp_attention.core.errors import InputError
from lp_attention.training.tables import read_table

MATCH_IOU, TOUCH_IOU = 0.35, 0.1
"""The overlaps from which a box is on a face, and from which it touches one."""
_COLUMNS = ("x", "y", "width", "height")


def read_labels(folder: Path, name: str = "faces.csv") -> dict[Path, Floats]:
    """Read a folder's `faces.csv` as rows of centre x, centre y, width, height for each photo."""
    rows = defaultdict(list)
    for image, (x, y, width, height), place in read_table(folder / name, _COLUMNS):
        if min(width, height) < 0:
            raise InputError(f"{place}: a box cannot have a negative width or height.")
        rows[image].append((x + width / 2, y + height / 2, width, height))
    if not rows:
        raise InputError(f"{folder / name}: it lists no boxes.")
    return {folder / image: np.array(boxes) for image, boxes in sorted(rows.items())}


def is_held_out_room(path: Path) -> bool:
    """Whether a photo named `<house>_<room>` is of a house that is never trained on."""
    house = path.name.split("_")[0]
    return house.isdigit() and int(house) % 8 == 0


def squares(boxes: Floats) -> Floats:
    """Rows of centre x, centre y, width, height as centre x, centre y, side of equal area."""
    return np.column_stack([boxes[:, :2], np.sqrt(np.maximum(boxes[:, 2] * boxes[:, 3], 1))])


def overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union (N, M) of N squares with M others, which may differ for each."""
    a, b = first[:, None], second
    low = np.maximum(a[..., :2] - a[..., 2:] / 2, b[..., :2] - b[..., 2:] / 2)
    high = np.minimum(a[..., :2] + a[..., 2:] / 2, b[..., :2] + b[..., 2:] / 2)
    shared = np.clip(high - low, 0, None).prod(axis=2)
    return shared / (a[..., 2] ** 2 + b[..., 2] ** 2 - shared)


def within(points: Floats, boxes: Floats) -> Mask:
    """Which of N points lie in which of M boxes, given by centre and size; (N, M)."""
    return (np.abs(points[:, None, :2] - boxes[:, :2]) < boxes[:, 2:4] / 2).all(axis=2)
