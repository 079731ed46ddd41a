"""Running nodes as child processes, where there is no `ros2 launch`."""

from __future__ import annotations

import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from typing import Any

_GRACE = 10.0


def start(executable: str, ros_args: Sequence[str], **options: Any) -> subprocess.Popen[Any]:
    """Start one of our executables. The options are those of `subprocess.Popen`."""
    command = [sys.executable, "-m", "lp_attention.ros", executable, *ros_args]
    return subprocess.Popen(command, **options)


def stop(children: Iterable[subprocess.Popen[Any]]) -> None:
    """Interrupt them all, and wait. One that does not stop is killed."""
    running = [child for child in children if child.poll() is None]
    for child in running:
        child.send_signal(signal.SIGINT)
    for child in running:
        try:
            child.wait(_GRACE)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
