"""The executables of `ros2 run`. Outside a workspace: `python -m lp_attention.ros NAME`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module

from lp_attention.core.errors import InputError
from lp_attention.core.threads import use_one_thread
from lp_attention.ros.runtime.children import orphaned

EXECUTABLES = (
    "logpolar",
    "detector",
    "gaze_controller",
    "live",
    "view",
    "sim_head",
    "bag_player",
    "recorder",
)
_SEND_FRAMES = ("view", "sim_head", "bag_player")


def main(name: str, ros_args: Sequence[str] | None = None) -> int:
    """Run an executable until it is interrupted or finishes, and return its exit status."""
    arguments = sys.argv[1:] if ros_args is None else ros_args
    if arguments and arguments[0] != "--ros-args":
        print(f"usage: {name} [--ros-args -p NAME:=VALUE -r TOPIC:=TOPIC ...]")
        print("`lp_attention reference` lists the topics and parameters.")
        return 0 if arguments[0] in ("-h", "--help") else 2
    try:
        use_one_thread()
        from lp_attention.ros.runtime.process import running

        make_nodes = import_module(f"lp_attention.ros.nodes.{name}").make_nodes
        with running(make_nodes, arguments, sends_frames=name in _SEND_FRAMES) as process:
            process.spin(orphaned)
        failure = next((node.failure for node in process.nodes if node.failure), None)
    except (InputError, ModuleNotFoundError) as error:
        failure = str(error)
    except KeyboardInterrupt:
        return 0
    if failure:
        print(f"{name}:", *failure.splitlines(), file=sys.stderr)
    return int(bool(failure))


logpolar, detector, gaze_controller, live, view, sim_head, bag_player, recorder = (
    partial(main, name) for name in EXECUTABLES
)
