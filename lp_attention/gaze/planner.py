"""Where the fovea and the spots go next, within a fixed budget of work for each frame."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING

from lp_attention.arrays import Floats
from lp_attention.detection.candidates import Findings, Kind
from lp_attention.detection.detector import SMALLEST_FACE_WITH_EYES
from lp_attention.gaze.coverage import UNSEEN, Coverage
from lp_attention.gaze.leads import Leads
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import FINEST_PITCH, Look, Spot, glance, overview

if TYPE_CHECKING:
    from lp_attention.gaze.memory import Expected

# Work is counted in spots, not in time, so that a run does not depend on the machine's load.
_BUDGET, _PEAK, _SAVINGS = 2.7, 8.0, 24.0
"""Work for the average frame and for the busiest, and the most that idle frames can put by."""
_FOVEA_COST, _PERIPHERY_COST, _EYES_COST = 4.0, 8.0, 7.0
_NEW_SCENE_GRANT, _NEW_SCENE_FRAMES = 0.7, 30
"""Extra work for each of the first frames of a scene: at the start, or after most of it changed."""
_TURNING_COST, _TRACK_COST = 1.0, 0.025
"""What a moving head and each track add to the rest of a frame's work."""
_SCANS = (197, 3.0), (320, 8.0)
"""A coarse scan and a fine one: foveal cells across the side of the square with the frame's area,
and the seconds in which an unchanged place goes stale."""
_FINE_RESERVE = 2.0
_WORTH_SEARCHING, _MUCH_IS_NEW = 0.35 * UNSEEN, 0.8 * UNSEEN
_STRONG, _WEAK = 0.45, 0.25
"""Proposals that are checked at once, and those that are checked when work can be spared."""
_PERIPHERY_FRAMES = 12, 45
"""Frames between searches of the rings, after a large change and without one."""
_LARGE_CHANGE, _NEW_SCENE = 0.1, 0.7
"""Shares of the frame: one that could hide a face too large for the fovea, and most of it."""
_EYES_EVERY = 0.5, 0.65
"""Seconds between looks at the eyes, when little of the frame is new and when much is."""
_EYES_FACE_CELLS = 64
_RECHECK = 0.25
"""Seconds after which a still face is verified again."""
_SHORTLIST = 4
_LONGEST_WAIT, _LOOKS_FOR_SPEED = 6, 4
_SACCADE = 0.04
"""Radians between frames, above which the picture is too blurred to search."""


