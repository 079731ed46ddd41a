"""Choosing each frame's work: which tracks are measured, and which places are searched."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from lp_attention.detection.detector import EYES_FACE_CELLS, SMALLEST_FACE_WITH_EYES
from lp_attention.fovea.checks import track_jobs
from lp_attention.fovea.jobs import COSTS, Job, Work
from lp_attention.fovea.search import Search
from lp_attention.fovea.tiles import RINGS
from lp_attention.fovea.tuning import TUNING
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.track import State
from lp_attention.people.view import View
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import (
    MOST_FOLLOWED,
    MOST_RESTING,
    MOST_WINDOWS,
    Look,
    Spot,
    glance,
    window_around,
)


class Scheduler:
    """Makes each frame's look, from the most valuable jobs that its budget buys.

    The budget grows with time, by `max_work` in each `frame_period`, and is not saved up.
    """

    def __init__(self, grid: Grid, max_work: float, *, pinned: bool = False) -> None:
        self._grid, self._income, self._pinned = grid, max_work / TUNING.frame_period, pinned
        self.reset()

    def reset(self) -> None:
        """Forget what was seen."""
        self._search: Search | None = None
        self._budget, self._following = math.inf, False
        self._planned_at: float | None = None
        self._batched_at = self._eyes_at = self._bodies_at = self._watched_at = -math.inf
        self._centre: tuple[float, float] | None = None

    def search(self, view: View) -> Search:
        """What is known of the places in a view. It is kept in pixels, so it is for one camera."""
        search = self._search
        if search is None or (view.camera is not search.camera and view.camera != search.camera):
            search = self._search = Search(view, self._grid)
        search.follow(view)
        return search

    def plan(
        self,
        view: View,
        expected: Sequence[PredictedTrack],
        attended_tag: int,
        *,
        steering: bool,
        choosing: bool = False,
    ) -> Look:
        """The look for a frame in which the tracks are `expected`.

        While it is `steering` a head, the attended person is measured more often.
        While that is `choosing` among people, faces are watched for signs of life.
        """
        search, grid, time = self.search(view), self._grid, view.time
        attended = next((each for each in expected if each.track.tag == attended_tag), None)
        if self._pinned:
            return glance(view.camera, grid)
        if not grid.fovea or not grid.spots:
            return self._stand_alone(search, time, attended)
        period = 0.0 if self._planned_at is None else max(time - self._planned_at, 0.0)
        most = self._income * max(period, TUNING.frame_period)
        self._budget, self._planned_at = min(self._budget + self._income * period, most), time
        routine = abs(time - self._batched_at) >= TUNING.batch_period
        pursued, slow = attended if steering else None, period > TUNING.match_stirred
        jobs = list(track_jobs(expected, view, pursued, routine=routine, slow=slow))
        bodies = False
        if routine and not view.blurred:
            self._batched_at = time
            jobs += search.jobs(time) + self._eyes_job(attended, time)
            if choosing and abs(time - self._watched_at) > TUNING.bodies_every / 2:
                jobs, self._watched_at = jobs + self._watch_job(expected, time), time
            # One that has stayed is of use only to a head that can turn, or to confirm a track.
            search.stirred |= not all(each.id for each in expected)
            if (steering or search.stirred) and abs(time - self._bodies_at) > TUNING.bodies_every:
                bodies, self._bodies_at, search.stirred = True, time, False
        look = self._look(self._buy(jobs, search), search, time, attended)
        measured = {spot.tag for spot in look.spots + look.followed}
        resting = [
            each.spot()
            for each in expected
            if each.track.state is State.VISIBLE and each.track.tag not in measured
        ]
        return look._replace(
            resting=tuple(resting[:MOST_RESTING]),
            find_bodies=bodies,
            sense_motion=routine or view.blurred,
        )

    def _watch_job(self, expected: Sequence[PredictedTrack], time: float) -> list[Job]:
        """A verdict that also measures how a face has changed, on the one that is most overdue."""
        people = [each for each in expected if each.track.sure and not each.track.lost]
        each = min(people, key=lambda each: each.track.life.due, default=None)
        if each is None or each.track.life.due > time:
            return []
        # Whoever has just been found again may only seem to move.
        moving = each.track.moving and time - each.track.since > TUNING.verify_still
        return [Job(1.0, Work.WATCH, each.spot())] * each.track.life.take_view(time, moving=moving)

    def _eyes_job(self, face: PredictedTrack | None, time: float) -> list[Job]:
        value = min(abs(time - self._eyes_at) / TUNING.eyes_every, 2.0)
        if face is None or value < 1 or face.size < SMALLEST_FACE_WITH_EYES or face.track.lost:
            return []
        return [Job(value, Work.EYES, face.spot())] * face.track.shows_face

    def _buy(self, jobs: list[Job], search: Search) -> dict[Work, list[Any]]:
        """The aims of the best jobs that the budget and the retina have room for."""
        bought: dict[Work, list[Any]] = {work: [] for work in COSTS}
        spots, matches, windows, tiles, eyes, watched = bought.values()
        for job in sorted(jobs, key=itemgetter(0), reverse=True):
            _, work, aim = job
            if work is Work.MATCH:
                room = len(matches) < MOST_FOLLOWED and aim not in spots
            elif work is Work.WINDOW or work is Work.TILE:
                room = len(windows) + len(tiles) < MOST_WINDOWS and not (aim == RINGS and eyes)
            else:
                room = len(spots) + len(eyes) + len(watched) < self._grid.spots
                room &= not (work is Work.EYES and RINGS in tiles)
            # A job that costs more than a whole frame may is bought on credit.
            if room and self._budget >= min(COSTS[work], self._income * TUNING.frame_period):
                self._budget -= COSTS[work]
                bought[work].append(aim)
            elif work is not Work.MATCH:
                # The next frame goes on with the batch.
                self._batched_at = -math.inf
                if work is Work.VERIFY and not aim.tag:
                    search.keep(job)
        return bought

    def _look(
        self,
        bought: dict[Work, list[Any]],
        search: Search,
        time: float,
        attended: PredictedTrack | None,
    ) -> Look:
        """The fovea takes the eyes, the rings or a tile. Other searches get windows."""
        spots, matches, places, indices, eyes, watched = bought.values()
        spots = list(dict.fromkeys(spots + eyes + watched))
        indices.sort(key=lambda index: index != RINGS)
        tiles = [search.tiles.take(index, time) for index in indices]
        rings, fovea = RINGS in indices, bool(tiles) and not eyes and RINGS not in indices
        if eyes:
            face: Spot = eyes[0]
            u, v, pitch, self._eyes_at = face.u, face.v, face.size / EYES_FACE_CELLS, time
        elif tiles:
            u, v, pitch, _ = tiles.pop(0)
        else:
            middle = search.camera.width / 2, search.camera.height / 2
            (u, v), pitch = (
                attended[:2] if attended else self._centre or middle,
                TUNING.finest_pitch,
            )
        self._centre = u, v
        return Look(
            *(u, v, pitch, tuple(spots), fovea, rings),
            verify_proposals=False,
            find_eyes=bool(eyes),
            verify_best=True,
            watched=watched[0].tag if watched else 0,
            windows=(*tiles, *map(window_around, places)),
            followed=tuple(each for each in matches if each not in spots),
        )

    def _stand_alone(self, search: Search, time: float, attended: PredictedTrack | None) -> Look:
        """Without a fovea or spots, the retina takes turns at following and searching."""
        self._following = not self._following
        if attended and self._following:
            return glance(search.camera, self._grid, (attended.u, attended.v))
        needs = search.tiles.needs(time)
        tile = search.tiles.take(needs.index(max(needs)), time)
        return glance(search.camera, self._grid, (tile.u, tile.v))
