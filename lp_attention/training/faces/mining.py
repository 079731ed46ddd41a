"""Hard negatives: what the bank proposes, through the real retina, where there is no head."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from tqdm import tqdm

from lp_attention.core.arrays import Floats, Indices, Pixels
from lp_attention.core.files import replacing
from lp_attention.detection.boxes import Scored, strongest
from lp_attention.detection.learned.bank import PROPOSAL_OVERLAP, Bank
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import WINDOW_SIDE
from lp_attention.retina.look import Look
from lp_attention.retina.sampling import SampledCortex, sample_patch
from lp_attention.training.faces.corpus import Corpus
from lp_attention.training.faces.labels import overlaps, squares, within
from lp_attention.training.faces.sources import Role
from lp_attention.training.faces.workers import mapped

_PER_PHOTO = {
    Role.SCENES: 110,
    Role.ROOMS: 150,
    Role.HEADS: 25,
    Role.BACKGROUNDS: 25,
    Role.PEOPLE: 16,
    Role.ANIMALS: 20,
}
_ANIMAL_WEIGHT = 1.5
_NOT_A_FACE_IOU = 0.17
_SMALLEST = 14
_MOST_PAIRED, _PAIR_APART, _PAIR_SIDE = 12, 2.0, 2.5
"""Faces of a photo, and in face sizes the furthest that two are apart and their least box."""
_MOST_AVOIDED = 64
"""Of a photo's faces, the largest so many keep a negative from moving onto them."""


def scan(bank: Bank, photo: Pixels, pitch: float, most: int) -> Floats:
    """The best proposals from foveae and windows that tile a photo: x, y, width, height, score."""
    camera = Camera.from_hfov(photo.shape[1], photo.shape[0], 70)
    span = bank.grid.fovea * pitch
    across, down = (
        (np.arange(count) + 0.5) * side / count
        for side in photo.shape[1::-1]
        for count in [int(np.ceil(side / span))]
    )
    looks = [Look(u, v, pitch, search_periphery=False) for u in across for v in down]
    found: list[Scored] = []

    def add(boxes: list[Scored], look: Look, cell: float) -> None:
        for x, y, width, height, score in boxes:
            found.append((look.u + x * cell, look.v + y * cell, width * cell, height * cell, score))

    for look in looks:
        add(bank.propose(SampledCortex(photo, bank.grid, camera, look), -3.5), look, pitch)
    for look in looks[:: 1 + (len(looks) > 4)]:
        coarse = 2 * pitch
        window = sample_patch(photo, look.u, look.v, (coarse, 0, 0, coarse), WINDOW_SIDE)
        add(bank.propose_in(window, -3.0), look, coarse)
    return np.array(strongest(found, most, PROPOSAL_OVERLAP)).reshape(-1, 5)


class Negatives:
    """Places without a head, drawn the more often the more they have fooled the verifier."""

    def __init__(self, corpus: Corpus, bank: Bank, cache: Path, seed: int) -> None:
        if not cache.exists():
            with replacing(cache) as draft:
                np.save(draft, _mine(corpus, bank, seed))
        rows = np.load(cache)
        self.photos, self.squares, self.turns = rows[:, 0].astype(int), rows[:, 1:4], rows[:, 5]
        self.hardness = 0.05 + rows[:, 4]
        self._weights = np.where(corpus.role[self.photos] == Role.ANIMALS, _ANIMAL_WEIGHT, 1)
        self.headless = corpus.every_head_labelled[self.photos]
        """Which are surely no heads either."""
        self._queue = np.empty(0, int)
        most = min(max(map(len, corpus.squares)), _MOST_AVOIDED)
        self._faces = np.zeros((len(corpus.squares), most, 3), np.float32)
        for row, faces in zip(self._faces, corpus.squares):
            row[: len(faces)] = faces[np.argsort(-faces[:, 2])[:most]]

    def draw(self, count: int, rng: np.random.Generator) -> Indices:
        """Indices of places to train on next."""
        if len(self._queue) < count:
            # The cap keeps faces that the labels missed from taking over.
            weights = self._weights * (np.minimum(self.hardness, 0.3) + 0.006)
            self._queue = rng.choice(len(weights), 200 * count, p=weights / weights.sum())
        drawn, self._queue = np.split(self._queue, [count])
        return drawn

    def rate(self, drawn: Indices, scores: Floats, corrected: Floats) -> None:
        """Remember how face-like the verifier found them, and follow it where it was fooled.

        The running loop aims again at each corrected box, and so climbs to the most face-like
        view of a place.
        """
        self.hardness[drawn] = 0.5 * (self.hardness[drawn] + scores)
        moving = (scores > 0.3) & (corrected[:, 2] > _SMALLEST)
        drawn, corrected = drawn[moving], corrected[moving]
        shared = overlaps(corrected, self._faces[self.photos[drawn]])
        clear = shared.max(axis=1, initial=0) < _NOT_A_FACE_IOU
        self.squares[drawn[clear]] = corrected[clear]


