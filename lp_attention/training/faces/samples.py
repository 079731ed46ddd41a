"""The verifier's batches: what each row shows, and what the network is to say of it."""

from __future__ import annotations

import math
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Indices, Pixels
from lp_attention.detection.learned.verifier import OUTPUTS
from lp_attention.retina.grid import (
    CONTEXT_DROP,
    CONTEXT_OBJECT,
    CONTEXT_SIDE,
    SPOT_OBJECT,
    SPOT_SIDE,
)
from lp_attention.retina.sampling import halve
from lp_attention.training.faces import painting
from lp_attention.training.faces.augment import PROFILE, Cutter
from lp_attention.training.faces.mining import Negatives
from lp_attention.training.faces.sources import Role
from lp_attention.training.faces.teacher import DOUBTFUL_SCORE

BATCH = 192
FACES, HEADS, PAINTED_HEADS = slice(0, 68), slice(68, 92), slice(92, 101)
PRINTS, OTHERS = slice(101, 106), slice(106, BATCH)

_WHOLE = round(CONTEXT_SIDE * SPOT_OBJECT / CONTEXT_OBJECT)
"""Cells along the side of the patch from which both the spot and its context are made."""
_DROP = round(CONTEXT_DROP * SPOT_OBJECT)
_LEFT = (_WHOLE - SPOT_SIDE) // 2
_SPOT = slice(_LEFT - _DROP, _LEFT - _DROP + SPOT_SIDE), slice(_LEFT, _LEFT + SPOT_SIDE)
_SHADED, _LYING, _COMPRESSED = 0.2, 0.11, 0.12
"""Shares of the samples."""
_BEHIND_HAIR, _AIMED_AT_HEAD = 0.2, 0.4
"""Shares of the profiles. The box must lead from the middle of such a head back to its face."""
_STILL_A_FACE = 0.9
"""Radians of roll beyond which a face need only be found as a head."""
_UNCLEAR, _UNLABELLED_FACE, _UNLABELLED_HEAD = 0.044, 0.004, 0.03
"""Floors under the likelihood. They let the network give up on a labelled face that nobody could
make out, or on a negative that is really a face or head, and not learn that any blur may be one."""


class Batch(NamedTuple):
    """A row for each sample. `signs` and `doubts` have a column for the face and for the head."""

    sheets: Pixels
    """The spot above its context."""
    signs: Floats
    """1 if there is one, -1 if not, and 0 where that is unknown."""
    doubts: Floats
    targets: Floats
    trust: Floats
    """The weight of each target."""
    aims: Floats
    """u, v, size and axes of each spot in its photo."""
    drawn: Indices
    """Indices into the corpus's labels, or for `OTHERS` into the negatives."""


def draw_batch(cutter: Cutter, negatives: Negatives, rng: np.random.Generator) -> Indices:
    """What a batch is to show; see `Batch.drawn`."""
    drawn = cutter.faces.draw(BATCH, rng)
    if cutter.has_heads:
        drawn[HEADS] = cutter.heads.draw(HEADS.stop - HEADS.start, rng)
    drawn[OTHERS] = negatives.draw(BATCH - OTHERS.start, rng)
    return drawn


