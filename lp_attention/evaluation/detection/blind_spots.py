"""The loop on what models tend to miss or mistake: odd light and cameras, lying people, pets."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from lp_attention.attention import Attention, Result
from lp_attention.core.arrays import Pixels
from lp_attention.evaluation.detection.accuracy import OURS, Table
from lp_attention.evaluation.detection.footage import RATE, Footage, paste
from lp_attention.media.images import ImageFolder, read_image
from lp_attention.people.face import Face
from lp_attention.retina.sampling import as_grey
from lp_attention.training.faces.painting import projector_dots

_FRAME, _SIZE = (640, 480), 48
_PEOPLE, _LYING, _PETS = 60, 20, 200
_DIM = 0.15
_DOTS = 0.012, 1.0, 80
"""The share of the pixels, the blur and the peak."""
_PET_SIDES = 140, 360
"""Pixels along the longer side of a photo that is held up."""


def odd_cameras(attention: Attention, footage: Footage, data: Path) -> Table:
    """The share of people who are reported after a second, by what is wrong with the picture."""
    dots, found = projector_dots(_FRAME[::-1], *_DOTS, footage.rng), defaultdict(list)
    cameras: dict[str, Callable[[Pixels], Pixels]] = {
        "plain": np.asarray,
        "15% brightness": np.asarray,
        "red and blue swapped": partial(cv2.cvtColor, code=cv2.COLOR_BGR2RGB),
        "grey": as_grey,
        "grey with dots": lambda frame: cv2.add(as_grey(frame), dots),
    }
    for cutout, room, u, v in _visitors(footage, _PEOPLE):
        for name, camera in cameras.items():
            shown = cv2.convertScaleAbs(cutout, alpha=_DIM if "%" in name else 1)
            views = (_with(room, shown, u + sway, v) for sway in _swaying(1))
            *_, last = _play(attention, map(camera, footage.filmed(views)))
            found[name].append(bool(_at(last.faces, u, v)))
    return {name: {"people": len(hits), "found": np.mean(hits)} for name, hits in found.items()}


def lying_down(attention: Attention, footage: Footage, data: Path) -> Table:
    """Someone who has been found tips over in a second, about the hips, and lies for three."""
    rows = defaultdict(list)
    for index, (cutout, room, _, v) in enumerate(_visitors(footage, _LYING)):
        for roll in (45, 90):
            times, side = np.arange(5 * RATE) / RATE, (-1) ** index
            angles = side * roll * (1 - np.cos(math.pi * np.clip(times - 1, 0, 1))) / 2
            across = _FRAME[0] / 2 - 3 * _SIZE * np.sin(np.radians(angles))
            down = v + 3 * _SIZE * (1 - np.cos(np.radians(angles)))
            views = map(partial(_with, room, cutout), across, down, angles)
            results = list(_play(attention, footage.filmed(views)))
            ids = [_at(each.people, *place) for each, *place in zip(results, across, down)]
            if first := ids[RATE - 1]:
                left = any(e.event == "left" and e.id == first for r in results for e in r.events)
                held = np.mean(np.equal(ids[2 * RATE :], first))
                rows[f"{roll}°"].append((held, left))
    return {
        name: {"people": len(row)} | dict(zip(("held with one id", "left"), np.array(row).mean(0)))
        for name, row in rows.items()
    }


def pets(attention: Attention, footage: Footage, data: Path) -> Table:
    """How many of the photos in `pets`, each held up for two seconds, arrive as a visitor."""
    paths, arrived = ImageFolder(data / "pets").paths, []
    for index, path in enumerate(paths[:: max(len(paths) // _PETS, 1) * footage.every]):
        photo, room = read_image(path), footage.room(index, _FRAME)
        scale = footage.rng.uniform(*_PET_SIDES) / max(photo.shape)
        photo = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        x, y = footage.rng.uniform(4, np.subtract(_FRAME, photo.shape[1::-1]) - 4)
        placings = (np.array([[1, 0, x + sway], [0, 1, y]]) for sway in _swaying(2))
        views = (
            cv2.warpAffine(photo, placing, _FRAME, room.copy(), borderMode=cv2.BORDER_TRANSPARENT)
            for placing in placings
        )
        results = _play(attention, footage.filmed(views))
        arrived.append(any(e.event == "arrived" for each in results for e in each.events))
    return {OURS: {"photos": len(arrived), "arrived": sum(arrived)}}


def _visitors(footage: Footage, count: int) -> Iterator[tuple[Pixels, Pixels, float, float]]:
    """A cut-out, a room and a place in it."""
    people = itertools.islice(footage.cutouts(), math.ceil(count / footage.every))
    for index, cutout in enumerate(people):
        u, v = footage.rng.uniform((80, 80), (560, 250))
        yield cutout, footage.room(index, _FRAME), u, v


def _swaying(seconds: float) -> list[float]:
    return [4 * math.sin(2 * frame / RATE) for frame in range(round(seconds * RATE))]


def _with(room: Pixels, cutout: Pixels, u: float, v: float, roll_deg: float = 0) -> Pixels:
    """The room with a head and shoulders that are turned about the face."""
    frame = room.copy()
    if not roll_deg:
        paste(frame, cutout, u, v, _SIZE, outline=True)
        return frame
    side = 3 * _SIZE
    opaque, upright = cv2.cvtColor(cutout, cv2.COLOR_BGR2BGRA), np.zeros((side, side, 4), np.uint8)
    paste(upright, opaque, side / 2, side / 2, _SIZE, outline=True)
    turning = cv2.getRotationMatrix2D((side / 2, side / 2), roll_deg, 1)
    turning[:, 2] += np.subtract((u, v), side / 2)
    turned = cv2.warpAffine(upright, turning, _FRAME)
    cover = cv2.compare(cv2.extractChannel(turned, 3), 254, cv2.CMP_GT)  # type: ignore[call-overload]
    return cv2.copyTo(cv2.cvtColor(turned, cv2.COLOR_BGRA2BGR), cover, frame)


def _play(attention: Attention, frames: Iterable[Pixels]) -> Iterator[Result]:
    attention.reset()
    return (attention.step(frame, index / RATE) for index, frame in enumerate(frames))


def _at(faces: list[Face], u: float, v: float) -> int:
    """The id of whoever is reported at a place, or 0."""
    near = (
        face.id
        for face in faces
        if math.hypot(face.x + face.width / 2 - u, face.y + face.height / 2 - v) < 0.6 * _SIZE
    )
    return next(near, 0)
