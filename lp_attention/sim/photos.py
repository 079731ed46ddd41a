"""Portraits and walls for a scene, from any folder or from the libraries that ship photos."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.detection.candidates import Kind
from lp_attention.detection.detector import Detector, DetectorSettings
from lp_attention.media.images import ImageFolder, read_image
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import glance
from lp_attention.retina.sampling import SampledCortex
from lp_attention.sim.scene import WALL_COUNT, Portrait

_LARGEST_SIDE = 1024
_SHIPPED_PORTRAITS = (
    ("skimage", "data/astronaut.png", (224, 120, 92, 116)),
    ("matplotlib", "mpl-data/sample_data/grace_hopper.jpg", (264, 222, 180, 226)),
)
_SHIPPED_WALLS = ("motorcycle_left.png", "coffee.png", "rocket.jpg", "brick.png")


def cut_portrait(
    photo: Pixels, u: float, v: float, width: float, height: float, *, whole: bool = False
) -> Portrait:
    """The head and shoulders around a face's box, given by its centre; or the `whole` person."""
    aside, below = (1.8, 8.0) if whole else (1.5, 2.4)
    size = (width * height) ** 0.5
    left, top = max(0, round(u - aside * size)), max(0, round(v - 1.3 * size))
    picture = photo[top : round(v + below * size), left : round(u + aside * size)]
    return Portrait(picture.copy(), u - left, v - top, width, height)


def load_portraits(folder: str, count: int, seed: int) -> list[Portrait]:
    """Up to `count` portraits. A photo in which no face is found is hung whole."""
    if not count:
        return []
    if not folder:
        found = [(_shipped(library, name), box) for library, name, box in _SHIPPED_PORTRAITS]
        portraits = [cut_portrait(read_image(path), *box) for path, box in found if path]
        if not portraits:
            raise InputError(
                "The simulator has no portraits. Set sim.photos to a folder of photos, "
                "or install scikit-image or matplotlib."
            )
        mirrored = [
            p._replace(picture=cv2.flip(p.picture, 1), u=p.picture.shape[1] - p.u)
            for p in portraits
        ]
        return portraits + mirrored
    detector, portraits = Detector(DetectorSettings(), Grid()), []
    whole: list[Portrait] = []
    for photo in islice(_shuffled(folder, seed), 10 * count + 20):
        height, width = photo.shape[:2]
        camera = Camera.from_hfov(width, height, 60)
        detector.reset()
        findings = detector.search(SampledCortex(photo, Grid(), camera, glance(camera, Grid())))
        faces = [c for c in findings.candidates if c.kind is Kind.VERIFIED and c.score > 0.8]
        if faces:
            portraits.append(cut_portrait(photo, *max(faces, key=lambda face: face.size)[:4]))
        elif len(whole) < count:
            side = max(width, height) / 3
            whole.append(Portrait(photo, width / 2, height / 2, side, side))
        if len(portraits) == count:
            break
    return portraits or whole


def load_walls(folder: str, seed: int) -> list[Pixels]:
    """Photos for the walls; none if there is no folder and no scikit-image."""
    if folder:
        return list(islice(_shuffled(folder, seed), WALL_COUNT))
    paths = [_shipped("skimage", f"data/{name}") for name in _SHIPPED_WALLS]
    return [read_image(path) for path in paths if path]


def _shuffled(folder: str, seed: int) -> Iterator[Pixels]:
    paths, any_read = ImageFolder(Path(folder).expanduser()).paths, False
    for index in np.random.default_rng(seed).permutation(len(paths)):
        try:
            photo = read_image(paths[index])
        except InputError:
            continue
        if (scale := _LARGEST_SIDE / max(photo.shape)) < 1:
            size = [max(1, round(side * scale)) for side in photo.shape[1::-1]]
            photo = cv2.resize(photo, size, interpolation=cv2.INTER_AREA)
        any_read = True
        yield photo
    if not any_read:
        raise InputError(f"{folder} holds no photo that can be read.")


def _shipped(library: str, name: str) -> Path | None:
    """A file of an installed library, found without the second that importing it takes."""
    spec = find_spec(library)
    path = Path(spec.origin).parent / name if spec and spec.origin else None
    return path if path and path.is_file() else None
