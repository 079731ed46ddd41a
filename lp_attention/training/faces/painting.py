"""Painting onto patches what the photos show too seldom: back-light, masks, hair and prints."""

from __future__ import annotations

import math
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels

_HAIR = (25, 22, 22), (30, 40, 60), (50, 75, 110), (105, 150, 190), (165, 170, 175), (45, 75, 140)
"""BGR: black, dark brown, brown, blond, grey and red."""
_STRANDS = cv2.GaussianBlur(
    np.random.default_rng(0).standard_normal((512, 512), np.float32), (0, 0), 0.6, sigmaY=3.5
)


class Place(NamedTuple):
    """The middle of a face in a patch, and its size, in cells."""

    x: float
    y: float
    size: float


def occlude(patch: Pixels, face: Place, rand: Random) -> None:
    """Draw a mask, dark glasses or an obstacle."""
    choice = rand.random()
    if choice < 0.33:
        blobs, level = [(0.0, 0.3, 0.4, 0.25)], rand.choice((30, 200, 230))
    elif choice < 0.5:
        blobs, level = [(side, -0.12, 0.16, 0.1) for side in (-0.19, 0.19)], 25
    else:
        angle, level = rand.uniform(0, math.tau), rand.randrange(256)
        reach = rand.uniform(0.2, 0.45), rand.uniform(0.2, 0.45)
        blobs = [(0.6 * math.cos(angle), 0.6 * math.sin(angle), *reach)]
    colour = [level + rand.uniform(-25, 25) for _ in range(3)]
    for blob in blobs:
        _ellipse(patch, face, blob, colour)


