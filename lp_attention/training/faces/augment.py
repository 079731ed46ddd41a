"""Training patches: cut by the retina's own sampler, then spoilt as real cameras do."""

from __future__ import annotations

import math
import random

import cv2
import numpy as np
import torch

from lp_attention.core.arrays import Floats, Indices, Mask, Pixels
from lp_attention.retina.camera import Axes
from lp_attention.retina.sampling import sample_patch
from lp_attention.training.faces.corpus import Corpus
from lp_attention.training.faces.sources import Role
from lp_attention.training.faces.teacher import SURE_SCORE

_SHARES = {
    Role.SCENES: 0.33,
    Role.HEADS: 0.27,
    Role.PEOPLE: 0.12,
    Role.PORTRAITS: 0.13,
    Role.POSES: 0.05,
    Role.CROPS: 0.1,
}
"""Of the faces that are drawn."""
PROFILE = 0.95
"""Radians of yaw from which a face counts as a profile."""
LUMA = 0.114, 0.587, 0.299


class Pool:
    """Labels of a corpus, which are drawn the more often the lower they score."""

    def __init__(self, weights: Floats) -> None:
        self._weights, self._ratings = weights, 0
        self._hardness = np.full_like(weights, 0.1)
        self._cumulative = np.cumsum(weights)

    def draw(self, count: int, rng: np.random.Generator) -> Indices:
        """Indices into the corpus's labels."""
        return np.searchsorted(self._cumulative, rng.random(count) * self._cumulative[-1])

    def rate(self, drawn: Indices, scores: Floats) -> None:
        """Note how well the network did on them."""
        self._hardness[drawn] += 0.3 * (1 - scores - self._hardness[drawn])
        self._ratings += 1
        if self._ratings % 50 == 0:
            # The cap keeps faces that nobody could make out from taking over.
            self._cumulative = np.cumsum(self._weights * (0.1 + np.minimum(self._hardness, 0.35)))


class Cutter:
    """Cuts patches from a corpus's photos. `heads` are those that show no sure face."""

    def __init__(self, corpus: Corpus, seed: int, *, smallest_face: float) -> None:
        self.corpus = corpus
        self.reseed(seed)
        is_face = corpus.labels["face"] >= SURE_SCORE
        faces = _weights(corpus, is_face, smallest_face)
        faces *= 1 + 1.2 * (np.abs(corpus.labels["pose"][:, 0]) > PROFILE)
        role = corpus.role[corpus.photo_of_label]
        for each in Role:
            faces[role == each] *= _SHARES.get(each, 0) / max(faces[role == each].sum(), 1e-9)
        heads = _weights(corpus, corpus.labels["head"] & ~is_face, 0.75 * smallest_face)
        self.faces, self.heads = Pool(faces), Pool(heads)
        self.has_heads = bool(heads.any())

    def reseed(self, seed: int) -> None:
        """Make the next cuts depend on this number alone, in whichever process they are made."""
        self.rng, self.random = np.random.default_rng(seed), random.Random(seed)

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

    def cut(self, photo: int, u: float, v: float, axes: Axes, side: int) -> Pixels:
        """A BGR patch."""
        sparse = self.random.random() < 0.5
        patch = sample_patch(self.corpus.photos[photo], u, v, axes, side, sparse=sparse)
        return patch if patch.ndim == 3 else cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR)

    def blurred(self, patch: Pixels, detail: float) -> Pixels:
        """A patch whose detail is so many cells wide, and which is sometimes smeared."""
        side, rand = len(patch), self.random
        if (coarse := round(side / detail)) != side:
            patch = cv2.resize(cv2.resize(patch, (coarse, coarse)), (side, side))
        if rand.random() < 0.1:
            length = rand.choice((3, 3, 5))
            patch = cv2.blur(patch, (length, 1) if rand.random() < 0.7 else (1, length))
        return patch


class Lighting:
    """Random exposure, colour balance, grey cameras and noise, a batch at a time."""

    def __init__(self, count: int, rows: int, columns: int) -> None:
        self._luma = torch.tensor(LUMA)[:, None]
        self._noise = torch.randn(8 * count, rows, columns, 3)
        self._across = torch.linspace(-1, 1, columns)[:, None].expand(rows, columns, 1)

    def __call__(self, patches: torch.Tensor) -> torch.Tensor:
        """Patches (N, rows, columns, 3) of uint8 become floats from 0 to 255."""
        count = len(patches)

        x = patches.float().add_(0.5).div_(256)
        x = x.log_().mul_(sometimes(count, 0.6, -0.45, 0.65).exp()).exp_()
        saturation = sometimes(count, 0.7, -0.6, 0.4).exp() * (sometimes(count, 0.17, 1, 1) == 0)
        cast = (
            torch.randn(count, 1, 1, 3) * sometimes(count, 0.6, 0, 0.14) * (saturation > 0)
        ).exp()
        mixing = (saturation * torch.eye(3) + (1 - saturation) * self._luma) * cast
        x = (x.flatten(1, 2) @ mixing[:, 0]).view_as(x)
        shade = 1 + sometimes(count, 0.2, -0.6, 0.6) * self._across
        x.mul_(shade * (255 * sometimes(count, 0.6, -0.9, 0.35).exp())).add_(
            sometimes(count, 0.3, -10, 50)
        )
        start = int(torch.randint(len(self._noise) - count, (), device="cpu"))
        x.addcmul_(self._noise[start : start + count], sometimes(count, 0.5, 0, 2.2) ** 2)
        return x.clamp_(0, 255)


def sometimes(count: int, share: float, low: float, high: float) -> torch.Tensor:
    """A number (count, 1, 1, 1) for each patch: uniform for a share of them, and otherwise 0."""
    drawn = torch.empty(count, 1, 1, 1).uniform_(low, high)
    return drawn * (torch.rand(count, 1, 1, 1) < share)


def _weights(corpus: Corpus, wanted: Mask, smallest: float) -> Floats:
    """How often each label is drawn. Crowds and large folders count less for each of theirs."""
    photo, boxes = corpus.photo_of_label, corpus.labels["box"]
    size, folder = np.sqrt(boxes[:, 2] * boxes[:, 3]), corpus.folder[photo]
    usable = wanted & (size >= smallest) & ~corpus.held_out[photo]
    weights = usable * np.minimum(size.astype(float) / (1.5 * smallest), 1) ** 2
    weights /= np.maximum(np.bincount(photo, usable)[photo], 1) ** 0.3
    return weights / np.maximum(np.bincount(folder, usable)[folder], 1) ** 0.6
