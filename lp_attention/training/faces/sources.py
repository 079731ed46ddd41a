"""Reading each kind of training folder as photos with labels."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.media.images import ImageFolder, read_image
from lp_attention.training.faces.labels import (
    is_held_out_room,
    overlaps,
    read_labels,
    squares,
    within,
)
from lp_attention.training.faces.poses import pose_in_name
from lp_attention.training.faces.teacher import SURE_SCORE, BodyTeacher, Teacher
from lp_attention.training.faces.workers import mapped

LABEL = np.dtype(
    [
        ("box", "f4", 4),  # Centre x, centre y, width, height. A head's is as large as its face's.
        ("face", "f4"),  # 1 or the teacher's score; 0 for a head that shows no face.
        ("head", "?"),  # Whether a head is surely there.
        ("landmarks", "f4", (5, 2)),  # The teacher's, in box sizes from the centre, or NaN.
        ("pose", "f4", 2),  # Yaw and pitch in radians, or NaN.
    ]
)
Labels = Any
"""An array of `LABEL`."""

_FACE_OF_HEAD = 0.76
"""The side of a face's square over that of its head's, which includes the hair."""
_PORTRAIT_FACE = 34
_PORTRAIT_MARGIN = 2.7
_PEOPLE_SIDE, _PEOPLE_FACE = 560, 44
_ANIMAL_SIDE = 280
_FACE_IN_CROP = 0.5, 0.46, 0.81, 0.97
"""Centre, width and height, as shares of the crop's sides."""


class Role(IntEnum):
    """What a folder holds."""

    SCENES = 0
    """Photos with a faces.csv."""
    HEADS = 1
    """Photos with a heads.csv, which lists heads seen from any side."""
    ROOMS = 2
    BACKGROUNDS = 3
    PEOPLE = 4
    PORTRAITS = 5
    POSES = 6
    """Portraits whose names end in the head's tilt and pan, as those of Pointing'04 do."""
    CROPS = 7
    """Tight crops of one face each. All count, so that the teacher's misses are not passed on."""
    ANIMALS = 8
    """Photos of animals. Those that also show a person are left out."""
    FIGURES = 9
    """Whole people, one in each picture, cut out with a transparent surround."""


WHOLE_SCENES = Role.SCENES, Role.HEADS, Role.BACKGROUNDS, Role.PEOPLE, Role.ANIMALS
"""The roles in whose photos bodies are labelled."""
_TABLES = {Role.SCENES: "faces.csv", Role.HEADS: "heads.csv"}
_NOBODY = np.empty((0, 5))


class Source(NamedTuple):
    """A folder of photos."""

    role: Role
    folder: Path


