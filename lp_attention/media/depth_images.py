"""Finding the depth image that goes with a frame."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from lp_attention.core.arrays import Pixels
from lp_attention.people.depth import Depth
from lp_attention.retina.encodings import depth_pixels

_KEPT = 4


class DepthImages:
    """Keeps the last few, since they need not arrive in step with the frames.

    `note` is told of depth that is not used.
    """

    def __init__(self, note: Callable[[str], None]) -> None:
        self._images: deque[tuple[float, str, Pixels]] = deque(maxlen=_KEPT)
        self._note = note

    def add(self, message: Any) -> None:
        """Take in an Image from rclpy or from a bag."""
        self._images.append((*_stamp_and_frame(message.header), depth_pixels(message)))

    def nearest(self, header: Any) -> Depth | None:
        """The one that was taken nearest to a frame, by the same camera."""
        if not self._images:
            return None
        stamp, camera = _stamp_and_frame(header)
        usable = [each for each in self._images if not camera or each[1] in ("", camera)]
        if not usable:
            self._note(
                f"it is in the frame {self._images[-1][1]}, and the camera in {camera}, so it is "
                "not used. Take the driver's aligned or registered depth topic."
            )
            return None
        taken, _, image = min(reversed(usable), key=lambda each: abs(each[0] - stamp))
        return Depth(image, stamp - taken, self._note)


def _stamp_and_frame(header: Any) -> tuple[float, str]:
    return header.stamp.sec + header.stamp.nanosec * 1e-9, header.frame_id.lstrip("/")
