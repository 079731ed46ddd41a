"""`lp_attention train-faces`: retrain the shipped learned face models."""

from __future__ import annotations

import argparse
from pathlib import Path

from lp_attention.core.errors import InputError
from lp_attention.detection.model_file import write_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    for name, what, doc in (
        ("scenes", "DIR", "photos with a faces.csv"),
        ("rooms", "DIR", "indoor photos without faces"),
        ("teacher", "FILE", "YuNet's ONNX file, which labels the unlabelled photos"),
        ("work", "DIR", "where each stage keeps its result; a rerun goes on from there"),
        ("output", "FILE", "the model file to write"),
    ):
        parser.add_argument(f"--{name}", type=Path, required=True, metavar=what, help=doc)
    for name, doc in (
        ("portraits", "photos of faces"),
        ("people", "photos of people in their surroundings"),
        ("backgrounds", "photos with few faces"),
    ):
        parser.add_argument(
            f"--{name}", type=Path, nargs="*", default=[], metavar="DIR", help=f"unlabelled {doc}"
        )
    parser.add_argument("--bank-steps", type=int, default=135_000, metavar="N")
    parser.add_argument("--verifier-steps", type=int, default=180_000, metavar="N")
    parser.add_argument("--seed", type=int, default=0, metavar="N")


def run(args: argparse.Namespace) -> int:
    """Train, and write the model file."""
    try:
        from lp_attention.training.faces.corpus import Sources
        from lp_attention.training.faces.recipe import train_faces
    except ModuleNotFoundError as error:
        raise InputError(f"train-faces needs {error.name}: pip install torch tqdm.") from error
    unlabelled = args.portraits, args.people, args.backgrounds
    sources = Sources(args.scenes, args.rooms, *unlabelled, args.teacher)
    needed = [args.scenes, args.rooms, args.teacher, args.output.parent]
    for path in (*needed, *args.portraits, *args.people, *args.backgrounds):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder.")
    steps = {"bank_steps": args.bank_steps, "verifier_steps": args.verifier_steps}
    write_model(args.output, train_faces(sources, args.work, seed=args.seed, **steps))
    return 0
