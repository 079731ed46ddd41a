"""`lp_attention train`: an `eigen` model of any object, from crops and backgrounds."""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.core.declare import Declaration
from lp_attention.core.errors import InputError
from lp_attention.detection.eigen.models import OBJECT_SIZES, as_model_file
from lp_attention.detection.model_file import write_model
from lp_attention.media.images import ImageFolder, write_image
from lp_attention.training.examples import Examples, read_backgrounds, read_crops
from lp_attention.training.held_out import measure
from lp_attention.training.objects import Recipe, train_object
from lp_attention.training.picture import draw_eigenvectors

_HELD_OUT, _SCENES = 0.15, 100
_NAMED = 3
_NUMBERS = {
    "size": Declaration(
        0.2,
        "metres across the object, as the root of its width times its height; sets the range",
        at_least=OBJECT_SIZES[0],
        at_most=OBJECT_SIZES[1],
    ),
    "variance": Declaration(
        Recipe().variance_share,
        "the share of variance that each location's eigenvectors explain",
        above=0,
        at_most=1,
    ),
    "seed": Declaration(0, "the same seed and images give the same model", at_least=0),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, what, doc in (
        ("objects", "DIR", "crops that the object fills, all from about the same side"),
        ("backgrounds", "DIR", "scenes without the object"),
        ("output", "FILE", "the model file; a picture of its eigenvectors goes beside it"),
    ):
        parser.add_argument(f"--{name}", type=Path, required=True, metavar=what, help=doc)
    for name, number in _NUMBERS.items():
        doc = f"{number.doc} (default: %(default)s)"
        parser.add_argument(
            f"--{name}", type=type(number.default), default=number.default, help=doc
        )


def run(args: argparse.Namespace) -> int:
    for name, number in _NUMBERS.items():
        number.check(f"--{name}", getattr(args, name))
    started, rng = time.monotonic(), np.random.default_rng(args.seed)

    def progress(stage: str) -> None:
        print(f"{time.monotonic() - started:4.0f} s  {stage}", file=sys.stderr, flush=True)

    _check_output(args.output)
    crops = _read(args.objects, read_crops, "crops", progress)
    backgrounds = _read(args.backgrounds, read_backgrounds, "backgrounds", progress)
    training, held_out = Examples(crops, backgrounds).split(_HELD_OUT, rng)
    args.output.parent.mkdir(parents=True, exist_ok=True)
    exemplars, judge = train_object(training, Recipe(args.variance), rng, progress)
    info = {"object_size": args.size, "seed": args.seed, "crops": len(training.crops)}
    model = as_model_file(exemplars, judge, info)

    progress("testing on the held-out images")
    accuracy = measure(model, held_out, _SCENES, rng)
    picture = args.output.with_name(f"{args.output.stem}.eigenvectors.png")
    write_model(args.output, model)
    write_image(picture, draw_eigenvectors(exemplars, judge))
    print(
        f"Held-out accuracy: {(accuracy.objects + accuracy.backgrounds) / 2:.1%}, on "
        f"{len(held_out.crops)} crops and {len(held_out.backgrounds)} backgrounds.\n"
        f"  Object patches accepted: {accuracy.objects:.1%}\n"
        f"  Background patches rejected: {accuracy.backgrounds:.1%}\n"
        f"  Scenes whose best candidate is the pasted crop: {accuracy.best_candidate:.0%}\n"
        f"  False objects in a scene: {accuracy.false_per_scene:.2f}\n"
        f"Wrote {args.output} and {picture}."
    )
    return 0


def _check_output(path: Path) -> None:
    """Fail before the training, not after it."""
    if path.is_dir():
        raise InputError(
            f"{path}: is a folder. Give --output a file, such as {path / 'model.npz'}."
        )
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot be written, as {folder} is not a writable folder.")


def _read(
    path: Path,
    reader: Callable[[ImageFolder, Path], list[Pixels]],
    what: str,
    progress: Callable[[str], None],
) -> list[Pixels]:
    folder = ImageFolder(path)
    pictures = reader(folder, path)
    progress(f"read {len(pictures)} {what}; skipped {len(folder.skipped)} files")
    for reason in list(folder.skipped.values())[:_NAMED]:
        print(" " * 9, *reason.splitlines(), file=sys.stderr)
    return pictures
