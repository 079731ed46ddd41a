"""Remake faces_eigen.npz and eyes.npz: python -m lp_attention.training.shipped --data DIR."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import numpy as np

from lp_attention.core.errors import InputError
from lp_attention.detection.eigen.models import as_model_file
from lp_attention.detection.eyes import FACE_BOX
from lp_attention.detection.learned import FACE_SIZE
from lp_attention.detection.model_file import SHIPPED, write_model
from lp_attention.training.examples import Examples, read_rooms
from lp_attention.training.eye_data import read_portraits, shipped_split
from lp_attention.training.eyes import train_eyes
from lp_attention.training.objects import Recipe, train_object

_EYE_DISTANCE = 36


def remake(data: Path, output: Path, seed: int) -> None:
    """Train both models on the folders `eyes` and `rooms`, less the parts kept for measuring."""
    portraits = shipped_split(read_portraits(data / "eyes"))[0]
    rooms = read_rooms(data / "rooms", held_out=False)
    write_model(output / "eyes.npz", train_eyes(portraits, rooms, np.random.default_rng(seed)))
    shape = round(FACE_BOX[1] * _EYE_DISTANCE), round(FACE_BOX[0] * _EYE_DISTANCE)
    crops = [p.aligned(np.array(p.face[:2]), shape, _EYE_DISTANCE) for p in portraits]
    recipe, rng = Recipe(views=12_000, looks=len(rooms)), np.random.default_rng(seed)
    exemplars, judge = train_object(Examples(crops, rooms), recipe, rng, print)
    info = {"object_size": FACE_SIZE, "seed": seed, "crops": len(crops)}
    write_model(output / "faces_eigen.npz", as_model_file(exemplars, judge, info))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--output", type=Path, default=SHIPPED, metavar="DIR")
    parser.add_argument("--seed", type=int, default=0)
    try:
        remake(**vars(parser.parse_args()))
    except (InputError, OSError) as error:
        sys.exit(str(error))
