"""What is reported of someone in view."""

from __future__ import annotations

from typing import NamedTuple

from lp_attention.detection.candidates import Eyes
from lp_attention.people.prediction import PredictedTrack


class Face(NamedTuple):
    """A confirmed face, or the head of someone who is turned away, in the frame's pixels.

    x, y is its top-left corner.
    """

    id: int
    x: float
    y: float
    width: float
    height: float
    score: float
    eyes: Eyes | None = None
    facing: bool = True
    """Whether the face points at the camera."""
    yaw: float = 0.0
    """Radians from the camera towards the picture's right; ±π where no face shows."""
    pitch: float = 0.0
    """Radians up from the camera."""
    speaking: bool = False
    """Whether a voice that was given to `Attention.hear` is theirs."""

    @classmethod
    def of(cls, seen: PredictedTrack) -> Face:
        """The report of a track."""
        track, x, y = seen.track, seen.u - seen.width / 2, seen.v - seen.height / 2
        box = x, y, seen.width, seen.height
        yaw, pitch = track.direction
        pose = track.facing, yaw, pitch
        return cls(track.id, *box, track.evidence.score, seen.eyes, *pose, track.speaking)

    def __repr__(self) -> str:
        box = f"{self.width:.0f}×{self.height:.0f} at ({self.x:.0f}, {self.y:.0f})"
        return f"id {self.id}: {box}, score {self.score:.2f}, {'' if self.facing else 'not '}facing"
