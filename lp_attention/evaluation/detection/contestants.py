"""The detectors that are compared, each as a function from frames to boxes and CPU times."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from lp_attention.attention import Attention
from lp_attention.core.arrays import Floats, Pixels
from lp_attention.detection.candidates import Candidate
from lp_attention.detection.detector import Detector
from lp_attention.detection.photo import look_once
from lp_attention.evaluation.detection.footage import RATE
from lp_attention.media.video import VideoReader
from lp_attention.people.face import Face
from lp_attention.retina.camera import Camera
from lp_attention.training.faces.teacher import Teacher

T = TypeVar("T")
PhotoSearch = Callable[[Detector, Pixels, Camera], list[Candidate]]
Watcher = Callable[[Sequence[Pixels]], tuple[Floats, list[float]]]
"""Gives the faces after a clip's last frame, and milliseconds of CPU for frames of it."""


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """A result, and the milliseconds of CPU that it took."""
    start = time.process_time()
    return work(), (time.process_time() - start) * 1e3


def boxes_of(faces: Iterable[Face]) -> Floats:
    """Rows of centre x, centre y, width, height, score."""
    rows = [(f.x + f.width / 2, f.y + f.height / 2, f.width, f.height, f.score) for f in faces]
    return np.array(rows).reshape(-1, 5)


def decoded_ahead(path: Path) -> Iterator[tuple[float, Pixels]]:
    """A video's stamps and frames, in batches, so that the decoder is not charged to anyone."""
    with VideoReader(path) as video:
        frames = iter(video)
        while batch := list(itertools.islice(frames, 200)):
            yield from batch


def watch(attention: Attention, frames: Iterable[Pixels]) -> tuple[Floats, list[float]]:
    """The loop as a `Watcher`."""
    attention.reset()
    times = []
    for index, frame in enumerate(frames):
        result, spent = timed(partial(attention.step, frame, index / RATE))
        times.append(spent)
    return boxes_of(result.faces), times


def glance_at(detector: Detector, photo: Pixels, search: PhotoSearch = look_once) -> Floats:
    """The verified boxes of one look at the middle of a photo, or of another search of it."""
    found = search(detector, photo, Camera.from_hfov(photo.shape[1], photo.shape[0], 70))
    return np.array([each[:5] for each in found]).reshape(-1, 5)


class YuNet:
    """YuNet-s at its best: boxes after area resizing, and time in onnxruntime, undecoded."""

    def __init__(self, peers: Path, width: int) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(peers / "yunet_s_dynamic.onnx"), options)
        self._detector, self._width = Teacher(peers / "yunet_s_320_320.onnx", 0.2), width

    def detect(self, photo: Pixels) -> Floats:
        """Rows of centre x, centre y, width, height, score."""
        return self._detector.label(photo, self._width)

    def cost(self, frames: Sequence[Pixels]) -> list[float]:
        """Milliseconds for each frame but the first, which warms the caches."""
        return [timed(partial(self.run, frame))[1] for frame in frames][1:]

    def __call__(self, frames: Sequence[Pixels]) -> tuple[Floats, list[float]]:
        return self.detect(frames[-1]), self.cost(frames[-3:])

    def run(self, frame: Pixels) -> None:
        """The work that is timed."""
        height = -(-self._width * frame.shape[0] // frame.shape[1] // 32) * 32
        blob = cv2.dnn.blobFromImage(cv2.resize(frame, (self._width, height)))
        self._session.run(None, {"input": blob})


def haar(width: int) -> Watcher | None:
    """OpenCV's frontal-face cascade on a frame of that width, if this OpenCV has it."""
    shipped = getattr(cv2, "data", None)
    if shipped is None or not hasattr(cv2, "CascadeClassifier"):
        return None
    cascade = cv2.CascadeClassifier(shipped.haarcascades + "haarcascade_frontalface_alt2.xml")

    def detect(frame: Pixels) -> Floats:
        scale = width / frame.shape[1]
        small = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        boxes, votes = cascade.detectMultiScale2(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), 1.1, 2)
        found = np.reshape(boxes, (-1, 4)) / scale
        return np.column_stack([found[:, :2] + found[:, 2:] / 2, found[:, 2:], np.ravel(votes)])

    def watcher(frames: Sequence[Pixels]) -> tuple[Floats, list[float]]:
        found, spent = timed(partial(detect, frames[-1]))
        return found, [spent]

    return watcher
