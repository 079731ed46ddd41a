"""`lp_attention demo`: a simulated head finds faces, with each node in a process of its own."""

from __future__ import annotations

import argparse
import math
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.media.video_writer import VideoWriter
from lp_attention.ros.interface import PIPELINE
from lp_attention.ros.nodes.spectator import SpectatorNode
from lp_attention.ros.runtime import children
from lp_attention.ros.runtime.process import Process, running
from lp_attention.ros.settings import OWN_TOPICS

_RATE = 10.0
_PATIENCE = 40.0
"""Seconds without a picture after which the demo gives up."""
_LOOKED_AT_DEG = 3.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("out/demo.gif"),
        metavar="FILE",
        help="the animation, as .gif, .mp4, .avi or .webm (default: %(default)s)",
    )
    parser.add_argument("--seconds", type=float, default=12.0, help="its length (default: 12)")
    parser.add_argument("--photos", type=Path, metavar="DIR", help="photos of people to look at")
    parser.add_argument("--record", type=Path, metavar="BAG", help="also record an mcap bag")
    parser.epilog = "Parameters may follow --ros-args, such as -p sim.people:=5 -p mode:=track."


def run(args: argparse.Namespace) -> int:
    if not 0 < args.seconds < math.inf:
        raise InputError(f"--seconds must be above 0, not {args.seconds}.")
    # Whatever else is running, the demo can neither hear it nor command it.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ.setdefault("ROS_DOMAIN_ID", str(30 + os.getpid() % 70))
    ros_args = _ros_args(args)
    args.output.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        film = _Film(stack.enter_context(VideoWriter(args.output, _RATE)))
        process = stack.enter_context(running(lambda: [SpectatorNode(film.add)], ros_args))
        spectator: Any = process.nodes[0]
        nodes: dict[str, subprocess.Popen[Any]] = {}
        stack.callback(children.stop, nodes.values())
        print("Starting the nodes over ROS 2 ...", flush=True)
        for name in ("view", *PIPELINE, *["recorder"] * bool(args.record)):
            nodes[name] = children.start(name, ros_args)
        # The head comes last, so that the animation shows its first move.
        _watch(process, nodes, film, lambda: set(nodes) <= set(spectator.reports))
        if not process.interrupted:
            nodes["sim_head"] = children.start("sim_head", ros_args)
        _watch(process, nodes, film, lambda: film.frames >= args.seconds * _RATE)
        if spectator.error:
            raise spectator.error
        if process.interrupted and not film.frames:
            raise KeyboardInterrupt
    print(*_summary(spectator), f"Wrote {args.output}.", sep="\n")
    return 0


class _Film:
    """Keeps the animation in real time, however unevenly its pictures come."""

    def __init__(self, video: VideoWriter) -> None:
        self._video, self.frames = video, 0
        self.added_at = time.monotonic()

    def add(self, panel: Pixels, elapsed: float) -> None:
        self.added_at = time.monotonic()
        while self.frames <= round(elapsed * _RATE):
            self._video.write(panel)
            self.frames += 1


def _ros_args(args: argparse.Namespace) -> list[str]:
    paths = {"sim.photos": args.photos, "record.path": args.record}
    fixed = {**OWN_TOPICS, **{name: str(path) for name, path in paths.items() if path}}
    words = ["--ros-args", "--log-level", "error", "-p", f"view.rate:={_RATE}"]
    words += ["-r", f"__ns:=/lp_demo_{os.getpid()}", "-r", "/tf:=tf", *args.ros_args, "--ros-args"]
    for name, text in fixed.items():
        quoted = text.replace("'", "''")
        words += ["-p", f"{name}:='{quoted}'"]
    return words


def _watch(
    process: Process,
    nodes: dict[str, subprocess.Popen[Any]],
    film: _Film,
    until: Callable[[], bool],
) -> None:
    def ended() -> list[str]:
        return [name for name, child in nodes.items() if child.poll() is not None]

    def stalled() -> bool:
        return time.monotonic() - film.added_at > _PATIENCE

    process.spin(lambda: until() or bool(ended()) or stalled())
    if process.interrupted:
        return
    if ended():
        raise InputError(f"the demo stopped, because {ended()[0]} did.")
    if stalled():
        raise InputError(
            f"no picture came for {_PATIENCE:.0f} s. Either the machine is overloaded, "
            "or a firewall blocks UDP on the loopback interface."
        )


def _summary(spectator: SpectatorNode) -> Sequence[str]:
    looked_at = sum(error < _LOOKED_AT_DEG for error in spectator.closest)
    turns = ", ".join(f"#{name} at {when:.1f} s" for name, when in spectator.attended.items())
    lines = [
        f"In {spectator.elapsed:.0f} s the head looked at {looked_at} of {len(spectator.closest)} "
        f"people, to within {_LOOKED_AT_DEG:.0f} degrees.",
        f"First turns: {turns or 'none'}.",
    ]
    for name in PIPELINE:
        report = spectator.reports.get(name)
        values = {pair.key: pair.value for pair in report.values} if report else {}
        if cost := values.get("latency median (ms)"):
            lines.append(f"  {name:16}{values['rate (Hz)']:>5} Hz {cost:>6} ms a frame")
    return lines
