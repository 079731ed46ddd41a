"""The `lp_attention` command. Only the module of the chosen subcommand is imported."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple, NoReturn

from lp_attention.cli.native import muted
from lp_attention.core.errors import InputError
from lp_attention.core.secrets import scrubbed
from lp_attention.core.threads import use_one_thread


class Command(NamedTuple):
    """A subcommand. Its module in this package has `add_arguments(parser)` and `run(args)`."""

    summary: str
    takes_ros_args: bool = False
    """Whether `--ros-args` and all that follows go to `args.ros_args`, unparsed."""
    one_thread: bool = True
    decodes: bool = False
    """Whether it reads users' pictures, of which C libraries would complain on the terminal."""


COMMANDS = {
    "demo": Command("watch a simulated head find faces, over real ROS 2", takes_ros_args=True),
    "live": Command("run logpolar, detector and gaze_controller", takes_ros_args=True),
    "calibrate": Command("measure a head and its camera; write a profile", takes_ros_args=True),
    "detect": Command("find the faces in photos", decodes=True),
    "run": Command("follow people on a camera, or in a video or a bag, without ROS", decodes=True),
    "train": Command("make models of any object from crops and backgrounds", decodes=True),
    "reproduce": Command("run the experiments of both papers"),
    "train-faces": Command("retrain the shipped face models", one_thread=False),
    "benchmark": Command("measure the detector beside its peers"),
    "scenarios": Command("measure gaze in the simulator's scenarios"),
    "reference": Command("print the reference of nodes, topics and parameters"),
}
_EXTRAS = {
    "rclpy": "ros",
    "skimage": "figures",
    "matplotlib": "figures",
    "torch": "train",
    "onnxruntime": "onnx",
}
_PACKAGES = {
    "rosbags": ("bags need", "rosbags"),
    "mcap": ("a bag that is cut short needs", "mcap"),
    "av": ("videos need", "av"),
    "pygame": ("--show needs", "pygame-ce"),
    "PIL": ("image files need", "pillow"),
}
"""pip installs these with us, but a ROS workspace may lack them."""
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(scrubbed(message))


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file's name need not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except InputError as error:
        return complain(str(error))
    except ModuleNotFoundError as error:
        return complain(_missing(error))
    except BrokenPipeError:
        # Python flushes again on exit, and would report the closed pipe then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        return complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status


def complain(message: str) -> int:
    """Say what went wrong in one line on standard error, and return the status for it."""
    print("lp_attention:", *scrubbed(message).splitlines(), file=sys.stderr)
    return 1


def _dispatch(words: list[str]) -> int:
    parser = _Parser(
        prog="lp_attention",
        description="Find faces with a log-polar retina, and turn a robot head to look at them.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND")
    parsers = {
        name: choices.add_parser(name, help=command.summary, description=command.summary)
        for name, command in COMMANDS.items()
    }
    if not words or words[0] not in COMMANDS:
        if not parser.parse_args(words).version:
            parser.print_help(sys.stderr)
            return 2
        from importlib.metadata import version

        print("lp_attention", version("lp_attention"))
        return 0

    name, *words = words
    if COMMANDS[name].one_thread:
        use_one_thread()
    module = importlib.import_module(f"{__package__}.{name.replace('-', '_')}")
    module.add_arguments(parsers[name])
    has_ros_args = COMMANDS[name].takes_ros_args and "--ros-args" in words
    ours = words.index("--ros-args") if has_ros_args else len(words)
    args = parsers[name].parse_args(words[:ours])
    args.ros_args = words[ours:]
    with muted() if COMMANDS[name].decodes else nullcontext():
        return module.run(args)


def _missing(error: ModuleNotFoundError) -> str:
    """How to get a package that only some commands need."""
    package = (error.name or "").partition(".")[0]
    if package in _PACKAGES:
        subject, name = _PACKAGES[package]
        return f"{subject} the {name} package. Run pip install {name}."
    extra = "ros" if package.endswith(("_msgs", "_srvs", "_interfaces")) else _EXTRAS.get(package)
    if extra is None:
        raise error
    ros = "Source your ROS 2 setup file, or without ROS, run" if extra == "ros" else "Run"
    return f"this needs {package}. {ros} pip install '.[{extra}]' in lp_attention's folder."
