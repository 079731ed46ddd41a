"""A YuNet network that the user supplies, run on the fovea and the spots as our models are."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.core.geometry import clamp
from lp_attention.detection.boxes import Scored
from lp_attention.detection.learned import FACE_SIZE
from lp_attention.detection.model_file import MAX_BYTES
from lp_attention.detection.models import Verdict
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.grid import (
    CONTEXT_DROP,
    CONTEXT_OBJECT,
    CONTEXT_SIDE,
    SPOT_OBJECT,
    SPOT_SIDE,
)
from lp_attention.retina.unwarp import retinal_image

_STRIDES = 8, 16, 32
_OUTPUTS = [f"{part}_{stride}" for part in ("cls", "obj", "bbox", "kps") for stride in _STRIDES]
_ZOOM = 1.6
"""At least. YuNet finds faces from about 9 pixels, and the planner expects them from 5 cells."""
_PERIPHERY = 160
"""Pixels along the longer side of the frame as the rings saw it."""
_SIDE, _TOP = 64, 11
"""The side of the picture that is verified, and the rows of context above the spot in it."""
_MIDDLE = _SIDE / 2, _TOP + SPOT_SIDE / 2
_ENLARGED = SPOT_OBJECT / CONTEXT_OBJECT
_CORNER = np.add(_MIDDLE, (0, CONTEXT_DROP * SPOT_OBJECT)) - _ENLARGED * (CONTEXT_SIDE - 1) / 2
_PLACING = np.column_stack([_ENLARGED * np.eye(2), _CORNER - 0.5])
"""From a context to that picture."""
_LEAST_PROPOSED, _EVEN, _STEEPNESS = 0.25, 0.59, 16.0
"""YuNet's scores: the least that is proposed, that of even odds, and log-odds for each unit."""
_NOSE_DEPTH, _NOSE_HEIGHT = 0.55, 0.55
"""In eye distances before the eyes, and as a share of the way from the eyes to the mouth."""
_NOT_NUMBERS = "NaN, or numbers that are out of range"

Network = Callable[[Floats], Sequence[Floats]]


