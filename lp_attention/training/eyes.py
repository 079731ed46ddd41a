"""Training the model that `EyeFinder` uses, on what the retina makes of labelled faces."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.detection.candidates import Candidate
from lp_attention.detection.eigen.robust import Eigenspace
from lp_attention.detection.eyes import KIND, EyeSearch
from lp_attention.detection.model_file import ModelFile
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look
from lp_attention.retina.sampling import SampledCortex
from lp_attention.training.eye_data import Portrait
from lp_attention.training.judges import fit_ranking, fit_verdict

_SHAPE = (11, 13)
_BASES = 28
_VIEWS = 4  # Of each face.
_ROLL_DEG = 12.0
_BOX_ERROR = 0.05  # The deviation of a detector's box, as a share of its size.
_MISSED = 2.8  # A window this many of its pixels from the eye is wrong.


class Fixation(NamedTuple):
    """A face under the fovea, the box that a detector might give it, and its true eyes (2, 2)."""

    cortex: Cortex
    face: Candidate
    eyes: Floats


def fixate(portrait: Portrait, rng: np.random.Generator, roll_deg: float = 0.0) -> Fixation:
    """Look at a face, turned by `roll_deg`, with a fovea that has 40 to 72 cells across it."""
    face, (height, width) = portrait.face, portrait.picture.shape
    turn = cv2.getRotationMatrix2D((face.u - 0.5, face.v - 0.5), roll_deg, 1)
    frame = cv2.warpAffine(portrait.picture, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    eyes = (portrait.eyes - 0.5) @ turn[:, :2].T + turn[:, 2] + 0.5
    u, v, growth = rng.normal(0, _BOX_ERROR, 3) * (face.size, face.size, 1) + (
        face.u,
        face.v,
        1,
    )
    face = Candidate(u, v, face.width * growth, face.height * growth, 1)
    look = Look(u, v, face.size / rng.uniform(40, 72))
    return Fixation(
        SampledCortex(frame, Grid(), Camera.from_hfov(width, height, 10), look),
        face,
        eyes,
    )


def train_eyes(
    portraits: list[Portrait], backgrounds: list[Pixels], rng: np.random.Generator
) -> ModelFile:
    """Learn eyes against their surroundings, and set the verdict against pieces of backgrounds."""
    search = EyeSearch(_SHAPE)
    fixations = [fixate(portrait, rng, rng.normal(0, _ROLL_DEG)) for portrait in portraits * _VIEWS]
    right, wrong = [], []
    for fixation in fixations:
        windows, errors = _windows(search, fixation)
        nearest = errors.argmin(axis=1)
        right += [windows[eye, at].copy() for eye, at in enumerate(nearest) if errors[eye, at] < 1]
        wrong += list(rng.choice(windows[errors > _MISSED], 2))
    space = Eigenspace.train(np.array(right), _BASES).compact()
    judge = fit_ranking(space, _SHAPE, np.array(right), np.array(wrong))
    for fixation in fixations:
        windows, errors = _windows(search, fixation)
        others = windows[errors > _MISSED]
        wrong += list(others[np.argsort(judge.rank(others))[-2:]])
    judge = fit_ranking(space, _SHAPE, np.array(right), np.array(wrong))

    def chosen(fixation: Fixation) -> Floats:
        windows = search.windows(fixation.cortex, fixation.face)
        return windows[search.best_pair(judge.rank(windows))]

    faces = [chosen(fixation) for fixation in fixations[: len(portraits)]]
    scenes = [chosen(fixate(_no_face(backgrounds, rng), rng)) for _ in portraits]
    judge = fit_verdict(judge, np.concatenate(faces), np.concatenate(scenes))
    return ModelFile(KIND, {"faces": len(portraits)}, judge.to_arrays())


def _windows(search: EyeSearch, fixation: Fixation) -> tuple[Floats, Floats]:
    """Each eye's windows (2, windows, pixels), and how many of their pixels they lie from it."""
    cortex, face, eyes = fixation
    offsets = search.in_frame(cortex, face).reshape(2, -1, 2) - eyes[:, None]
    errors = np.linalg.norm(offsets, axis=2) / search.pitch(face)
    return search.windows(cortex, face).reshape(2, -1, math.prod(_SHAPE)), errors


def _no_face(backgrounds: list[Pixels], rng: np.random.Generator) -> Portrait:
    scene = backgrounds[rng.integers(len(backgrounds))]
    piece = cv2.getRectSubPix(scene, (160, 160), (rng.random(2) * scene.shape[::-1]).tolist())
    return Portrait("", piece, np.array([[60.0, 64.0], [100.0, 64.0]]))
