"""Measuring a model on crops and backgrounds that it was not trained on."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.detection.candidates import Candidate, Kind
from lp_attention.detection.detector import Detector, DetectorSettings
from lp_attention.detection.model_file import ModelFile, write_model
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import glance
from lp_attention.retina.sampling import SampledCortex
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
