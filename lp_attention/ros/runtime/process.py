"""Running nodes in a process: start, spin, and stop cleanly."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from lp_attention.core.errors import InputError
from lp_attention.ros.runtime.arguments import normalised
from lp_attention.ros.runtime.node import BaseNode, cause_of
from lp_attention.ros.runtime.transport import keep_freed_memory, large_frame_profile

try:
    from rclpy.experimental import EventsExecutor as Executor
except ImportError:
    Executor = SingleThreadedExecutor

_WAKE_EVERY = 0.1


class Process:
    """Nodes that share one thread."""

    def __init__(self) -> None:
        self.nodes: Sequence[BaseNode] = ()
        self.interrupted = False
        self._executor: Any = None

    def spin(self, until: Callable[[], bool] = lambda: False) -> None:
        """Work until a signal comes, a node has finished, or the condition holds."""
        if self._executor is None:
            self._executor = Executor()
            for node in self.nodes:
                self._executor.add_node(node)
            # Timers that start together wake the process once for all of them.
            for timer in (each for node in self.nodes for each in node.timers):
                if not timer.is_canceled():
                    timer.reset()
        while not (self.interrupted or any(node.finished for node in self.nodes) or until()):
            try:
                self._executor.spin_once(_WAKE_EVERY)
            except (UnicodeDecodeError, RuntimeError) as error:
                # rclpy raises these while it takes a message, before any callback of ours runs.
                self.nodes[0].complain("ROS", f"a message could not be read: {cause_of(error)}")

    def _interrupt(self, *_: object) -> None:
        self.interrupted = True


@contextmanager
def running(
    make_nodes: Callable[[], Sequence[BaseNode]],
    ros_args: Sequence[str],
    *,
    sends_frames: bool = False,
) -> Iterator[Process]:
    """Start ROS and the nodes. However the block ends, they are stopped while ROS still works."""
    process = Process()
    with ExitStack() as stack:
        # rclpy's own handlers shut ROS down at once, and then no brake could be sent.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, process._interrupt)
                # ros2 launch repeats the terminal's Ctrl-C, which must not spoil the exit.
                stack.callback(signal.signal, number, signal.SIG_IGN)
        keep_freed_memory()
        with (
            TemporaryDirectory() as name,
            large_frame_profile(Path(name), sends_frames=sends_frames),
        ):
            _init(normalised(ros_args, Path(name)))
            stack.callback(rclpy.try_shutdown)
            process.nodes = make_nodes()
        for node in process.nodes:
            stack.callback(node.destroy_node)
            stack.callback(node.stop)
        # A full collection of all that was imported would take longer than a frame.
        gc.freeze()
        yield process


def _init(ros_args: list[str]) -> None:
    # ROS from PyPI lives in the virtual environment, and has no setup file to say so.
    if Path(sys.prefix, "share", "ament_index").is_dir():
        os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)
    try:
        rclpy.init(args=["lp_attention", *ros_args], signal_handler_options=SignalHandlerOptions.NO)
    except (RuntimeError, ValueError) as error:
        raise InputError(f"ROS cannot start: {cause_of(error)}") from error
