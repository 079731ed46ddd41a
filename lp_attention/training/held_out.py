"""Measuring a model on crops and backgrounds that it was not trained on."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.arrays import Floats, Pixels
from lp_attention.detection.candidates import Candidate, Kind
from lp_attention.detection.detector import Detector, DetectorSettings
from lp_attention.detection.model_file import ModelFile, write_model
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import glance
from lp_attention.retina.sampling import SampledCortex
from lp_attention.training.examples import Examples, resized
from lp_attention.training.stage import Stage, with_coverage

_SIZES = (40, 170)  # Pixels across a pasted object.
_FURTHEST = 3.5  # Its eccentricity over its size, which one look can resolve.
_ROLL_DEG = 10


class Accuracy(NamedTuple):
    """Shares of patches that are classed rightly, and of scenes that are searched rightly."""

    objects: float
    backgrounds: float
    best_candidate: float
    false_per_scene: float


class Pasted(NamedTuple):
    """A scene, and the box of the object in it by its centre."""

    scene: Pixels
    box: Candidate

    def is_object(self, found: Candidate) -> bool:
        """Whether a box is within a quarter of the object's size of it, and 1.4 times its size."""
        near = math.dist(found[:2], self.box[:2]) < 0.25 * self.box.size
        return near and 1 / 1.4 < found.size / self.box.size < 1.4


def paste(crop: Pixels, background: Pixels, rng: np.random.Generator) -> Pasted:
    """Put a crop in a scene at a random place, size, roll and brightness, and add noise."""
    frame = np.array(background.shape[::-1])
    size = math.exp(rng.uniform(*np.log(_SIZES)))
    scale = min(size / math.sqrt(crop.size), 0.8 * float(np.min(frame / crop.shape[::-1])))
    shown = resized(with_coverage(crop), crop.shape[1] * scale, crop.shape[0] * scale)
    extent = np.array(shown.shape[1::-1])
    reach = np.minimum((frame - extent) / 2, _FURTHEST * math.sqrt(extent.prod() / 2))
    u, v = frame / 2 + rng.uniform(-reach, reach)
    placing = cv2.getRotationMatrix2D((extent / 2).tolist(), rng.uniform(-_ROLL_DEG, _ROLL_DEG), 1)
    placing[:, 2] += (u, v) - extent / 2
    shown[..., 0] = (shown[..., 0] * rng.uniform(0.6, 1.1) + rng.uniform(-15, 25)) * shown[..., 1]
    grey, cover = cv2.split(cv2.warpAffine(shown, placing, frame.tolist()))
    scene = grey + background * (1 - cover) + 3 * rng.standard_normal(grey.shape, np.float32)
    return Pasted(np.clip(scene, 0, 255).astype(np.uint8), Candidate(u, v, extent[0], extent[1], 1))


def detector_of(model: ModelFile) -> Detector:
    """A detector that has read the model as it would from the user's file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.npz"
        write_model(path, model)
        return Detector(DetectorSettings(model=str(path)), Grid())


def look_once(detector: Detector, scene: Pixels) -> list[Candidate]:
    """The verified candidates of one look at the centre, best first."""
    camera, grid = Camera.from_hfov(scene.shape[1], scene.shape[0], 70), detector.grid
    detector.reset()
    found = detector.search(SampledCortex(scene, grid, camera, glance(camera, grid))).candidates
    return sorted((c for c in found if c.kind is Kind.VERIFIED), key=lambda c: -c.score)


def measure(
    model: ModelFile, held_out: Examples, scenes: int, rng: np.random.Generator
) -> Accuracy:
    """Judge augmented patches of both classes, and search scenes with a crop pasted in each."""
    detector, stage = detector_of(model), Stage(held_out, model.info["aspect"], rng)

    def accepted(views: list[Floats]) -> float:
        return float(np.mean(detector.models.verify(list(map(stage.patch, views)))[:, 4] >= 0.5))

    objects = accepted([stage.object_view(0.07, 0.1) for _ in range(4 * scenes)])
    backgrounds = 1 - accepted([stage.background_view() for _ in range(4 * scenes)])
    best = false = 0
    for index in range(scenes):
        crop, background = (pictures[index % len(pictures)] for pictures in held_out)
        pasted = paste(crop, background, rng)
        found = look_once(detector, pasted.scene)
        best += any(map(pasted.is_object, found[:1]))
        false += sum(c.score >= 0.5 and not pasted.is_object(c) for c in found)
    return Accuracy(objects, backgrounds, best / scenes, false / scenes)
