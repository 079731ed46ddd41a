"""Remembering where a head without feedback was sent, from one run to the next."""

from __future__ import annotations

import json
import os
from pathlib import Path
from urllib.parse import quote

from lp_attention.core.geometry import Pair

_RECORD_BYTES = 1024


class LastPosition:
    """A small file for each command topic, rewritten with every command, so a crash loses nothing.

    It names those who received the command. A driver that was restarted since has put its servos
    in their own starting position, so the record is then not believed.
    """

    def __init__(self, topic: str) -> None:
        home = Path(os.environ.get("ROS_HOME") or Path.home() / ".ros").expanduser()
        name = quote(f"{os.environ.get('ROS_DOMAIN_ID') or 0}{topic}", safe="")[-200:]
        self.path = home / "lp_attention" / f"{name}.json"
        self._file: int | None = None

    def read(self, receivers: set[str]) -> Pair | None:
        """The position, if one of these receivers was sent it."""
        try:
            record = json.loads(self.path.read_bytes())
            pan, tilt = map(float, record["position"])
            return (pan, tilt) if receivers.intersection(record["receivers"]) else None
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def write(self, position: Pair, receivers: set[str]) -> None:
        """One write of a fixed length, which is never seen half done. Raises OSError."""
        if self._file is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o644)
        record = json.dumps({"position": position, "receivers": sorted(receivers)[:16]})
        os.pwrite(self._file, record.ljust(_RECORD_BYTES).encode(), 0)

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None
