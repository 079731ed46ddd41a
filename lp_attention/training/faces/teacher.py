"""The teachers that label photos: YuNet for faces, and YOLOX for people and animals."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.detection.boxes import strongest

DOUBTFUL_SCORE = 0.3
SURE_SCORE = 0.7
_YOLOX_SIDE, _YOLOX_STRIDES, _YOLOX_PADDING = 416, (8, 16, 32), 114
_PERSON, _ANIMALS = slice(5, 6), slice(19, 29)
"""Columns of YOLOX's output: COCO's person, and its bird to giraffe."""
_LEAST_BODY_SCORE, _BODY_OVERLAP = 0.2, 0.5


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


class BodyTeacher:
    """YOLOX, as exported for 416 × 416 pixels and COCO's classes."""

    def __init__(self, model: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(model, options)
        except Exception as error:  # The runtime's errors share no narrower base.
            raise InputError(f"{model}: missing, or not an ONNX model.") from error
        self._input = self._session.get_inputs()[0]
        if self._input.shape != [1, 3, _YOLOX_SIDE, _YOLOX_SIDE]:
            raise InputError(f"{model}: not a YOLOX model for {_YOLOX_SIDE} pixels.")
        self._cells = np.array(
            [
                (x, y, stride)
                for stride in _YOLOX_STRIDES
                for y, x in np.ndindex(_YOLOX_SIDE // stride, _YOLOX_SIDE // stride)
            ]
        )

    def label(self, photo: Pixels) -> tuple[Floats, Floats]:
        """The people and the animals, as rows of centre x, centre y, width, height, score."""
        scale = _YOLOX_SIDE / max(photo.shape[:2])
        small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        blob = np.full(self._input.shape, _YOLOX_PADDING, np.float32)
        blob[0, :, : len(small), : small.shape[1]] = small.transpose(2, 0, 1)
        rows = self._session.run(None, {self._input.name: blob})[0][0]
        likely = rows[:, 4] > _LEAST_BODY_SCORE
        rows, cells = rows[likely], self._cells[likely]
        boxes = np.c_[rows[:, :2] + cells[:, :2], np.exp(rows[:, 2:4])] * cells[:, 2:] / scale

        def best(classes: slice) -> Floats:
            scored = np.c_[boxes, rows[:, 4] * rows[:, classes].max(axis=1)]
            scored = scored[scored[:, 4] > _LEAST_BODY_SCORE]
            return np.reshape(strongest(scored.tolist(), 100, _BODY_OVERLAP), (-1, 5))

        return best(_PERSON), best(_ANIMALS)
