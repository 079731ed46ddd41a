"""`lp_attention reference`: print the reference of nodes, topics and parameters."""

from __future__ import annotations

import argparse

from lp_attention.ros.reference import reference


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "docs/reference.md is this command's output."


def run(args: argparse.Namespace) -> int:
    print(reference(), end="")
    return 0
