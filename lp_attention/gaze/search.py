"""Which search is worth most: the whole frame, the attended face's eyes, or a tile."""

from __future__ import annotations

import math

from lp_attention.detection.detector import SMALLEST_FACE_WITH_EYES
from lp_attention.gaze.coverage import UNSEEN, Coverage
from lp_attention.gaze.memory import Expected
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look, overview

_SCANS = (9, 3.0), (16, 8.0)
"""A coarse scan and a fine one: the most tiles, and the seconds in which one goes stale."""
_WORTH_SEARCHING, _MUCH_IS_NEW = 0.35 * UNSEEN, 0.8 * UNSEEN
_OVERVIEW_EVERY = 1.5, 0.4
"""Seconds between searches of the whole frame, without a large change and after one."""
_EYES_EVERY = 0.5, 0.65
"""Seconds between looks at the eyes, when little of the frame is new and when much is."""
_EYES_FACE_CELLS = 64


class Search:
    """What has been searched in one camera's frame, and what is next."""

    def __init__(self, camera: Camera, grid: Grid, stamp: float) -> None:
        self.busy = True
        """Whether the coarse scan still has work to do."""
        self.upheaval = False
        """Whether much has changed since the whole frame was searched."""
        self._scans = self._coarse, self._fine = [
            Coverage(camera, max(grid.fovea, 64), tiles, stale, stamp) for tiles, stale in _SCANS
        ]
        self._overview = overview(camera, grid)
        self._centre = self._overview.u, self._overview.v
        self._overview_at = self._eyes_at = -math.inf
        self._rings_due = False

    def slide(self, du: float, dv: float, stamp: float) -> None:
        """Follow the picture as the head turns."""
        for scan in self._scans:
            scan.slide(du, dv, stamp)

    def disturb(self, u: float, v: float, width: float, height: float) -> None:
        """Note a change."""
        for scan in self._scans:
            scan.disturb(u, v, width, height)

    def next_look(self, attended: Expected | None, stamp: float, *, leisure: bool) -> Look | None:
        """The search that is worth most, if any. The fine scan needs `leisure`."""
        scan = self._coarse
        u, v, need = scan.neediest(stamp)
        self.busy = need > _WORTH_SEARCHING
        # An overview takes two frames, the fovea and then the rings, so that neither is slow.
        if self._rings_due:
            self._rings_due = False
            return self._overview._replace(search_periphery=True)
        if abs(stamp - self._overview_at) >= _OVERVIEW_EVERY[self.upheaval]:
            self._overview_at, self.upheaval, self._rings_due = stamp, False, True
            return self._overview._replace(search_fovea=True, verify_best=attended is None)
        if attended and self._eyes_due(attended, stamp, hurried=need > _MUCH_IS_NEW):
            self._eyes_at = stamp
            pitch = math.sqrt(attended.width * attended.height) / _EYES_FACE_CELLS
            return self.rest(attended)._replace(pitch=pitch, find_eyes=True)
        if leisure and not self.busy:
            scan = self._fine
            u, v, need = scan.neediest(stamp)
        if need <= _WORTH_SEARCHING:
            return None
        scan.search(u, v, stamp)
        self._centre = u, v
        look = Look.idle(u, v, scan.pitch)
        return look._replace(search_fovea=True, verify_best=attended is None)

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
