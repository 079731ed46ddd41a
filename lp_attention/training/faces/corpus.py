"""The training photos with their boxes, decoded once into a file that is mapped into memory."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.files import replacing
from lp_attention.media.images import ImageFolder, read_image
from lp_attention.training.faces.labels import is_held_out_room, read_labels, squares
from lp_attention.training.faces.teacher import SURE_SCORE, Teacher

SCENES, ROOMS, BACKGROUNDS, PEOPLE, PORTRAITS = range(5)
"""Source numbers. Each folder of portraits has its own, from `PORTRAITS` on."""
_PORTRAIT_FACE = 38
_PORTRAIT_MARGIN = 2.0
_PEOPLE_SIDE, _PEOPLE_FACE = 560, 44


class Sources(NamedTuple):
    """Where the photos are."""

    scenes: Path
    rooms: Path
    portraits: list[Path]
    people: list[Path]
    backgrounds: list[Path]
    teacher: Path


class Corpus:
    """Photos, and for each its boxes: rows of centre x, centre y, width, height, label score."""

    def __init__(self, folder: Path) -> None:
        index = np.load(folder / "corpus.npz")
        pixels = np.asarray(np.memmap(folder / "corpus.bin", np.uint8, "r"))
        height, width, channels, count, self.source = index["photos"].T
        parts = np.split(pixels, np.cumsum(height * width * channels)[:-1])
        self.photos = [
            part.reshape((h, w, c) if c == 3 else (h, w))
            for part, h, w, c in zip(parts, height, width, channels)
        ]
        self.all_boxes: Floats = index["boxes"]
        self.photo_of_box = np.repeat(np.arange(len(count)), count)
        self.boxes = np.split(self.all_boxes, np.cumsum(count)[:-1])
        self.squares = np.split(squares(self.all_boxes), np.cumsum(count)[:-1])
        self.held_out = (self.source <= ROOMS) & (np.arange(len(count)) % 16 == 0)
        """Photos that are kept for calibration."""


def build_corpus(sources: Sources, folder: Path, seed: int) -> None:
    """Decode and label every photo, unless `folder` already holds the result."""
    if (folder / "corpus.npz").exists():
        return
    rows, boxes = [], []
    with (folder / "corpus.bin").open("wb") as file:
        for photo, found, source in tqdm(_photos(sources, seed), "corpus", mininterval=10):
            grey = bool((photo[::8, ::8, 0] == photo[::8, ::8, 2]).all())
            file.write((photo[..., 1] if grey else photo).tobytes())
            rows.append((*photo.shape[:2], 1 if grey else 3, len(found), source))
            boxes.append(found)
    with replacing(folder / "corpus.npz") as draft:
        np.savez(draft, photos=np.array(rows), boxes=np.concatenate(boxes))


def _photos(sources: Sources, seed: int) -> Iterator[tuple[Pixels, Floats, int]]:
    rng, teacher = np.random.default_rng(seed), Teacher(sources.teacher)
    for path, boxes in read_labels(sources.scenes).items():
        yield read_image(path), np.column_stack([boxes, np.ones(len(boxes))]), SCENES
    rooms = [room for path, room in ImageFolder(sources.rooms).read() if not is_held_out_room(path)]
    for room in rooms:
        yield room, np.empty((0, 5)), ROOMS
    for folder in sources.backgrounds:
        for _, photo in ImageFolder(folder).read():
            yield photo, teacher.label(photo, 480), BACKGROUNDS
    for source, folder in enumerate(sources.portraits, PORTRAITS):
        for _, photo in ImageFolder(folder).read():
            boxes = teacher.label(photo, 320 if max(photo.shape) > 256 else 128)
            if (boxes[:, 4] >= SURE_SCORE).any():
                yield *_in_a_room(photo, boxes, rooms[rng.integers(len(rooms))], rng), source
    for folder in sources.people:
        for _, photo in ImageFolder(folder).read():
            yield *_labelled_scene(photo, teacher), PEOPLE


def _labelled_scene(photo: Pixels, teacher: Teacher) -> tuple[Pixels, Floats]:
    """Label a photo of people, and shrink it as far as its faces allow, which saves memory."""
    side = max(photo.shape)
    boxes = teacher.label(photo, min(640, round(1.6 * side)))
    sure = squares(boxes[boxes[:, 4] >= SURE_SCORE])[:, 2]
    scale = min(1.0, _PEOPLE_SIDE / side, _PEOPLE_FACE / np.median(sure) if len(sure) else 0.7)
    return _shrunk(photo, scale), boxes * (scale, scale, scale, scale, 1)


def _shrunk(photo: Pixels, scale: float) -> Pixels:
    return cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _in_a_room(
    photo: Pixels, boxes: Floats, room: Pixels, rng: np.random.Generator
) -> tuple[Pixels, Floats]:
    """Shrink a portrait, and where it ends too near a face, continue it with part of a room."""
    sure = squares(boxes[boxes[:, 4] >= SURE_SCORE])
    scale = min(1.0, _PORTRAIT_FACE / float(np.median(sure[:, 2])))
    photo = _shrunk(photo, scale)
    sure, size = sure * scale, np.array(photo.shape[1::-1])
    reach = _PORTRAIT_MARGIN * sure[:, 2:]
    before = np.maximum((reach - sure[:, :2]).max(axis=0), 0).astype(int)
    after = np.maximum((sure[:, :2] + reach - size).max(axis=0), 0).astype(int)
    y, x = rng.integers(0, np.array(room.shape[:2]) // 2)
    part = room[y : y + room.shape[0] // 2, x : x + room.shape[1] // 2]
    canvas = cv2.resize(part, tuple(map(int, before + size + after)))
    if (photo[..., 0] == photo[..., 2]).all():
        canvas[:] = canvas[..., 1:2]
    across, down = (np.minimum(np.arange(n), np.arange(n)[::-1]) + 1 for n in size)
    opacity = np.minimum(np.minimum.outer(down, across) / rng.uniform(0.5, 6), 1)[..., None]
    under = canvas[before[1] : before[1] + size[1], before[0] : before[0] + size[0]]
    under[:] = under * (1 - opacity) + photo * opacity
    return canvas, boxes * (scale, scale, scale, scale, 1) + (*before, 0, 0, 0)
