"""Reading video files, with their true times and past any damage."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.retina.camera import check_frame_size

Note = Callable[[str], None]
"""Tells the user something that does not stop the work."""
DEFAULT_RATE = 30.0
# FFmpeg plays any text file as a video of a terminal.
_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")
_TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}
_MOST_THREADS = 4
"""Each decoding thread holds frames of its own."""
_SKIPPED_BYTES = 4096
"""More than a container puts between two packets."""
_REORDERED_FRAMES = 16
_READ_ERRORS_IN_A_ROW = 100


class VideoReader:
    """A video file. Use it in `with`. `note` hears of any damage.

    `rate` and `length` are its mean frames a second and its frames in all, as its header says.
    """

    def __init__(self, path: Path, note: Note = lambda _: None) -> None:
        # The nodes do without PyAV.
        import av

        self._path, self._note = path, note
        with ExitStack() as stack:
            try:
                # Opened here, a name is never taken for a URL or a pattern.
                file = stack.enter_context(path.open("rb"))
                if not file.peek(1):
                    raise InputError(f"{path}: the file is empty.")
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}.") from error
            unreadable = InputError(f"{path}: not a video or a bag, or it is damaged.")
            # Before release 19, PyAV refuses a title that is not UTF-8.
            lenient = (
                {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
            )
            try:
                container = stack.enter_context(av.open(file, "r", **lenient))
            except (av.FFmpegError, OSError) as error:
                raise unreadable from error
            self._container: Any = container
            stream = self._stream = self._container.streams.best("video")
            if not stream or not stream.codec_context or stream.codec_context.name in _TEXT_CODECS:
                raise unreadable
            codec = stream.codec_context
            self._check_size(codec.width or 1, codec.height or 1)
            self._stack = stack.pop_all()
        codec.thread_type, codec.thread_count = "AUTO", min(_MOST_THREADS, _usable_cores())
        rates = (stream.average_rate, stream.guessed_rate)
        self.rate = next((float(rate) for rate in rates if rate and rate < 1000), DEFAULT_RATE)
        self._start = float((stream.start_time or 0) * stream.time_base)
        self._duration = (self._container.duration or 0) / av.time_base
        self.length = stream.frames or round(self._duration * self.rate)
        self._packets, self._reached = 0, 0.0
        """The video's packets so far, and the seconds that any stream has reached."""
        self._damage = _Damage(lambda text: note(f"{path} is damaged: {text}"), self.rate)

    def __enter__(self) -> VideoReader:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def __iter__(self) -> Iterator[tuple[float, Pixels]]:
        """Each frame, upright, in square BGR pixels, with its time in seconds, which rises."""
        from av.video.reformatter import VideoReformatter

        last, converter = -math.inf, VideoReformatter()
        for frame in self._frames():
            width, height = square_size(frame.width, frame.height, self._stream.sample_aspect_ratio)
            self._check_size(width, height)
            # Raw streams have no times.
            stamp = 0.0 if frame.pts is None else max(0.0, frame.time - self._start)
            last = stamp if stamp > last else last + 1 / self.rate
            self._damage.add_frame(last)
            if frame.is_corrupt:
                self._damage.add_error()
            pixels = converter.reformat(frame, width, height, "bgr24").to_ndarray()
            # Phones record upright video sideways, with a tag that says how to turn it.
            turn = _TURNS.get(frame.rotation % 360)
            yield last, pixels if turn is None else cv2.rotate(pixels, turn)
        if last < 0:
            raise InputError(f"{self._path}: no frame can be decoded.")
        # FFmpeg shortens a cut AVI's duration, but not its count of frames.
        promised = self._duration
        if self._packets < self._stream.frames:
            promised = max(promised, self.length / self.rate)
        if max(last, self._reached) < 0.99 * promised - max(0.5, self._damage.longest_gap):
            self._note(f"{self._path} is cut short: it ends at {last:.1f} s of {promised:.1f}.")
        elif self._damage.pending:
            self._damage.report()

    def _frames(self) -> Iterator[Any]:
        import av

        for packet in self._demux():
            self._packets += packet is not None
            # A decoder that has failed on one of its last packets may still hold others.
            for _ in range(1 if packet else _MOST_THREADS):
                try:
                    yield from self._stream.decode(packet)
                    break
                except av.EOFError:
                    return
                except av.FFmpegError:
                    self._damage.add_error()

    def _demux(self) -> Iterator[Any]:
        """The video's packets, and then None, which empties the decoder."""
        import av

        end, errors = math.inf, 0
        while errors < _READ_ERRORS_IN_A_ROW:
            try:
                for packet in self._container.demux():
                    if not packet.size:
                        continue
                    if packet.pts is not None:
                        ends = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                        self._reached = max(self._reached, ends - self._start)
                    if packet.pos is not None:
                        # Matroska and AVI look for the next good packet without a word.
                        if packet.pos - end > _SKIPPED_BYTES + packet.size // 8:
                            self._damage.add_skip()
                        end = packet.pos + packet.size
                    if packet.stream_index == self._stream.index:
                        errors = 0
                        yield packet
                break
            except av.FFmpegError:
                errors += 1
                self._damage.add_error()
        yield None

    def _check_size(self, width: int, height: int) -> None:
        try:
            check_frame_size(width, height)
        except InputError as error:
            raise InputError(f"{self._path}: {error}") from error


def square_size(width: int, height: int, aspect: float | None) -> tuple[int, int]:
    """The size at which pixels that are `aspect` times as wide as high are square, none lost."""
    if not aspect or aspect < 0:
        return width, height
    return (round(width * aspect), height) if aspect > 1 else (width, round(height / aspect))


class _Damage:
    """Names the gap that follows an error. A gap alone may be a variable frame rate."""

    def __init__(self, note: Note, rate: float) -> None:
        self._note, self._period = note, 1 / rate
        self._last = self._error_at = self.longest_gap = 0.0
        self._frames_to_watch = 0
        self.pending = False
        """Whether an error has not been reported yet."""

    def add_skip(self) -> None:
        self._frames_to_watch = _REORDERED_FRAMES

    def add_error(self) -> None:
        if not self.pending:
            self.pending, self._error_at = True, self._last
        self.add_skip()

    def add_frame(self, stamp: float) -> None:
        gap = stamp - self._last
        if not self._frames_to_watch:
            self.longest_gap = max(self.longest_gap, gap)
        elif gap > 1.5 * max(self._period, self.longest_gap):
            self._note(f"there is a gap from {self._last:.2f} s to {stamp:.2f} s.")
            self.pending = False
        self._last, self._frames_to_watch = stamp, max(0, self._frames_to_watch - 1)
        if self.pending and not self._frames_to_watch:
            self.report()

    def report(self) -> None:
        self._note(f"frames near {self._error_at:.2f} s are spoilt or lost.")
        self.pending = False


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