def _mine(corpus: Corpus, bank: Bank, seed: int) -> Floats:
    """Rows of photo, x, y, size, the bank's score, and the turn at which the bank saw it."""

    def mine(index: int) -> Floats:
        photo, faces, role = corpus.photos[index], corpus.squares[index], corpus.role[index]
        rng = np.random.default_rng([seed, index])
        places = np.concatenate([_near_misses(faces, rng), _pairs(faces)])
        if role in _PER_PHOTO:
            # Turned over, a photo shows the bank new hands and folds.
            quarters = rng.choice((0, 0, 1, 2)) if role in (Role.SCENES, Role.PEOPLE) else 0
            proposals = _turned_proposals(bank, photo, quarters, _PER_PHOTO[role], rng)
            places = np.concatenate([places, proposals])
        places = places[overlaps(places[:, :3], faces).max(axis=1, initial=0) < _NOT_A_FACE_IOU]
        if role in (Role.PEOPLE, Role.BACKGROUNDS):
            places = places[~within(places, _unlabelled_heads(corpus.people[index])).any(axis=1)]
        return np.column_stack([np.full(len(places), index), places])

    photos = np.flatnonzero(~corpus.held_out & ~np.isin(corpus.role, (Role.CROPS, Role.FIGURES)))
    mined = mapped(mine, photos.tolist())
    return np.concatenate([*tqdm(mined, "mining", len(photos), mininterval=30)])


def _unlabelled_heads(people: Floats) -> Floats:
    """The upper halves of bodies without a face. The teacher misses the faces that teach most."""
    x, y, width, height = people[people[:, 6] == 0, :4].T
    return np.column_stack([x, y - height / 4, width, height / 2])


def _turned_proposals(
    bank: Bank, photo: Pixels, quarters: int, most: int, rng: np.random.Generator
) -> Floats:
    turned = np.ascontiguousarray(np.rot90(photo, quarters))
    found = scan(bank, turned, rng.uniform(1.8, 3.2), most)
    turn = quarters * np.pi / 2
    back = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    before, after = (np.array(picture.shape[1::-1]) / 2 for picture in (photo, turned))
    found[:, :2] = (found[:, :2] - after) @ back + before
    return np.column_stack([squares(found), found[:, 4], np.full(len(found), turn)])


def _near_misses(faces: Floats, rng: np.random.Generator) -> Floats:
    """Parts of faces, boxes much too large for them, collars and shoulders.

    The bank seldom proposes these, but a track that slips off its head is aimed at them.
    """
    faces = np.repeat(faces[faces[:, 2] > 24][:3], 2, axis=0)
    scale = rng.choice([0.3, 0.38, 0.7, 1.0, 1.0, 2.7], (len(faces), 1))
    moved = faces[:, :2] + rng.normal((0, 0.4), 0.6, (len(faces), 2)) * faces[:, 2:]
    shoulders = rng.random(len(faces)) < 0.35
    below = faces[:, :2] + rng.uniform((-1.2, 0.9), (1.2, 2), moved.shape) * faces[:, 2:]
    moved[shoulders], scale[shoulders] = below[shoulders], 1
    return np.column_stack([moved, faces[:, 2:] * scale, np.zeros((len(faces), 2))])


def _pairs(faces: Floats) -> Floats:
    """Boxes around two heads that are close together, which can look like one large face."""
    faces = faces[faces[:, 2] > _SMALLEST][:_MOST_PAIRED]
    first, second = (faces[each] for each in np.triu_indices(len(faces), 1))
    middle = (first + second) / 2
    apart = np.abs(first - second)[:, :2].max(axis=1) / middle[:, 2]
    middle[:, 2] *= np.maximum(apart + 1, _PAIR_SIDE)
    middle = middle[apart < _PAIR_APART]
    return np.column_stack([middle, np.zeros((len(middle), 2))])
