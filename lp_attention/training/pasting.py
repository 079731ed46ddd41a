"""Scenes with a known object in them."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.detection.candidates import Candidate
from lp_attention.training.examples import resized
from lp_attention.training.stage import with_coverage

_SIZES = (40, 170)  # Pixels across a pasted object.
_FURTHEST = 3.5  # Its eccentricity over its size, which one look can resolve.
_ROLL_DEG = 10


class Pasted(NamedTuple):
    """A scene, and the box of the object in it by its centre."""

    scene: Pixels
    box: Candidate

    def is_object(self, found: Candidate, slack: float = 1.0) -> bool:
        """Whether a box is within a quarter of the object's size of it, and 1.4 times its size."""
        near = math.dist(found[:2], self.box[:2]) < 0.25 * slack * self.box.size
        return near and abs(math.log(found.size / self.box.size)) < slack * math.log(1.4)


def paste(crop: Pixels, background: Pixels, rng: np.random.Generator) -> Pasted:
    """Put a crop in a scene at a random place, size, roll and brightness, and add noise."""
    frame = np.array(background.shape[::-1])
    size = math.exp(rng.uniform(*np.log(_SIZES)))
    scale = min(size / math.sqrt(crop.size), 0.8 * float(np.min(frame / crop.shape[::-1])))
    shown = resized(with_coverage(crop), crop.shape[1] * scale, crop.shape[0] * scale)
    extent = np.array(shown.shape[1::-1])
    reach = np.minimum((frame - extent) / 2, _FURTHEST * math.sqrt(extent.prod() / 2))
    u, v = frame / 2 + rng.uniform(-reach, reach)
    placing = cv2.getRotationMatrix2D((extent / 2).tolist(), rng.uniform(-_ROLL_DEG, _ROLL_DEG), 1)
    placing[:, 2] += (u, v) - extent / 2
    shown[..., 0] = (shown[..., 0] * rng.uniform(0.6, 1.1) + rng.uniform(-15, 25)) * shown[..., 1]
    grey, cover = cv2.split(cv2.warpAffine(shown, placing, frame.tolist()))
    scene = grey + background * (1 - cover) + 3 * rng.standard_normal(grey.shape, np.float32)
    return Pasted(np.clip(scene, 0, 255).astype(np.uint8), Candidate(u, v, extent[0], extent[1], 1))
