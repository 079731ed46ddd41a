"""Sharing a fixed budget of work for each frame between searches and spots."""

from __future__ import annotations

import math
from collections.abc import Sequence

from lp_attention.core.arrays import Floats
from lp_attention.detection.candidates import Findings, Kind
from lp_attention.fovea.checks import Checks
from lp_attention.fovea.search import Search
from lp_attention.people.memory import Expected
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look, glance

# Work is counted in spots, not in time, so that a run does not depend on the machine's load.
_BUDGET, _PEAK, _SAVINGS = 1.8, 7.0, 40.0
"""Work for the average frame and for the busiest, and the most that idle frames can put by."""
_SEARCH_COST = 4.0
_GRANT, _GRANT_FRAMES = 34.0, 45
"""Extra work for a new scene, and the frames in which that much builds up again."""
_TURNING_COST, _TRACK_COST = 1.0, 0.025
"""What a moving head and each track add to the rest of a frame's work."""
_FINE_RESERVE = 14.0
"""Work that the fine scan leaves in hand, for whoever appears next."""
_NEW_SCENE = 0.7
"""The share of the frame that must change at once."""
_LONGEST_WAIT = 8
_SACCADE = 0.04
"""Radians between frames, above which the picture is too blurred to search."""


class Planner:
    """Makes each frame's look. A `rotation` turns the frame's rays into a still frame."""

    def __init__(self, grid: Grid, *, pinned: bool = False) -> None:
        self._grid, self._pinned = grid, pinned
        self.reset()

    def reset(self) -> None:
        """Forget what was seen."""
        self._camera: Camera | None = None

    def _start(self, camera: Camera, rotation: Floats, stamp: float) -> None:
        """All that is kept depends on the camera, so it is made at the first frame from one."""
        self._camera, self._rotation = camera, rotation
        self._search, self._checks = Search(camera, self._grid, stamp), Checks(camera)
        self._frames = self._searched_at = self._spots_used = 0
        self._credit, self._granted_at = _PEAK, -_GRANT_FRAMES

    def observe(self, findings: Findings, camera: Camera, rotation: Floats, stamp: float) -> None:
        """Take in a frame's proposals and changes."""
        self._follow(camera, rotation, stamp)
        proposals = [c for c in findings.candidates if c.kind is Kind.PROPOSED]
        if proposals:
            self._checks.leads.add(proposals, rotation, stamp)
        self._checks.changes = [c[:4] for c in findings.candidates if c.kind is Kind.MOTION]
        for u, v, width, height in self._checks.changes:
            self._search.disturb(u, v, width, height)
            if (
                findings.shift is None
                and width * height > _NEW_SCENE * camera.width * camera.height
            ):
                self._credit += _GRANT * min((self._frames - self._granted_at) / _GRANT_FRAMES, 1)
                self._granted_at = self._frames
                self._search.restart(stamp)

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
        grid, search = self._grid, self._search
        attended = next((track for track in expected if track.tag == attended_tag), None)
        self._frames += 1
        if self._pinned:
            return glance(camera, grid)
        if not grid.fovea or not grid.spots:
            # Every look then stands alone, and the fovea takes turns at following and searching.
            followed = (attended.u, attended.v) if attended and self._frames % 2 else None
            return glance(camera, grid, followed or search.next_place(stamp))
        upkeep = (turned > 0) * _TURNING_COST + min(len(expected) * _TRACK_COST, 1.0)
        self._credit = min(max(self._credit + _BUDGET - upkeep, -_PEAK), _SAVINGS)
        # Spots come first: a search waits until there is something left over, or for a few frames.
        left_over, look = self._credit - self._spots_used, None
        overdue = self._frames - self._searched_at >= _LONGEST_WAIT
        if (left_over >= 0 or overdue) and turned < _SACCADE:
            self._searched_at = self._frames
            look = search.next_look(attended, stamp, leisure=left_over > _FINE_RESERVE)
        cost = _SEARCH_COST if look else 0.0
        most = min(grid.spots, max(2, int(min(self._credit + 1, _PEAK - cost))))
        spare = self._credit - search.backlog * _SEARCH_COST
        spots = self._checks.choose(expected, attended, rotation, stamp, most, spare)
        self._spots_used = len(spots)
        self._credit -= cost + len(spots)
        return (look or search.rest(attended))._replace(spots=spots)

    def _follow(self, camera: Camera, rotation: Floats, stamp: float) -> float:
        """Bring what is kept in pixels to this frame, and return the angle turned on the way."""
        if camera is not self._camera and camera != self._camera:
            self._start(camera, rotation, stamp)
        if rotation is self._rotation:
            return 0.0
        turn = self._rotation.T @ rotation
        if (angle := math.hypot(turn[2, 0], turn[2, 1])) < 1e-3:
            return 0.0
        self._rotation = rotation
        self._search.upheaval |= angle > _SACCADE / 2
        self._search.slide(float(turn[2, 0]) * camera.fx, float(turn[2, 1]) * camera.fy, stamp)
        return angle
