"""Moving portraits, cut from labelled clips."""

from __future__ import annotations

from collections import defaultdict
from itertools import groupby, islice
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from lp_attention.core.arrays import Floats
from lp_attention.evaluation.detection.contestants import decoded_ahead
from lp_attention.evaluation.detection.video import read_clip_labels
from lp_attention.sim.photos import cut_portrait
from lp_attention.sim.scene import FILM_RATE, Portrait

_FRAMES = 40, 90
"""The least and the most of a clip's frames in a film."""
_SMALLEST, _LARGEST = 45, 120
"""Pixels across a face: of one that is used, and to which a larger one is shrunk."""
_STEADY_FRAMES = 5


def cut_films(folder: Path) -> list[Portrait]:
    """From each clip, the stretch in which one large face moves least. It stays in the middle."""
    films = []
    for path in sorted(p for p in folder.iterdir() if p.suffix != ".csv"):
        if stretch := _calmest(path.with_suffix(".csv")):
            first, boxes = stretch
            width, height = np.median(boxes[:, 2:], axis=0).tolist()
            shrink = min(_LARGEST / width, 1.0)
            centres = gaussian_filter1d(boxes[:, :2], _STEADY_FRAMES, axis=0).tolist()
            film: list[Portrait] = []
            shots = list(islice(decoded_ahead(path), first, first + len(boxes)))
            for (time, frame), (u, v) in zip(shots, centres):
                if (time - shots[0][0]) * FILM_RATE >= len(film) - 1e-3:
                    small = cv2.resize(frame, None, None, shrink, shrink, cv2.INTER_AREA)
                    film.append(cut_portrait(small, *(shrink * x for x in (u, v, width, height))))
            films.append(film[0]._replace(film=tuple(film)))
    return films


def _calmest(labels: Path) -> tuple[int, Floats] | None:
    """The first frame and the boxes of the stretch, if the clip has one."""
    boxes: dict[int, dict[int, Floats]] = defaultdict(dict)
    for index, found in sorted(read_clip_labels(labels).items()):
        for label in found:
            if label.kind == "face" and label.person and min(label.box[2:]) >= _SMALLEST:
                boxes[label.person][index] = np.array(label.box)
    stretches = []
    for own in boxes.values():
        for _, run in groupby(enumerate(own), key=lambda each: each[1] - each[0]):
            frames = [index for _, index in run]
            for start in range(0, max(len(frames) - _FRAMES[1], 0) + 1, _FRAMES[0]):
                part = np.array([own[index] for index in frames[start:][: _FRAMES[1]]])
                if len(part) >= _FRAMES[0]:
                    stretches.append((part.std(axis=0).sum() / part[0, 2], frames[start], part))
    movement, first, part = min(stretches, key=lambda each: each[0], default=(1.0, 0, np.empty(0)))
    return (first, part) if movement < 0.5 else None
