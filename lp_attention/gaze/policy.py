"""Choosing whom or where to look at."""

from __future__ import annotations

import math
from typing import NamedTuple

from lp_attention.core.geometry import Pair, Vector, apart
from lp_attention.gaze.exploration import Exploration
from lp_attention.gaze.settings import GazeSettings
from lp_attention.gaze.tuning import EXPLORATION, POLICY
from lp_attention.gaze.turns import Turns
from lp_attention.head.head import Head
from lp_attention.head.steering import Aim
from lp_attention.people.events import Visit, Visits
from lp_attention.people.track import Track
from lp_attention.retina.camera import Camera


class _Unverified(NamedTuple):
    """A place that may hold a face, which a pinned fovea can only check by a turn of the head."""

    score: float
    point: Vector
    time: float


class Policy:
    """The target is a person, a point of the world frame, joint values, or nothing."""

    def __init__(self, visits: Visits, head: Head, settings: GazeSettings, mode: str) -> None:
        self.mode, self.settings = mode, settings
        self.chosen = 0
        """The id that the user asked for, or 0."""
        self.attended: Track | None = None
        self.exploration = Exploration(
            EXPLORATION.pinned_share if settings.pin_fovea else EXPLORATION.searched_share
        )
        self._visits, self._head, self._turns = visits, head, Turns(head)
        self._point: Vector | None = None
        self._joints: Pair | None = None
        self._sought = 0
        """The id of the person whose place `_point` is."""
        self._began = self._until = self._glanced = self._surveyed = -math.inf
        self._seen = self._stirred = -math.inf
        self._at_limit, self._thorough = math.inf, True
        self._glances, self._travel_time = 0, 0.0
        self._unverified: _Unverified | None = None
        self._checked: list[tuple[Pair, float]] = []

    def switch(self, mode: str) -> None:
        """Change mode."""
        self.mode, self._point, self._joints, self._sought = mode, None, None, 0
        if self.attended is None and self._until > -math.inf:
            self._until = self._began

    def let_go(self, now: float, wait: float = 0.0) -> None:
        """Drop the target. With nobody to look at, the present view is kept for `wait` seconds."""
        self._turn_to(None, now, now + wait)
        self._glances, self._glanced = POLICY.most_glances, now

    def note_frame(self, time: float, *, stirred: bool) -> None:
        """Take in a frame's time, and whether something moved before the resting camera."""
        self._seen = time
        self._stirred = self._head.now if stirred else self._stirred

    def suggest(self, score: float, point: Vector, now: float) -> None:
        """Offer a place that may hold a face."""
        joints, best = self._head.joints_for(point, now), self._unverified
        self._checked = [(place, end) for place, end in self._checked if end > now]
        better = best is None or score > best.score or now - best.time > POLICY.target_life
        if better and all(apart(joints, q) > POLICY.checked_radius for q, _ in self._checked):
            self._unverified = _Unverified(score, point, now)

    def place(self, now: float, ahead: float = 0.0) -> Vector | None:
        """The point of the world frame that is to be looked at."""
        if self.attended is None:
            return self._point
        track = self.attended
        # Someone who is lost may have stopped or turned back. The view shows both from here.
        lost = track.misses > 1 or (track.in_view and self._seen - track.seen > POLICY.lost_time)
        (x, y, z), (dx, dy, dz) = track.position if lost else track.at(now, ahead), track.to_eyes
        return x + dx, y + dy, z + dz

    def target(self, now: float) -> Aim | None:
        """What the head is to be steered at; None if it is to hold still."""
        track, joints = self.attended, self._joints
        if self.mode == "idle":
            return None
        if joints is not None:
            return Aim(lambda _: joints)
        if (place := self.place(now)) is None:
            return None

        def ahead(seconds: float) -> Pair:
            return self._head.joints_for(self.place(now, seconds) or place, now, seconds)

        if track is None:
            return Aim(ahead)
        dead_zone = math.radians(self.settings.dead_zone_deg)
        noise = track.jitter / self._turns.distance(track, now)
        return Aim(ahead, dead_zone, noise, self.settings.quick_turns)

    def describe(self) -> str:
        """What gaze is doing, in words."""
        if self.mode == "idle":
            return "Idle: detecting, and holding still."
        if self.attended is not None:
            return f"Looking at person {self.attended.id}."
        if self._sought:
            return f"Looking where person {self._sought} was."
        return "Checking a candidate." if self._point else "Looking for people."

    def will_look(self, track: Track) -> bool:
        """Whether the head is going to see someone's place again of its own accord."""
        loyal = self.mode == "track" and self.attended is not None and not self.chosen
        if not self.movable or (loyal and self.attended is not track):
            return False
        return self._beyond_limits(track, self._head.now) < POLICY.seen_beyond_limit

    def decide(self, camera: Camera, now: float) -> None:
        """Keep or change the target."""
        if self._until == -math.inf:
            self.let_go(now, POLICY.first_view)
        visits = self._visits.current
        self._turns.keep_only(visits)
        self.chosen = self.chosen if self.chosen in visits else 0
        if self.chosen and self.mode != "idle":
            if self.attended is None or self.attended.id != self.chosen:
                self._attend(visits[self.chosen].track, now)
            self.attended = visits[self.chosen].track
            return
        people = self._eligible(now) if self.mode != "scan" else {}
        self._keep_attended(people, now)
        exploring = self.movable and (self.mode != "track" or not people)
        if exploring and self._check_on_someone(people, camera, now):
            return
        if self.mode == "social" and people:
            self._share(people, camera, now)
        elif people and self.attended is None:
            self._attend(self._turns.easiest(people.values(), now), now)
        elif not people and self.movable:
            self._search(camera, now)

    @property
    def movable(self) -> bool:
        """Whether there is a head that may be turned."""
        head = self._head
        return head.body.known and head.settings.command != "none" and self.mode != "idle"

    def _beyond_limits(self, track: Track, now: float) -> float:
        joints = self._head.joints_for(track.at(now), now)
        return apart(joints, self._head.limits.clip(joints))

    def _eligible(self, now: float) -> dict[int, Track]:
        """Those who may have the gaze, by id."""
        visits, records, attended = self._visits.current, self._turns.records, self.attended
        if attended is not None and attended.id in visits and self.movable:
            if self._beyond_limits(attended, now) < POLICY.out_of_reach:
                self._at_limit = math.inf
            elif now - self._at_limit > POLICY.time_at_limit:
                records[attended.id].ignored_until = now + POLICY.ignore_time
            else:
                self._at_limit = min(self._at_limit, now + self._head.limits.duration(0.5))
        people = {key: v.track for key, v in visits.items() if self._may_attend(v, now)}
        sure = {key: track for key, track in people.items() if track.sure}
        if self.mode != "social" or not self.movable:
            return sure or people
        doubtful = attended is not None and attended.id in people and not attended.sure
        if attended and doubtful and now - self._began > self._travel_time + POLICY.doubtful_time:
            # In company it is likely a person, and to ignore one is worse than a wasted look.
            record = records[attended.id]
            rest = POLICY.shortest_turn if sure else POLICY.ignore_time * record.turns
            record.ignored_until = now + rest
        return {key: t for key, t in people.items() if t.sure or now >= records[key].ignored_until}

    def _may_attend(self, visit: Visit, now: float) -> bool:
        track = visit.track
        attended = self.attended is not None and self.attended.id == track.id
        worth_waiting = attended and (track.sure or track.seen - track.born > POLICY.shortest_turn)
        wait = POLICY.wait_for_hidden if worth_waiting else POLICY.wait_for_glimpse
        if track.absent > wait or self._visits.time - visit.admitted > POLICY.wait_for_glimpse:
            return False
        if not self.movable:
            return track.in_view
        if visit.missing_since is not None and not attended and not track.in_view:
            return False
        ignored = now < self._turns.records[track.id].ignored_until
        if not ignored and (attended or track.in_view):
            return True
        return self._beyond_limits(track, now) < POLICY.out_of_reach

    def _keep_attended(self, people: dict[int, Track], now: float) -> None:
        """Let go of someone who may no longer have the gaze."""
        if (attended := self.attended) is None:
            return
        # A person who was lost and found again keeps the id, under a new track.
        again = people.get(attended.id)
        if again is not None and again.misses and _is_replaced(again, people):
            again = None
            del people[attended.id]
        if again is None:
            self._turn_to(None, now, now + POLICY.doubtful_time * attended.sure)
            if self.mode == "track" and attended.id in self._visits.current and attended.absent:
                # Turning to someone out of view would leave a hidden person for good.
                for key in [key for key, track in people.items() if not track.in_view]:
                    del people[key]
        self.attended = again

    def _check_on_someone(self, people: dict[int, Track], camera: Camera, now: float) -> bool:
        """See whether someone is still there, if that is due. With nobody else, wait for them."""
        head, visits, due = self._head, self._visits, []
        for visit in visits.current.values():
            track, missing = visit.track, visit.missing_since is not None
            time_left = visits.check_time(visit) - now
            waiting = missing and not people and self.mode != "scan" and track.sure
            if (time_left > POLICY.longest_travel and not waiting) or (
                track.in_view and not missing
            ):
                continue
            if visit.announced and self.will_look(track) and (track.sure or missing):
                joints = head.joints_for(track.at(now), now)
                if waiting or time_left < self._travel(joints, now) + POLICY.check_margin:
                    due.append((time_left - POLICY.missing_first * missing, joints, visit))
        if not due:
            if self._sought:
                self._turn_to(None, now, now)
            return False
        _, joints, visit = min(due, key=lambda each: each[0])
        track = visit.track
        if visit.missing_since is None and track.id in people:
            if self.attended is not track:
                self._attend(track, now)
        elif self.attended is None or not _are_in_one_view(
            self.attended, joints, head, camera, now
        ):
            self._turn_to(None, now, now)
            self._point, self._sought = track.at(now), track.id
        return True

    def _share(self, people: dict[int, Track], camera: Camera, now: float) -> None:
        """Take turns: newcomers first, then those who face the robot, and a glance now and then."""
        turns, attended = self._turns, self.attended
        others = [track for track in people.values() if track is not attended]
        new = [track for track in others if not turns.records[track.id].turns]
        if any(track.sure for track in new) or now < self._until:
            new = [track for track in new if track.sure]
        had_enough = now - self._began > self._travel_time + POLICY.shortest_turn
        if new:
            held = attended is not None and attended.sure
            greeting = attended is not None and turns.records[attended.id].turns == 1
            if now >= self._until or not held or (not greeting and had_enough):
                self._attend(turns.easiest(new, now), now)
            return
        interval = self.settings.glance_interval
        glance_due = bool(interval) and now - self._glanced >= interval and self.movable
        outranked = attended is not None and not attended.facing and any(t.facing for t in others)
        if now < self._until and not (attended and had_enough and (glance_due or outranked)):
            return
        if attended is not None and attended.facing:
            others = [t for t in others if t.facing or turns.waited(t, now) > POLICY.longest_wait]
        overdue = any(turns.waited(track, now) > POLICY.longest_wait for track in others)
        if glance_due or (not overdue and self._may_glance_early(bool(others), now)):
            self._surveyed = now
            joints, worth = self._best_view(camera, now)
            if glance_due or worth >= 1:
                self._look_around(joints, now, POLICY.view_time)
                self._glances, self._glanced = self._glances + 1, self._until
                return
        if others:
            self._attend(turns.next_in_line(others, now), now)

    def _may_glance_early(self, in_company: bool, now: float) -> bool:
        """Whether to look away from people for space that was never seen."""
        alone = self.attended is not None and not in_company
        if not self.settings.glance_interval or (alone and now - self._began < POLICY.longest_wait):
            return False
        rested = now - self._surveyed > POLICY.target_life
        return self.movable and rested and self._glances < POLICY.most_glances

    def _attend(self, track: Track, now: float) -> None:
        turn = self._turns.begin(track, self.settings.dwell, now)
        travel = self._travel(self._head.joints_for(track.position, now), now)
        self._turn_to(track, now, now + max(turn, travel + POLICY.shortest_turn))
        self._glances, self._travel_time = 0, travel

    def _search(self, camera: Camera, now: float) -> None:
        self._glanced, unverified = now, self._unverified
        checking = self._point is not None and now < self._until
        fresh = unverified is not None and now - unverified.time < POLICY.target_life
        if unverified and fresh and not checking and self.mode != "scan":
            joints, self._unverified = self._head.joints_for(unverified.point, now), None
            self._checked.append((joints, now + POLICY.checked_time))
            self._turn_to(None, now, now + self._travel(joints, now) + POLICY.view_time)
            self._point = unverified.point
        elif now >= self._until + POLICY.motion_hold * (now - self._stirred < POLICY.target_life):
            joints, worth = self._best_view(camera, now)
            self._thorough = not self._thorough
            if self._thorough:
                joints = self._best_view(camera, now, thorough=True)[0]
            # With nothing new to see, the head takes its time.
            self._look_around(joints, now, POLICY.view_time * (1.4 if worth > 0.1 else 4))

    def _best_view(
        self, camera: Camera, now: float, *, thorough: bool = False
    ) -> tuple[Pair, float]:
        limits, body = self._head.limits, self._head.body
        at, yaw = body.joints(now), body.base(now)[2]
        return self.exploration.best_view(
            camera, limits, body.kinematics, at, yaw, now, thorough=thorough
        )

    def _look_around(self, joints: Pair, now: float, stay: float) -> None:
        self._turn_to(None, now, now + self._travel(joints, now) + stay)
        self._joints = joints

    def _travel(self, joints: Pair, now: float) -> float:
        """Seconds that the head needs to get there."""
        limits = self._head.limits
        distance = apart(limits.clip(joints), self._head.body.joints(now))
        return limits.duration(distance) if self.movable else 0.0

    def _turn_to(self, track: Track | None, now: float, until: float) -> None:
        if self.attended is not None and self.attended.id in self._turns.records:
            self._turns.records[self.attended.id].last_turn = now
        self.attended, self._point, self._joints, self._sought = track, None, None, 0
        self._began, self._until, self._at_limit = now, until, math.inf


def _is_replaced(lost: Track, people: dict[int, Track]) -> bool:
    """Whether someone has appeared since a person vanished, which makes waiting pointless."""
    return any(other.appeared > lost.seen and not other.misses for other in people.values())


def _are_in_one_view(track: Track, joints: Pair, head: Head, camera: Camera, now: float) -> bool:
    """Whether a camera that is on a person also shows what these joint values face."""
    half_view = math.atan(min(camera.width, camera.height) / 2 / camera.fx)
    return math.dist(head.joints_for(track.at(now), now), joints) < POLICY.shared_view * half_view
