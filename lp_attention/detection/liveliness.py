"""Telling a living face from a picture of one.

A picture that is seen again differs only by perspective, light, blur and noise. A living head also
turns, blinks and moves on its shoulders. So a view of a face is fitted to an earlier one,

    new(x + warp(x)) ≈ (gain + slope·x) old(x) + offset + ramp·x + Σ blur_ij ∂i∂j old(x),

with a quadratic warp, and what remains is compared with what would remain of a picture.
"""

from __future__ import annotations

import math
from collections import deque

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.retina.cortex import Cortex
from lp_attention.retina.grid import SPOT_SIDE
from lp_attention.retina.look import Spot, spot_patch
from lp_attention.retina.sampling import SampledCortex, as_grey

_BORDER = 5
"""Cells of a spot that the next one may lack, since boxes jitter."""
_INNER = (slice(_BORDER, -_BORDER),) * 2
_ROWS, _COLUMNS = np.mgrid[:SPOT_SIDE, :SPOT_SIDE].astype(np.float32)[:, _INNER[0], _INNER[1]]
_Y, _X = (2 * (each.ravel() + 0.5) / SPOT_SIDE - 1 for each in (_ROWS, _COLUMNS))
_WARPS = np.array([np.ones_like(_X), _X, _Y, _X * _X, _X * _Y, _Y * _Y])
_STEPS = 3, 3, 6, 6, 6, 6
"""How many of the warp's terms each step moves. The bends would run away in the first."""
_SLIP, _NOISE, _ALIASING = 0.03, 0.065, 2.1
"""What remains of a picture: cells of misfit, a share of the finest detail's noise, and the factor
for a spot's sparser samples. Fitted on still photos in the simulator."""
_SHARP_PITCH = 4.0
"""Pixels a cell, below which the frame's own pixels make a picture seem to change."""
_VIEWS, _FACES = 12, 32
"""How many are kept."""


class Liveliness:
    """Keeps earlier views of the faces that it is asked about."""

    def __init__(self) -> None:
        self._views: dict[int, deque[tuple[Floats, Floats]]] = {}

    def change(self, cortex: Cortex, spot: Spot, sampled: Pixels) -> float:
        """How much a face has changed, over what a picture would; 0 if that is not known yet.

        `sampled` is the spot's patch. Where the frame is at hand, a cleaner one is taken from it.
        """
        u, v, pitch, side = spot_patch(spot)
        camera, reach = cortex.camera, pitch * side / 2
        if not (reach < u < camera.width - reach and reach < v < camera.height - reach):
            return 0.0
        fine = isinstance(cortex, SampledCortex)
        if isinstance(cortex, SampledCortex):
            sampled = cortex.patch(u, v, pitch / 2, 2 * side)
        grey = as_grey(sampled).astype(np.float32)
        smooth, sharp = (
            cv2.resize(each, (side, side), interpolation=cv2.INTER_AREA)
            for each in (cv2.GaussianBlur(grey, (0, 0), len(grey) / side), grey)
        )
        views = self._views[spot.tag] = self._views.pop(spot.tag, deque(maxlen=_VIEWS))
        if len(self._views) > _FACES:
            del self._views[next(iter(self._views))]
        # Each view serves as the earlier one once or twice, so that a bad one does little harm.
        change = _misfit(views[len(views) // 2], (smooth, sharp)) if views else 0.0
        views.append((smooth, sharp))
        return change * math.sqrt(min(pitch / _SHARP_PITCH, 1)) if fine else change / _ALIASING


def _misfit(before: tuple[Floats, Floats], after: tuple[Floats, Floats]) -> float:
    """Each view comes smoothed and sharp. The fit is Gauss-Newton on the earlier slopes."""
    old, count = before[0][_INNER].ravel(), len(_WARPS)
    across, down, *curves = (
        cv2.Sobel(before[0], -1, dx, dy, ksize=1 + 2 * dx * dy, scale=0.5)[_INNER].ravel()
        for dx, dy in ((1, 0), (0, 1), (2, 0), (0, 2), (1, 1))
    )
    terms = np.vstack([_WARPS * across, _WARPS * down, _WARPS[:3] * old, _WARPS[:3], *curves])
    terms = terms.astype(float)
    solver = np.linalg.solve(terms @ terms.T + 0.01 * np.eye(len(terms)), terms)
    columns, rows = _COLUMNS.copy(), _ROWS.copy()

    def warped(view: Floats) -> Floats:
        return cv2.remap(view, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    for used in _STEPS:
        new = warped(after[0]).ravel()
        fit = solver @ new
        step = fit[: 2 * count].reshape(2, count)[:, :used] @ _WARPS[:used]
        step = step.reshape(2, *rows.shape) / max(fit[2 * count], 0.3)
        columns -= step[0]
        rows -= step[1]
    left = cv2.GaussianBlur((new - fit @ terms).reshape(rows.shape), (0, 0), 1.0).std()
    grain = warped(after[1]) - before[1][_INNER]
    noise = (grain - cv2.GaussianBlur(grain, (0, 0), 0.7)).std()
    return float(left / math.hypot(_SLIP * np.hypot(across, down).mean(), _NOISE * noise, 1e-3))
