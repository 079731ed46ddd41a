"""Reading video files, and writing videos and GIFs a frame at a time."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.core.files import replacing
from lp_attention.media.native import muted
from lp_attention.retina.camera import check_frame_size

DEFAULT_RATE = 30.0
_CODECS = {".mp4": "mp4v", ".mkv": "mp4v", ".mov": "mp4v", ".avi": "MJPG", ".webm": "VP80"}
SUFFIXES = (*_CODECS, ".gif")
# FFmpeg plays any text file as a video of a terminal.
_TEXT_CODEC = cv2.VideoWriter.fourcc(*"ansi")
_QUIET_FFMPEG = "-8"


class VideoReader:
    """A video file. `rate` and `length` are its frames a second and in all, as its header says."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with path.open("rb") as file:
                if not file.read(1):
                    raise InputError(f"{path}: the file is empty.")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from error
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", _QUIET_FFMPEG)
        with muted():
            # An absolute path is never taken for a URL or a pipeline.
            self._capture = capture = cv2.VideoCapture(os.fspath(path.resolve()), cv2.CAP_FFMPEG)
        if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == _TEXT_CODEC:
            raise InputError(f"{path}: not a video or a bag, or it is damaged.")
        width, height = (
            capture.get(cv2.CAP_PROP_FRAME_WIDTH),
            capture.get(cv2.CAP_PROP_FRAME_HEIGHT),
        )
        try:
            check_frame_size(int(width), int(height))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        # Phones record upright video sideways, with a tag that some OpenCV releases ignore.
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate = capture.get(cv2.CAP_PROP_FPS)
        self.rate = rate if 0 < rate < 1000 else DEFAULT_RATE
        self.length = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))

    def __enter__(self) -> VideoReader:
        return self

    def __exit__(self, *_: object) -> None:
        self._capture.release()

    def __iter__(self) -> Iterator[tuple[float, Pixels]]:
        """Each frame in BGR, with its time in seconds. The times always rise."""
        last = -math.inf
        while True:
            found, frame = self._capture.read()
            if not found:
                break
            stamp = max(0.0, self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
            # Raw streams have no times, and some OpenCV releases give 0 for the last frames.
            last = stamp if stamp > last else last + 1 / self.rate
            yield last, frame
        if last < 0:
            raise InputError(f"{self._path}: no frame can be decoded.")


class VideoWriter:
    """Writes BGR frames in the format that the suffix names. Use it in `with`.

    The file appears, or replaces an old one, only if the block completes. Frames are scaled to
    the size of the first, less a pixel where a side is odd.
    """

    def __init__(self, path: Path, rate: float) -> None:
        self._suffix = path.suffix.lower()
        if self._suffix not in SUFFIXES:
            raise InputError(f"{path}: a video's name must end in {', '.join(SUFFIXES)}.")
        self._path, self._rate = path, rate
        self._sink: Any = None
        with ExitStack() as stack:
            try:
                self._draft = stack.enter_context(replacing(path))
                self._draft.touch()
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}.") from error
            self._stack = stack.pop_all()

    def __enter__(self) -> VideoWriter:
        return self

    def __exit__(self, *failure: Any) -> None:
        if self._sink is not None:
            self._sink.release()
        elif failure[0] is None:
            with self._stack:
                raise InputError(f"{self._path}: there was no frame to write.")
        self._stack.__exit__(*failure)

    def write(self, frame: Pixels) -> None:
        """Add a frame."""
        if self._sink is None:
            width, height = (max(2, side - side % 2) for side in frame.shape[1::-1])
            self._size = width, height
            self._sink = self._open()
        width, height = self._size
        if frame.shape[0] - height in (0, 1) and frame.shape[1] - width in (0, 1):
            self._sink.write(frame[:height, :width])
        else:
            self._sink.write(cv2.resize(frame, self._size))

    def _open(self) -> Any:
        if self._suffix == ".gif":
            # Only GIFs need Pillow.
            from lp_attention.media.gif import GifWriter

            return GifWriter(self._draft, self._rate)
        codec = cv2.VideoWriter.fourcc(*_CODECS[self._suffix])
        # MPEG-4 needs a rate that is a ratio of small numbers.
        rate = round(self._rate, 2)
        with muted():
            sink = cv2.VideoWriter(os.fspath(self._draft.resolve()), codec, rate, self._size)
        if not sink.isOpened():
            raise InputError(f"{self._path}: OpenCV cannot write this video. Try .avi or .gif.")
        return sink