class Planner:
    """Spends each frame's work where a look is worth most."""

    def __init__(self, grid: Grid, *, pinned: bool = False) -> None:
        self._grid, self._pinned = grid, pinned
        self.reset()

    def reset(self) -> None:
        """Forget what was seen."""
        self._camera: Camera | None = None

    def _start(self, camera: Camera, rotation: Floats, stamp: float) -> None:
        """All that is kept depends on the camera, so it is made at the first frame from one."""
        self._camera, self._rotation = camera, rotation
        self._centre, self._searching = (camera.width / 2, camera.height / 2), True
        side, cells = math.sqrt(camera.width * camera.height), max(self._grid.fovea, 64)
        self._scans = self._coarse, self._fine = [
            Coverage(camera, cells, max(FINEST_PITCH, side / count), stale, stamp)
            for count, stale in _SCANS
        ]
        self._leads = Leads(camera)
        self._changes: list[tuple[float, float, float, float]] = []
        self._frames = self._searched_at = self._scene_at = 0
        self._eyes_at = -math.inf
        # The first frame has enough to do, so the rings wait for the third.
        self._periphery_at = 3 - _PERIPHERY_FRAMES[1]
        self._credit, self._spots_used, self._upheaval = _PEAK, 0, False

    def observe(self, findings: Findings, camera: Camera, rotation: Floats, stamp: float) -> None:
        """Take in a frame's proposals and changes. `rotation` turns its rays into a still frame."""
        self._follow(camera, rotation, stamp)
        proposals = [c for c in findings.candidates if c.kind is Kind.PROPOSED]
        if proposals:
            self._leads.add(proposals, rotation, stamp)
        self._changes = [c[:4] for c in findings.candidates if c.kind is Kind.MOTION]
        for change, scan in itertools.product(self._changes, self._scans):
            scan.disturb(*change)
        largest = max((width * height for _, _, width, height in self._changes), default=0)
        share = largest / (camera.width * camera.height)
        self._upheaval |= share > _LARGE_CHANGE
        if share > _NEW_SCENE and findings.shift is None:
            self._scene_at = self._frames

    def plan(
        self,
        camera: Camera,
        rotation: Floats,
        stamp: float,
        expected: Sequence[Expected],
        attended_tag: int,
    ) -> Look:
        """The look for the frame at `stamp`, in which the tracks are `expected`."""
        turned = self._follow(camera, rotation, stamp)
        grid = self._grid
        attended = next((track for track in expected if track.tag == attended_tag), None)
        if self._pinned or not grid.fovea or not grid.spots:
            return self._glance(camera, attended, stamp)
        self._frames += 1
        upkeep = (turned > 0) * _TURNING_COST + min(len(expected) * _TRACK_COST, 1.0)
        grant = (self._frames - self._scene_at <= _NEW_SCENE_FRAMES) * _NEW_SCENE_GRANT
        self._credit = min(max(self._credit + _BUDGET + grant - upkeep, -_PEAK), _SAVINGS)
        if attended:
            self._centre = attended.u, attended.v
        # Spots come first: a search waits until there is something left over, or for a few frames.
        idle = Look(*self._centre, self._fine.pitch, (), False, False, False, False)
        look, cost = idle, 0.0
        overdue = self._frames - self._searched_at >= _LONGEST_WAIT
        if (self._credit >= self._spots_used or overdue) and turned < _SACCADE:
            self._searched_at = self._frames
            look, cost = self._search(idle, camera, attended, stamp)
        spots = self._spots(expected, attended, rotation, stamp, cost)
        self._spots_used = len(spots)
        self._credit -= cost + len(spots)
        return look._replace(spots=spots)

    def _search(
        self, idle: Look, camera: Camera, attended: Expected | None, stamp: float
    ) -> tuple[Look, float]:
        """The search that is worth most, and its cost."""
        if self._frames - self._periphery_at >= _PERIPHERY_FRAMES[not self._upheaval]:
            self._periphery_at, self._upheaval = self._frames, False
            return overview(camera, self._grid), _PERIPHERY_COST
        scan = self._coarse
        u, v, need = scan.neediest(stamp)
        self._searching = need > _WORTH_SEARCHING
        if attended and self._eyes_due(attended, stamp, hurried=need > _MUCH_IS_NEW):
            self._eyes_at = stamp
            pitch = math.sqrt(attended.width * attended.height) / _EYES_FACE_CELLS
            return idle._replace(pitch=pitch, find_eyes=True), _EYES_COST
        if not self._searching and self._credit > self._spots_used + _FINE_RESERVE:
            scan = self._fine
            u, v, need = scan.neediest(stamp)
        if need <= _WORTH_SEARCHING:
            return idle, 0.0
        scan.search(u, v, stamp)
        self._centre = u, v
        return idle._replace(u=u, v=v, pitch=scan.pitch, search_fovea=True), _FOVEA_COST

    def _glance(self, camera: Camera, attended: Expected | None, stamp: float) -> Look:
        """Without spots every look stands alone, and a free fovea takes turns at its two jobs."""
        self._frames += 1
        if self._pinned:
            return glance(camera, self._grid)
        if attended and self._frames % 2:
            return glance(camera, self._grid, (attended.u, attended.v))
        u, v, _ = self._coarse.neediest(stamp)
        self._coarse.search(u, v, stamp)
        return glance(camera, self._grid, (u, v))

    def _spots(
        self,
        expected: Sequence[Expected],
        attended: Expected | None,
        rotation: Floats,
        stamp: float,
        spent: float,
    ) -> tuple[Spot, ...]:
        """The attended face, then the tracks that are due, then the best proposals."""
        spare = self._credit - self._searching * _FOVEA_COST
        most = min(self._grid.spots, max(2, int(min(self._credit + 1, _PEAK - spent))))
        urgency = [
            (math.inf if t is attended else self._urgency(t, stamp), t)
            for t in _shortlist(expected, attended)
        ]
        due = sorted((pair for pair in urgency if pair[0] >= 1), key=lambda pair: -pair[0])
        tracks = [t.spot() for _, t in due[: min(most, max(2, int(spare)))]]
        # However large the crowd, a strong proposal gets a spot at every other frame.
        room = max(most - len(tracks), self._frames % 2 if most > 1 else 0)
        known = [track[2:6] for track in expected if track.seen >= track.checked] if room else []
        leads: list[Spot] = []
        while len(leads) < room:
            least = _WEAK if len(tracks) + len(leads) + 1 < spare else _STRONG
            if (lead := self._leads.take(least, known, rotation, stamp)) is None:
                break
            leads.append(lead)
        return *tracks[: most - len(leads)], *leads

    def _urgency(self, track: Expected, stamp: float) -> float:
        """At 1 and above a track is due for the verifier."""
        waited, evidence = stamp - track.checked, track.evidence
        missed = track.checked > track.seen
        if evidence.doubtful or (missed and evidence.confirmed):
            return 4 + waited / _RECHECK
        urgency = waited / _RECHECK
        if missed:
            return urgency
        urgency += 10 * waited * track.speed / track.width
        if urgency < 1 and (evidence.looks < _LOOKS_FOR_SPEED or self._stirred(track)):
            return urgency + 15 * waited
        return urgency

    def _stirred(self, track: Expected) -> bool:
        return any(
            2 * abs(u - track.u) < width + track.width
            and 2 * abs(v - track.v) < height + track.height
            for u, v, width, height in self._changes
        )

    def _eyes_due(self, face: Expected, stamp: float, *, hurried: bool) -> bool:
        return (
            face.width * face.height >= SMALLEST_FACE_WITH_EYES**2
            and face.seen >= face.checked
            and not 0 <= stamp - self._eyes_at < _EYES_EVERY[hurried]
        )

    def _follow(self, camera: Camera, rotation: Floats, stamp: float) -> float:
        """Bring what is kept in pixels to this frame, and return the angle turned on the way."""
        if camera is not self._camera and camera != self._camera:
            self._start(camera, rotation, stamp)
        if rotation is self._rotation:
            return 0.0
        turn = self._rotation.T @ rotation
        if (angle := math.hypot(turn[2, 0], turn[2, 1])) < 1e-3:
            return 0.0
        self._rotation, self._upheaval = rotation, self._upheaval or angle > _SACCADE / 2
        for scan in self._scans:
            scan.slide(float(turn[2, 0]) * camera.fx, float(turn[2, 1]) * camera.fy, stamp)
        return angle


def _shortlist(expected: Sequence[Expected], attended: Expected | None) -> Iterable[Expected]:
    """Of a crowd, only the attended track, the newest and the longest waiting can be due."""
    if len(expected) <= 2 * _SHORTLIST:
        return expected
    waiting = sorted(expected, key=attrgetter("checked"))[:_SHORTLIST]
    newest = sorted(expected, key=attrgetter("tag"))[-_SHORTLIST:]
    return {track.tag: track for track in (attended, *waiting, *newest) if track}.values()
