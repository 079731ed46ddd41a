"""Training patches: cut by the retina's own sampler, then spoilt as real cameras do."""

from __future__ import annotations

import math
import random

import cv2
import numpy as np
import torch

from lp_attention.core.arrays import Floats, Indices, Pixels
from lp_attention.retina.camera import Axes
from lp_attention.retina.sampling import sample_patch
from lp_attention.training.faces.corpus import BACKGROUNDS, PEOPLE, PORTRAITS, SCENES, Corpus
from lp_attention.training.faces.teacher import SURE_SCORE

_SHARES = 0.5, 0.17, 0.33
"""Of the faces drawn: from labelled scenes, other photos of people, and portraits."""
_LUMA = torch.tensor([0.114, 0.587, 0.299])


class Cutter:
    """Draws faces from a corpus and cuts patches from its photos."""

    def __init__(self, corpus: Corpus, seed: int, *, smallest_face: float) -> None:
        self.corpus = corpus
        self.rng, self.random = np.random.default_rng(seed), random.Random(seed)
        self._weights = _face_weights(corpus, smallest_face)
        self._hardness = np.full_like(self._weights, 0.1)
        self._cumulative = np.cumsum(self._weights)

    def faces(self, count: int) -> Indices:
        """Indices into the corpus's boxes."""
        return np.searchsorted(self._cumulative, self.rng.random(count) * self._cumulative[-1])

    def rate(self, faces: Indices, scores: Floats) -> None:
        """From now on, draw faces more often the lower they score."""
        self._hardness[faces] += 0.3 * (1 - scores - self._hardness[faces])
        if self.random.random() < 0.01:
            # The cap keeps faces that nobody could make out from taking over.
            self._cumulative = np.cumsum(self._weights * (0.1 + np.minimum(self._hardness, 0.35)))

    def pose(self, pitch: float, *, turn: float = 0.0, lying: float = 0.0) -> Axes:
        """A patch's axes, with random roll, stretch and mirroring.

        `turn` is the lattice's against the upright picture, `lying` that picture's in the photo.
        """
        rand = self.random
        roll = rand.uniform(-0.62, 0.62) if rand.random() < 0.25 else rand.gauss(0, 0.1)
        stretch = math.exp(rand.gauss(0, 0.05))
        mirror = rand.choice((-1, 1))
        across, down, angle = (
            pitch * stretch * mirror,
            pitch / stretch,
            roll + turn + mirror * lying,
        )
        cos, sin = math.cos(angle), math.sin(angle)
        return across * cos, -across * sin, down * sin, down * cos

    def cut(self, photo: int, u: float, v: float, axes: Axes, side: int, blur: float) -> Pixels:
        """A BGR patch, whose detail is `blur` cells wide."""
        coarse = round(side / blur)
        a, b, c, d = (axis * side / coarse for axis in axes)
        sparse = self.random.random() < 0.4
        patch = sample_patch(self.corpus.photos[photo], u, v, (a, b, c, d), coarse, sparse=sparse)
        if coarse != side:
            patch = cv2.resize(patch, (side, side))
        if self.random.random() < 0.08:
            length = self.random.randint(2, 4)
            patch = cv2.blur(patch, (length, 1) if self.random.random() < 0.7 else (1, length))
        return patch if patch.ndim == 3 else cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR)

    def occlude(self, patch: Pixels, x: float, y: float, size: float) -> None:
        """Sometimes draw a mask, dark glasses or an obstacle on a face at x, y of the patch."""
        rand = self.random
        choice = rand.random()
        if choice > 0.12:
            return
        if choice < 0.04:
            blobs, level = [(0.0, 0.3, 0.4, 0.25)], rand.choice((30, 200, 230))
        elif choice < 0.06:
            blobs, level = [(side, -0.12, 0.16, 0.1) for side in (-0.19, 0.19)], 25
        else:
            angle = rand.uniform(0, math.tau)
            reach = rand.uniform(0.2, 0.45), rand.uniform(0.2, 0.45)
            blobs, level = (
                [(0.6 * math.cos(angle), 0.6 * math.sin(angle), *reach)],
                rand.randrange(256),
            )
        colour = [level + rand.uniform(-25, 25) for _ in range(3)]
        for dx, dy, across, down in blobs:
            centre = round(x + dx * size - 0.5), round(y + dy * size - 0.5)
            radii = round(across * size), round(down * size)
            cv2.ellipse(patch, centre, radii, 0, 0, 360, colour, -1, cv2.LINE_AA)


class Lighting:
    """Random exposure, back-light, colour balance, grey cameras and noise, a batch at a time."""

    def __init__(self, count: int, side: int) -> None:
        self._noise = torch.randn(8 * count, side, side, 3)
        axis = torch.linspace(-1, 1, side)
        self._middle = torch.exp(-(((axis[:, None] ** 2 + axis**2) / 0.4) ** 2))[..., None]
        self._across = axis[:, None].expand(side, side, 1)

    def __call__(self, patches: Pixels) -> torch.Tensor:
        """Patches (N, side, side, 3) of uint8 become floats from 0 to 255."""
        count = len(patches)

        def sometimes(share: float, low: float, high: float) -> torch.Tensor:
            drawn = torch.empty(count, 1, 1, 1).uniform_(low, high)
            return drawn * (torch.rand(count, 1, 1, 1) < share)

        x = torch.from_numpy(patches).float().add_(0.5).div_(256)
        x = x.log_().mul_(sometimes(0.6, -0.45, 0.65).exp()).exp_()
        saturation = sometimes(0.7, -0.6, 0.4).exp() * (sometimes(0.17, 1, 1) == 0)
        cast = (torch.randn(count, 1, 1, 3) * sometimes(0.6, 0, 0.14) * (saturation > 0)).exp()
        mixing = (saturation * torch.eye(3) + (1 - saturation) * _LUMA[:, None]) * cast
        x = (x.flatten(1, 2) @ mixing[:, 0]).view_as(x)
        shade = 1 - sometimes(0.12, 0, 0.65) * self._middle
        shade = shade * (1 + sometimes(0.2, -0.6, 0.6) * self._across)
        x.mul_(shade * (255 * sometimes(0.6, -0.9, 0.35).exp())).add_(sometimes(0.3, -10, 50))
        start = int(torch.randint(len(self._noise) - count, ()))
        x.addcmul_(self._noise[start : start + count], sometimes(0.5, 0, 2.2) ** 2)
        return x.clamp_(0, 255)


def _face_weights(corpus: Corpus, smallest: float) -> Floats:
    """How often each box is drawn. Crowds and large sets of portraits count less for each face."""
    photo, boxes = corpus.photo_of_box, corpus.all_boxes
    size, source = np.sqrt(boxes[:, 2] * boxes[:, 3]), corpus.source[photo]
    usable = (size >= smallest) & (boxes[:, 4] >= SURE_SCORE) & ~corpus.held_out[photo]
    usable &= source != BACKGROUNDS
    weights = usable * np.minimum(size / 28, 1) ** 2
    weights /= np.maximum(np.bincount(photo, usable)[photo], 1) ** 0.3
    portraits = source >= PORTRAITS
    # Tight crops show little of real surroundings, and nothing but one face.
    area = np.array([p.shape[0] * p.shape[1] for p in corpus.photos])[photo]
    weights[portraits] *= np.minimum(area / size.clip(1) ** 2 / 16, 2)[portraits]
    weights /= np.maximum(np.bincount(source, usable)[source], 1) ** 0.7
    for part, share in zip((source == SCENES, source == PEOPLE, portraits), _SHARES):
        weights[part] *= share / max(weights[part].sum(), 1e-9)
    return weights