class YuNetModels:
    """The `Models` of an ONNX file. It knows faces, and no heads."""

    object_size = FACE_SIZE
    proposal_overlap = 0.3
    most_proposed = 40
    photo_cells, photo_verdicts = 8.0, 4
    symmetric = True

    def __init__(self, path: Path) -> None:
        self._path, self._network = path, _load(path)
        # Some layers turn NaN into 0. Then all is finite, but the picture no longer matters.
        noise = np.random.default_rng(0).integers(0, 256, (2, _SIDE, _SIDE, 3), np.uint8)
        first, second = map(self._run, noise)
        if any(map(np.array_equal, first, second)):
            raise self._damaged("the same answer for every picture")
        if not all(np.isfinite(output).all() for output in first):
            raise self._damaged(_NOT_NUMBERS)

    def propose(self, cortex: Cortex) -> list[Scored]:
        """See `Models.propose`."""
        found, look, camera = [], cortex.look, cortex.camera
        if look.search_fovea and cortex.grid.fovea:
            found += self.propose_in(cortex.fovea)
        if look.search_periphery:
            pitch = max(camera.width, camera.height) / _PERIPHERY
            size = [max(1, round(side / pitch)) for side in (camera.width, camera.height)]
            picture = retinal_image(cortex, *size)
            # The frame's own axes are used, so this finds nothing for a camera on its side.
            for x, y, width, height, score, *_ in self._detect(
                np.pad(picture, _padding(picture), mode="edge")
            ):
                gain = pitch / look.pitch
                x, y = cortex.from_frame(x * pitch, y * pitch)
                found.append((x, y, width * gain, height * gain, score))
        return found

    def propose_in(self, window: Pixels) -> list[Scored]:
        """See `Models.propose_in`."""
        side = math.ceil(_ZOOM * len(window) / _STRIDES[-1]) * _STRIDES[-1]
        faces, middle = self._detect(cv2.resize(window, (side, side))), len(window) / 2
        gain = len(window) / side
        return [
            (x * gain - middle, y * gain - middle, width * gain, height * gain, score)
            for x, y, width, height, score, *_ in faces
        ]

    def find_bodies(self, surround: Pixels) -> list[Scored]:
        """None: the body model is part of the shipped weights, which are not loaded."""
        return []

    def verify(self, spots: Sequence[Pixels], contexts: Sequence[Pixels]) -> list[Verdict]:
        """See `Models.verify`. Each spot is set into its enlarged context."""
        return [self._verify(spot, context) for spot, context in zip(spots, contexts)]

    def _verify(self, spot: Pixels, context: Pixels) -> Verdict:
        picture = cv2.warpAffine(context, _PLACING, (_SIDE, _SIDE), borderMode=cv2.BORDER_REPLICATE)
        left = (_SIDE - SPOT_SIDE) // 2
        picture[_TOP : _TOP + SPOT_SIDE, left : left + SPOT_SIDE] = spot
        aimed_at = [
            (score, x - _MIDDLE[0], y - _MIDDLE[1], width, height, marks)
            for x, y, width, height, score, *marks in self._detect(picture)
            if max(abs(x - _MIDDLE[0]), abs(y - _MIDDLE[1])) < 0.6 * SPOT_OBJECT and height > 9
        ]
        if not aimed_at:
            return Verdict(0, 0, SPOT_OBJECT, SPOT_OBJECT, 0.01)
        score, x, y, width, height, marks = max(aimed_at)
        score = 1 / (1 + math.exp(_STEEPNESS * (_EVEN - score)))
        return Verdict(x, y, width, height, score, 0.0, *_direction(marks))

    def _detect(self, picture: Pixels) -> list[list[float]]:
        """Rows of centre x, centre y, width, height, score and five landmarks' x, y."""
        if picture.ndim == 2:
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
        outputs, faces = self._run(picture), []
        for level, stride in enumerate(_STRIDES):
            face, anything, boxes, marks = outputs[level :: len(_STRIDES)]
            squared = (face * anything).ravel()
            if not squared.max() < 1.01:
                raise self._damaged(_NOT_NUMBERS)
            for index in (squared > _LEAST_PROPOSED**2).nonzero()[0].tolist():
                row, column = divmod(index, picture.shape[1] // stride)
                x, y, *sides = boxes[0, index].tolist()
                sides = [stride * math.exp(clamp(side, -8, 8)) for side in sides]
                score = math.sqrt(min(squared.item(index), 1))
                centre = (column + x) * stride, (row + y) * stride
                faces.append([*centre, *sides, score, *marks[0, index].tolist()])
        if not math.isfinite(sum(map(sum, faces))):
            raise self._damaged(_NOT_NUMBERS)
        return faces

    def _run(self, picture: Pixels) -> Sequence[Floats]:
        try:
            return self._network(picture.transpose(2, 0, 1)[None].astype("f4", "C"))
        except Exception as error:
            raise self._damaged("an error") from error

    def _damaged(self, symptom: str) -> InputError:
        return InputError(f"{self._path}: the network is damaged: it gives {symptom}.")


def _direction(marks: list[float]) -> tuple[float, float]:
    """Yaw and pitch, from where the nose lies between the eyes and the mouth."""
    left, right, nose, *corners = (complex(x, y) for x, y in zip(marks[::2], marks[1::2]))
    eyes = (left + right) / 2
    down = (sum(corners) / 2 - eyes) or 1j
    nose, across = ((point / down * 1j) for point in (nose - eyes, right - left))
    yaw = math.atan2(nose.real, _NOSE_DEPTH * abs(across.real))
    return yaw, math.atan2(_NOSE_HEIGHT - nose.imag, _NOSE_DEPTH)


def _padding(picture: Pixels) -> list[tuple[int, int]]:
    return [(0, -side % _STRIDES[-1]) for side in picture.shape[:2]] + [(0, 0)] * (picture.ndim - 2)


def _load(path: Path) -> Network:
    try:
        import onnxruntime
    except ImportError as error:
        raise InputError(
            f"{path}: ONNX models need onnxruntime: pip install onnxruntime."
        ) from error
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: model files hold at most {MAX_BYTES >> 20} MB.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from error
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
    # onnxruntime's errors have no base class of their own.
    except Exception as error:
        raise InputError(f"{path}: damaged, or not an ONNX file.") from error
    inputs = session.get_inputs()
    if len(inputs) != 1 or not set(_OUTPUTS) <= {each.name for each in session.get_outputs()}:
        raise InputError(f"{path}: not a YuNet network, whose outputs are cls_8, obj_8 and so on.")
    if any(isinstance(side, int) for side in inputs[0].shape[2:]):
        return _at_any_size(path, data)
    return lambda blob: session.run(_OUTPUTS, {inputs[0].name: blob})


def _at_any_size(path: Path, data: bytes) -> Network:
    """OpenCV runs a file that was exported for one size at others, which onnxruntime refuses."""

    @lru_cache(maxsize=8)
    def network_for(shape: tuple[int, ...]) -> cv2.dnn.Net:
        return cv2.dnn.readNetFromONNX(np.frombuffer(data, np.uint8))

    def run(blob: Floats) -> Sequence[Floats]:
        network = network_for(blob.shape)
        network.setInput(blob)
        return network.forward(_OUTPUTS)

    try:
        run(np.zeros((1, 3, _SIDE, _SIDE), np.float32))
    except cv2.error as error:
        raise InputError(
            f"{path}: its input size is fixed, and OpenCV {cv2.__version__} cannot run it at "
            "another. Use an export with a dynamic input size."
        ) from error
    return run
