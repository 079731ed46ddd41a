"""Video made from labelled photos and photos of empty rooms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.evaluation.detection.scoring import Truth
from lp_attention.media.images import ImageFolder, read_image
from lp_attention.training.faces.labels import is_held_out_room, read_labels, squares

HD = (1280, 720)
RATE = 30
_DRIFT = 16
_CUTOUT_FACES = 3
"""A cut-out is this many face sizes across."""


class Footage:
    """Reads a data folder with `scenes/dev` and `rooms`. Only rooms never trained on are used."""

    def __init__(self, data: Path, every: int, seed: int) -> None:
        self.labels = dict(list(read_labels(data / "scenes" / "dev").items())[::every])
        self.rooms = [path for path in ImageFolder(data / "rooms").paths if is_held_out_room(path)]
        self.every = every
        self.rng = np.random.default_rng(seed)

    def photos(self) -> Iterator[tuple[Pixels, Floats]]:
        """Each photo with its faces as squares."""
        return ((read_image(path), squares(boxes)) for path, boxes in self.labels.items())

    def room(self, index: int, size: tuple[int, int] = HD) -> Pixels:
        """An empty room that fills a frame."""
        return cv2.resize(read_image(self.rooms[index % len(self.rooms)]), size)

    def filmed(self, views: Iterable[Pixels]) -> Iterator[Pixels]:
        """Views as fresh frames with sensor noise."""
        noise: list[Pixels] = []
        for index, view in enumerate(views):
            if index < 4:
                noise.append(self.rng.integers(0, 7, view.shape, np.uint8))
            yield cv2.add(view, noise[index % 4])

    def clips(self, size: tuple[int, int] = HD) -> Iterator[tuple[list[Pixels], Truth]]:
        """A moment of a room, then a second of a drifting photo with one to eight faces to find."""
        width, height = size
        zoom = height / HD[1]
        for index, (photo, faces) in enumerate(self.photos()):
            scale = max((width + _DRIFT) / photo.shape[1], (height + _DRIFT) / photo.shape[0])
            filled = np.ceil(scale * np.array(photo.shape[1::-1])).astype(int)
            start = self.rng.integers(0, _DRIFT + 1, 2)
            path = np.linspace(start, _DRIFT - start, RATE).round().astype(int)
            path += (filled - size - _DRIFT) // (2, 4)
            faces = faces * scale - (*path[-1], 0)
            margin = np.minimum(faces[:, :2], size - faces[:, :2]).min(axis=1)
            counted = (faces[:, 2] >= 24 * zoom) & (margin >= faces[:, 2] / 2)
            if 1 <= counted.sum() <= 8:
                photo = cv2.resize(photo, (int(filled[0]), int(filled[1])))
                views = [self.room(index, size)] * int(self.rng.integers(3, 12))
                views += [photo[y : y + height, x : x + width] for x, y in path]
                yield list(self.filmed(views)), Truth(faces, counted)

    def cutouts(self) -> Iterator[Pixels]:
        """Faces of 64 pixels or more, each in the middle of a square of its photo."""
        for photo, faces in self.photos():
            for u, v, size in faces:
                half = round(size * _CUTOUT_FACES / 2)
                x, y = round(u) - half, round(v) - half
                part = photo[max(y, 0) : y + 2 * half, max(x, 0) : x + 2 * half]
                if size >= 64 and part.shape[:2] == (2 * half, 2 * half):
                    yield part
                    break


def paste(
    frame: Pixels, cutout: Pixels, u: float, v: float, size: float, *, outline: bool = False
) -> None:
    """Put a cut-out into a frame, so that its face is `size` pixels across at (u, v).

    With `outline`, only the shape of a head and shoulders is taken from it.
    """
    side = round(size * _CUTOUT_FACES)
    patch = cv2.resize(cutout, (side, side), interpolation=cv2.INTER_AREA)
    down, across = (np.indices((side, side)) - side / 2) / size
    head, body = np.hypot(across / 0.62, (down + 0.08) / 0.85), np.hypot(across / 1.3, down - 1.65)
    x, y = round(u - side / 2), round(v - side / 2)
    under = frame[max(y, 0) : max(y + side, 0), max(x, 0) : max(x + side, 0)]
    part = (
        slice(max(-y, 0), max(-y, 0) + len(under)),
        slice(max(-x, 0), max(-x, 0) + under.shape[1]),
    )
    np.copyto(
        under, patch[part], where=(np.minimum(head, body) < 1)[part][..., None] | (not outline)
    )
