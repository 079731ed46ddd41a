"""Training an `eigen` model of any object."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.detection.boxes import strongest
from lp_attention.detection.candidates import Candidate
from lp_attention.detection.eigen.bank import Bank, Exemplars
from lp_attention.detection.eigen.judge import Judge
from lp_attention.detection.eigen.pca_lrim import Moments
from lp_attention.detection.eigen.robust import Eigenspace
from lp_attention.detection.eigen.verifier import Windows
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import OUTSIDE
from lp_attention.retina.grid import SPOT_OBJECT, SPOT_SIDE, Grid
from lp_attention.retina.look import Look
from lp_attention.retina.sampling import SampledCortex
from lp_attention.retina.unwarp import read_patch
from lp_attention.training.examples import Examples
from lp_attention.training.judges import fit_ranking, fit_verdict
from lp_attention.training.pasting import paste
from lp_attention.training.stage import Stage, view_of

Progress = Callable[[str], object]

_PICTURE_SIZE = 20  # Pixels across the pictures that the bank's models are prepared from.
_OBJECT_RANK, _OTHER_RANK = 96, 200
_CONTRAST = 22.0  # Exemplars get this deviation. LRIM then accepts objects with half as much.
_BASES = 64
_MINING_ROUNDS = 2
_PROPOSALS = 12
_DISTINCT = 0.3  # The overlap above which two mistakes are one.


class Recipe(NamedTuple):
    """θ_λ, how many views are made of each class, and how many looks each round of mining takes."""

    variance_share: float = 0.99
    views: int = 6000
    looks: int = 200


class Mistakes(NamedTuple):
    """What a bank proposed wrongly: as sharp views, and as the verifier would get it."""

    views: list[Floats]
    patches: list[Pixels]


def train_object(
    examples: Examples,
    recipe: Recipe,
    rng: np.random.Generator,
    progress: Progress = lambda _: None,
) -> tuple[Exemplars, Judge]:
    """The exemplars of the bank, and the verifier's judge."""
    aspect = examples.aspect
    stage, shape = Stage(examples, aspect, rng), _shape(_PICTURE_SIZE, aspect)

    def moments(views: list[Floats], rank: int) -> Moments:
        pictures = np.array([stage.picture(view, shape) for view in views])
        # As in the paper, LRIM gets two classes of one size.
        return Moments.of(_relit(pictures, rng), rank)._replace(size=recipe.views)

    progress("augmenting the crops")
    objects = moments([stage.object_view(0.07, 0.1) for _ in range(recipe.views)], _OBJECT_RANK)
    others = [stage.background_view() for _ in range(recipe.views)]
    patches = [stage.patch(view) for view in others[: recipe.views // 8]]
    for done in range(_MINING_ROUNDS + 1):
        progress(f"mining hard negatives, round {done + 1} of {_MINING_ROUNDS + 1}")
        exemplars = Exemplars(
            shape, aspect, recipe.variance_share, objects, moments(others, _OTHER_RANK)
        )
        mistakes = _mine(exemplars, examples, recipe.looks, rng)
        others += mistakes.views
        patches += mistakes.patches
    progress(f"training the verifier against {len(patches)} negatives")
    return exemplars, _train_judge(examples, aspect, patches, recipe.views, rng)


def _shape(size: float, aspect: float) -> tuple[int, int]:
    return round(size / math.sqrt(aspect)), round(size * math.sqrt(aspect))


def _relit(pictures: Floats, rng: np.random.Generator) -> Floats:
    """Give both classes the same spread of brightness and contrast, so that neither is a cue."""
    count = len(pictures), 1
    patterns = pictures - pictures.mean(axis=1, keepdims=True)
    patterns /= np.sqrt(np.mean(patterns**2, axis=1, keepdims=True) + 9)
    gain, brightness = rng.uniform(0.7, 1.3, count), rng.normal(0, 0.7, count)
    return OUTSIDE + _CONTRAST * (gain * patterns + brightness)


def _mine(
    exemplars: Exemplars, examples: Examples, looks: int, rng: np.random.Generator
) -> Mistakes:
    """Search backgrounds with a crop pasted in: parts of the object are mistaken for it too."""
    grid, mistakes = Grid(), Mistakes([], [])
    bank = Bank(exemplars, grid)
    for index in np.resize(rng.permutation(len(examples.backgrounds)), looks):
        crop = examples.crops[rng.integers(len(examples.crops))]
        pasted = paste(crop, examples.backgrounds[index][:, :: rng.choice([-1, 1])], rng)
        scene, box = pasted
        camera = Camera.from_hfov(scene.shape[1], scene.shape[0], 70)
        u, v = rng.normal(box[:2], 0.7 * box.size)
        cortex = SampledCortex(scene, grid, camera, Look(u, v, rng.uniform(1, 2)))
        boxes = bank.search(cortex)
        boxes[:, 0], boxes[:, 1] = cortex.to_frame(boxes[:, 0], boxes[:, 1])
        boxes[:, 2:4] *= cortex.look.pitch
        wrong = [not pasted.is_object(Candidate(*row), slack=1.4) for row in boxes.tolist()]
        for u, v, width, height, _ in strongest(boxes[wrong].tolist(), _PROPOSALS, _DISTINCT):
            size = math.sqrt(width * height)
            mistakes.views.append(view_of(scene, u, v, size))
            mistakes.patches.append(read_patch(cortex, u, v, size / SPOT_OBJECT, SPOT_SIDE))
    return mistakes


def _train_judge(
    examples: Examples, aspect: float, wrong: list[Pixels], views: int, rng: np.random.Generator
) -> Judge:
    windows = Windows(_shape(SPOT_OBJECT, aspect), aspect)
    middle = len(windows.boxes) // 2
    offset = np.abs(windows.boxes[:, :2]).max(axis=1) / SPOT_OBJECT
    growth = np.abs(np.log(windows.boxes[:, 2] / windows.boxes[middle, 2]))
    near, astray = np.flatnonzero((offset < 0.07) & (growth < 0.12)), np.flatnonzero(offset > 0.15)

    def patches(stage: Stage, count: int, shift: float, growth: float) -> list[Pixels]:
        return [stage.patch(stage.object_view(shift, growth)) for _ in range(count)]

    def ranking(right: Floats, negatives: list[Floats]) -> Judge:
        space = Eigenspace.train(right, _BASES).compact()
        return fit_ranking(space, windows.shape, right, np.concatenate(negatives))

    # A model explains its own crops too well, so the thresholds come from others.
    seen, unseen = (Stage(part, aspect, rng) for part in examples.split(0.2, rng))
    aimed = patches(seen, views, 0.03, 0.06)
    pairs = np.array([windows.of(patch)[[middle, int(rng.choice(astray))]] for patch in aimed])
    negatives = [pairs[::4, 1], np.array([windows.of(patch)[middle].copy() for patch in wrong])]
    judge = ranking(pairs[:, 0], negatives)
    # Crops are cut loosely, so each is aligned by the first model before the next is learned.
    choices = (windows.of(patch)[near] for patch in aimed)
    right = np.array([choice[judge.rank(choice).argmax()].copy() for choice in choices])
    for third in (wrong[::3], wrong[1::3]):
        negatives.append(windows.best(third, judge)[0])
        judge = ranking(right, negatives)
    found = windows.best(patches(unseen, views // 6, 0.12, 0.18), judge)[0]
    return fit_verdict(judge, found, windows.best(wrong[2::3], judge)[0])
