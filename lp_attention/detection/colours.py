"""The colours of a person's hair, face and clothes, which tell people apart for a few seconds."""

from __future__ import annotations

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.detection.candidates import BANDS
from lp_attention.retina.cortex import OUTSIDE
from lp_attention.retina.grid import CONTEXT_DROP, CONTEXT_OBJECT, CONTEXT_SIDE

_STRIP = 4, 3 * BANDS
"""Cells across and down: narrow enough to miss the background, and half a face for each band."""
_STRIP_DROP = 0.8
"""Face sizes from the middle of the face down to that of the strip."""


def read_colours(context: Pixels, x: float, y: float, scale: float) -> bytes:
    """`Candidate.colours` for a face at x, y and of a `scale`, in sizes of the spot's object."""
    middle = (CONTEXT_SIDE - 1) / 2
    left = middle + x * CONTEXT_OBJECT - scale * (_STRIP[0] - 1) / 2
    top = (
        middle
        + (y + scale * _STRIP_DROP - CONTEXT_DROP) * CONTEXT_OBJECT
        - scale * (_STRIP[1] - 1) / 2
    )
    strip = cv2.warpAffine(
        context,
        np.array([[scale, 0, left], [0, scale, top]]),
        _STRIP,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    bands = cv2.resize(strip, (1, BANDS), interpolation=cv2.INTER_AREA)
    if bands.ndim == 2:
        bands = cv2.cvtColor(bands, cv2.COLOR_GRAY2BGR)
    colours = bands.tobytes().replace(b"\0", b"\1")
    # A band that ends below the frame is of no use.
    rows = strip[2::3, 0].reshape(BANDS, -1).tolist()
    seen = next((band for band in range(BANDS, 0, -1) if set(rows[band - 1]) != {OUTSIDE}), 0)
    return colours[: 3 * seen].ljust(3 * BANDS, b"\0")
