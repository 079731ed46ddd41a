"""`lp_attention live`: logpolar, detector and gaze_controller in one process."""

from __future__ import annotations

import argparse
from functools import partial

from lp_attention.cli.options import add_settings_options, read_settings
from lp_attention.ros.nodes.live import make_nodes
from lp_attention.ros.runtime.process import running
from lp_attention.ros.settings import NodeSettings, widened


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings_options(parser)
    parser.epilog = "Remappings and parameters may follow --ros-args, and override these options."


def run(args: argparse.Namespace) -> int:
    with running(
        partial(make_nodes, widened(read_settings(args, NodeSettings()))), args.ros_args
    ) as process:
        process.spin()
    return 0