def hide(patch: Pixels, face: Place, picture: Pixels, rand: Random) -> None:
    """Hide up to half of a face, from a side or from below, behind the lower part of a picture."""
    mask, angle = np.zeros(patch.shape[:2], np.uint8), rand.uniform(-0.4, math.pi + 0.4)
    radius = rand.uniform(0.4, 1.5)
    distance = radius + rand.uniform(0.05, 0.4)
    middle = distance * math.cos(angle), distance * math.sin(angle)
    _ellipse(mask, face, (*middle, radius, radius), [255])
    patch[:] = _blend(cv2.resize(picture[len(picture) // 2 :], patch.shape[:2]), patch, mask)


def compressed(patch: Pixels, rand: Random) -> Pixels:
    """A patch with the blocks and smeared colours of compressed video."""
    side = round(len(patch) * rand.uniform(0.8, 1.5))
    quality = cv2.IMWRITE_JPEG_QUALITY, rand.randint(25, 70)
    data = cv2.imencode(".jpg", cv2.resize(patch, (side, side)), quality)[1]
    return cv2.resize(cv2.imdecode(data, cv2.IMREAD_COLOR), patch.shape[:2])  # type: ignore[arg-type]


def shade(patch: Pixels, face: Place, rand: Random, *, person: bool) -> Pixels:
    """Darken a person against a brighter room, or else some shape that is no person's."""
    mask, side = np.zeros(patch.shape[:2], np.uint8), len(patch)
    if not face.size:
        face = Place(rand.uniform(0, side), rand.uniform(0, side), rand.uniform(5, 16))
    if rand.random() < 0.3:
        x, y, half = face.x, face.y, face.size * rand.uniform(0.6, 1.7)
        corners = [(round(x + reach), round(y + reach)) for reach in (-half, half)]
        cv2.rectangle(mask, corners[0], corners[1], (255,), -1)
    elif person:
        across, lean = rand.uniform(0.46, 0.6), rand.uniform(-0.3, 0.3)
        _ellipse(mask, face, (rand.gauss(0, 0.06), -0.13, across, 1.3 * across), [255])
        _ellipse(mask, face, (lean / 2, 0.6, 0.33, 0.6), [255])
        _ellipse(mask, face, (lean, rand.uniform(2.2, 2.6), rand.uniform(1.1, 1.7), 1.7), [255])
    else:
        for _ in range(2):
            middle = rand.gauss(0, 0.8), rand.gauss(0, 0.8)
            _ellipse(mask, face, (*middle, rand.uniform(0.3, 2.5), rand.uniform(0.3, 2.5)), [255])
    gain, glare = math.exp(rand.triangular(-2.4, -0.2, -1.9)), rand.random() ** 3 * 35
    dark = cv2.convertScaleAbs(patch, alpha=gain, beta=glare)
    return _blend(dark, cv2.convertScaleAbs(patch, alpha=rand.uniform(1, 1.7)), mask)


def turn_away(patch: Pixels, face: Place, rand: Random) -> None:
    """Cover a face with short or long hair, so that its head seems to be seen from behind."""
    mask, across = np.zeros(patch.shape[:2], np.uint8), rand.uniform(0.48, 0.6)
    _ellipse(mask, face, (0, -0.14, across, rand.uniform(0.66, 0.74)), [255])
    if rand.random() < 0.5:
        length = rand.uniform(0.6, 1.3)
        blob = rand.gauss(0, 0.06), length - 0.45, across * rand.uniform(0.95, 1.25), length
        _ellipse(mask, face, blob, [255])
    side, top, left = len(patch), rand.randrange(400), rand.randrange(400)
    down, across_cells = np.ogrid[:side, :side]
    x, y = face.x + face.size * rand.gauss(0, 0.25), face.y - face.size * rand.uniform(-0.2, 0.6)
    sheen = np.exp(-((across_cells - x) ** 2 + (down - y) ** 2 / 2) / (0.3 * face.size**2))
    light = 0.7 + rand.uniform(0, 0.7) * sheen
    light *= 1 + rand.uniform(0.2, 1.3) * _STRANDS[top : top + side, left : left + side]
    hair = (light[..., None] * _hair_colour(rand)).clip(0, 255).astype(np.uint8)
    patch[:] = _blend(hair, patch, mask)


def lighten_hair(patch: Pixels, face: Place, rand: Random) -> None:
    """Give the dark parts of a head another hair colour: nearly all labelled hair is black."""
    mask, grey = np.zeros(patch.shape[:2], np.uint8), cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY)
    _ellipse(mask, face, (0, -0.1, 0.66, 0.8), [255])
    mask[grey > 85] = 0
    relief = (grey + 25.0) / (cv2.mean(grey, mask)[0] + 25)
    hair = (relief[..., None] * _hair_colour(rand)).clip(0, 255).astype(np.uint8)
    patch[:] = _blend(hair, patch, mask)


def print_face(patch: Pixels, place: Place, picture: Pixels, rand: Random) -> None:
    """Print the light or the dark parts of a face's picture in one ink, as on a shirt."""
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    scale = 1.5 * place.size / len(grey)
    corner = np.array(place[:2]) - 0.75 * place.size
    grey = cv2.warpAffine(grey, np.c_[scale * np.eye(2), corner], patch.shape[:2])
    outline = np.zeros_like(grey)
    _ellipse(outline, place, (0, 0, rand.uniform(0.45, 0.65), rand.uniform(0.55, 0.72)), [255])
    light = grey > cv2.mean(grey, outline)[0] * rand.uniform(0.8, 1.05)
    on_dark = float(patch[outline > 0].mean()) < 125
    ink = np.full_like(patch, rand.randint(170, 250) if on_dark else rand.randint(5, 70))
    patch[:] = _blend(ink, patch, outline * (light == on_dark))


def inset(patch: Pixels, place: Place, picture: Pixels, *, grey: bool) -> None:
    """Set in a square picture as a tight crop of a face is, so that its edges tell nothing."""
    scale = 1.2 * place.size / len(picture)
    placing = np.c_[scale * np.eye(2), np.array(place[:2]) - 0.6 * place.size]
    cv2.warpAffine(picture, placing, patch.shape[:2], patch, borderMode=cv2.BORDER_TRANSPARENT)
    if grey:
        patch[:] = patch[..., 1:2]


def projector_dots(
    shape: tuple[int, int], share: float, blur: float, level: float, rng: np.random.Generator
) -> Pixels:
    """The light of dots on a `share` of the pixels. Each is blurred, and peaks at `level`."""
    dots = cv2.GaussianBlur((rng.random(shape) < share).astype(np.float32), (0, 0), blur)
    return cv2.convertScaleAbs(dots, alpha=level * math.tau * blur**2)


def _hair_colour(rand: Random) -> Floats:
    return np.array(rand.choice(_HAIR)) * rand.uniform(0.6, 1.25)


def _ellipse(image: Pixels, face: Place, blob: tuple[float, ...], colour: list[float]) -> None:
    """`blob` is the ellipse's middle from the face's, and its radii, in face sizes."""
    x, y, across, down = (length * face.size for length in blob)
    middle = round(4 * (face.x + x - 0.5)), round(4 * (face.y + y - 0.5))
    radii = round(4 * across), round(4 * down)
    cv2.ellipse(image, middle, radii, 0, 0, 360, colour, -1, cv2.LINE_AA, 2)


def _blend(inside: Pixels, outside: Pixels, mask: Pixels) -> Pixels:
    weight = cv2.GaussianBlur(mask.astype(np.float32), (3, 3), 0.6)
    return cv2.blendLinear(inside, outside, weight, 255 - weight)
