"""The crops and backgrounds that a model is trained on."""

from __future__ import annotations

import math
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.detection.eigen.models import MAX_ASPECT
from lp_attention.media.images import ImageFolder
from lp_attention.training.faces.labels import is_held_out_room

FEWEST_CROPS, MOST_CROPS = 10, 4000
FEWEST_BACKGROUNDS, MOST_BACKGROUNDS = 3, 600
_SMALLEST_SIDE = 8
_CROP_SIZE = 96
_BACKGROUND_SIZE = 560
T = TypeVar("T")


class Examples(NamedTuple):
    """Grey pictures: crops that the object fills, and scenes without it."""

    crops: list[Pixels]
    backgrounds: list[Pixels]

    @property
    def aspect(self) -> float:
        """The typical crop's width over its height."""
        aspect = float(np.median([crop.shape[1] / crop.shape[0] for crop in self.crops]))
        if not 1 / MAX_ASPECT <= aspect <= MAX_ASPECT:
            raise InputError(
                f"The crops are {max(aspect, 1 / aspect):.1f} times as long as wide, and the limit "
                f"is {MAX_ASPECT:g}. Crop a part of the object."
            )
        return aspect

    def split(self, share: float, rng: np.random.Generator) -> tuple[Examples, Examples]:
        """The rest, and a random `share` that has at least one picture of each kind."""
        crops, backgrounds = (
            split(self.crops, share, rng),
            split(self.backgrounds, share, rng),
        )
        return Examples(crops[0], backgrounds[0]), Examples(crops[1], backgrounds[1])


def split(items: list[T], share: float, rng: np.random.Generator) -> tuple[list[T], list[T]]:
    """The rest, and a random `share` of at least one."""
    shuffled = [items[index] for index in rng.permutation(len(items))]
    count = max(1, round(share * len(items)))
    return shuffled[count:], shuffled[:count]


def read_crops(folder: ImageFolder, name: Path) -> list[Pixels]:
    """A folder's crops. Those that cannot be used are added to its `skipped`."""
    crops = _read(folder, MOST_CROPS, _CROP_SIZE, enlarge=False)
    return _enough(crops, FEWEST_CROPS, "crops of the object", folder, name)


def read_backgrounds(folder: ImageFolder, name: Path) -> list[Pixels]:
    """A folder's scenes, all brought to about the size of a camera frame."""
    scenes = _read(folder, MOST_BACKGROUNDS, _BACKGROUND_SIZE, enlarge=True)
    return _enough(scenes, FEWEST_BACKGROUNDS, "backgrounds", folder, name)


def read_rooms(path: Path, *, held_out: bool) -> list[Pixels]:
    """The rooms that no shipped model is trained on, or the others."""
    folder = ImageFolder(path)
    folder.paths = [room for room in folder.paths if is_held_out_room(room) == held_out]
    return read_backgrounds(folder, path)


def resized(picture: Floats, width: float, height: float) -> Floats:
    """Area averages where the picture shrinks, and interpolation where it grows."""
    shrinks = width * height < picture.shape[0] * picture.shape[1]
    size = max(1, round(width)), max(1, round(height))
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def _read(folder: ImageFolder, most: int, size: int, *, enlarge: bool) -> list[Pixels]:
    """Of more than `most` images, an even selection is read."""
    paths = folder.paths
    chosen = np.linspace(0, len(paths), min(most, len(paths)), endpoint=False).astype(int)
    folder.paths = [paths[index] for index in chosen]
    for path in sorted(set(paths) - set(folder.paths)):
        folder.skipped[path] = f"{path}: beyond the {most} images that are used."
    pictures = []
    for path, picture in folder.read(grey=True):
        height, width = picture.shape
        scale = size / math.sqrt(height * width)
        if min(height, width) * min(scale, 1) < _SMALLEST_SIDE:
            folder.skipped[path] = f"{path}: too small or too narrow ({width}×{height})."
        elif not enlarge and picture.min() == picture.max():
            folder.skipped[path] = f"{path}: blank."
        else:
            scale = scale if enlarge else min(scale, 1)
            pictures.append(resized(picture, width * scale, height * scale))
    return pictures


def _enough(
    pictures: list[Pixels], fewest: int, what: str, folder: ImageFolder, name: Path
) -> list[Pixels]:
    if len(pictures) < fewest:
        skipped = f" ({len(folder.skipped)} files skipped)" if folder.skipped else ""
        raise InputError(
            f"{name}: too few images. Training needs at least {fewest} {what}, "
            f"and found {len(pictures)}{skipped}."
        )
    return pictures
