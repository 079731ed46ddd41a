"""The colours of a person's hair, face and clothes, which tell people apart for a few seconds."""

from __future__ import annotations

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.detection.candidates import BANDS
from lp_attention.retina.cortex import OUTSIDE
from lp_attention.retina.grid import CONTEXT_DROP, CONTEXT_OBJECT, CONTEXT_SIDE

_STRIP = 12, 3 * BANDS
"""Cells across and down: three columns that span the shoulders, and half a face for each band."""
_STRIP_DROP = 0.7
"""Face sizes from the middle of the face down to that of the strip."""
_CLOTHES = 4
"""The first band that is read at the sides. Hands, ties and badges are mostly in the middle."""


def read_colours(context: Pixels, x: float, y: float, scale: float) -> bytes:
    """`Candidate.colours` for a face at x, y and of a `scale`, in sizes of the spot's object."""
    middle = (CONTEXT_SIDE - 1) / 2
    left = middle + x * CONTEXT_OBJECT - scale * (_STRIP[0] - 1) / 2
    top = middle + (y + scale * _STRIP_DROP - CONTEXT_DROP) * CONTEXT_OBJECT
    placing = np.array([[scale, 0, left], [0, scale, top - scale * (_STRIP[1] - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    strip = cv2.warpAffine(context, placing, _STRIP, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    if strip.ndim == 2:
        strip = cv2.cvtColor(strip, cv2.COLOR_GRAY2BGR)
    bands = cv2.resize(strip, (3, BANDS), interpolation=cv2.INTER_AREA).tolist()
    # A band that reaches beyond the frame is of no use.
    corners = strip[2::3, :: _STRIP[0] - 1].tolist(), strip[1::3, _STRIP[0] // 2, None].tolist()
    colours = b""
    for band, (one, centre, other) in enumerate(bands):
        clothes = band >= _CLOTHES
        colour = [(a + b) // 2 for a, b in zip(one, other)] if clothes else centre
        unseen = [OUTSIDE] * 3 in corners[not clothes][band]
        colours += bytes(3) if unseen else bytes(colour).replace(b"\0", b"\1")
    return colours


def without_clothes(colours: bytes) -> bytes:
    """The colours of the head alone. The other bands count as unseen."""
    return colours[: 3 * _CLOTHES].ljust(len(colours), b"\0")
