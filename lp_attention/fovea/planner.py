"""Sharing each frame's work between following people and searching for more."""

from __future__ import annotations

import math
from collections.abc import Sequence

from lp_attention.detection.candidates import STRONG_PROPOSAL, Findings, Kind
from lp_attention.fovea.checks import share_checks
from lp_attention.fovea.proposals import Proposals
from lp_attention.fovea.search import Search
from lp_attention.fovea.tuning import TUNING
from lp_attention.fovea.windows import Windows, explains
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.view import View
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import MOST_RESTING, MOST_WINDOWS, Look, Spot, Window, glance


class Planner:
    """Makes each frame's look.

    Following and searching have separate budgets, so that neither starves the other. Each spends
    only what it needs, and together they stay within `max_work` for the average frame.
    """

    def __init__(self, grid: Grid, max_work: float, *, pinned: bool = False) -> None:
        self.max_work = max_work
        self._grid, self._pinned = grid, pinned
        self.reset()

    def reset(self) -> None:
        """Forget what was seen."""
        self._camera: Camera | None = None

    def _start(self, view: View) -> None:
        """All that is kept depends on the camera, so it is made at the first frame from one."""
        self._camera, self._pose = view.camera, view.pose
        self._search = Search(view.camera, self._grid, view.time)
        self._proposals, self._windows = Proposals(), Windows(view.camera)
        self._frames, self._planned_at, self._scene_began = 0, view.time, -math.inf
        self._period, self._searched_at = TUNING.frame_period, view.time
        self._savings = TUNING.savings

    def observe(self, findings: Findings, view: View, people: Sequence[PredictedTrack]) -> None:
        """Take in a frame's proposals and changes. `people` are those who were seen in it."""
        self._follow_head(view)
        camera, time = view.camera, view.time
        if proposals := [c for c in findings.candidates if c.kind is Kind.PROPOSED]:
            self._proposals.add(proposals, view)
        self._windows.changes = []
        if changes := [c for c in findings.candidates if c.kind is Kind.MOTION]:
            self._windows.observe(changes, people, time)
        for change in changes:
            known = any(explains(person, change, camera) for person in people)
            self._search.disturb(change, known * len(people))
            share = change.width * change.height / (camera.width * camera.height)
            if share > TUNING.new_scene:
                if (
                    findings.shift is None
                    and abs(time - self._scene_began) > TUNING.new_scene_every
                ):
                    self._scene_began, self._savings = time, TUNING.savings
                    self._search.restart(time)
            elif not known:
                self._windows.changes.append(change)

    def plan(
        self, view: View, expected: Sequence[PredictedTrack], attended_tag: int, *, steering: bool
    ) -> Look:
        """The look for a frame in which the tracks are `expected`.

        While it is `steering` a head, no frame is let pass that could bring news of the target.
        """
        self._follow_head(view)
        grid, search, time = self._grid, self._search, view.time
        attended = {each.track.tag: each for each in expected}.get(attended_tag)
        self._frames += 1
        if self._pinned:
            return glance(view.camera, grid)
        if not grid.fovea or not grid.spots:
            # Every look then stands alone, and the fovea takes turns at following and searching.
            centre = (attended.u, attended.v) if attended and self._frames % 2 else None
            return glance(view.camera, grid, centre or search.next_place(time))
        pace = self._pace(time)
        ceiling, peak = self.max_work * pace, TUNING.peak * self.max_work * math.sqrt(pace)

        # A strong proposal always has a spot.
        most = max(1, grid.spots - min(self._proposals.strong, grid.spots // 3))
        work = min(TUNING.follow_share * ceiling, peak)
        checked, followed = share_checks(expected, attended, view, work, most, pursued=steering)
        spots = [each.spot() for each in checked]
        spent = len(checked) + TUNING.follow_cost * len(followed)
        rate = min(self._search_rate(expected) * math.sqrt(pace), ceiling - spent)
        self._savings, room = min(self._savings + rate, TUNING.savings), peak - spent
        self._savings -= len([each for each in checked if not each.id])
        room -= self._add_proposals(spots, STRONG_PROPOSAL, max(room, 1), expected, view)
        look: Look | None = None
        windows: list[Window] = []
        if not view.blurred:
            look, windows, room = self._searches(view, expected, attended, room, pace)
        if look and look.find_eyes and attended and attended not in checked:
            # Eyes are sought in the box of a verdict.
            spots[grid.spots - 1 :], checked = [attended.spot()], [*checked, attended]
            followed = [each for each in followed if each is not attended]
        spare = self._savings - TUNING.weak_reserve - search.backlog * TUNING.fovea_cost
        self._add_proposals(spots, TUNING.weak_proposal, min(room, spare), expected, view)
        measured = {each.track for each in checked + followed}
        resting = [
            each for each in expected if each.track not in measured and each.is_visible(time)
        ]
        calm = pace < TUNING.quick_pace and view.turn_rate < TUNING.resting_rate
        return (look or search.rest(attended))._replace(
            spots=tuple(spots),
            windows=tuple(windows),
            followed=tuple(map(PredictedTrack.spot, followed)),
            resting=tuple(map(PredictedTrack.spot, resting[:MOST_RESTING])),
            motion_may_wait=calm and (attended is not None or not steering),
        )

    def _pace(self, time: float) -> float:
        """How many frames' worth of work a frame of this camera gets."""
        gap, self._planned_at = time - self._planned_at, time
        if gap > 0:
            self._period += (gap - self._period) / min(self._frames - 1 or 1, 8)
            self._period = min(self._period, TUNING.slowest_pace * TUNING.frame_period)
        return max(self._period / TUNING.frame_period, 0.5)

    def _search_rate(self, expected: Sequence[PredictedTrack]) -> float:
        moving = len([each for each in expected if each.track.moving and each.track.id])
        rate = TUNING.search_rate + TUNING.search_per_person * max(moving - 1, 0)
        rate += TUNING.search_in_crowd * max(len(expected) - TUNING.crowd, 0)
        return rate + TUNING.search_per_proposal * self._proposals.strong

    def _add_proposals(
        self,
        spots: list[Spot],
        least: float,
        room: float,
        expected: Sequence[PredictedTrack],
        view: View,
    ) -> int:
        """Give spots to the best proposals, and return how many."""
        added = 0
        while (
            added + 1 <= room and len(spots) < self._grid.spots and self._savings > -TUNING.savings
        ):
            if (spot := self._proposals.take(least, expected, view)) is None:
                break
            spots.append(spot)
            added += 1
            self._savings -= 1
        return added

    def _searches(
        self,
        view: View,
        expected: Sequence[PredictedTrack],
        attended: PredictedTrack | None,
        room: float,
        pace: float,
    ) -> tuple[Look | None, list[Window], float]:
        """The fovea's search and the windows, and the `room` for work that they leave."""
        search, time = self._search, view.time
        # The fovea gets its turn even while something moves at every frame.
        starved = abs(time - self._searched_at) > TUNING.longest_wait
        affordable = min(room, self._savings)
        most = min(int(affordable / TUNING.window_cost), round(2 * math.sqrt(pace)))
        windows = self._windows.choose(expected, view, most)
        cost, look = TUNING.window_cost * len(windows), None

        def can_search() -> bool:
            least = TUNING.fovea_reserve if look or not starved else -TUNING.savings
            return self._savings - cost > least and room - cost >= TUNING.fovea_cost * bool(
                cost or look
            )

        def leisure() -> bool:
            rested = bool(expected) or abs(time - self._searched_at) >= TUNING.idle_search_every
            return rested and self._savings - cost > TUNING.fine_reserve

        if can_search() and (look := search.next_look(attended, time, leisure=leisure())):
            self._searched_at = time
            cost += TUNING.rings_cost if look.search_periphery else TUNING.fovea_cost
            for _ in range(min(round(pace) - 1, MOST_WINDOWS - len(windows))):
                if not (can_search() and (tile := search.next_tile(time, leisure=False))):
                    break
                windows.append(tile)
                cost += TUNING.fovea_cost
        self._savings -= cost
        return look, windows, room - cost

    def _follow_head(self, view: View) -> None:
        """Bring what is kept in pixels to this frame."""
        camera = view.camera
        if camera is not self._camera and camera != self._camera:
            self._start(view)
        if view.pose is self._pose:
            return
        # Where the old optical axis points in this frame.
        origin, ahead = view.pose.origin, self._pose.turn(0, 0, 1)
        x, y, _ = view.pose.see((origin[0] + ahead[0], origin[1] + ahead[1], origin[2] + ahead[2]))
        if math.hypot(x, y) >= 1e-3:
            self._pose = view.pose
            self._windows.forget_places()
            self._search.upheaval |= view.blurred
            self._search.slide(x * camera.fx, y * camera.fy, view.time)
