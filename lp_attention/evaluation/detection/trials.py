"""Staged trials: cut-out people who cross, change places, hide, stand in the dark, or crowd."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.attention import Attention
from lp_attention.core.arrays import Pixels
from lp_attention.evaluation.detection.accuracy import OURS, Table
from lp_attention.evaluation.detection.footage import RATE, Footage, paste

TRIALS = 30
_FRAME, _SIZE = (640, 480), 48
_DIM = 0.15


class Figure(NamedTuple):
    """A cut-out's head and shoulders, with the face at u, v."""

    cutout: Pixels
    u: float
    v: float


class Stage:
    """Plays figures before a room, and notes the id that each frame gives at each of them."""

    def __init__(self, attention: Attention, footage: Footage, room: Pixels) -> None:
        self._attention, self._footage, self._room = attention, footage, room
        self.rng = footage.rng

    def play(self, script: Callable[[float], Sequence[Figure]], seconds: float) -> list[list[int]]:
        """For each frame the ids of its figures, with 0 for one that is not reported."""
        self._attention.reset()
        casts = [script(index / RATE) for index in range(round(seconds * RATE))]
        ids = []
        for index, frame in enumerate(self._footage.filmed(map(self._view, casts))):
            faces = self._attention.step(frame, index / RATE).faces
            places = [
                (face.x + face.width / 2, face.y + face.height / 2, face.id) for face in faces
            ]
            near = [
                [key for u, v, key in places if math.hypot(u - f.u, v - f.v) < _SIZE / 2]
                for f in casts[index]
            ]
            ids.append([keys[0] if keys else 0 for keys in near])
        return ids

    def _view(self, cast: Iterable[Figure]) -> Pixels:
        frame = self._room.copy()
        for figure in cast:
            paste(frame, *figure, _SIZE, outline=True)
        return frame


def staged_trials(attention: Attention, footage: Footage, data: Path) -> Table:
    """Of `TRIALS` trials of each kind, how many had the outcome that is named."""
    trials = {
        "swapped on crossing": _swapped,
        "inherited an id": _inherited,
        "same id after hiding": _kept,
        "found at 15% brightness": _found_dim,
    }
    row, count = dict.fromkeys(trials, 0), math.ceil(TRIALS / footage.every)
    people = list(itertools.islice(footage.cutouts(), 2 * count))
    for index, pair in enumerate(zip(people[::2], people[1::2])):
        stage = Stage(attention, footage, footage.room(index, _FRAME))
        for name, trial in trials.items():
            row[name] += trial(stage, *pair)
    return {OURS: {"trials": len(people) // 2, **row}}


def large_crowd(attention: Attention, footage: Footage, data: Path) -> Table:
    """How many of 112 faces of 80 px in a 4K frame are reported, as time goes on."""
    room = footage.room(0, (3840, 2160))
    people = itertools.cycle(itertools.islice(footage.cutouts(), 112))
    for (row, column), cutout in zip(np.ndindex(8, 14), people):
        paste(room, cutout, 150 + 272 * column, 140 + 268 * row, 80)
    attention.reset()
    frames = itertools.islice(itertools.cycle(footage.filmed([room] * 4)), 5 * RATE)
    counts = [len(attention.step(frame, i / RATE).faces) for i, frame in enumerate(frames)]
    return {OURS: {f"after {second} s": counts[second * RATE - 1] for second in (1, 2, 3, 5)}}


def _last(ids: Iterable[list[int]], figure: int = 0) -> int:
    """The id that a figure last had."""
    return next((each[figure] for each in reversed(list(ids)) if each and each[figure]), 0)


def _swapped(stage: Stage, one: Pixels, other: Pixels) -> bool:
    """Two faces of one size walk through each other's place."""
    speed, v = stage.rng.uniform(70, 130), stage.rng.uniform(150, 250)

    def script(time: float) -> list[Figure]:
        apart = speed * (2 - time)
        return [Figure(one, 320 - apart, v), Figure(other, 320 + apart, v + 3)]

    ids = stage.play(script, 4)
    before, after = ([_last(part, i) for i in (0, 1)] for part in (ids[:RATE], ids[3 * RATE :]))
    return any(before[i] and before[i] == after[1 - i] for i in (0, 1))


def _comes_back(stage: Stage, first: Pixels, second: Pixels, gap: float, step: float) -> bool:
    """Whether someone who appears `gap` seconds after another has gone gets the same id."""
    u, v = stage.rng.uniform((150, 120), (490, 300))

    def script(time: float) -> list[Figure]:
        sway = 4 * math.sin(2 * time)
        if time < 1.5:
            return [Figure(first, u + sway, v)]
        return [Figure(second, u + sway + step, v)] * (time > 1.5 + gap)

    ids = stage.play(script, 2.5 + gap)
    return 0 < _last(ids[: round(1.5 * RATE)]) == _last(ids[-RATE // 2 :])


def _inherited(stage: Stage, one: Pixels, other: Pixels) -> bool:
    return _comes_back(stage, one, other, 1.3, 0)


def _kept(stage: Stage, one: Pixels, _: Pixels) -> bool:
    return _comes_back(stage, one, one, 2, stage.rng.uniform(-2, 2) * _SIZE)


def _found_dim(stage: Stage, one: Pixels, _: Pixels) -> bool:
    u, v = stage.rng.uniform((80, 80), (560, 360))
    dim = cv2.convertScaleAbs(one, alpha=_DIM)
    ids = stage.play(lambda time: [Figure(dim, u + 4 * math.sin(2 * time), v)], 1.5)
    return bool(ids[-1][0])
