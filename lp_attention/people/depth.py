"""Ranges from a depth image that is registered to the camera's."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.detection.candidates import SEEN, Candidate, Kind
from lp_attention.detection.learned import FACE_SIZE
from lp_attention.people.tuning import DEPTH
from lp_attention.people.view import View


class Depth(NamedTuple):
    """Distances along the optical axis, over the camera's whole frame at any resolution."""

    image: Pixels
    """uint16 millimetres or float metres, as REP 118 has it. 0 and NaN are no measurement."""
    age: float = 0.0
    """Seconds by which it was taken before the frame."""

    def checked(self) -> Depth:
        """Itself, or an error that says why it is no depth image."""
        image = self.image
        plane = isinstance(image, np.ndarray) and image.ndim == 2 and image.size
        if plane and (image.dtype.kind == "f" or image.dtype.str[1:] == "u2"):
            return self
        raise InputError("A depth image is one channel of uint16 millimetres or of float metres.")

    def measure(self, candidate: Candidate, view: View) -> Candidate:
        """A candidate at its measured range. If its real size is impossible, its scores are 0."""
        if candidate.kind not in (Kind.VERIFIED, Kind.FOLLOWED) or candidate.presence < SEEN / 2:
            return candidate
        slip = abs(self.age) * (view.turn_rate * view.camera.fx + DEPTH.walking * candidate.size)
        if slip > DEPTH.most_slip * candidate.size or not (z := self._at(candidate, view)):
            return candidate
        place = candidate.x, candidate.y, candidate.z
        if not any(place):
            (place,) = view.camera.locate([(candidate.u, candidate.v, candidate.size)], FACE_SIZE)
        # The detector's range is that of an object of the usual size, so this is a ratio of sizes.
        ratio = z / place[2] if place[2] > 0 else math.nan
        if not DEPTH.sizes[0] < ratio < DEPTH.sizes[1]:
            return candidate._replace(score=0.0, head=0.0) if ratio > 0 else candidate
        return candidate._replace(x=place[0] * ratio, y=place[1] * ratio, z=z)

    def _at(self, box: Candidate, view: View) -> float:
        """The median over the middle of a box, in metres, or 0 if too little was measured."""
        (rows, columns), camera = self.image.shape, view.camera
        x, y = np.array([-1, 1]) * box.width / 4, np.array([-1, 1]) * box.height / 4
        left, right = np.maximum((box.u + x) * columns / camera.width, 0).astype(int).tolist()
        top, bottom = np.maximum((box.v + y) * rows / camera.height, 0).astype(int).tolist()
        step = 1 + (right - left) // 8
        patch = self.image[top : bottom + 1 : step, left : right + 1 : step].ravel().tolist()
        valid = sorted(value for value in patch if 0 < value < math.inf)
        if len(valid) <= DEPTH.least_valid * len(patch):
            return 0.0
        return valid[len(valid) // 2] * (1.0 if self.image.dtype.kind == "f" else 1e-3)
