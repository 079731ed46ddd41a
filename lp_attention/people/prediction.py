"""Where a track is expected in a frame."""

from __future__ import annotations

from typing import NamedTuple

from lp_attention.detection.candidates import Eyes
from lp_attention.people.track import Track
from lp_attention.people.view import View
from lp_attention.retina.look import Spot


class PredictedTrack(NamedTuple):
    """A track in one frame. u, v is the centre of its box in pixels, or NaN behind the camera."""

    u: float
    v: float
    width: float
    height: float
    size: float
    speed: float
    """The person's own motion, in pixels a second."""
    in_frame: bool
    track: Track

    @classmethod
    def of(cls, track: Track, view: View) -> PredictedTrack:
        """A track as a view shows it."""
        u, v, scale = view.project(track.shown_at(view.time))
        inside = 0 < u < view.camera.width and 0 < v < view.camera.height
        sides = track.width * scale, track.height * scale, track.size * scale
        return cls(u, v, *sides, track.speed * scale, inside, track)

    @property
    def id(self) -> int:
        """0 until the person is first confirmed."""
        return self.track.id

    @property
    def eyes(self) -> Eyes | None:
        """The eyes, moved with the face since they were found."""
        if (eyes := self.track.eyes) is None:
            return None
        left, right = ((self.u + x * self.size, self.v + y * self.size) for x, y in eyes[:2])  # type: ignore[misc]
        return eyes._replace(left=left, right=right)

    def spot(self) -> Spot:
        """A spot aimed at this track."""
        return Spot(self.u, self.v, max(1.0, self.size), self.track.tag)
