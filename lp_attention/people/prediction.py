"""Where the tracks are expected in a frame."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from lp_attention.detection.candidates import Eyes
from lp_attention.people.track import Track
from lp_attention.people.tuning import TUNING
from lp_attention.people.view import View
from lp_attention.retina.look import Spot


class PredictedTrack(NamedTuple):
    """A track in one frame. u, v is the centre of its box, in pixels."""

    u: float
    v: float
    width: float
    height: float
    size: float
    speed: float
    """The person's own motion, in pixels a second."""
    track: Track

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

    def is_visible(self, time: float) -> bool:
        """Whether someone is confirmed here, by a measurement that still holds at `time`."""
        track, speed = self.track, self.speed
        if not speed and (track.stirred > track.seen or track.slipped):
            speed = TUNING.stirred_speed * self.size
        return (
            track.evidence.confirmed
            and track.in_view
            and not track.hidden
            and speed * (time - track.seen) <= TUNING.most_extrapolated * self.size
        )

    def spot(self) -> Spot:
        """A spot aimed at this track."""
        return Spot(self.u, self.v, max(1.0, self.size), self.track.tag)


class Predictions:
    """Projects tracks into frames. It keeps the last answer, since still tracks stay in place."""

    def __init__(self, tracks: Mapping[int, Track]) -> None:
        self._tracks = tracks
        self._view: View | None = None
        self._predicted: dict[int, PredictedTrack] = {}

    def at(self, view: View) -> dict[int, PredictedTrack]:
        """By tag, the tracks whose centres are in the frame. It is valid until the next call."""
        last, self._view = self._view, view
        if last is view:
            return self._predicted
        # Tuples compare their members by identity first, which spares the cameras' fields.
        if last is None or last.pose is not view.pose or last[:1] != view[:1]:
            for track in self._tracks.values():
                self.refresh(track)
        elif last.time != view.time:
            for track in self._tracks.values():
                if track.moving:
                    self.refresh(track)
        return self._predicted

    def refresh(self, track: Track) -> None:
        """Take note that a track has changed."""
        if (view := self._view) is None:
            return
        u, v, scale = view.project(track.at(view.time))
        if view.margin(u, v) > 0 and math.isfinite(scale):
            box = u, v, track.width * scale, track.height * scale, track.size * scale
            self._predicted[track.tag] = PredictedTrack(*box, track.speed * scale, track)
        else:
            self.drop(track)

    def drop(self, track: Track) -> None:
        """Take note that a track is gone."""
        self._predicted.pop(track.tag, None)
