"""The jobs that find people, and the signs of where those are likely."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence

from lp_attention.core.geometry import Pair, clamp
from lp_attention.detection.boxes import touch
from lp_attention.detection.candidates import SEEN, STRONG_PROPOSAL, Candidate, Findings, Kind
from lp_attention.fovea.jobs import Job, Work
from lp_attention.fovea.tiles import Tiles
from lp_attention.fovea.tuning import TUNING
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.view import View
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import TEMPLATE_OBJECT, Grid
from lp_attention.retina.look import MOST_RESTING, MOST_WINDOWS, Spot


class Search:
    """What has been searched in one camera's frame, and what is worth searching next."""

    def __init__(self, view: View, grid: Grid) -> None:
        self.camera, self._pose = view.camera, view.pose
        self.tiles = Tiles(view.camera, grid, view.time)
        self.stirred = True
        """Whether anything unexplained has moved since this was last cleared."""
        self._waiting: list[Job] = []
        self._windows: deque[tuple[Spot, float]] = deque(maxlen=2 * MOST_WINDOWS)
        self._paid_until = -math.inf
        self._slid, self._carried = (0.0, 0.0), False
        self._newest, self._counted_at, self._upset_at = 0, view.time, -math.inf

    def follow(self, view: View) -> None:
        """Follow the camera to the pose of a view."""
        if view.pose is not self._pose:
            (a, b, c, d, e, f, g, h, i), axis = view.pose.rotation, self._pose.turn(0.0, 0.0, 1.0)
            x, y, z = axis
            x, y, z = a * x + d * y + g * z, b * x + e * y + h * z, c * x + f * y + i * z
            self._pose = view.pose
            self._shift((math.atan2(x, z) * self.camera.fx, math.atan2(y, z) * self.camera.fy))

    def slide(self, shift: Pair) -> None:
        """Follow a picture that has moved by itself. Its camera is probably being carried."""
        self._carried = True
        self._shift(shift)

    def _shift(self, pixels: Pair) -> None:
        self._slid = self._slid[0] + pixels[0], self._slid[1] + pixels[1]
        if self.tiles.slide(*self._slid):
            self._slid = 0.0, 0.0

    def observe(self, findings: Findings, view: View, people: Sequence[PredictedTrack]) -> None:
        """Take in a frame's proposals, bodies and changes, and the `people` who are visible."""
        time, heads = view.time, []
        for each in findings.candidates:
            if each.kind is Kind.PROPOSED and each.score > STRONG_PROPOSAL:
                self.keep(Job(1 + each.score, Work.VERIFY, Spot(each.u, each.v, max(each.size, 1))))
            elif each.kind is Kind.BODY and each.score > SEEN and view.margin(each.u, each.v) > 0:
                if not any(touch(each, person) for person in people):
                    heads.append((each.score, Spot(each.u, each.v, each.size)))
            elif each.kind is Kind.MOTION:
                explained = any(_explains(person, each) for person in people)
                self.tiles.note_change(each, TUNING.explained if explained else 1.0)
                whole = each.width * each.height > self.camera.width * self.camera.height / 2
                if whole and findings.shift is None:
                    # A camera that is shaken, or a light that flickers, makes no new scenes.
                    if abs(time - self._upset_at) > 1:
                        self.tiles.restart()
                    self._upset_at = time
                elif not explained:
                    spot, self.stirred = _head_of(each, self.camera), True
                    heads.append((min(each.size / spot.size / 2, 1.0), spot))
        if heads:
            self._choose_windows(heads, time)
        self._note_people(people, time)

    def keep(self, job: Job) -> None:
        """Have a job wait for the next batch."""
        if len(self._waiting) < MOST_RESTING:
            self._waiting.append(job)

    def jobs(self, time: float) -> list[Job]:
        """Those that wait, and the tiles that are due. Their values grow slower than tracks'."""
        jobs, self._waiting = self._waiting, []
        needs = enumerate(self.tiles.needs(time))
        return jobs + [Job(math.sqrt(need), Work.TILE, index) for index, need in needs if need >= 1]

    def _choose_windows(self, heads: list[tuple[float, Spot]], time: float) -> None:
        """Of places with their chances of a head, search the likeliest that has waited longest."""
        period = 1 / TUNING.window_rate
        # A quiet second pays for two at once.
        self._paid_until = clamp(self._paid_until, time - 2 * period, time + period)

        def need(chance: float, spot: Spot) -> float:
            recent = (at for old, at in self._windows if math.dist(old[:3], spot[:3]) < spot.size)
            return chance * min(abs(time - max(recent, default=-math.inf)), 1.0) / period

        if self._paid_until <= time:
            for value, spot in sorted(((need(*head), head[1]) for head in heads), reverse=True):
                if value >= 1 and self._paid_until <= time:
                    self._paid_until += period
                    self._windows.append((spot, time))
                    self.keep(Job(math.sqrt(value), Work.WINDOW, spot))

    def _note_people(self, people: Sequence[PredictedTrack], time: float) -> None:
        """People come in groups, and whoever moves may uncover someone."""
        newest = max((each.id for each in people), default=0)
        if newest <= self._newest and abs(time - self._counted_at) < TUNING.people_memory / 4:
            return
        # Whoever a fixed camera finds at its start has not just come.
        came = TUNING.newcomer_rate * (self._carried or not self.tiles.is_new)
        company = TUNING.company_rate * min(len(people), TUNING.crowd**2 / max(len(people), 1))
        rates = [
            came * (each.id > self._newest) + company * (self._carried or each.speed > each.size)
            for each in people
        ]
        self.tiles.note_people([pair for pair in zip(people, rates) if pair[1]], time)
        self._newest, self._counted_at, self._carried = max(newest, self._newest), time, False


def _explains(person: PredictedTrack, change: Candidate) -> bool:
    """Whether a change lies within the reach of someone's body."""
    aside, top = abs(change.u - person.u) + change.width / 2, change.v - change.height / 2
    return aside < TUNING.reach * person.size and top > person.v - TUNING.reach / 2 * person.size


def _head_of(change: Candidate, camera: Camera) -> Spot:
    """Where the head is, if a change is a body. The window around that stays in the frame."""
    (across, down), least = TUNING.body, TEMPLATE_OBJECT * TUNING.finest_pitch
    size = max(min(change.width, change.height) / across, change.height / down, least)
    u = clamp(change.u, 2 * size, camera.width - 2 * size)
    return Spot(u, max(change.v - change.height / 2 + size / 2, 2 * size), size)
