"""The colours of a person's hair, face and clothes, which tell people apart for a few seconds."""

from __future__ import annotations

import cv2

from lp_attention.core.arrays import Pixels
from lp_attention.detection.candidates import BANDS
from lp_attention.retina.cortex import OUTSIDE
from lp_attention.retina.grid import CONTEXT_DROP, CONTEXT_OBJECT, CONTEXT_SIDE

_STRIP = 4, 3 * BANDS
"""Cells across and down: narrow enough to miss the background, and half a face for each band."""
_STRIP_DROP = 0.8
"""Face sizes from the middle of the face down to that of the strip."""


def read_colours(context: Pixels, x: float, y: float) -> bytes:
    """`Candidate.colours` for a face that lies x, y face sizes from where the spot was aimed."""
    middle = (CONTEXT_SIDE - 1) / 2
    down = y + _STRIP_DROP - CONTEXT_DROP
    centre = (
        middle + min(max(x, -1), 1) * CONTEXT_OBJECT,
        middle + min(max(down, -1), 1) * CONTEXT_OBJECT,
    )
    strip = cv2.getRectSubPix(context, _STRIP, centre)
    bands = cv2.resize(strip, (1, BANDS), interpolation=cv2.INTER_AREA)
    if bands.ndim == 2:
        bands = cv2.cvtColor(bands, cv2.COLOR_GRAY2BGR)
    colours = bands.tobytes().replace(b"\0", b"\1")
    # A band that ends below the frame is of no use.
    rows = strip[2::3, 0].reshape(BANDS, -1).tolist()
    seen = next((band for band in range(BANDS, 0, -1) if set(rows[band - 1]) != {OUTSIDE}), 0)
    return colours[: 3 * seen].ljust(3 * BANDS, b"\0")
