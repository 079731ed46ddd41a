"""Ranges from a depth image that is registered to the camera's."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.detection.candidates import SEEN, Candidate, Kind
from lp_attention.detection.learned import FACE_SIZE
from lp_attention.people.view import View

_REAL_SIZES = 0.5, 1.8
"""Of a living face, as shares of the usual size. A baby's is 0.6."""
_PICTURED_SIZES = 0.125, 3.5
"""From a face on a phone to one that fills a television. Beyond them, the depth is wrong."""
_SENSOR_RANGE = 0.1, 30.0
"""Metres. Any depth camera that sees people measures something between these."""
_LEAST_VALID = 0.3
"""The share of a face's middle that must have a depth."""
_WALKING = 3.0
"""Face sizes a second at which someone may have moved between the two images."""
_MOST_SLIP = 0.25
"""Face sizes by which the two images may be out of step."""
_UNITS = "Depth is uint16 millimetres or float metres."


class Depth(NamedTuple):
    """Distances along the optical axis, over the camera's whole frame at any resolution."""

    image: Pixels
    """uint16 millimetres or float metres, as in REP 118. 0, 65535 and NaN are no measurement."""
    age: float = 0.0
    """Seconds by which it was taken before the frame."""
    note: Callable[[str], None] = warnings.warn
    """Is told why depth that cannot be right is ignored."""

    def checked(self) -> Depth:
        """Itself, or an error that says why it is no depth image.

        One whose values cannot be right is named to `note`, and what is returned measures nothing.
        """
        image = self.image
        plane = isinstance(image, np.ndarray) and image.ndim == 2 and image.size
        if not plane or not (image.dtype.kind == "f" or image.dtype.str[1:] == "u2"):
            raise InputError(
                "A depth image is one channel of uint16 millimetres or of float metres."
            )
        (rows, columns), (near, far) = image.shape, _SENSOR_RANGE
        ranges = self._metres(image[:: 1 + rows // 32, :: 1 + columns // 32])
        if not ranges.size and not (ranges := self._metres(image)).size:
            problem = "it holds no measurement"
        elif ranges.min() > far:
            problem = f"all of it is over {far:g} m away"
        elif ranges.max() < near:
            problem = f"all of it is under {near:g} m away"
        else:
            return self
        self.note(f"The depth image is ignored: {problem}. {_UNITS}")
        return self._replace(image=np.zeros((1, 1), np.uint16))

    def measure(self, candidate: Candidate, view: View) -> Candidate:
        """A candidate at its measured range. If it must be a picture, its scores are 0."""
        if candidate.kind not in (Kind.VERIFIED, Kind.FOLLOWED) or candidate.presence < SEEN / 2:
            return candidate
        slip = abs(self.age) * (view.turn_rate * view.camera.fx + _WALKING * candidate.size)
        if slip > _MOST_SLIP * candidate.size or not (z := self._at(candidate, view)):
            return candidate
        place = candidate.x, candidate.y, candidate.z
        if not any(place):
            (place,) = view.camera.locate([(candidate.u, candidate.v, candidate.size)], FACE_SIZE)
        if not place[2] > 0:
            return candidate
        # The detector's range is that of an object of the usual size, so this is a ratio of sizes.
        ratio = z / place[2]
        if _REAL_SIZES[0] < ratio < _REAL_SIZES[1]:
            return candidate._replace(x=place[0] * ratio, y=place[1] * ratio, z=z)
        if _PICTURED_SIZES[0] < ratio < _PICTURED_SIZES[1]:
            return candidate._replace(score=0.0, head=0.0)
        if candidate.score > 0.5:
            size = "large" if ratio > 1 else "small"
            self.note(f"The depth of a face is ignored: no face is so {size}. {_UNITS}")
        return candidate

    def _at(self, box: Candidate, view: View) -> float:
        """The median over the middle of a box, in metres, or 0 if too little was measured."""
        (rows, columns), camera = self.image.shape, view.camera
        x, y = np.array([-1, 1]) * box.width / 4, np.array([-1, 1]) * box.height / 4
        left, right = np.maximum((box.u + x) * columns / camera.width, 0).astype(int).tolist()
        top, bottom = np.maximum((box.v + y) * rows / camera.height, 0).astype(int).tolist()
        step = 1 + (right - left) // 8
        patch = self.image[top : bottom + 1 : step, left : right + 1 : step]
        valid = np.sort(self._metres(patch))
        return float(valid[valid.size // 2]) if valid.size > _LEAST_VALID * patch.size else 0.0

    def _metres(self, values: Pixels) -> Pixels:
        """Those that are measurements."""
        scale, limit = (1.0, math.inf) if values.dtype.kind == "f" else (1e-3, 2**16 - 1)
        return values[(values > 0) & (values < limit)] * scale
