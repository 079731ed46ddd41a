"""Labelled photos, and comparing boxes with their labels."""

from __future__ import annotations

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.core.errors import InputError

MATCH_IOU, TOUCH_IOU = 0.35, 0.1
"""The overlaps from which a box is on a face, and from which it touches one."""
_COLUMNS = ("x", "y", "width", "height")


def read_labels(folder: Path) -> dict[Path, Floats]:
    """Read a folder's `faces.csv` as rows of centre x, centre y, width, height for each photo."""
    path, rows = folder / "faces.csv", defaultdict(list)
    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file)
        try:
            for row in reader:
                x, y, width, height = (float(row[column]) for column in _COLUMNS)
                rows[row["image"]].append((x + width / 2, y + height / 2, width, height))
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{path}, line {reader.line_num}: expected the comma-separated columns "
                f"image, {', '.join(_COLUMNS)}, with numbers in the last four."
            ) from error
    return {folder / name: np.array(boxes) for name, boxes in sorted(rows.items())}


def is_held_out_room(path: Path) -> bool:
    """Whether a photo named `<house>_<room>` is of a house that is never trained on."""
    house = path.name.split("_")[0]
    return house.isdigit() and int(house) % 8 == 0


def squares(boxes: Floats) -> Floats:
    """Rows of centre x, centre y, width, height as centre x, centre y, side of equal area."""
    return np.column_stack([boxes[:, :2], np.sqrt(np.maximum(boxes[:, 2] * boxes[:, 3], 1))])


def overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union (N, M) of two lists of squares."""
    a, b = first[:, None], second[None]
    low = np.maximum(a[..., :2] - a[..., 2:] / 2, b[..., :2] - b[..., 2:] / 2)
    high = np.minimum(a[..., :2] + a[..., 2:] / 2, b[..., :2] + b[..., 2:] / 2)
    shared = np.clip(high - low, 0, None).prod(axis=2)
    return shared / (a[..., 2] ** 2 + b[..., 2] ** 2 - shared)
