"""Visits, and the events that mark them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from lp_attention.core.geometry import clamp
from lp_attention.people.interest import Interest
from lp_attention.people.memory import Memory
from lp_attention.people.track import Track
from lp_attention.people.tuning import VISITS
from lp_attention.people.view import View


class Event(NamedTuple):
    """Something that a person did, or that happened to them, at the frame with this stamp."""

    event: str
    """`arrived`, `left`, `attended`, `facing` or `turned_away`."""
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
    steady: float = -math.inf
    """When `facing` last agreed with the track."""
    missing_since: float | None = None
    """When they were first found not to be at their place."""
    confirmed_absence: float = 0.0
    """Seconds for which the place was seen empty once they had been missing long enough."""
    was_absent: float = 0.0
    was_in_view: bool = True


class Visits:
    """Turns the tracks in memory into visits.

    Someone who is missing may be hidden, so they have left only when their place is still empty
    `hidden_time` after it was first seen so. The head is asked to look there in time. Where it will
    not, the last that was known of them decides.
    """

    def __init__(self, memory: Memory) -> None:
        self.current: dict[int, Visit] = {}
        self.time = -math.inf
        """That of the last frame that was taken in."""
        self._memory = memory

    def update(
        self, view: View, stamp: float, interest: Interest, will_look: Callable[[Track], bool]
    ) -> list[Event]:
        """Take in the state of memory after a frame. `will_look` says whom the head would check."""
        time, elapsed = view.time, clamp(view.time - self.time, 0.0, VISITS.longest_step)
        self.time = time
        events = []
        tracks = {track.id: track for track in self._memory.tracks.values() if track.id}
        for key, track in tracks.items():
            if key not in self.current and _is_seen(track, time) and interest.admits(track, time):
                self.current[key] = Visit(track, time)
        for key, visit in list(self.current.items()):
            track = visit.track = tracks.get(key, visit.track)
            admitted = interest.admits(track, time)
            visit.admitted = time if admitted else visit.admitted
            self._watch(visit, view)
            if key not in tracks or self._has_left(visit, time, will_look):
                del self.current[key]
                events += [Event("left", key, stamp)] * visit.announced
            elif admitted and _is_seen(track, time):
                events += [Event(name, key, stamp) for name in _changes(visit, time, elapsed)]
        return events

    def note_attended(self, attended: int, stamp: float) -> list[Event]:
        """Take in who has the gaze, or 0."""
        events = []
        for key, visit in self.current.items():
            before, visit.attended = visit.attended, visit.announced and key == attended
            events += [Event("attended", key, stamp)] * (visit.attended and not before)
        return events

    def end_all(self, stamp: float) -> list[Event]:
        """End every visit."""
        visits, self.current = self.current, {}
        return [Event("left", key, stamp) for key, visit in visits.items() if visit.announced]

    def check_time(self, visit: Visit) -> float:
        """When the camera should next be on someone's place."""
        if visit.missing_since is None:
            return visit.track.seen + VISITS.revisit
        return visit.missing_since + self._memory.settings.hidden_time - VISITS.last_check

    def _watch(self, visit: Visit, view: View) -> None:
        """Note whether the person is at their place."""
        track, time = visit.track, view.time
        walked_out = visit.was_in_view and not track.in_view and track.moving
        walked_out &= view.turn_rate < VISITS.still_camera
        if _is_seen(track, time):
            visit.missing_since, visit.confirmed_absence = None, 0.0
        elif visit.missing_since is None:
            if track.absent or track.hidden or walked_out:
                watched = time - track.absent - track.seen < VISITS.fresh
                visit.missing_since = track.seen if watched else time - track.absent
        elif time > self.check_time(visit) and _is_watched(track, view):
            visit.confirmed_absence += max(track.absent - visit.was_absent, 0.0)
        visit.was_absent, visit.was_in_view = track.absent, track.in_view

    def _has_left(self, visit: Visit, time: float, will_look: Callable[[Track], bool]) -> bool:
        track, hidden_time = visit.track, self._memory.settings.hidden_time
        if time - visit.admitted > hidden_time:
            return True
        if visit.missing_since is None:
            return time - track.seen > VISITS.unchecked and not (track.in_view or will_look(track))
        overdue = time - visit.missing_since - hidden_time
        # Something at the place that is not confirmed yet may be the back of their head.
        if overdue < 0 or (track.in_view and not track.misses and time - track.seen < VISITS.fresh):
            return False
        sure = visit.confirmed_absence > VISITS.last_check - 0.1
        if sure or overdue > VISITS.unchecked or not will_look(track):
            self._memory.forget(track)
            return True
        return False


def _is_seen(track: Track, time: float) -> bool:
    present = track.in_view and track.evidence.confirmed and not track.misses
    return present and time - track.seen < VISITS.fresh


def _is_watched(track: Track, view: View) -> bool:
    return not view.blurred and view.margin(*view.project(track.at(view.time))[:2]) > 0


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
