"""Writing files without losing the ones that they replace."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft with the same suffix, which becomes `path` only if the block completes."""
    draft = path.with_name(f".{path.stem[:48]}.{os.getpid()}{path.suffix}")
    try:
        yield draft
        # Network and thinly provisioned disks report that they are full only here.
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
