"""Which search by the fovea is worth most: the whole frame, the attended face's eyes, or a tile."""

from __future__ import annotations

import math

from lp_attention.detection.candidates import Candidate
from lp_attention.detection.detector import EYES_FACE_CELLS, SMALLEST_FACE_WITH_EYES
from lp_attention.fovea.coverage import Coverage
from lp_attention.fovea.tuning import TUNING
from lp_attention.people.prediction import PredictedTrack
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look, Window, overview

_TILES_BETWEEN = 3
"""Waiting tiles that go between two searches of the whole frame."""
_LARGE_CHANGE = 0.7
"""In tiles of the coarse scan."""


class Search:
    """What has been searched in one camera's frame, and what is next."""

    def __init__(self, camera: Camera, grid: Grid, stamp: float) -> None:
        self.upheaval = False
        """Whether much has changed since the whole frame was searched."""
        self._cells = max(grid.fovea, 64)
        self._coarse = Coverage(
            camera, self._cells, TUNING.coarse_tiles, TUNING.coarse_stale, stamp
        )
        self._fine = Coverage(camera, self._cells, TUNING.fine_tiles, TUNING.fine_stale, stamp)
        self._scans = [self._coarse, self._fine]
        if self._fine.pitch > TUNING.coarsest_fine_pitch:
            tiles, stale = TUNING.finest_tiles, 2 * TUNING.fine_stale
            self._scans.append(Coverage(camera, self._cells, tiles, stale, stamp))
        self._overview = overview(camera, grid)
        self._centre = self._overview.u, self._overview.v
        self._overview_at = self._eyes_at = self._change_at = -math.inf
        self._rings_due, self._tiles_owed = False, 0
        self._change: Look | None = None

    @property
    def backlog(self) -> int:
        """How many tiles of the coarse scan are worth searching."""
        return self._coarse.backlog

    def restart(self, stamp: float) -> None:
        """Take it that the scene is a new one."""
        self._overview_at, self._tiles_owed = -math.inf, 0
        for scan in self._scans:
            scan.restart(stamp)

    def slide(self, du: float, dv: float, stamp: float) -> None:
        """Follow the picture as the head turns."""
        for scan in self._scans:
            scan.slide(du, dv, stamp)

    def disturb(self, change: Candidate, company: int = 0) -> None:
        """Note a change. One that is too large for a tile gets a search that fits it.

        If someone known made it, `company` counts the people in view: more may be behind them.
        """
        if company:
            self._coarse.disturb(change, min(company, 5) * TUNING.known_change)
            return
        self._coarse.disturb(change)
        if change.size < self._fine.pitch * self._cells / 3:
            for scan in self._scans[1:]:
                scan.disturb(change)
        pitch = max(change.width, change.height) / self._cells
        if pitch > self._overview.pitch:
            self.upheaval = True
        elif pitch > _LARGE_CHANGE * self._coarse.pitch:
            self._change = Look.idle(change.u, change.v, max(pitch, self._coarse.pitch))

    def next_look(
        self, attended: PredictedTrack | None, stamp: float, *, leisure: bool
    ) -> Look | None:
        """The search that is worth most, if any. The fine scan needs `leisure`."""
        change, self._change = self._change, None
        if change and abs(stamp - self._change_at) >= TUNING.overview_in_upheaval:
            self._change_at = stamp
            return _in_fovea(change)
        # An overview takes two frames, the fovea and then the rings, so that neither is slow.
        if self._rings_due:
            self._rings_due = False
            return self._overview._replace(search_periphery=True)
        # However few searches the budget allows, tiles that need one get their share.
        their_turn = self._tiles_owed > 0 and self._coarse.may_need(stamp)
        every = TUNING.overview_in_upheaval if self.upheaval else TUNING.overview_every
        if abs(stamp - self._overview_at) >= every and not their_turn:
            self._tiles_owed = _TILES_BETWEEN
            self._overview_at, self.upheaval, self._rings_due = stamp, False, True
            return _in_fovea(self._overview)
        if attended and self._eyes_due(attended, stamp):
            self._eyes_at = stamp
            pitch = attended.size / EYES_FACE_CELLS
            return self.rest(attended)._replace(pitch=pitch, find_eyes=True)
        tile = self.next_tile(stamp, leisure=leisure)
        if tile is None:
            return None
        self._centre = tile.u, tile.v
        return _in_fovea(Look.idle(tile.u, tile.v, tile.pitch))

    def next_tile(self, stamp: float, *, leisure: bool) -> Window | None:
        """The tile that most needs a search, if any does. It then counts as searched."""
        for scan in self._scans if leisure else self._scans[:1]:
            if scan.may_need(stamp):
                u, v = scan.neediest(stamp)
                if scan.backlog:
                    scan.search(u, v, stamp)
                    self._tiles_owed -= 1
                    return Window(u, v, scan.pitch, wide=True)
        self._tiles_owed = 0
        return None

    def next_place(self, stamp: float) -> tuple[float, float]:
        """The middle of the neediest tile, which then counts as searched."""
        u, v = self._coarse.neediest(stamp)
        self._coarse.search(u, v, stamp)
        return u, v

    def rest(self, attended: PredictedTrack | None) -> Look:
        """A look that searches nothing, on the attended face or where the fovea last was."""
        if attended:
            self._centre = attended.u, attended.v
        return Look.idle(*self._centre, self._fine.pitch)

    def _eyes_due(self, face: PredictedTrack, stamp: float) -> bool:
        return (
            face.size >= SMALLEST_FACE_WITH_EYES
            and face.track.evidence.shows_face
            and not face.track.misses
            and not 0 <= stamp - self._eyes_at < TUNING.eyes_every
        )


def _in_fovea(look: Look) -> Look:
    return look._replace(search_fovea=True, verify_best=True)
