"""Which search is worth most: the whole frame, the attended face's eyes, or a tile."""

from __future__ import annotations

import math

from lp_attention.detection.detector import SMALLEST_FACE_WITH_EYES
from lp_attention.fovea.coverage import UNSEEN, Coverage
from lp_attention.people.memory import Expected
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look, overview

_SCANS = (6, 3.0), (12, 8.0)
"""A coarse scan and a fine one: the most tiles, and the seconds in which one goes stale."""
_MUCH_IS_NEW = 0.8 * UNSEEN
_OVERVIEW_EVERY = 1.5, 0.4
"""Seconds between searches of the whole frame, without a large change and after one."""
_TILES_BETWEEN = 3
_LARGE_CHANGE = 0.7
"""In tiles of the coarse scan."""
_EYES_EVERY = 0.5, 0.65
"""Seconds between looks at the eyes, when little of the frame is new and when much is."""
_EYES_FACE_CELLS = 64
_RESTART_EVERY = 1.0
"""Seconds: under a flickering light the scan must still get to its end."""


class Search:
    """What has been searched in one camera's frame, and what is next."""

    def __init__(self, camera: Camera, grid: Grid, stamp: float) -> None:
        self.upheaval = False
        """Whether much has changed since the whole frame was searched."""
        self._cells = max(grid.fovea, 64)
        self._scans = self._coarse, self._fine = [
            Coverage(camera, self._cells, tiles, stale, stamp) for tiles, stale in _SCANS
        ]
        self._overview = overview(camera, grid)
        self._centre = self._overview.u, self._overview.v
        self._overview_at = self._restarted_at = self._eyes_at = -math.inf
        self._rings_due, self._change_at = False, -math.inf
        self._change: Look | None = None
        self._tiles_owed = 0

    @property
    def backlog(self) -> int:
        """How many tiles of the coarse scan are worth searching."""
        return self._coarse.backlog

    def restart(self, stamp: float) -> None:
        """Take it that the scene is a new one, unless that was only just done."""
        if abs(stamp - self._restarted_at) > _RESTART_EVERY:
            self._restarted_at, self._overview_at, self._tiles_owed = stamp, -math.inf, 0
            for scan in self._scans:
                scan.restart(stamp)

    def slide(self, du: float, dv: float, stamp: float) -> None:
        """Follow the picture as the head turns."""
        for scan in self._scans:
            scan.slide(du, dv, stamp)

    def disturb(self, u: float, v: float, width: float, height: float) -> None:
        """Note a change. One that is too large for a tile gets a look that fits it."""
        for scan in self._scans:
            scan.disturb(u, v, width, height)
        pitch = max(width, height) / self._cells
        if pitch > self._overview.pitch:
            self.upheaval = True
        elif pitch > _LARGE_CHANGE * self._coarse.pitch:
            self._change = Look.idle(u, v, max(pitch, self._coarse.pitch))

    def next_look(self, attended: Expected | None, stamp: float, *, leisure: bool) -> Look | None:
        """The search that is worth most, if any. The fine scan needs `leisure`."""
        scan = self._coarse
        u, v, need = scan.neediest(stamp)
        change, self._change = self._change, None
        if change and abs(stamp - self._change_at) >= _OVERVIEW_EVERY[True]:
            self._change_at = stamp
            return _in_fovea(change, attended)
        # An overview takes two frames, the fovea and then the rings, so that neither is slow.
        if self._rings_due:
            self._rings_due = False
            return self._overview._replace(search_periphery=True)
        # However few searches the budget allows, tiles that need one get their share.
        their_turn = self.backlog and self._tiles_owed > 0
        if abs(stamp - self._overview_at) >= _OVERVIEW_EVERY[self.upheaval] and not their_turn:
            self._tiles_owed = _TILES_BETWEEN
            self._overview_at, self.upheaval, self._rings_due = stamp, False, True
            return _in_fovea(self._overview, attended)
        if attended and self._eyes_due(attended, stamp, hurried=need > _MUCH_IS_NEW):
            self._eyes_at = stamp
            pitch = math.sqrt(attended.width * attended.height) / _EYES_FACE_CELLS
            return self.rest(attended)._replace(pitch=pitch, find_eyes=True)
        if leisure and not self.backlog:
            scan = self._fine
            u, v, _ = scan.neediest(stamp)
        if not scan.backlog:
            return None
        scan.search(u, v, stamp)
        self._centre, self._tiles_owed = (u, v), self._tiles_owed - 1
        return _in_fovea(Look.idle(u, v, scan.pitch), attended)

    def next_place(self, stamp: float) -> tuple[float, float]:
        """The middle of the neediest tile, which then counts as searched."""
        u, v, _ = self._coarse.neediest(stamp)
        self._coarse.search(u, v, stamp)
        return u, v

    def rest(self, attended: Expected | None) -> Look:
        """A look that searches nothing, on the attended face or where the fovea last was."""
        if attended:
            self._centre = attended.u, attended.v
        return Look.idle(*self._centre, self._fine.pitch)

    def _eyes_due(self, face: Expected, stamp: float, *, hurried: bool) -> bool:
        return (
            face.width * face.height >= SMALLEST_FACE_WITH_EYES**2
            and face.seen >= face.checked
            and not 0 <= stamp - self._eyes_at < _EYES_EVERY[hurried]
        )


def _in_fovea(look: Look, attended: Expected | None) -> Look:
    """With nobody to follow, there is work to spare for finding someone a frame sooner."""
    return look._replace(search_fovea=True, verify_best=attended is None)
