"""Aiming small windows where a head is likely: on what moves, at doors, and where one was lost."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from lp_attention.detection.boxes import lies_in, touch
from lp_attention.detection.candidates import Candidate
from lp_attention.fovea.tuning import TUNING
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.tuning import TUNING as PEOPLE
from lp_attention.people.view import View
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import WINDOW_SIDE
from lp_attention.retina.look import FINEST_PITCH, Window

_CHASED_CELLS = 9.0
"""Cells across a lost face in the window that seeks it."""
_BODY_CELLS = 34.0
"""Cells across a moving body, which puts 9 to 14 across its head."""


class Entrance(NamedTuple):
    """The box in which someone was first seen."""

    u: float
    v: float
    width: float
    height: float
    size: float


class Windows:
    """Chooses the windows of one camera's frames, and leaves a place alone after it had one."""

    def __init__(self, camera: Camera) -> None:
        self.changes: list[Candidate] = []
        """The regions that moved in the last frame, and that nobody known explains."""
        self._entrances: deque[Entrance] = deque(maxlen=TUNING.most_entrances)
        self._busy: list[Entrance] = []
        self._camera = camera
        self._finest = max(FINEST_PITCH, max(camera.width, camera.height) * TUNING.finest_window)
        self._recent: deque[tuple[float, Window]] = deque(maxlen=16)

    def observe(
        self, changes: Sequence[Candidate], people: Sequence[PredictedTrack], time: float
    ) -> None:
        """Note where people appear. The next may come there, in the shadow of the last."""
        entrances = self._entrances
        for person in people:
            track = person.track
            if time - track.born < TUNING.entering and track.stirred >= track.born:
                for old in [each for each in entrances if touch(each, person)]:
                    entrances.remove(old)
                entrances.append(Entrance(*person[:5]))
        self._busy = [
            door
            for door in entrances
            if any(touch(door, change) for change in changes)
            and not any(lies_in(door, person, 0.3) for person in people)
        ]

    def forget_places(self) -> None:
        """The head has turned, so pixels show something else."""
        self.changes, self._busy = [], []
        self._entrances.clear()

    def choose(self, expected: Sequence[PredictedTrack], view: View, most: int) -> list[Window]:
        """At `most` so many windows, the most promising first."""
        chosen: list[Window] = []
        changes, busy, self.changes, self._busy = self.changes, self._busy, [], []
        if most < 1:
            return chosen
        wanted = [(_chase(each), 0.05) for each in expected if _has_escaped(each, view.time)]
        wanted += [(self._at_door(door), TUNING.door_every) for door in reversed(busy)]
        if changes:
            # People come in at the frame's edges.
            bodies = _bodies(changes, self._camera)
            bodies.sort(key=lambda body: view.margin(body.u, body.v) > body.size)
            wanted += [(self._on_top_of(body), TUNING.window_every) for body in bodies]
        for window, rest in wanted:
            if len(chosen) < most and not self._had_one(window, view.time - rest):
                chosen.append(window)
                self._recent.append((view.time, window))
        return chosen

    def _at_door(self, door: Entrance) -> Window:
        return self._inside(door.u, door.v, max(1.0, door.size / _CHASED_CELLS))

    def _inside(self, u: float, v: float, pitch: float) -> Window:
        half, camera = WINDOW_SIDE * pitch / 2, self._camera
        return Window(_within(u, half, camera.width), _within(v, half, camera.height), pitch)

    def _on_top_of(self, change: Candidate) -> Window:
        camera = self._camera
        across, down, x, y = _upright(change, camera)
        pitch = max(self._finest, min(across / _BODY_CELLS, down / 12), down / 100)
        half = WINDOW_SIDE * pitch / 2
        rise = max(down / 2 - 0.4 * half, 0)
        return self._inside(change.u - x * rise, change.v - y * rise, pitch)

    def _had_one(self, window: Window, since: float) -> bool:
        near = WINDOW_SIDE * window.pitch / 4
        return any(
            time > since
            and max(abs(old.u - window.u), abs(old.v - window.v)) < near
            and 0.5 < old.pitch / window.pitch < 2
            for time, old in self._recent
        )


def explains(person: PredictedTrack, change: Candidate, camera: Camera) -> bool:
    """Whether a change lies within the reach of someone's body."""
    across, down, x, y = _upright(change, camera)
    du, dv = change.u - person.u, change.v - person.v
    below, aside = du * x + dv * y, abs(du * y - dv * x)
    return (
        aside + across / 2 < (PEOPLE.body_width + 1) * person.size
        and below - down / 2 > -1.8 * person.size
        and below - down / 2 < PEOPLE.body_height * person.size
    )


def _bodies(changes: Sequence[Candidate], camera: Camera) -> list[Candidate]:
    """The changes, with those that lie above one another joined, as the parts of a body do."""
    bodies: list[Candidate] = []
    for part in changes:
        _, _, x, y = _upright(part, camera)
        tall = part._replace(width=math.inf) if abs(x) > abs(y) else part._replace(height=math.inf)
        for other in [body for body in bodies if touch(tall, body)]:
            bodies.remove(other)
            part = _around_both(part, other)
        bodies.append(part)
    return bodies


def _around_both(one: Candidate, other: Candidate) -> Candidate:
    left = min(one.u - one.width / 2, other.u - other.width / 2)
    right = max(one.u + one.width / 2, other.u + other.width / 2)
    top = min(one.v - one.height / 2, other.v - other.height / 2)
    bottom = max(one.v + one.height / 2, other.v + other.height / 2)
    return Candidate((left + right) / 2, (top + bottom) / 2, right - left, bottom - top, 0)


def _upright(change: Candidate, camera: Camera) -> tuple[float, float, float, float]:
    """A region's extent across and down the upright picture, and that picture's way down."""
    _, x, _, y = camera.upright(change.u, change.v)
    if abs(x) > abs(y):
        return change.height, change.width, x, y
    return change.width, change.height, x, y


def _has_escaped(predicted: PredictedTrack, time: float) -> bool:
    track = predicted.track
    moved = track.moving or track.stirred >= track.seen
    return track.misses > 0 and moved and time - track.seen < TUNING.chase_time


def _chase(predicted: PredictedTrack) -> Window:
    return Window(predicted.u, predicted.v, max(1.0, predicted.size / _CHASED_CELLS))


def _within(centre: float, half: float, length: int) -> float:
    half = min(0.8 * half, length / 2)
    return min(max(centre, half), length - half)
