"""What a node says of itself on /diagnostics."""

from __future__ import annotations

import statistics
import time
from collections import deque
from typing import NamedTuple

_SILENT_AFTER = 1.5
_LONGEST_DROP = 1.0
"""Seconds. A longer gap between stamps is a pause, and not frames that were lost."""


class Health(NamedTuple):
    """A problem in one line, or nothing if all is well, and figures by name."""

    problem: str
    values: dict[str, object]


class Meter:
    """The rate, the processing time and the gaps of a stream of frames."""

    def __init__(self) -> None:
        self.frames = self.dropped = 0
        self._last, self._stamp = time.monotonic(), 0.0
        self._read_at, self._usual = self._last, 0.0
        self._gaps: deque[float] = deque(maxlen=1000)
        self._costs: deque[float] = deque(maxlen=1000)

    @property
    def silent(self) -> bool:
        """Whether no frame has been processed lately."""
        return not self.frames or time.monotonic() - self._last > _SILENT_AFTER

    @property
    def period(self) -> float:
        """The usual time between stamps."""
        return self._usual or 1 / 30

    def add(self, stamp: float, began: float) -> None:
        """Count a frame that is finished now, and was received at `began` by `time.monotonic`."""
        self._last = time.monotonic()
        self._costs.append(self._last - began)
        if self.frames and 0 < stamp - self._stamp < _LONGEST_DROP:
            self._gaps.append(stamp - self._stamp)
        self.frames, self._stamp = self.frames + 1, stamp

    def read(self) -> dict[str, object]:
        """The figures since the last reading. Drops are judged from the gaps between stamps."""
        now, costs, gaps = time.monotonic(), sorted(self._costs), self._gaps
        if len(gaps) >= 3:
            self._usual = statistics.median(gaps)
        if self._usual:
            # Summed before rounding, so that a late frame and an early one cancel.
            self.dropped += max(0, round(sum(gaps) / self._usual - len(gaps) - 0.25))
        values: dict[str, object] = {
            "rate (Hz)": round(len(costs) / max(now - self._read_at, 1e-3), 1),
            "frames": self.frames,
            "dropped frames": self.dropped,
        }
        if costs:
            values["latency median (ms)"] = round(1e3 * costs[len(costs) // 2], 2)
            values["latency p95 (ms)"] = round(1e3 * costs[int(0.95 * len(costs))], 2)
        self._read_at = now
        self._costs.clear()
        self._gaps.clear()
        return values
