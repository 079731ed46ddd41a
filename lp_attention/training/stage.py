"""Augmentation: each crop is shown many times, moved, lit and placed before a background."""

from __future__ import annotations

import math

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.retina.cortex import OUTSIDE
from lp_attention.retina.grid import SPOT_OBJECT, SPOT_SIDE
from lp_attention.training.examples import Examples, resized

_FINE = 2  # A view has this many pixels each way for each cell of a verifier's patch.
_SIDE, _OBJECT = _FINE * SPOT_SIDE, _FINE * SPOT_OBJECT
_ROLL_DEG = 5.0
_SYMMETRIC = 0.85


class Stage:
    """Makes views: square float pictures with the object, or a piece of scene, in the middle."""

    def __init__(self, examples: Examples, aspect: float, rng: np.random.Generator) -> None:
        self._backgrounds, self._rng = examples.backgrounds, rng
        self._extent = _OBJECT * np.array([math.sqrt(aspect), 1 / math.sqrt(aspect)])
        width, height = self._extent
        self._crops = [resized(with_coverage(crop), width, height) for crop in examples.crops]
        mean = np.mean([crop[..., 0] for crop in self._crops], axis=0)
        mean -= mean.mean()
        if np.sum(mean * mean[:, ::-1]) > _SYMMETRIC * np.sum(mean * mean):
            self._crops += [cv2.flip(crop, 1) for crop in self._crops]
        self._ramp = np.linspace(-1, 1, _SIDE, dtype=np.float32)

    def object_view(self, shift: float, growth: float) -> Floats:
        """The object, up to `shift` of its size off the middle and e^±`growth` times as large."""
        rng = self._rng
        crop = self._crops[rng.integers(len(self._crops))]
        middle = (np.array(crop.shape[1::-1]) - 1) / 2
        scale = math.exp(rng.uniform(-growth, growth))
        placing = cv2.getRotationMatrix2D(middle.tolist(), rng.normal(0, _ROLL_DEG), scale)
        placing[:, :2] = placing[:, :2] @ (np.eye(2) + rng.normal(0, 0.025, (2, 2)))
        offset = rng.uniform(-shift, shift, 2) * _OBJECT
        placing[:, 2] = (_SIDE - 1) / 2 + offset - placing[:, :2] @ middle
        size = (_SIDE, _SIDE)
        shown = cv2.warpAffine(crop, placing, size, borderMode=cv2.BORDER_REPLICATE)
        # Some objects end at their crop's edge, and others go on beyond it.
        cover = shown[..., 1] if rng.random() < 0.4 else cv2.warpAffine(crop[..., 1], placing, size)
        across, down = rng.normal(0, 0.2, 2).tolist()
        light = rng.uniform(0.5, 1.2) * np.exp(across * self._ramp + down * self._ramp[:, None])
        grey = 255 * (shown[..., 0] / 255) ** math.exp(rng.normal(0, 0.2)) * light
        return np.minimum(grey, 255) * cover + self.background_view() * (1 - cover)

    def background_view(self) -> Floats:
        """A random piece of a background."""
        rng = self._rng
        scene = self._backgrounds[rng.integers(len(self._backgrounds))]
        size = math.exp(rng.uniform(math.log(20), math.log(160)))
        u, v = rng.random(2) * scene.shape[::-1]
        return view_of(scene, u, v, size)

    def picture(self, view: Floats, shape: tuple[int, int]) -> Floats:
        """The object's rectangle of a view, flattened."""
        width, height = np.rint(self._extent).astype(int).tolist()
        part = cv2.getRectSubPix(view, (width, height), ((_SIDE - 1) / 2,) * 2)
        return resized(part, shape[1], shape[0]).ravel()

    def patch(self, view: Floats) -> Pixels:
        """A view as the verifier gets it: as coarse as the periphery at times, and noisy."""
        rng = self._rng
        side = SPOT_SIDE * min(1.0, rng.uniform(0.45, 1.4))
        patch = resized(resized(view, side, side), SPOT_SIDE, SPOT_SIDE)
        patch = patch + rng.normal(0, rng.uniform(0, 3), patch.shape)
        if rng.random() < 0.15:
            x, y = rng.integers(SPOT_SIDE // 4, 3 * SPOT_SIDE // 4, 2).tolist()
            cv2.circle(patch, (x, y), int(rng.integers(1, 5)), (OUTSIDE,), -1)  # A blind spot.
        return np.clip(np.rint(patch), 0, 255).astype(np.uint8)


def view_of(scene: Pixels, u: float, v: float, size: float) -> Floats:
    """The view of whatever lies at (u, v), taken as an object of `size` pixels."""
    side = max(2, round(size * _SIDE / _OBJECT))
    part = cv2.getRectSubPix(scene, (side, side), (u - 0.5, v - 0.5))
    return resized(part, _SIDE, _SIDE).astype(np.float32)


def with_coverage(crop: Pixels) -> Floats:
    """Grey levels and opacity. Reading made what was transparent exactly mid-grey."""
    clear = cv2.morphologyEx((crop == OUTSIDE).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    regions = cv2.connectedComponents(np.pad(clear, 1, constant_values=1))[1]
    return np.dstack([crop, regions[1:-1, 1:-1] != regions[0, 0]]).astype(np.float32)
