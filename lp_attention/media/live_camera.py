"""A webcam or a network stream, read on a thread so that only its newest frame is served."""

from __future__ import annotations

import os
import re
import sys
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import cv2

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.core.secrets import without_secrets
from lp_attention.media.video import square_size
from lp_attention.retina.camera import check_frame_size
from lp_attention.retina.encodings import refuse_tiny
from lp_attention.settings import SourceSettings

Connect = Callable[[], Generator[Pixels, None, None]]
"""Opens a source and yields its BGR frames as they come, until it drops."""
_URL = re.compile(r"(?i)(rtsps?|rtmps?|https?|rtp|udp|tcp|srt)://")
_RETRY_AFTER = 0.3
_OPEN_TIMEOUT_MS, _READ_TIMEOUT_MS = 5000, 3000
_FFMPEG = {
    # Its messages quote the URL, with the password.
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
    # By default it studies a stream for seconds, and then serves those old frames first.
    "OPENCV_FFMPEG_CAPTURE_OPTIONS": (
        "rtsp_flags;prefer_tcp|fflags;nobuffer|fpsprobesize;0|analyzeduration;500000"
    ),
}


class Shot(NamedTuple):
    """A BGR frame, and when it arrived by `time.monotonic`."""

    pixels: Pixels
    arrived: float


class LiveCamera:
    """Keeps the newest frame of a source, and connects again whenever it drops.

    `on_frame` is called on the reading thread, when a frame has come and none was waiting.
    """

    def __init__(self, connect: Connect, on_frame: Callable[[], None] = lambda: None) -> None:
        self._connect, self._on_frame = connect, on_frame
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._newest: Shot | None = None
        self.problem = ""
        """Why no frames come, or nothing."""
        # Python waits for it at exit. A process that ends while OpenCV reads would abort.
        threading.Thread(target=self._run, name="camera").start()

    def take(self, timeout: float = 0.0) -> Shot | None:
        """The newest frame, unless it was taken before and no other comes within `timeout`."""
        with self._changed:
            self._changed.wait_for(lambda: self._newest, timeout)
            shot, self._newest = self._newest, None
        return shot

    def close(self) -> None:
        """Release the source, as soon as the read in progress has ended."""
        self._closed.set()

    def _wanted(self) -> bool:
        return not self._closed.is_set() and threading.main_thread().is_alive()

    def _run(self) -> None:
        while self._wanted():
            try:
                self._read()
            except InputError as error:
                self.problem = str(error)
            except Exception as error:
                self.problem = f"the camera failed with {type(error).__name__}."
            self._closed.wait(_RETRY_AFTER)

    def _read(self) -> None:
        with closing(self._connect()) as frames:
            for pixels in frames:
                if not self._wanted():
                    return
                with self._changed:
                    was_waiting, self._newest = self._newest, Shot(pixels, time.monotonic())
                    self.problem = ""
                    self._changed.notify()
                if not was_waiting:
                    self._on_frame()


def is_camera(source: str) -> bool:
    """Whether a source is a camera's number or device, or a stream's URL."""
    if _URL.match(source):
        return True
    if source.isdecimal():
        return not Path(source).exists()
    return source.startswith(("/dev/video", "/dev/v4l/")) or Path(source).is_char_device()


def camera_frames(settings: SourceSettings) -> Generator[Pixels, None, None]:
    """The frames of `settings.source`, for which `is_camera` holds."""
    name, source = without_secrets(settings.source), settings.source
    capture = _open_stream(source) if _URL.match(source) else _open_device(settings)
    wide, high = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    aspect = wide / high if high > 0 else 1.0
    try:
        while True:
            found, pixels = capture.read()
            if not found:
                raise InputError(f"{name}: the camera sends no frames.")
            size = square_size(pixels.shape[1], pixels.shape[0], aspect)
            check_frame_size(*size)
            refuse_tiny(*size)
            yield pixels if size == pixels.shape[1::-1] else cv2.resize(pixels, size)
    finally:
        capture.release()


def _open_stream(url: str) -> cv2.VideoCapture:
    for name, value in _FFMPEG.items():
        os.environ.setdefault(name, value)
    options = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _OPEN_TIMEOUT_MS]
    options += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, _READ_TIMEOUT_MS]
    if hasattr(cv2, "CAP_PROP_N_THREADS"):
        # Each further decoding thread holds a frame back.
        options += [cv2.CAP_PROP_N_THREADS, 1]
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, options)
    if not capture.isOpened():
        raise InputError(
            f"{without_secrets(url)}: no video comes from there. Check the address, and any user "
            "and password."
        )
    return capture


def _open_device(settings: SourceSettings) -> cv2.VideoCapture:
    source = settings.source
    if sys.platform == "linux":
        device = Path(f"/dev/video{int(source)}" if source.isdecimal() else source)
        if not device.exists():
            others = ", ".join(map(str, sorted(Path("/dev").glob("video*")))) or "none"
            raise InputError(f"{device}: no such camera. This computer has {others}.")
        if not os.access(device, os.R_OK | os.W_OK):
            raise InputError(f"{device}: permission denied. Add your user to the group video.")
        capture = cv2.VideoCapture(str(device.resolve()), cv2.CAP_V4L2)
    else:
        capture = cv2.VideoCapture(int(source)) if source.isdecimal() else cv2.VideoCapture(source)
    if not capture.isOpened():
        raise InputError(f"{source}: not a camera, or another program is using it.")
    if settings.width * settings.height > 640 * 480:
        # USB 2 carries larger frames at full rate only if they are compressed.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    wishes = {
        cv2.CAP_PROP_FRAME_WIDTH: settings.width,
        cv2.CAP_PROP_FRAME_HEIGHT: settings.height,
        cv2.CAP_PROP_FPS: settings.rate,
    }
    for key, value in wishes.items():
        capture.set(key, value)
    return capture
