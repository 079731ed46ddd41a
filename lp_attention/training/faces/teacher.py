"""YuNet: the teacher that labels photos which come without boxes, and the peer in benchmarks."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError

DOUBTFUL_SCORE = 0.3
SURE_SCORE = 0.7


class Teacher:
    """YuNet behind OpenCV's face detector interface."""

    def __init__(self, model: Path, least_score: float = DOUBTFUL_SCORE) -> None:
        try:
            self._detector = cv2.FaceDetectorYN.create(str(model), "", (320, 320), least_score)
        except cv2.error as error:
            raise InputError(f"{model}: missing, or not a YuNet model.") from error

    def label(self, photo: Pixels, longest_side: int) -> Floats:
        """Rows of centre x, centre y, width, height, score, found at the given working size."""
        return self.label_with_landmarks(photo, longest_side)[0]

    def label_with_landmarks(self, photo: Pixels, longest_side: int) -> tuple[Floats, Floats]:
        """As `label`, with each face's eyes, nose and mouth corners (N, 5, 2)."""
        scale = longest_side / max(photo.shape[:2])
        small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        self._detector.setInputSize((small.shape[1], small.shape[0]))
        found = self._detector.detect(small)[1]
        found = np.empty((0, 15)) if found is None else found
        corner, size = found[:, :2] / scale, found[:, 2:4] / scale
        boxes = np.column_stack([corner + size / 2, size, found[:, 14]])
        return boxes, found[:, 4:14].reshape(-1, 5, 2) / scale
