"""The body model's batches: frames that cut people off at any height, and frames with nobody."""

from __future__ import annotations

import math
import random
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.retina.cortex import OUTSIDE
from lp_attention.retina.grid import SURROUND_SHAPE
from lp_attention.retina.sampling import as_grey, halve
from lp_attention.training.faces.corpus import Corpus
from lp_attention.training.faces.sources import WHOLE_SCENES, Labels, Role

_MOST_PEOPLE = 12
_SAMPLES = 2 * SURROUND_SHAPE[1], 2 * SURROUND_SHAPE[0]
"""The retina averages two by two samples for each cell of the surround."""
_ASPECTS = 4 / 3, 16 / 9
_FIGURES, _PHOTOS = 0.33, 0.33
"""Shares of the frames. The others show nobody."""
_FAR, _NEAR = (0.02, 0.08), (0.06, 0.26)
"""A face's size as a share of the frame's width."""
_MOST_FACES_ABOVE = 5.5
_EMPTY_COPIES = {Role.ROOMS: 10, Role.BACKGROUNDS: 2}


class Picture(NamedTuple):
    """A grey photo, with opacity as a second channel if it is a cut-out, and the people in it."""

    pixels: Pixels
    people: Floats
    """As in `Corpus.people`."""


class Frames:
    """Stages surrounds from a corpus."""

    def __init__(self, corpus: Corpus) -> None:
        self._random = random.Random()
        self._figures: list[Picture] = []
        self._empty: list[Picture] = []
        self._aims: list[tuple[Picture, Floats]] = []
        for index in np.flatnonzero(~corpus.held_out):
            photo, role, labels = corpus.photos[index], corpus.role[index], corpus.labels_of[index]
            if role == Role.FIGURES and photo.ndim == 3 and labels["head"].sum() == 1:
                self._figures.append(_figure(photo, labels))
            elif role in (Role.ROOMS, *WHOLE_SCENES):
                picture = Picture(as_grey(photo), corpus.people[index])
                if not len(picture.people):
                    self._empty += [picture] * _EMPTY_COPIES.get(role, 1)
                # Whole people count for more: only they show what lies far below a face.
                for person in picture.people[picture.people[:, 6] > 10][:4]:
                    length = min(round(person[3] / person[7] / 2), 4)
                    self._aims += [(picture, person)] * length

    def batch(self, count: int, seed: int) -> tuple[Pixels, Floats]:
        """Surrounds, and their `Picture.people` in cells, padded with zeros."""
        self._random.seed(seed)
        surrounds = np.empty((count, *SURROUND_SHAPE), np.uint8)
        labels = np.zeros((count, _MOST_PEOPLE, 8), np.float32)
        for surround, people in zip(surrounds, labels):
            frame, found = self._frame()
            surround[:] = halve(frame)
            people[: len(found)] = found[:_MOST_PEOPLE] / 2
        return surrounds, labels

    def _frame(self) -> tuple[Pixels, Floats]:
        rand, people = self._random, [np.empty((0, 8))]
        aspect, kind = rand.choice(_ASPECTS), rand.random()
        frame = self._empty_view(aspect)
        if kind < _FIGURES and self._figures:
            for _ in range(rand.choice((1, 1, 2))):
                figure = rand.choice(self._figures)
                placing = self._placing(figure, figure.people[0], aspect, fill=False)
                people.insert(0, _moved(figure.people, placing))
                frame = self._pasted(frame, figure, placing)
        elif kind < _FIGURES + _PHOTOS and self._aims:
            picture, person = rand.choice(self._aims)
            placing = self._placing(picture, person, aspect, fill=rand.random() < 0.7)
            cv2.warpAffine(picture.pixels, placing, _SAMPLES, frame, 1, cv2.BORDER_TRANSPARENT)
            people.append(_moved(picture.people, placing))
        elif rand.random() < 0.35:
            # So that a pasted edge is no sign of a person.
            left, right = sorted(rand.sample(range(_SAMPLES[0]), 2))
            frame[:, left:right] = self._empty_view(aspect)[:, left:right]
        if rand.random() < 0.15:
            desk = round(_SAMPLES[1] * rand.uniform(0.7, 0.95))
            frame[desk:] = self._empty_view(aspect)[desk:]
        return frame, np.concatenate(people)

    def _empty_view(self, aspect: float) -> Pixels:
        rand = self._random
        pixels = rand.choice(self._empty).pixels
        rows, columns = pixels.shape
        width = min(columns, rows * aspect) * min(rand.uniform(0.35, 1.2), 1)
        height = width / aspect
        centre = [
            rand.uniform(n / 2, side - n / 2) for n, side in ((width, columns), (height, rows))
        ]
        placing = self._view(centre, width, aspect)
        return cv2.warpAffine(pixels, placing, _SAMPLES, borderMode=cv2.BORDER_REFLECT)

    def _placing(self, picture: Picture, person: Floats, aspect: float, *, fill: bool) -> Floats:
        """A view of a person, whose face is often above it. With `fill` it stays in the picture."""
        rand, (rows, columns) = self._random, picture.pixels.shape[:2]
        _, middle, _, length, u, v, face_width, face_height = person.tolist()
        size, near = math.sqrt(face_width * face_height), rand.random() < 0.75
        width = size / math.exp(rand.uniform(*map(math.log, _NEAR if near else _FAR)))
        width = min(width, columns, rows * aspect) if fill else width
        height = width / aspect
        if rand.random() < (0.7 if near else 0.15):
            lowest = min(v + _MOST_FACES_ABOVE * size, middle + length / 2 - 2 * size)
            top = rand.uniform(v - size / 2, lowest)
        else:
            top = v - rand.uniform(0, 0.7) * height
        x, y = u + rand.uniform(-0.48, 0.48) * width, top + height / 2
        if fill:
            x = min(max(x, width / 2), columns - width / 2)
            y = min(max(y, height / 2), rows - height / 2)
        placing = self._view([x, y], width, aspect)
        if picture.pixels.ndim == 3:
            # Cut-outs are mostly of slim people.
            stout = rand.uniform(-0.1, 0.35)
            placing[0] += stout * placing[0, 0] * np.array([1, 0, -u])
        return placing

    def _view(self, centre: list[float], width: float, aspect: float) -> Floats:
        """The map from a picture to the samples of a frame, which is rolled and may be mirrored."""
        across = self._random.choice((-1, 1)) * _SAMPLES[0] / width
        down, roll = _SAMPLES[1] * aspect / width, self._random.gauss(0, 0.05)
        turning = np.array([[across, -across * roll], [down * roll, down]])
        return np.column_stack([turning, np.divide(_SAMPLES, 2) - turning @ centre])

    def _pasted(self, frame: Pixels, figure: Picture, placing: Floats) -> Pixels:
        """The frame with a figure before it, whose clothes get other shades."""
        grey, cover = cv2.split(cv2.warpAffine(figure.pixels, placing, _SAMPLES))
        rand = self._random
        gain, offset = rand.uniform(0.4, 1.3), rand.uniform(0, 60) * rand.random()
        if rand.random() < 0.2:
            grey = cv2.bitwise_not(grey)
        weight = cover.astype(np.float32)
        grey = cv2.convertScaleAbs(grey, alpha=gain, beta=offset)
        return cv2.blendLinear(grey, frame, weight, 255 - weight)


