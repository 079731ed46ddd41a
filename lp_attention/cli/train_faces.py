"""`lp_attention train-faces`: retrain the shipped learned face models."""

from __future__ import annotations

import argparse
from pathlib import Path

from lp_attention.core.errors import InputError
from lp_attention.detection.model_file import read_model, write_model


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
        ("crops", "tight crops of one face each, which the teacher need not find"),
        ("people", "photos of people in their surroundings"),
        ("backgrounds", "photos with few faces"),
        ("animals", "photos of animals, whose faces are not to be found"),
        ("figures", "whole people, each cut out with a transparent surround"),
        ("heads", "photos with a heads.csv that lists every head"),
        ("poses", "portraits whose names end in tilt and pan, such as person01-30+45.jpg"),
    ):
        parser.add_argument(f"--{name}", type=Path, nargs="*", default=[], metavar="DIR", help=doc)
    doc = "YOLOX's ONNX file, which finds people and animals; without it no body model is trained"
    parser.add_argument("--body-teacher", type=Path, metavar="FILE", help=doc)
    parser.add_argument("--start", type=Path, metavar="FILE", help="a model file to train on from")
    parser.add_argument("--body-steps", type=int, default=30_000, metavar="N")
    parser.add_argument("--bank-steps", type=int, default=135_000, metavar="N")
    parser.add_argument("--verifier-steps", type=int, default=180_000, metavar="N")
    doc = "batches in each step; a dozen suit a GPU"
    parser.add_argument("--batches", type=int, default=1, metavar="N", help=doc)
    parser.add_argument("--seed", type=int, default=0, metavar="N")


def run(args: argparse.Namespace) -> int:
    """Train, and write the model file."""
    try:
        from lp_attention.training.faces.recipe import train_faces
        from lp_attention.training.faces.sources import Role, Source
    except ModuleNotFoundError as error:
        raise InputError(f"train-faces needs {error.name}: pip install '.[train]'.") from error
    if args.batches < 1:
        raise InputError(f"--batches must be at least 1, not {args.batches}.")
    sources = [Source(Role.SCENES, args.scenes), Source(Role.ROOMS, args.rooms)]
    for role in (role for role in Role if role not in (Role.SCENES, Role.ROOMS)):
        sources += [Source(role, folder) for folder in getattr(args, role.name.lower())]
    teachers = args.teacher, args.body_teacher
    for path in (*teachers, args.output.parent, *(source.folder for source in sources)):
        if path and not path.exists():
            raise InputError(f"{path}: no such file or folder.")
    start = read_model(args.start).arrays if args.start else {}
    steps = {name: count for name, count in vars(args).items() if name.endswith("_steps")}
    model = train_faces(
        sources, teachers, start, args.work, batches=args.batches, seed=args.seed, **steps
    )
    write_model(args.output, model)
    return 0
