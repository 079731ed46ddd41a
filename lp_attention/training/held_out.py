"""Measuring a model on crops and backgrounds that it was not trained on."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.detection.detector import Detector, DetectorSettings
from lp_attention.detection.model_file import ModelFile, write_model
from lp_attention.detection.photo import look_once
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.training.examples import Examples
from lp_attention.training.pasting import paste
from lp_attention.training.stage import Stage


class Accuracy(NamedTuple):
    """Shares of patches that are classed rightly, and of scenes that are searched rightly."""

    objects: float
    backgrounds: float
    best_candidate: float
    false_per_scene: float


def detector_of(model: ModelFile) -> Detector:
    """A detector that has read the model as it would from the user's file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.npz"
        write_model(path, model)
        return Detector(DetectorSettings(model=str(path)), Grid())


def measure(
    model: ModelFile, held_out: Examples, scenes: int, rng: np.random.Generator
) -> Accuracy:
    """Judge augmented patches of both classes, and search scenes with a crop pasted in each."""
    detector, stage = detector_of(model), Stage(held_out, model.info["aspect"], rng)

    def accepted(views: list[Floats]) -> float:
        verdicts = detector.models.verify(list(map(stage.patch, views)), [])
        return float(np.mean([verdict.score >= 0.5 for verdict in verdicts]))

    objects = accepted([stage.object_view(0.07, 0.1) for _ in range(4 * scenes)])
    backgrounds = 1 - accepted([stage.background_view() for _ in range(4 * scenes)])
    best = false = 0
    for index in range(scenes):
        crop, background = (pictures[index % len(pictures)] for pictures in held_out)
        pasted = paste(crop, background, rng)
        height, width = pasted.scene.shape[:2]
        found = look_once(detector, pasted.scene, Camera.from_hfov(width, height, 70))
        best += any(map(pasted.is_object, found[:1]))
        false += sum(c.score >= 0.5 and not pasted.is_object(c) for c in found)
    return Accuracy(objects, backgrounds, best / scenes, false / scenes)
