"""A looping GIF that is written as it comes, so that memory does not grow with its length."""

from __future__ import annotations

import struct
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import GifImagePlugin, Image

from lp_attention.core.arrays import Pixels
from lp_attention.media.drawing import COLOURS

_CLEAR = 255
"""The palette entry that lets the last frame show."""
_UNNOTICED = 7
"""Grey levels by which a pixel may change and not be drawn again. Camera noise is most of a GIF."""
_KEEP_LAST_FRAME = 1
_LOOP = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_NO_DITHER: Any = 0  # Older Pillows lack its name.
# Delays are hundredths of a second, and browsers slow down any below two.
_SHORTEST_MS = 20


class GifWriter:
    """Has the two methods of `cv2.VideoWriter`. Frames that come too fast for a GIF are dropped."""

    def __init__(self, path: Path, rate: float) -> None:
        self._file, self._rate = path.open("wb"), rate
        self._frames = self._elapsed_ms = 0
        self._shown: Pixels | None = None

    def write(self, frame: Pixels) -> None:
        """Add a BGR frame of the same size as the others."""
        self._frames += 1
        delay_ms = 10 * round(self._frames * 100 / self._rate) - self._elapsed_ms
        if delay_ms < _SHORTEST_MS and self._shown is not None:
            return
        rgb = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
        image = Image.fromarray(rgb).quantize(palette=_palette(rgb), dither=_NO_DITHER)
        if self._shown is None:
            self._file.write(b"GIF89a" + struct.pack("<HHBBB", *image.size, 0x70, 0, 0) + _LOOP)
            self._shown = rgb
        else:
            change = cv2.absdiff(rgb, self._shown)
            still = cv2.inRange(change, (0,) * 3, (_UNNOTICED,) * 3)
            cv2.copyTo(rgb, cv2.bitwise_not(still), self._shown)
            image.paste(_CLEAR, mask=Image.fromarray(still))
        delay_ms = max(_SHORTEST_MS, delay_ms)
        blocks = GifImagePlugin.getdata(
            image,
            include_color_table=True,
            duration=delay_ms,
            transparency=_CLEAR,
            disposal=_KEEP_LAST_FRAME,
        )
        self._file.writelines(blocks)
        self._elapsed_ms += delay_ms

    def release(self) -> None:
        """End the file."""
        self._file.write(b";")
        self._file.close()


def _palette(rgb: Pixels) -> Image.Image:
    """Median cut on a few thousand pixels, and the colours of our lines, which it would miss."""
    stride = max(1, round((rgb.size / 3 / 4000) ** 0.5))
    sample = Image.fromarray(np.ascontiguousarray(rgb[::stride, ::stride]))
    found = sample.quantize(_CLEAR - len(COLOURS))
    colours = [channel for colour in COLOURS for channel in colour[::-1]]
    colours += (found.getpalette() or [])[: 3 * _CLEAR - len(colours)]
    # Of equal entries the first is chosen, so the filler and `_CLEAR` never are.
    found.putpalette(colours + colours[:3] * (256 - len(colours) // 3))
    return found
