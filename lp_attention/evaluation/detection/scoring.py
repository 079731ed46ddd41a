"""Recall at a fixed rate of false faces."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Floats, Mask
from lp_attention.training.faces.labels import MATCH_IOU, TOUCH_IOU, overlaps, squares

FALSE_PER_IMAGE = 0.1
FAR_SIZE = 48


class Truth(NamedTuple):
    """A picture's faces as squares, and which of them have to be found."""

    squares: Floats
    counted: Mask


class Tally:
    """Collects one detector's reports over many pictures."""

    def __init__(self) -> None:
        self.pictures = 0
        self.sizes: list[float] = []
        self.scores: list[float] = []
        """For each face that counts, the score with which it was found, or minus infinity."""
        self.false_scores: list[float] = []

    def add(self, found: Floats, truth: Truth) -> None:
        """`found` has rows of centre x, centre y, width, height, score."""
        found = found[np.argsort(-found[:, 4], kind="stable")]
        scores = np.full(len(truth.squares), -np.inf)
        for score, ious in zip(found[:, 4], overlaps(squares(found), truth.squares)):
            face = ious.argmax()
            if not truth.counted[face] and ious[face] >= TOUCH_IOU:
                continue
            if ious[face] >= MATCH_IOU and scores[face] == -np.inf:
                scores[face] = score
            else:
                self.false_scores.append(score)
        self.pictures += 1
        self.sizes += truth.squares[truth.counted, 2].tolist()
        self.scores += scores[truth.counted].tolist()

    @property
    def found(self) -> Mask:
        """Which faces score above the first false face too many."""
        allowed = int(FALSE_PER_IMAGE * self.pictures)
        too_many = sorted(self.false_scores, reverse=True)[allowed:]
        return np.array(self.scores) > max(too_many, default=-np.inf)

    def summary(self) -> dict[str, float]:
        """The figures of a results table."""
        far = np.array(self.sizes) < FAR_SIZE
        return {
            "faces": len(self.sizes),
            "recall": float(self.found.mean()),
            "far_recall": float(self.found[far].sum() / max(far.sum(), 1)),
            "false_as_reported": len(self.false_scores) / self.pictures,
        }