def make_batch(cutter: Cutter, negatives: Negatives, drawn: Indices, squares: Floats) -> Batch:
    """Spots that are aimed as roughly as proposals and predictions are.

    `squares` are the present places of the negatives that were drawn.
    """
    corpus, rand, others = cutter.corpus, cutter.random, drawn[OTHERS]
    labelled: Indices = np.where(np.arange(BATCH) < OTHERS.start, drawn, 0)
    labels, photos, turns = (
        corpus.labels[labelled],
        corpus.photo_of_label[labelled],
        np.zeros(BATCH),
    )
    photos[OTHERS], turns[OTHERS] = negatives.photos[others], negatives.turns[others]
    boxes = labels["box"]
    boxes[OTHERS] = squares[:, [0, 1, 2, 2]]
    boxes[PRINTS, 1] += boxes[PRINTS, 3] * cutter.rng.uniform(1.5, 2.2, PRINTS.stop - PRINTS.start)
    lying = cutter.rng.random(BATCH) < _LYING
    lying[PAINTED_HEADS.start : PRINTS.stop] = False
    turns += lying * cutter.rng.choice((-1, 1), BATCH) * cutter.rng.triangular(0.5, 1.6, 1.8, BATCH)
    boxes[lying, 2:] = np.sqrt(boxes[lying, 2:].prod(axis=1, keepdims=True))

    sheets = np.zeros((BATCH, SPOT_SIDE + CONTEXT_SIDE, SPOT_SIDE, 3), np.uint8)
    targets, aims = [], []
    rows = zip(photos.tolist(), boxes.tolist(), turns.tolist(), labels["pose"].tolist())
    for row, (photo, (u, v, width, height), turn, (yaw, pitch)) in enumerate(rows):
        profile = row < FACES.stop and abs(yaw) > PROFILE and not turn
        at_head = rand.random() if profile and rand.random() < _AIMED_AT_HEAD else 0
        spread = 0.08 if row >= PRINTS.start or at_head else (0.05, 0.06, 0.12, 0.2)[row % 4]
        size = math.sqrt(width * height)
        aimed = size * math.exp(rand.gauss(0, min(1.6 * spread, 0.25)))
        x, y = rand.gauss(0, spread), rand.gauss(0, 0.8 * spread)
        aimed *= 1 + 0.6 * at_head
        a, b, c, d = axes = cutter.pose(aimed / SPOT_OBJECT, lying=turn)
        yaw *= math.copysign(1, a * d - b * c)
        x += math.copysign(0.47 * at_head, yaw) if at_head else 0
        u, v = u - (a * x + b * y) * SPOT_OBJECT, v - (c * x + d * y) * SPOT_OBJECT
        whole = cutter.cut(photo, u + b * _DROP, v + d * _DROP, axes, _WHOLE)
        middle = _WHOLE / 2 + x * SPOT_OBJECT, _WHOLE / 2 - _DROP + y * SPOT_OBJECT
        place = painting.Place(*middle, SPOT_OBJECT * size / aimed)
        if profile and rand.random() < _BEHIND_HAIR:
            back = math.copysign(rand.uniform(0.35, 0.6), yaw) * place.size
            painting.turn_away(whole, place._replace(x=place.x - back), rand)
        else:
            _paint(whole, place, row, sheets, rand)
        if rand.random() < _SHADED:
            whole = painting.shade(whole, place, rand, person=not turn and row < PRINTS.start)
        if rand.random() < _COMPRESSED:
            whole = painting.compressed(whole, rand)
        # A patch read back from the rings has as few as seven cells across the face.
        detail = 1 if rand.random() < 0.75 else rand.uniform(1, 2.5)
        sheets[row, :SPOT_SIDE] = cutter.blurred(whole[_SPOT], detail)
        context = halve(cv2.resize(whole, (2 * CONTEXT_SIDE, 2 * CONTEXT_SIDE)))
        sheets[row, SPOT_SIDE:, :CONTEXT_SIDE] = context
        targets.append((0, x, y, math.log(width / aimed), math.log(height / aimed), 0, yaw, pitch))
        aims.append((u, v, aimed, *axes))

    signs, doubts = np.ones((BATCH, 2), np.float32), np.full((BATCH, 2), _UNCLEAR, np.float32)
    if cutter.has_heads:
        signs[HEADS, 0] = -0.4 * (labels["face"][HEADS] < DOUBTFUL_SCORE)
    signs[PAINTED_HEADS, 0], signs[PRINTS.start :] = -1, -1
    signs[FACES, 0] *= np.abs(turns[FACES]) < _STILL_A_FACE
    doubts[PRINTS.start :] = _UNLABELLED_FACE
    doubts[OTHERS, 1][~negatives.headless[others]] = _UNLABELLED_HEAD
    trust, role = np.zeros((BATCH, OUTPUTS), np.float32), corpus.role[photos[FACES], None]
    trust[: PRINTS.start, 1:5], trust[FACES, 1:5] = 0.25, np.where(role == Role.SCENES, 1.4, 0.6)
    # A head that may show a face must not draw the box away from it.
    trust[HEADS, 1:5] *= np.where(labels["face"][HEADS, None] < DOUBTFUL_SCORE, 1, 0.1)
    trust[FACES, 6:] = np.where(role == Role.POSES, (0.7, 0.4), (0.2, 0.06))
    trust[FACES, 6:] *= np.isfinite(labels["pose"][FACES]) & ~lying[FACES, None]
    wanted = np.nan_to_num(np.array(targets, np.float32))
    return Batch(sheets, signs, doubts, wanted, trust, np.array(aims), drawn)


def plain_sheets(cutter: Cutter, negatives: Negatives, chosen: Indices) -> Pixels:
    """Sheets of some negatives as they were proposed, for a first rating."""
    sheets = np.zeros((len(chosen), SPOT_SIDE + CONTEXT_SIDE, SPOT_SIDE, 3), np.uint8)
    rows = np.c_[negatives.squares[chosen], negatives.turns[chosen]].tolist()
    for sheet, photo, (u, v, size, turn) in zip(sheets, negatives.photos[chosen], rows):
        cos, sin = size * math.cos(turn), size * math.sin(turn)
        for part, cells, drop in (
            (sheet[:SPOT_SIDE], SPOT_OBJECT, 0),
            (sheet[SPOT_SIDE:, :CONTEXT_SIDE], CONTEXT_OBJECT, CONTEXT_DROP),
        ):
            axes = cos / cells, -sin / cells, sin / cells, cos / cells
            part[:] = cutter.cut(photo, u - drop * sin, v + drop * cos, axes, len(part))
    return sheets


def _paint(patch: Pixels, place: painting.Place, row: int, sheets: Pixels, rand: Random) -> None:
    if HEADS.start <= row < HEADS.stop and rand.random() < 0.35:
        painting.lighten_hair(patch, place, rand)
    elif PAINTED_HEADS.start <= row < PAINTED_HEADS.stop:
        painting.turn_away(patch, place, rand)
    elif PRINTS.start <= row < PRINTS.stop:
        painting.print_face(patch, place, sheets[4 * (row - PRINTS.start), 3:29, 3:29], rand)
    elif row > OTHERS.start and rand.random() < 0.05:
        painting.inset(patch, place, sheets[row - 1, 5:27, 5:27], grey=rand.random() < 0.4)
    elif rand.random() < 0.1:
        painting.occlude(patch, place, rand)
    elif row and rand.random() < 0.08:
        painting.hide(patch, place, sheets[row - 1, SPOT_SIDE:, :CONTEXT_SIDE], rand)
