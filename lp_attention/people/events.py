"""Visits, and the events that mark them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from lp_attention.people.interest import Interest
from lp_attention.people.track import State, Track
from lp_attention.people.tracker import Tracker
from lp_attention.people.tuning import TUNING, VISITS
from lp_attention.people.view import View


class Event(NamedTuple):
    """Something that a person did, or that happened to them, at the frame with this stamp."""

    event: str
    """`arrived`, `left`, `attended`, `facing`, `turned_away`, `started_speaking` or
    `stopped_speaking`."""
    id: int
    stamp: float


@dataclass
class Visit:
    """What is known of one person's stay. Times are those of frames."""

    track: Track
    admitted: float
    """When they last met the settings that say who counts."""
    credit: float = 0.0
    """Grows while they are in sight, faster with a high score. At 1 they have arrived."""
    announced: bool = False
    attended: bool = False
    facing: bool = False
    speaking: bool = False
    steady: float = -math.inf
    """When `facing` last agreed with the track."""

    @property
    def missing_since(self) -> float | None:
        """When they were first known not to be at their place."""
        return self.track.missing_since

    def leave(self, stamp: float) -> list[Event]:
        """The events that end it."""
        names = ["stopped_speaking"] * self.speaking + ["left"] * self.announced
        return [Event(name, self.track.id, stamp) for name in names]


class Visits:
    """Turns tracks into visits.

    Someone who is missing may be hidden, so they have left only when their place is still empty
    `hidden_time` after it was first seen so. The head is asked to look there in time. Where it will
    not, the last that was known of them decides.
    """

    def __init__(self, tracker: Tracker) -> None:
        self.current: dict[int, Visit] = {}
        self.time = -math.inf
        """That of the last frame that was taken in."""
        self._tracker = tracker

    def update(
        self, view: View, stamp: float, interest: Interest, will_look: Callable[[Track], bool]
    ) -> list[Event]:
        """Take in the tracks after a frame. `will_look` says whom the head would check."""
        time, last, self.time = view.time, self.time, view.time
        tracks, events = self._tracker.tracks, []
        for track in tracks.values():
            if track.id and interest.admits(track, time):
                if track.state is State.VISIBLE and track.id not in self.current:
                    self.current[track.id] = Visit(track, time)
                if visit := self.current.get(track.id):
                    visit.admitted = time
        for key, visit in list(self.current.items()):
            track = visit.track
            if track.tag not in tracks or self._has_left(visit, will_look):
                del self.current[key]
                events += visit.leave(stamp)
            elif visit.admitted == time and track.state is State.VISIBLE:
                elapsed = max(time - max(last, track.since), 0.0)
                events += [Event(name, key, stamp) for name in _changes(visit, time, elapsed)]
        return events

    def note_attended(self, attended: int, stamp: float) -> list[Event]:
        """Take in who has the gaze, or 0, and who is speaking."""
        events = []
        for key, visit in self.current.items():
            before, visit.attended = visit.attended, visit.announced and key == attended
            events += [Event("attended", key, stamp)] * (visit.attended and not before)
            if visit.announced and visit.speaking != visit.track.speaking:
                visit.speaking = visit.track.speaking
                name = "started_speaking" if visit.speaking else "stopped_speaking"
                events.append(Event(name, key, stamp))
        return events

    def end_all(self, stamp: float) -> list[Event]:
        """End every visit."""
        visits, self.current = self.current, {}
        return [event for visit in visits.values() for event in visit.leave(stamp)]

    def check_time(self, visit: Visit) -> float:
        """When the camera should next be on someone's place."""
        if visit.missing_since is None:
            return visit.track.seen + VISITS.revisit
        return visit.missing_since + self._tracker.settings.hidden_time - TUNING.last_check

    def _has_left(self, visit: Visit, will_look: Callable[[Track], bool]) -> bool:
        """The tracker forgets those whose place it has seen empty. This decides for the others."""
        track, time, hidden_time = visit.track, self.time, self._tracker.settings.hidden_time
        if time - visit.admitted > hidden_time:
            return True
        if track.state is not State.OUT_OF_VIEW:
            return False
        if track.missing_since is None:
            return time - track.seen > 2 * VISITS.revisit and not will_look(track)
        overdue = time - track.missing_since - hidden_time
        if left := overdue > 0 and (overdue > 2 * VISITS.revisit or not will_look(track)):
            self._tracker.forget(track)
        return left


def _changes(visit: Visit, time: float, elapsed: float) -> list[str]:
    """The events of someone who is in sight."""
    track, events = visit.track, []
    if not visit.announced:
        clear = track.score >= VISITS.clear_score
        visit.credit += (
            track.sure * elapsed / (VISITS.arrival if clear else VISITS.doubtful_arrival)
        )
        if visit.credit < 1:
            return []
        visit.announced = True
        events.append("arrived")
    if track.facing == visit.facing:
        visit.steady = time
    elif time - visit.steady > VISITS.turn:
        visit.facing, visit.steady = track.facing, time
        events.append("facing" if track.facing else "turned_away")
    return events
