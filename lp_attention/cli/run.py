"""`lp_attention run`: the whole loop on a camera or a recording, with the software fovea."""

from __future__ import annotations

import argparse
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm

from lp_attention.attention import Attention, Result
from lp_attention.cli.options import add_settings_options, read_settings, user_path
from lp_attention.cli.outputs import Outputs
from lp_attention.cli.tally import Tally
from lp_attention.core.errors import InputError
from lp_attention.core.secrets import scrubbed
from lp_attention.media.replay import Instruction, Joints, Odometry, Picture, Replay, Silence
from lp_attention.media.sources import open_source, reads_file
from lp_attention.media.video_writer import SUFFIXES

_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a camera's number (0) or device, an rtsp:// or http:// stream, a video, a folder of "
        "frames, a rosbag2 folder, an .mcap or .db3 file, or a ROS 1 .bag",
    )
    parser.add_argument("--topic", default="", help="a bag's camera topic (default: the first)")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    group = parser.add_argument_group("outputs")
    group.add_argument("--show", action="store_true", help="show a window; Q or Escape ends")
    group.add_argument("--json", action="store_true", help="print a JSON line per frame")
    group.add_argument(
        "--video",
        type=user_path,
        metavar="FILE",
        help=f"write an annotated {' or '.join(SUFFIXES)}",
    )
    group.add_argument("--overwrite", action="store_true", help="replace an existing --video file")
    group.add_argument(
        "--bag", type=user_path, metavar="DIR", help="write the results as a new bag"
    )
    group = parser.add_argument_group("pictures")
    group.add_argument(
        "--debug", action="store_true", help="also draw the fovea, spots, candidates and eyes"
    )
    group.add_argument(
        "--panel", action="store_true", help="as --debug, beside the cortical and retinal views"
    )
    add_settings_options(parser)


def run(args: argparse.Namespace) -> int:
    settings = read_settings(args).updated({"head.command": "none"})
    _check_outputs(args)
    attention, tally = Attention(settings), Tally()
    failure: InputError | OSError | None = None
    with ExitStack() as stack:
        replay = stack.enter_context(open_source(args.source, settings, _note, topic=args.topic))
        interrupted = stack.enter_context(_deferred_interrupt())
        outputs = Outputs(args, replay, stack, lambda: bool(interrupted))
        stack.callback(outputs.finish, attention.gaze.finish)
        try:
            for picture, result in _follow(attention, replay, outputs, quiet=args.quiet):
                outputs.open()
                tally.add(picture, result)
                outputs.add(picture, result, attention.gaze.attended_id)
        except (InputError, OSError) as error:
            if not tally.frames:
                raise
            # What was written before a bag turned out to be damaged, or a pipe closed, is kept.
            failure = error
    if isinstance(failure, OSError):
        raise failure
    if not args.json:
        print(tally.table())
    if not args.quiet:
        _note(tally.summary())
    if failure:
        raise failure
    return 128 + interrupted[0] if interrupted else 0


def _follow(
    attention: Attention, replay: Replay, outputs: Outputs, *, quiet: bool
) -> Iterator[tuple[Picture, Result]]:
    # A log file gets a line now and then, and a short run gets none.
    pace = 0.2 if sys.stderr.isatty() else 5.0
    total = replay.length or None
    refused: set[str] = set()
    with tqdm(
        total=total, unit=" frames", disable=quiet, leave=False, delay=pace, mininterval=pace
    ) as progress:
        for event in replay.events:
            if isinstance(event, Joints):
                attention.gaze.add_joints(*event)
            elif isinstance(event, Odometry):
                attention.gaze.add_odometry(*event)
            elif isinstance(event, Silence):
                outputs.add_events(attention.gaze.expire(event.now), event.now)
            elif isinstance(event, Instruction):
                try:
                    event.apply(attention.gaze)
                except InputError as error:
                    if event.topic not in refused:
                        _note(f"{event.topic}: {error} Further refusals are not shown.")
                    refused.add(event.topic)
            else:
                yield event, _step(attention, event)
                progress.update()
            if outputs.ended():
                return


def _step(attention: Attention, picture: Picture) -> Result:
    (pixels, rgb), stamp, now = picture.frame, picture.stamp_ns / 1e9, picture.time_ns / 1e9
    depth = picture.depth and picture.depth.image
    return attention.step(pixels, stamp, camera=picture.camera, rgb=rgb, now=now, depth=depth)


def _check_outputs(args: argparse.Namespace) -> None:
    """Refuse, before any work is done, what would replace the user's files."""
    if args.panel and not (args.video or args.show):
        raise InputError("--panel changes the pictures. Add --show or --video FILE.")
    if args.debug and not (args.video or args.show or args.bag):
        raise InputError("--debug changes the pictures. Add --show or --video FILE.")
    if args.video and args.video.exists():
        if args.video.is_dir() or reads_file(args.source, args.video):
            raise InputError(
                f"{args.video} is the input, a part of it, or a folder. Choose another name."
            )
        if not args.overwrite:
            raise InputError(f"{args.video} exists. Choose another name, or add --overwrite.")


def _note(message: str) -> None:
    tqdm.write(f"lp_attention: {scrubbed(message)}", file=sys.stderr)


@contextmanager
def _deferred_interrupt() -> Iterator[list[int]]:
    """Collect Ctrl-C, `kill` and a closed terminal, so that the run ends with its outputs whole."""
    received: list[int] = []
    with ExitStack() as stack:
        for number in (getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)):
            if number == signal.SIGINT or signal.getsignal(number) is not signal.SIG_IGN:
                previous = signal.signal(number, lambda number, _: received.append(number))
                stack.callback(signal.signal, number, previous)
        yield received
