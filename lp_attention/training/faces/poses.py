"""Which way each training face points."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.core.errors import InputError

_MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]
_RIDGE = 2e-4


def pose_in_name(path: Path) -> tuple[float, float]:
    """Yaw and pitch in radians of a photo that is named as in Pointing'04."""
    angles = re.search(r"([+-]\d+)([+-]\d+)$", path.stem)
    if not angles:
        raise InputError(f"{path}: the name must end in tilt and pan, such as person01-30+45.jpg.")
    # That set's pan is positive towards the picture's left.
    return -math.radians(int(angles[2])), math.radians(int(angles[1]))


def fill_poses(labels: Any) -> None:
    """Give a pose to labels that have only landmarks, by regression on those that have both."""
    marked = np.isfinite(labels["landmarks"]).all(axis=(1, 2))
    posed = np.isfinite(labels["pose"]).all(axis=1)
    if not (marked & posed).any():
        return
    landmarks, poses = labels["landmarks"][marked & posed], labels["pose"][marked & posed]
    x = _features(np.concatenate([landmarks, landmarks[:, _MIRRORED_LANDMARKS] * (-1, 1)]))
    y = np.concatenate([poses, poses * (-1, 1)])
    weights = np.linalg.solve(x.T @ x + _RIDGE * len(x) * np.eye(x.shape[1]), x.T @ y)
    wanted = marked & ~posed & (labels["face"] > 0.5)
    labels["pose"][wanted] = (_features(labels["landmarks"][wanted]) @ weights).clip(-1.7, 1.7)


def _features(landmarks: Floats) -> Floats:
    """The landmarks, turned so that the mouth is straight below the eyes, and a constant."""
    points = landmarks[..., 0] + 1j * landmarks[..., 1]
    down = points[:, 3:].mean(axis=1) - points[:, :2].mean(axis=1)
    points = points * np.exp(1j * (math.pi / 2 - np.angle(down)))[:, None]
    return np.column_stack([points.real, points.imag, np.ones(len(points))])
