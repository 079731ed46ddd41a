"""A looping GIF that is written as it comes, so that memory does not grow with its length."""

from __future__ import annotations

from typing import Any, BinaryIO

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
_TRAILER = b";"
_NO_DITHER: Any = 0  # Older Pillows lack its name.
# Delays are hundredths of a second, and browsers slow down any below two.
_SHORTEST_MS, _LONGEST_MS = 20, 655_350


class GifEncoder:
    """Frames that come too fast for a GIF are dropped. Pillow's `save` would hold them all."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._shown: Pixels | None = None
        self._waiting: tuple[Image.Image, int] | None = None
        """The last frame and its time in ms. Its delay is known when the next one comes."""

    def add(self, frame: Pixels, time: float) -> None:
        """Add a BGR frame of the same size as the others, `time` seconds after the first."""
        time_ms = 10 * round(100 * time)
        if self._waiting and time_ms - self._waiting[1] < _SHORTEST_MS:
            return
        self._write_waiting(time_ms)
        rgb = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
        image = Image.fromarray(rgb).quantize(palette=_palette(rgb), dither=_NO_DITHER)
        if self._shown is None:
            image.info["version"] = b"89a"
            header, _ = GifImagePlugin.getheader(image.copy(), info={"loop": 0, "duration": 1})
            self._file.writelines(header)
            self._shown = rgb
        else:
            change = cv2.absdiff(rgb, self._shown)
            still = cv2.inRange(change, (0,) * 3, (_UNNOTICED,) * 3)
            cv2.copyTo(rgb, cv2.bitwise_not(still), self._shown)
            image.paste(_CLEAR, mask=Image.fromarray(still))
        self._waiting = image, time_ms

    def finish(self, time: float) -> None:
        """End the file, with the last frame shown until `time`."""
        self._write_waiting(10 * round(100 * time))
        self._file.write(_TRAILER)

    def _write_waiting(self, until_ms: int) -> None:
        if self._waiting:
            image, time_ms = self._waiting
            # Pillow 9.0 says in the first frame, and not in the header, that the GIF loops.
            looping: dict[str, Any] = {} if time_ms else {"loop": 0}
            blocks = GifImagePlugin.getdata(
                image,
                include_color_table=True,
                duration=min(max(_SHORTEST_MS, until_ms - time_ms), _LONGEST_MS),
                transparency=_CLEAR,
                disposal=_KEEP_LAST_FRAME,
                **looping,
            )
            self._file.writelines(blocks)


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
