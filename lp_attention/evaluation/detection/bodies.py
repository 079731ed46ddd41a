"""The body model on people whose face is above the frame or in it, and on empty rooms."""

from __future__ import annotations

import math
from pathlib import Path

import cv2
import numpy as np

from lp_attention.attention import Attention
from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.detection.learned import FACE_SIZE
from lp_attention.evaluation.detection.accuracy import Table
from lp_attention.evaluation.detection.footage import Footage
from lp_attention.retina.camera import Camera
from lp_attention.retina.look import Look
from lp_attention.retina.sampling import SampledCortex
from lp_attention.training.faces.labels import read_labels

_FRAMES = (640, 480), (854, 480)
_HFOV_DEG = 70
_THRESHOLDS = 0.3, 0.5, 0.7, 0.9
_CLOSE_DEG = 15
"""A head that turns to within this angle of a face has it well in view."""


def bodies(attention: Attention, footage: Footage, data: Path) -> Table:
    """By the least score, the share of frames with a body whose face is placed well.

    For empty rooms it is the share with any body. `figures` holds cut-outs and a faces.csv.
    """
    rng, scores = footage.rng, {"above": [], "in view": [], "empty": []}  # type: ignore[var-annotated]
    for index, (path, faces) in enumerate(read_labels(data / "figures").items()):
        figure = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        if figure is None or figure.shape[2:] != (4,):
            raise InputError(f"{path}: missing, or not a picture with transparency.")
        for size in _FRAMES:
            room = footage.room(index, (size[0] * 5 // 4, size[1] * 5 // 4))
            left, top = rng.integers(np.array(size) // 4)
            room = room[top : top + size[1], left : left + size[0]].copy()
            focal = size[0] / 2 / math.tan(math.radians(_HFOV_DEG / 2))
            slope = math.tan(math.atan(size[1] / 2 / focal) + math.radians(rng.uniform(5, 25)))
            for name, distance, v in (
                ("above", max(rng.uniform(0.5, 1) / slope, 0.55), size[1] / 2 - focal * slope),
                ("in view", rng.uniform(1, 4), size[1] * rng.uniform(0.1, 0.5)),
            ):
                u, face = size[0] * rng.uniform(0.1, 0.9), focal * FACE_SIZE / distance
                found = _find(attention, _stand(room, figure, faces[0], u, v, face))
                rays = np.r_[[(u, v)], found[:, :2] * size] - np.divide(size, 2)
                rays = np.c_[rays, np.full(len(rays), focal)]
                rays /= np.linalg.norm(rays, axis=1, keepdims=True)
                close = rays[1:] @ rays[0] > math.cos(math.radians(_CLOSE_DEG))
                scores[name].append(found[close, 4].max(initial=0))
            scores["empty"].append(_find(attention, room)[:, 4].max(initial=0))
    return {
        name: {"frames": len(best)} | {str(t): np.mean(np.array(best) > t) for t in _THRESHOLDS}
        for name, best in scores.items()
    }


def _find(attention: Attention, frame: Pixels) -> Floats:
    detector, camera = attention.detector, Camera.from_hfov(frame.shape[1], len(frame), _HFOV_DEG)
    surround = SampledCortex(frame, detector.grid, camera, Look(0, 0, 1)).surround
    return np.reshape(detector.models.find_bodies(surround), (-1, 5))


def _stand(room: Pixels, figure: Pixels, face: Floats, u: float, v: float, size: float) -> Pixels:
    """The room with a BGRA figure whose `face` is `size` pixels across at (u, v)."""
    scale = size / math.sqrt(face[2] * face[3])
    placing = np.c_[scale * np.eye(2), (u, v) - scale * face[:2]]
    shown = cv2.warpAffine(figure, placing, room.shape[1::-1])
    return cv2.copyTo(shown[..., :3], (shown[..., 3] > 127).view(np.uint8), room.copy())
