"""Whatever a user names as a source: a camera, a stream, a video, a folder of frames or a bag."""

from __future__ import annotations

import os
import time
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.core.secrets import without_secrets
from lp_attention.media import images
from lp_attention.media.bag_files import is_bag
from lp_attention.media.live_camera import Connect, LiveCamera, camera_frames, is_camera
from lp_attention.media.replay import Picture, Replay, Silence
from lp_attention.media.video import Note, VideoReader
from lp_attention.retina.calibration import Calibration
from lp_attention.retina.encodings import Frame, refuse_tiny
from lp_attention.settings import Settings, SourceSettings

Timed = tuple[float, Pixels]
"""Seconds, and a BGR frame."""
_IDLE_EVERY = 0.1
_CATCH_UP = 0.25
"""Seconds by which playing may fall behind and then catch up."""


@contextmanager
def open_source(
    source: str | Path, settings: Settings, note: Note, *, topic: str = ""
) -> Iterator[Replay]:
    """Open a source in `with`. `topic` names the camera in a bag that has several."""
    wanted = replace(settings.source, source=str(source))
    live = is_camera(wanted.source)
    if not live and is_bag(path := source_path(wanted.source)):
        # Only bags need rosbags.
        from lp_attention.media.bag_replay import replay_bag
        from lp_attention.media.bags import Bag

        with Bag(path) as bag:
            yield replay_bag(bag, settings, note, topic)
    elif topic:
        raise InputError(
            f"{without_secrets(wanted.source)}: only bags have topics. Leave out --topic."
        )
    elif live:
        with closing(LiveCamera(partial(camera_frames, wanted))) as camera:
            yield Replay(_pictures(_newest(camera, note), settings), wanted.rate, 0, live=True)
    else:
        with _open_frames(wanted, note) as (frames, rate, length), ThreadPoolExecutor(1) as reader:
            yield Replay(_pictures(_read_ahead(iter(frames), reader), settings), rate, length)


def source_path(source: str) -> Path:
    """The file or folder that a source other than a camera names."""
    # Unlike Path's, this leaves the name of an unknown user as it is.
    path = Path(os.path.expanduser(source))  # noqa: PTH111
    shown = without_secrets(source)
    if (shown != source or "://" in source) and not os.path.lexists(path):
        raise InputError(f"{shown}: no such file. A stream's URL starts with rtsp:// or http://.")
    return path


def reads_file(source: str, file: Path) -> bool:
    """Whether an existing file is a source or a part of it, under whichever name."""
    if is_camera(source):
        return False
    path = source_path(source)
    parts = images.visible_files(path) if path.is_dir() else [path]
    return any(part.exists() and file.samefile(part) for part in parts)


def connector(settings: SourceSettings) -> Connect:
    """What opens a source for a `LiveCamera`. A video or a folder plays in real time, in a loop."""
    if is_camera(settings.source):
        return partial(camera_frames, settings)

    def play() -> Generator[Pixels, None, None]:
        pace, start = Pace(), 0.0
        while True:
            with _open_frames(settings, lambda _: None) as (frames, rate, _):
                for stamp, pixels in frames:
                    time.sleep(pace.wait(start + stamp))
                    yield pixels
            start += stamp + 1 / rate

    return play


class Pace:
    """Times a recording so that it plays at its own speed."""

    def __init__(self) -> None:
        self._start = -float("inf")

    def wait(self, stamp: float) -> float:
        """Seconds until the frame at `stamp` is due."""
        now = time.monotonic()
        if self._start + stamp < now - _CATCH_UP:
            self._start = now - stamp
        return max(0.0, self._start + stamp - now)


@contextmanager
def _open_frames(
    settings: SourceSettings, note: Note
) -> Iterator[tuple[Iterable[Timed], float, int]]:
    """The frames of a video or a folder, their rate, and how many there are."""
    path = source_path(settings.source)
    if path.is_dir():
        folder = images.ImageFolder(path)
        if not folder.paths:
            raise InputError(f"{path}: the folder holds neither images nor a bag.")
        yield _folder_frames(folder, settings.rate, note), settings.rate, len(folder.paths)
    elif path.suffix.lower() in images.SUFFIXES - {".gif"} and path.is_file():
        raise InputError(f"{path}: not a video or a bag. For an image, use lp_attention detect.")
    else:
        with VideoReader(path, note) as video:
            yield _video_frames(video, path, note), video.rate, video.length


def _read_ahead(frames: Iterator[Timed], reader: Executor) -> Iterator[Timed]:
    """Decode and convert the next frame while this one is being searched."""
    coming = reader.submit(next, frames, None)
    while timed := coming.result():
        coming = reader.submit(next, frames, None)
        yield timed


def _video_frames(video: VideoReader, path: Path, note: Note) -> Iterator[Timed]:
    """A video's size may change part of the way through."""
    used, skipped = 0, ""
    for stamp, pixels in video:
        try:
            refuse_tiny(*pixels.shape[1::-1])
        except InputError as error:
            skipped = skipped or f"{path}: at {stamp:.2f} s, {error}"
        else:
            used += 1
            yield stamp, pixels
    if not used:
        raise InputError(skipped)
    if skipped:
        note(f"{skipped} Such frames were skipped.")


def _folder_frames(folder: images.ImageFolder, rate: float, note: Note) -> Iterator[Timed]:
    numbers = {path: number for number, path in enumerate(folder.paths)}
    for path, pixels in folder.read():
        try:
            refuse_tiny(*pixels.shape[1::-1])
        except InputError as error:
            folder.skipped[path] = f"{path}: {error}"
        else:
            yield numbers[path] / rate, pixels
    problems = [folder.skipped[path] for path in folder.paths if path in folder.skipped]
    if len(problems) == len(folder.paths):
        raise InputError(problems[0])
    if problems:
        note(f"skipped {len(problems)} images. The first was {problems[0]}")


def _newest(camera: LiveCamera, note: Note) -> Iterator[Timed | Silence]:
    """Frames under their Unix times. A camera that has never worked is an error."""
    epoch, connected, reported = time.time() - time.monotonic(), False, False
    while True:
        if shot := camera.take(_IDLE_EVERY):
            if reported:
                note("the camera is back.")
            connected, reported = True, False
        elif (problem := camera.problem) and not reported:
            if not connected:
                raise InputError(problem)
            note(f"{problem} Trying again.")
            reported = True
        yield (epoch + shot.arrived, shot.pixels) if shot else Silence(epoch + time.monotonic())


def _pictures(frames: Iterable[Timed | Silence], settings: Settings) -> Iterator[Picture | Silence]:
    calibration = Calibration(settings.camera)
    for timed in frames:
        if isinstance(timed, Silence):
            yield timed
        else:
            stamp_ns, pixels = round(timed[0] * 1e9), timed[1]
            yield Picture(
                Frame(pixels), calibration.camera(*pixels.shape[1::-1]), stamp_ns, stamp_ns
            )