def _figure(photo: Pixels, labels: Labels) -> Picture:
    """Reading made what was transparent exactly mid-grey."""
    clear = cv2.inRange(photo, np.full(3, OUTSIDE), np.full(3, OUTSIDE))
    kernel = np.ones((3, 3), np.uint8)
    cover = cv2.bitwise_not(cv2.dilate(cv2.erode(clear, kernel), kernel, iterations=2))
    left, top, width, height = cv2.boundingRect(cover)
    person = left + width / 2, top + height / 2, width, height, *labels["box"][labels["head"]][0]
    return Picture(np.dstack([as_grey(photo), cover]), np.array([person]))


def _moved(people: Floats, placing: Floats) -> Floats:
    """The people in a frame's samples, less those who are outside it, and the largest first."""
    boxes = people.reshape(-1, 2, 2, 2)
    centres = boxes[:, :, 0] @ placing[:, :2].T + placing[:, 2]
    sizes = boxes[:, :, 1] * np.abs(placing.diagonal())
    seen = (np.abs(2 * centres[:, 0] - _SAMPLES) < sizes[:, 0] + _SAMPLES).all(axis=1)
    moved = np.concatenate([centres, sizes], axis=2).reshape(-1, 8)[seen]
    return moved[np.argsort(-moved[:, 3])]
