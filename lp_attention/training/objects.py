"""Training an `eigen` model of any object."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lp_attention.arrays import Floats, Pixels
from lp_attention.detection.boxes import strongest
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
from lp_attention.training.stage import Stage, view_of

Progress = Callable[[str], object]

_PICTURE_SIZE = 20  # Pixels across the pictures that the bank's models are prepared from.
_OBJECT_RANK, _OTHER_RANK = 96, 200
_CONTRAST = 22.0  # Exemplars get this deviation. LRIM then accepts objects with half as much.
_BASES = 32
_MINING_ROUNDS = 2
_PROPOSALS = 12


class Recipe(NamedTuple):
    """θ_λ, how many views are made of each class, and how many looks each round of mining takes."""

    variance_share: float = 0.99
    views: int = 6000
    looks: int = 200


class Mistakes(NamedTuple):
    """What a bank proposed in backgrounds: as sharp views, and as the verifier would get it."""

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
        mistakes = _mine(exemplars, examples.backgrounds, recipe.looks, rng)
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
    exemplars: Exemplars,
    backgrounds: list[Pixels],
    looks: int,
    rng: np.random.Generator,
) -> Mistakes:
    grid, mistakes = Grid(), Mistakes([], [])
    bank = Bank(exemplars, grid)
    for index in np.resize(rng.permutation(len(backgrounds)), looks):
        scene = backgrounds[index][:, :: rng.choice([-1, 1])].copy()
        camera = Camera.from_hfov(scene.shape[1], scene.shape[0], 70)
        u, v = rng.uniform(0.2, 0.8, 2) * scene.shape[::-1]
        cortex = SampledCortex(scene, grid, camera, Look(u, v, rng.uniform(1, 2)))
        for x, y, width, height, _ in strongest(bank.search(cortex), _PROPOSALS):
            u, v = map(float, cortex.to_frame(np.array(x), np.array(y)))
            size = math.sqrt(width * height) * cortex.look.pitch
            mistakes.views.append(view_of(scene, u, v, size))
            mistakes.patches.append(read_patch(cortex, u, v, size / SPOT_OBJECT, SPOT_SIDE))
    return mistakes


def _train_judge(
    examples: Examples,
    aspect: float,
    wrong: list[Pixels],
    views: int,
    rng: np.random.Generator,
) -> Judge:
    windows = Windows(_shape(SPOT_OBJECT, aspect), aspect)
    middle = len(windows.boxes) // 2
    distance = np.hypot(windows.boxes[:, 0], windows.boxes[:, 1])
    astray = np.flatnonzero(distance > 0.16 * SPOT_OBJECT)

    def patches(stage: Stage, count: int, shift: float, growth: float) -> list[Pixels]:
        return [stage.patch(stage.object_view(shift, growth)) for _ in range(count)]

    # An eigenspace explains its own crops too well, so the thresholds come from others.
    seen, unseen = (Stage(part, aspect, rng) for part in examples.split(0.25, rng))
    aimed = patches(seen, views * 3 // 4, 0.03, 0.06) + patches(unseen, views // 4, 0.03, 0.06)
    pairs = np.array([windows.of(patch)[[middle, rng.choice(astray)]] for patch in aimed])
    right = pairs[:, 0]
    space = Eigenspace.train(right[: views * 3 // 4], _BASES).compact()
    negatives = [
        pairs[::4, 1],
        np.array([windows.of(patch)[middle].copy() for patch in wrong]),
    ]
    for half in (wrong[::2], wrong[1::2]):
        judge = fit_ranking(space, windows.shape, right, np.concatenate(negatives))
        negatives.append(windows.best(half, judge)[0])
    judge = fit_ranking(space, windows.shape, right, np.concatenate(negatives))
    found = windows.best(patches(unseen, views // 6, 0.12, 0.18), judge)[0]
    return fit_verdict(judge, found, windows.best(wrong[::2], judge)[0])
