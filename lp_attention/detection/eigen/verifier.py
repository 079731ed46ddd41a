"""The second paper's method as the verifier of the first one's proposals."""

from __future__ import annotations

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.detection.eigen.judge import Judge
from lp_attention.retina.cortex import OUTSIDE
from lp_attention.retina.grid import SPOT_OBJECT, SPOT_SIDE
from lp_attention.retina.sampling import as_grey

_SCALES = 1.11 ** np.arange(-2, 3)
_REACH = 3  # Window pixels that the object may lie from the patch's middle, each way.
_SHADING = 2.0  # Cells of blur.
_BLOCK = np.ones((3, 3), np.uint8)
_REJECTED = 0.1  # The odds of what the paper's test rejects are multiplied by this.


class Windows:
    """The places and sizes in a patch where the object may be, as windows of `shape`."""

    def __init__(self, shape: tuple[int, int], aspect: float) -> None:
        rows, columns = self.shape = shape
        extent = SPOT_OBJECT * np.array([math.sqrt(aspect), 1 / math.sqrt(aspect)])
        pitch = _SCALES[:, None, None, None] * extent / (columns, rows)

        def lattice(across: int, down: int) -> Floats:
            x, y = (
                np.arange(across) - (across - 1) / 2,
                np.arange(down) - (down - 1) / 2,
            )
            return np.dstack(np.meshgrid(x, y)) * pitch

        points = lattice(columns + 2 * _REACH, rows + 2 * _REACH) + (SPOT_SIDE - 1) / 2
        self._points = np.concatenate(list(points)).astype(np.float32)
        places = lattice(2 * _REACH + 1, 2 * _REACH + 1)
        extents = np.broadcast_to(pitch * (columns, rows), places.shape)
        self.boxes = np.concatenate([places, extents], axis=3).reshape(-1, 4)
        """Each window's x, y, width and height, in cells from the patch's middle."""

    def of(self, patch: Pixels) -> Floats:
        """The grey levels under each of `boxes`, less their broad shading, flattened."""
        grey = _fill_unseen(as_grey(patch))
        # Otherwise the mean image is mostly "brighter than its surroundings", and m is near 0 for
        # a dark object before a bright wall.
        grey -= cv2.GaussianBlur(grey, (0, 0), _SHADING)
        views = cv2.remap(grey, self._points, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        views = views.reshape(len(_SCALES), -1, views.shape[1])
        return sliding_window_view(views, self.shape, (1, 2)).reshape(len(self.boxes), -1)  # type: ignore[call-overload]

    def best(self, patches: list[Pixels], judge: Judge) -> tuple[Floats, Floats, Floats]:
        """For each patch, the grey levels, the rank and the box of its best window."""
        found = []
        # One patch's windows fit the processor's cache, and all patches' would not.
        for windows in map(self.of, patches):
            ranks = judge.rank(windows)
            best = ranks.argmax()
            found.append((windows[best].copy(), ranks[best], self.boxes[best]))
        chosen, ranks, boxes = map(np.array, zip(*found))
        return chosen, ranks, boxes


class Verifier:
    """Finds the best window of each patch by least squares, and judges it by the robust fit."""

    def __init__(self, judge: Judge, aspect: float) -> None:
        self._judge, self._windows = judge, Windows(judge.shape, aspect)

    def verify(self, patches: list[Pixels]) -> Floats:
        """A row each of x, y, width, height in cells from the patch's middle, and a probability."""
        if not patches:
            return np.empty((0, 5))
        windows, ranks, boxes = self._windows.best(patches, self._judge)
        verdict = self._judge.verdict(windows, ranks)
        # Far tails are squeezed, not cut, so that the best of two sure candidates stays the best.
        log_odds = 12 * np.tanh(verdict.log_odds.astype(float) / 12)
        probability = 1 / (1 + np.exp(-log_odds) / np.where(verdict.accepted, 1, _REJECTED))
        return np.column_stack([boxes, probability])


def _fill_unseen(patch: Pixels) -> Floats:
    """Continue the picture over the blind spot and beyond the frame, where it is flat `OUTSIDE`."""
    grey = patch.astype(np.float32)
    unseen = cv2.morphologyEx((patch == OUTSIDE).view(np.uint8), cv2.MORPH_OPEN, _BLOCK)
    if not unseen.any():
        return grey
    seen = (1 - cv2.dilate(unseen, _BLOCK)).astype(np.float32)
    near, weight = (cv2.GaussianBlur(image, (0, 0), 1.5) for image in (grey * seen, seen))
    return np.where(seen, grey, (near + 1e-4 * OUTSIDE) / (weight + 1e-4))
