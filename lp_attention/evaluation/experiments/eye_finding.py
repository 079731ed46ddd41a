"""How often both eyes of an unseen face are found."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from lp_attention.attention import Attention
from lp_attention.core.arrays import Floats, Pixels
from lp_attention.detection.candidates import Eyes
from lp_attention.detection.eyes import EyeFinder
from lp_attention.evaluation.experiments.results import Results, Table
from lp_attention.training.examples import read_rooms, resized
from lp_attention.training.eye_data import Portrait, read_portraits, shipped_split, split_by_photo
from lp_attention.training.eyes import fixate, train_eyes

_ROLLS = (0, 20)
_FACES_IN_THE_LOOP, _FRAMES = 40, 45


def run(data: Path, splits: int) -> Results:
    """A new model for each split, given boxes; and the shipped models in the whole loop."""
    portraits = read_portraits(data / "eyes")
    rooms, new_rooms = (read_rooms(data / "rooms", held_out=held) for held in (False, True))
    unseen, attention, values = shipped_split(portraits)[1], Attention(), []
    for seed in range(splits):
        rng = np.random.default_rng(seed)
        training, test = split_by_photo(portraits, 0.25, rng)
        finder, rows = EyeFinder(train_eyes(training, rooms, rng)), []
        for roll in _ROLLS:
            fixations = (fixate(face, rng, float(rng.choice([-roll, roll]))) for face in test)
            rows.append([eye_error(finder.find(f.cortex, f.face), f.eyes) for f in fixations])
        faces = rng.permutation(len(unseen))[:_FACES_IN_THE_LOOP]
        rows.append(
            [
                error_in_the_loop(attention, unseen[i], new_rooms[i % len(new_rooms)], rng)
                for i in faces
            ]
        )
        values.append(
            [[np.mean(np.less(row, most)) for most in (np.inf, 0.25, 0.1)] for row in rows]
        )
    table = Table(
        "Both eyes, within a share of the distance between them",
        "Faces",
        [*(f"box given, turned by {roll}°" for roll in _ROLLS), "whole loop, shipped models"],
        dict.fromkeys(("Reported", "Within 0.25", "Within 0.1"), ".1%"),
        np.array(values),
    )
    return Results({"eyes": table})


def eye_error(found: Eyes | None, truth: Floats) -> float:
    """The worse eye's error over the distance between the eyes; infinite if none were found."""
    if found is None:
        return np.inf
    errors = np.linalg.norm(np.array([found.left, found.right]) - truth, axis=1)
    return float(errors.max() / np.linalg.norm(truth[0] - truth[1]))


def error_in_the_loop(
    attention: Attention, portrait: Portrait, room: Pixels, rng: np.random.Generator
) -> float:
    """Show a face with eyes 30 to 60 px apart, anywhere in a 720p room, for a second and a half."""
    shape = np.array(portrait.picture.shape[::-1])
    width, height = size = np.rint(shape * rng.uniform(30, 60) / portrait.eye_distance).astype(int)
    frame = resized(room, max(1280, width + 1), max(720, height + 1))
    left, top = rng.integers(0, frame.shape[::-1] - size)
    frame[top : top + height, left : left + width] = resized(portrait.picture, width, height)
    attention.reset()
    faces = [attention.step(frame, index / 30).faces for index in range(_FRAMES)][-1]
    truth = portrait.eyes * size / shape + (left, top)
    return min((eye_error(face.eyes, truth) for face in faces), default=np.inf)
