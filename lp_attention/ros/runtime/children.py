"""Running nodes as child processes, where there is no `ros2 launch`."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from typing import Any

PARENT = "LP_ATTENTION_PARENT"
"""The variable that tells a child which process it must not outlive."""
_GRACE = 10.0


def start(executable: str, ros_args: Sequence[str]) -> subprocess.Popen[Any]:
    """Start one of our executables."""
    command = [sys.executable, "-m", "lp_attention.ros", executable, *ros_args]
    return subprocess.Popen(command, env={**os.environ, PARENT: str(os.getpid())})


def orphaned() -> bool:
    """Whether this process was started by `start`, from one that has since been killed."""
    return PARENT in os.environ and os.environ[PARENT] != str(os.getppid())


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
