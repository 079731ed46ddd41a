"""Writing videos and GIFs a frame at a time, each frame at its own time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import cv2

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.core.files import replacing


class _Format(NamedTuple):
    container: str
    codec: str
    options: dict[str, str]
    pixels: str = "yuv420p"


# H.264 plays in browsers and on phones.
_H264 = "libx264", {"preset": "ultrafast", "tune": "zerolatency", "crf": "23"}
_FORMATS = {
    ".mp4": _Format("mp4", *_H264),
    ".mkv": _Format("matroska", *_H264),
    ".mov": _Format("mov", *_H264),
    ".avi": _Format("avi", "mjpeg", {"qmin": "4", "qmax": "4"}, "yuvj420p"),
    ".webm": _Format("webm", "libvpx", {"deadline": "realtime", "cpu-used": "8", "b": "4M"}),
}
SUFFIXES = (*_FORMATS, ".gif")
_BT_601 = 5
_TICK = Fraction(1, 90_000)


class VideoWriter:
    """Writes BGR frames in the format that the suffix names. Use it in `with`.

    The file appears, or replaces an old one, only if the block completes and every write worked.
    Frames are scaled to the size of the first, less a pixel where a side is odd.
    """

    def __init__(self, path: Path, rate: float) -> None:
        self._suffix = path.suffix.lower()
        if self._suffix not in SUFFIXES:
            raise InputError(f"{path}: a video's name must end in {', '.join(SUFFIXES)}.")
        self._path, self._rate = path, rate
        self._encoder: Any = None
        self._first = self._next = 0.0
        self._failure: InputError | None = None
        with self._writing(), ExitStack() as stack:
            self._file = stack.enter_context(replacing(path)).open("wb")
            stack.callback(self._file.close)
            self._stack = stack.pop_all()

    def __enter__(self) -> VideoWriter:
        return self

    def __exit__(self, kind: Any, *details: Any) -> None:
        if kind is not None:
            with suppress(Exception):
                self._encoder.finish(self._next)
            with suppress(OSError):
                self._stack.__exit__(kind, *details)
            return
        with self._writing(), self._stack:
            if self._encoder is None:
                raise InputError(f"{self._path}: there was no frame to write.")
            self._encoder.finish(self._next)
            if self._failure:
                raise self._failure

    def write(self, frame: Pixels, time: float | None = None) -> None:
        """Add a frame that was taken at `time` seconds, or else one period after the last."""
        with self._writing():
            if self._encoder is None:
                width, height = (max(2, side - side % 2) for side in frame.shape[1::-1])
                self._size, self._first = (width, height), time or 0.0
                self._encoder = self._open()
            width, height = self._size
            if frame.shape[0] - height in (0, 1) and frame.shape[1] - width in (0, 1):
                frame = frame[:height, :width]
            else:
                frame = cv2.resize(frame, self._size)
            elapsed = self._next if time is None else time - self._first
            self._encoder.add(frame, elapsed)
            self._next = elapsed + 1 / self._rate

    def _open(self) -> Any:
        if self._suffix == ".gif":
            from lp_attention.media.gif import GifEncoder

            return GifEncoder(self._file)
        return _FFmpegEncoder(self._file, _FORMATS[self._suffix], self._size, self._rate)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # PyAV's errors are not all OSErrors, but all have this.
            if not (cause := getattr(error, "strerror", None)):
                raise
            self._failure = self._failure or InputError(f"{self._path}: {cause}.")
            raise self._failure from error


class _FFmpegEncoder:
    def __init__(self, file: BinaryIO, kind: _Format, size: tuple[int, int], rate: float) -> None:
        # The nodes do without PyAV.
        import av

        self._to_frame = av.VideoFrame.from_numpy_buffer
        self._container: Any = av.open(file, "w", format=kind.container)
        nominal = Fraction(rate).limit_denominator(1001)
        stream = self._stream = self._container.add_stream(kind.codec, nominal, kind.options)
        codec = stream.codec_context
        codec.width, codec.height = size
        # Without this, players take large videos for BT.709.
        codec.pix_fmt, codec.colorspace = kind.pixels, _BT_601
        # An AVI has frames at a fixed rate, or none.
        self._tick = 1 / nominal if kind.container == "avi" else _TICK
        stream.time_base = codec.time_base = self._tick
        self._period, self._last = round(1 / nominal / self._tick), -1

    def add(self, pixels: Pixels, time: float) -> None:
        ticks = round(time / self._tick)
        if ticks < self._last and self._period == 1:
            return
        frame = self._to_frame(cv2.cvtColor(pixels, cv2.COLOR_BGR2YUV_I420), "yuv420p")
        frame.pts = self._last = max(ticks, self._last + 1)
        frame.time_base = self._tick
        self._mux(frame)

    def finish(self, _time: float) -> None:
        with self._container:
            self._mux(None)

    def _mux(self, frame: Any) -> None:
        for packet in self._stream.encode(frame):
            # Only the last frame's duration counts. The others last until the next.
            packet.duration = self._period
            self._container.mux(packet)
