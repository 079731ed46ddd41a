"""Faces with labelled eyes: a folder of pictures with an `eyes.csv`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.detection.candidates import Candidate
from lp_attention.detection.eyes import EYE_HEIGHT, FACE_BOX
from lp_attention.media.images import read_image
from lp_attention.sim import scene
from lp_attention.training.examples import split
from lp_attention.training.tables import read_table

_COLUMNS = ("left_x", "left_y", "right_x", "right_y")
_FEWEST = 40


class Portrait(NamedTuple):
    """A grey picture, the photo that it is from, and its eyes (2, 2) with pixel middles at 0.5."""

    photo: str
    picture: Pixels
    eyes: Floats

    @property
    def eye_distance(self) -> float:
        """Pixels between the eyes."""
        return math.dist(*self.eyes)

    @property
    def face(self) -> Candidate:
        """The box that a frontal face with these eyes has."""
        across = self.eyes[1] - self.eyes[0]
        u, v = self.eyes.mean(axis=0) + EYE_HEIGHT * np.array([-across[1], across[0]])
        return Candidate(u, v, FACE_BOX[0] * self.eye_distance, FACE_BOX[1] * self.eye_distance, 1)

    def on_a_card(self) -> scene.Portrait:
        """The same, for the simulator."""
        u, v = self.eyes.mean(axis=0)
        picture = cv2.cvtColor(self.picture, cv2.COLOR_GRAY2BGR)
        return scene.Portrait(picture, *self.face[:4], eyes=(u, v))

    def aligned(self, middle: Floats, shape: tuple[int, int], eye_distance: float) -> Pixels:
        """A patch around a point, turned and scaled so that the eyes lie level, that far apart."""
        cos, sin = (self.eyes[1] - self.eyes[0]) / eye_distance
        axes = np.array([[cos, -sin], [sin, cos]])
        corner = middle - 0.5 - axes @ (np.array(shape[::-1]) - 1) / 2
        return cv2.warpAffine(
            self.picture,
            np.column_stack([axes, corner]),
            shape[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def read_portraits(folder: Path) -> list[Portrait]:
    """Every face that the folder's `eyes.csv` lists."""
    path, rows = folder / "eyes.csv", []
    for image, numbers, place in read_table(path, _COLUMNS):
        eyes = np.reshape(numbers, (2, 2)) + 0.5
        if not 1 < math.dist(*eyes) < 1e5:
            raise InputError(f"{place}: the eyes must be more than a pixel apart.")
        rows.append((image, eyes))
    if len(rows) < _FEWEST:
        raise InputError(f"{path}: it lists {len(rows)} faces, and at least {_FEWEST} are needed.")
    return [
        Portrait(name.rsplit("_", 1)[0], read_image(folder / name, grey=True), eyes)
        for name, eyes in rows
    ]


def split_by_photo(
    portraits: list[Portrait], share: float, rng: np.random.Generator
) -> tuple[list[Portrait], list[Portrait]]:
    """The rest, and the faces of a random `share` of the photos."""
    chosen = set(split(sorted({portrait.photo for portrait in portraits}), share, rng)[1])
    rest = [portrait for portrait in portraits if portrait.photo not in chosen]
    return rest, [portrait for portrait in portraits if portrait.photo in chosen]


def shipped_split(portraits: list[Portrait]) -> tuple[list[Portrait], list[Portrait]]:
    """The faces that the shipped models learn from, and the quarter that they never see."""
    return split_by_photo(portraits, 0.25, np.random.default_rng(0))