class Labeller:
    """Completes each folder's own labels with the teacher's."""

    def __init__(self, teacher: Path, body_teacher: Path | None, rooms: Path, seed: int) -> None:
        self._teacher, self._seed = Teacher(teacher), seed
        self.body_teacher = BodyTeacher(body_teacher) if body_teacher else None
        self._rooms = [
            room for path, room in ImageFolder(rooms).read() if not is_held_out_room(path)
        ]

    def read(self, source: Source) -> Iterator[tuple[Pixels, Labels, Floats]]:
        """A folder's photos, shrunk as far as their faces allow, with their heads and bodies."""
        role, folder = source
        boxes = read_labels(folder, _TABLES[role]) if role in _TABLES else {}
        paths = list(boxes) or ImageFolder(folder).paths
        if role is Role.ROOMS:
            paths = [path for path in paths if not is_held_out_room(path)]

        def read(index: int) -> tuple[Pixels, Labels, Floats] | None:
            try:
                photo = read_image(paths[index])
            except InputError:
                if boxes:
                    raise
                return None
            if role in (Role.PORTRAITS, Role.POSES, Role.CROPS):
                rng = np.random.default_rng([self._seed, index])
                labels = self._of_portrait(photo, role, paths[index])
                found = labels["head"].any()
                return (*self._in_a_room(photo, labels, rng), _NOBODY) if found else None
            return self._with_bodies(*self._with_labels(photo, role, boxes.get(paths[index])), role)

        return filter(None, mapped(read, range(len(paths))))

    def _with_bodies(
        self, photo: Pixels, labels: Labels, role: Role
    ) -> tuple[Pixels, Labels, Floats] | None:
        people = animals = _NOBODY
        if role in WHOLE_SCENES and self.body_teacher:
            people, animals = self.body_teacher.label(photo)
        if role in (Role.BACKGROUNDS, Role.PEOPLE):
            # YuNet takes many a dog for a person.
            human, animal = (within(labels["box"], b).any(axis=1) for b in (people, animals))
            labels = labels[human | ~animal]
        return None if role is Role.ANIMALS and len(people) else (photo, labels, people)

    def _with_labels(self, photo: Pixels, role: Role, boxes: Any) -> tuple[Pixels, Labels]:
        if role is Role.ROOMS:
            return photo, np.empty(0, LABEL)
        if role is Role.SCENES:
            return self._with_faces(photo, boxes)
        if role is Role.HEADS:
            return self._with_heads(photo, boxes)
        if role is Role.ANIMALS:
            return _shrunk(photo, np.empty(0, LABEL), min(1, _ANIMAL_SIDE / max(photo.shape)))
        return self._with_people(photo)

    def _of_portrait(self, photo: Pixels, role: Role, path: Path) -> Labels:
        labels = self._label(photo, 256 if max(photo.shape) > 128 else 96)
        if role is Role.POSES:
            labels = labels[np.argsort(-labels["face"])[:1]]
            labels["face"], labels["head"], labels["pose"] = 1, True, pose_in_name(path)
        return _the_face(labels, photo) if role is Role.CROPS else labels

    def _label(self, photo: Pixels, longest_side: float) -> Labels:
        boxes, landmarks = self._teacher.label_with_landmarks(photo, round(longest_side))
        labels = _unposed(boxes[:, :4])
        labels["face"], labels["head"] = boxes[:, 4], boxes[:, 4] >= SURE_SCORE
        centres, sizes = boxes[:, None, :2], squares(boxes)[:, 2, None, None]
        labels["landmarks"] = (landmarks - centres) / sizes
        return labels

    def _with_faces(self, photo: Pixels, boxes: Floats) -> tuple[Pixels, Labels]:
        labels, taught = _unposed(boxes), self._label(photo, 640)
        labels["face"] = 1
        ours, theirs = _matches(labels, taught)
        labels["landmarks"][ours] = taught["landmarks"][theirs]
        return photo, labels

    def _with_heads(self, photo: Pixels, boxes: Floats) -> tuple[Pixels, Labels]:
        """A head takes the box of its face, where the teacher finds one."""
        size = float(np.median(squares(boxes)[:, 2]))
        taught = self._label(photo, min(max(photo.shape) * min(70 / size, 2.5), 1400))
        labels = _unposed(boxes * (1, 1, _FACE_OF_HEAD, _FACE_OF_HEAD))
        labels["box"][:, 1] += 0.07 * boxes[:, 3]
        ours, theirs = _matches(labels, taught)
        sure = taught["head"][theirs]
        labels["face"][ours] = taught["face"][theirs]
        labels[ours[sure]] = taught[theirs[sure]]
        labels = np.concatenate([labels, np.delete(taught, theirs)])
        return _shrunk(photo, labels, min(1.0, 60 / size))

    def _with_people(self, photo: Pixels) -> tuple[Pixels, Labels]:
        side = max(photo.shape)
        labels = self._label(photo, min(560, 2 * side))
        sure = squares(labels["box"][labels["head"]])[:, 2]
        scale = min(1.0, _PEOPLE_SIDE / side, _PEOPLE_FACE / np.median(sure) if len(sure) else 1)
        return _shrunk(photo, labels, scale)

    def _in_a_room(
        self, photo: Pixels, labels: Labels, rng: np.random.Generator
    ) -> tuple[Pixels, Labels]:
        """Shrink a portrait, and where it ends too near a face, continue it with part of a room."""
        sizes = squares(labels["box"][labels["head"]])[:, 2]
        photo, labels = _shrunk(photo, labels, min(1.0, _PORTRAIT_FACE / float(np.median(sizes))))
        sure, size = squares(labels["box"][labels["head"]]), np.array(photo.shape[1::-1])
        reach = _PORTRAIT_MARGIN * sure[:, 2:]
        before = np.maximum((reach - sure[:, :2]).max(axis=0), 0).astype(int)
        after = np.maximum((sure[:, :2] + reach - size).max(axis=0), 0).astype(int)
        room = self._rooms[rng.integers(len(self._rooms))]
        y, x = rng.integers(0, np.array(room.shape[:2]) // 2)
        part = room[y : y + room.shape[0] // 2, x : x + room.shape[1] // 2]
        canvas = cv2.resize(part, tuple(map(int, before + size + after)))
        if (photo[..., 0] == photo[..., 2]).all():
            canvas[:] = canvas[..., 1:2]
        across, down = (np.minimum(np.arange(n), np.arange(n)[::-1]) + 1 for n in size)
        opacity = np.minimum(np.minimum.outer(down, across) / rng.uniform(0.5, 6), 1)[..., None]
        under = canvas[before[1] : before[1] + size[1], before[0] : before[0] + size[0]]
        under[:] = under * (1 - opacity) + photo * opacity
        labels["box"][:, :2] += before
        return canvas, labels


def _unposed(boxes: Floats) -> Labels:
    labels = np.zeros(len(boxes), LABEL)
    labels["box"], labels["head"] = boxes, True
    labels["landmarks"] = labels["pose"] = np.nan
    return labels


def _the_face(taught: Labels, crop: Pixels) -> Labels:
    """The label of a crop: the teacher's, if that is where the face must be."""
    label = _unposed(np.tile(crop.shape[1::-1], (1, 2)) * _FACE_IN_CROP)
    if len(found := _matches(label, taught)[1]):
        label = taught[found]
    label["face"], label["head"] = 1, True
    return label


def _matches(labels: Labels, taught: Labels) -> tuple[Any, Any]:
    """The indices of the labels that the teacher found, and of what it found for each."""
    if not len(taught):
        return np.empty(0, int), np.empty(0, int)
    shared = overlaps(squares(labels["box"]), squares(taught["box"]))
    ours = np.flatnonzero(shared.max(axis=1) > 0.25)
    return ours, shared[ours].argmax(axis=1)


def _shrunk(photo: Pixels, labels: Labels, scale: float) -> tuple[Pixels, Labels]:
    labels["box"] *= scale
    return cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), labels
