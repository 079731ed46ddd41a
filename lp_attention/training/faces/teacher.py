"""Model labels: YuNet marks the faces in photos that come without boxes."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from lp_attention.arrays import Floats, Pixels

DOUBTFUL_SCORE = 0.3
SURE_SCORE = 0.7


class Teacher:
    """YuNet behind OpenCV's face detector interface."""

    def __init__(self, model: Path) -> None:
        self._detector = cv2.FaceDetectorYN.create(str(model), "", (320, 320), DOUBTFUL_SCORE)

    def label(self, photo: Pixels, longest_side: int) -> Floats:
        """Rows of centre x, centre y, width, height, score, found at the given working size."""
        scale = longest_side / max(photo.shape[:2])
        small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        self._detector.setInputSize((small.shape[1], small.shape[0]))
        found = self._detector.detect(small)[1]
        if found is None:
            return np.empty((0, 5))
        boxes = found[:, :4] / scale
        return np.column_stack([boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:], found[:, 14]])
