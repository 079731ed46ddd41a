"""Keeping C libraries' complaints off the terminal, where a command names the cause itself."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr

_STDERR = 2


@contextmanager
def muted() -> Iterator[None]:
    """Discard what C libraries write to standard error. What Python writes there still shows."""
    with ExitStack() as stack:
        terminal = os.fdopen(os.dup(_STDERR), "w", buffering=1, errors="backslashreplace")
        stack.enter_context(terminal)
        if sys.stderr is sys.__stderr__:
            stack.enter_context(redirect_stderr(terminal))
        stack.callback(os.dup2, terminal.fileno(), _STDERR)
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), _STDERR)
        yield
