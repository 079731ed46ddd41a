"""The table and the summary that end a run."""

from __future__ import annotations

import time
from dataclasses import dataclass

from lp_attention.attention import Result
from lp_attention.media.replay import Picture


@dataclass
class _Visit:
    """When a face was in view, in seconds from the first frame."""

    first: float
    last: float
    frames: int = 0
    best_score: float = 0.0


class Tally:
    """Who was seen, and when."""

    def __init__(self) -> None:
        self.frames = self._first_ns = 0
        self._started = time.perf_counter()
        self._visits: dict[int, _Visit] = {}

    def add(self, picture: Picture, result: Result) -> None:
        if not self.frames:
            self._first_ns = picture.time_ns
        self.frames += 1
        now = (picture.time_ns - self._first_ns) / 1e9
        for face in result.faces:
            visit = self._visits.setdefault(face.id, _Visit(now, now))
            visit.last, visit.frames = now, visit.frames + 1
            visit.best_score = max(visit.best_score, face.score)

    def table(self) -> str:
        rows = [
            f"{number:4} {v.first:9.2f} {v.last:9.2f} {v.frames:7} {v.best_score:11.2f}"
            for number, v in self._visits.items()
        ]
        heading = "  id    from s      to s  frames  best score"
        return "\n".join([heading, *rows]) if rows else "No face was confirmed."

    def summary(self) -> str:
        seconds = time.perf_counter() - self._started
        return f"frames: {self.frames}, faces: {len(self._visits)}, time: {seconds:.1f} s"
