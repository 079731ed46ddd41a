"""`lp_attention run`: the whole loop on a video or a bag, with the software fovea."""

from __future__ import annotations

import argparse
import json
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tqdm import tqdm

from lp_attention.attention import Attention, Result
from lp_attention.cli.options import add_settings_options, read_settings
from lp_attention.cli.records import box_record
from lp_attention.core.errors import InputError
from lp_attention.media.drawing import draw_panel, draw_view
from lp_attention.media.replay import Joints, Odometry, Picture, Replay, open_replay
from lp_attention.media.video import SUFFIXES, VideoWriter

Output = Callable[[Picture, Result, int], None]
"""Takes a frame, what it gave, and the id of the attended face or 0."""
_WIDEST_VIDEO, _WIDEST_GIF = 1920, 640


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        metavar="VIDEO-OR-BAG",
        help="a video, a rosbag2 folder, an .mcap or .db3 file, or a ROS 1 .bag",
    )
    parser.add_argument("--topic", default="", help="a bag's camera topic (default: the first)")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    group = parser.add_argument_group("outputs")
    group.add_argument("--json", action="store_true", help="print a JSON line per frame")
    group.add_argument(
        "--video", type=Path, metavar="FILE", help=f"write an annotated {' or '.join(SUFFIXES)}"
    )
    group.add_argument(
        "--panel", action="store_true", help="put the cortical and retinal views in the video too"
    )
    group.add_argument("--overwrite", action="store_true", help="replace an existing --video file")
    group.add_argument("--bag", type=Path, metavar="DIR", help="write the results as a new bag")
    add_settings_options(parser)


def run(args: argparse.Namespace) -> int:
    settings = read_settings(args).updated({"head.command": "none"})
    _check_outputs(args)
    attention, tally = Attention(settings), _Tally()
    failure: InputError | None = None
    with ExitStack() as stack:
        replay = stack.enter_context(open_replay(args.source, settings, _note, topic=args.topic))
        interrupted = stack.enter_context(_deferred_interrupt())
        outputs: list[Output] = []
        try:
            for picture, result in _follow(attention, replay, quiet=args.quiet):
                # Outputs open with the first frame, so that a bad input leaves none behind.
                outputs = outputs or [tally.add, *_open_outputs(args, replay.rate, stack)]
                attended = attention.gaze.attended
                for output in outputs:
                    output(picture, result, attended.id if attended else 0)
                if interrupted:
                    break
        except InputError as error:
            if not tally.frames:
                raise
            # What was written before a bag turned out to be damaged is kept.
            failure = error
    if not args.json:
        print(tally.table())
    if not args.quiet:
        _note(tally.summary())
    if failure:
        raise failure
    return 128 + interrupted[0] if interrupted else 0


def _follow(
    attention: Attention, replay: Replay, *, quiet: bool
) -> Iterator[tuple[Picture, Result]]:
    # A log file gets a line now and then, and a short run gets none.
    pace = 0.2 if sys.stderr.isatty() else 5.0
    total = replay.length or None
    with tqdm(
        total=total, unit=" frames", disable=quiet, leave=False, delay=pace, mininterval=pace
    ) as progress:
        for event in replay.events:
            if isinstance(event, Joints):
                attention.gaze.add_joints(*event)
            elif isinstance(event, Odometry):
                attention.gaze.add_odometry(*event)
            else:
                (pixels, rgb), stamp, now = (event.frame, event.stamp_ns / 1e9, event.time_ns / 1e9)
                yield (event, attention.step(pixels, stamp, camera=event.camera, rgb=rgb, now=now))
                progress.update()


def _check_outputs(args: argparse.Namespace) -> None:
    """Refuse, before any work is done, what would replace the user's files."""
    if args.panel and not args.video:
        raise InputError("--panel changes what --video writes. Add --video FILE.")
    if args.video and args.video.exists():
        if args.video.is_dir() or (args.source.exists() and args.video.samefile(args.source)):
            raise InputError(f"{args.video} is the input or a folder. Choose another name.")
        if not args.overwrite:
            raise InputError(f"{args.video} exists. Choose another name, or add --overwrite.")


def _open_outputs(args: argparse.Namespace, rate: float, stack: ExitStack) -> Iterator[Output]:
    if args.video:
        video = stack.enter_context(VideoWriter(args.video, rate))
        widest = _WIDEST_GIF if args.video.suffix.lower() == ".gif" else _WIDEST_VIDEO

        def draw(picture: Picture, result: Result, attended: int) -> None:
            seen = (picture.frame, result.cortex, result.findings.candidates, result.faces)
            if args.panel:
                video.write(draw_panel(*seen, attended=attended))
            else:
                width = min(widest, picture.camera.width)
                video.write(draw_view(*seen, attended=attended, width=width))

        yield draw
    if args.bag:
        from lp_attention.media.bags import BagWriter
        from lp_attention.media.result_bag import write_result

        yield partial(write_result, stack.enter_context(BagWriter(args.bag)))
    if args.json:
        yield _print_json


def _print_json(picture: Picture, result: Result, _attended: int) -> None:
    faces = [
        {
            "id": face.id,
            **box_record(face.x, face.y, face.width, face.height, face.score, face.eyes),
        }
        for face in result.faces
    ]
    print(json.dumps({"stamp": picture.stamp_ns / 1e9, "faces": faces}))


def _note(message: str) -> None:
    tqdm.write(f"lp_attention: {message}", file=sys.stderr)


@contextmanager
def _deferred_interrupt() -> Iterator[list[int]]:
    """Collect Ctrl-C and `kill`, so that the run ends between frames with its outputs whole."""
    received: list[int] = []
    numbers = signal.SIGINT, signal.SIGTERM
    previous = [signal.signal(n, lambda number, _: received.append(number)) for n in numbers]
    try:
        yield received
    finally:
        for number, handler in zip(numbers, previous):
            signal.signal(number, handler)


@dataclass
class _Visit:
    """When a face was in view, in seconds from the first frame."""

    first: float
    last: float
    frames: int = 0
    best_score: float = 0.0


class _Tally:
    """Who was seen, and when."""

    def __init__(self) -> None:
        self.frames = self._first_ns = 0
        self._started = time.perf_counter()
        self._visits: dict[int, _Visit] = {}

    def add(self, picture: Picture, result: Result, _attended: int) -> None:
        if not self.frames:
            self._first_ns = picture.time_ns
        self.frames += 1
        now = (picture.time_ns - self._first_ns) / 1e9
        for face in result.faces:
            visit = self._visits.setdefault(face.id, _Visit(now, now))
            visit.last, visit.frames = now, visit.frames + 1
            visit.best_score = max(visit.best_score, face.score)

    def table(self) -> str:
        rows = [
            f"{number:4} {v.first:9.2f} {v.last:9.2f} {v.frames:7} {v.best_score:11.2f}"
            for number, v in self._visits.items()
        ]
        heading = "  id    from s      to s  frames  best score"
        return "\n".join([heading, *rows]) if rows else "No face was confirmed."

    def summary(self) -> str:
        seconds = time.perf_counter() - self._started
        return f"frames: {self.frames}, faces: {len(self._visits)}, time: {seconds:.1f} s"
