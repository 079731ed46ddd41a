"""Remembering where a head without feedback was sent, from one run to the next."""

from __future__ import annotations

import json
import os
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from lp_attention.ros.heads.drivers import Listeners

_RECORD_BYTES = 4096


class Record(NamedTuple):
    """The last command, and who received it."""

    position: list[float | None]
    """Pan and tilt. None is not known."""
    drivers: list[Listeners]
    """For each command topic."""
    duration: float = 0.0
    until: float = 0.0
    """Seconds that the movement takes, and when it ends on the machine's monotonic clock."""


class LastPosition:
    """A small file for each command topic, rewritten before each command, so a crash loses nothing.

    A write that fails leaves the file out of date. A mark in the temporary folder then says so.
    """

    def __init__(self, topic: str) -> None:
        home = Path(os.environ.get("ROS_HOME") or Path.home() / ".ros").expanduser()
        name = quote(f"{os.environ.get('ROS_DOMAIN_ID') or 0}{topic}", safe="")[-200:]
        self.path = home / "lp_attention" / f"{name}.json"
        self._mark = f"lp_attention-{zlib.crc32(os.fsencode(self.path)):08x}.unsaved"
        self._marked = True

    def read(self) -> Record | None:
        """The record, or None if there has never been one. ValueError if it cannot be trusted."""
        try:
            if Path(tempfile.gettempdir(), self._mark).exists():
                raise ValueError("an earlier run could not write it")
            with self.path.open("rb") as file:
                stored = json.loads(file.read(_RECORD_BYTES))
            if "receivers" in stored:
                # The first release kept only ids.
                pan, tilt = map(float, stored["position"])
                return Record([pan, tilt], [dict.fromkeys(map(str, stored["receivers"]), "")])
            if stored["check"] != _checksum(stored["record"]):
                raise ValueError("its checksum is wrong")
            return Record(*stored["record"])
        except FileNotFoundError:
            return None
        except (OSError, LookupError, TypeError, RecursionError) as error:
            raise ValueError(str(error)) from error

    def write(self, record: Record) -> None:
        """One write of a fixed length, which is never seen half done. Raises OSError."""
        text = json.dumps({"record": record, "check": _checksum(record)}).ljust(_RECORD_BYTES)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with os.fdopen(os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o644), "wb") as file:
                file.write(text.encode())
        except OSError:
            self._marked = True
            with suppress(OSError):
                Path(tempfile.gettempdir(), self._mark).open("x").close()
            raise
        if self._marked:
            self._marked = False
            with suppress(OSError):
                Path(tempfile.gettempdir(), self._mark).unlink()


def _checksum(record: object) -> int:
    return zlib.crc32(json.dumps(record).encode())
