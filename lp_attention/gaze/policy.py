"""Choosing whom or where to look at: turn-taking, glances and requests."""

from __future__ import annotations

import math
from dataclasses import dataclass

from lp_attention.core.geometry import Pair, Vector, apart, clamp
from lp_attention.gaze.exploration import Exploration
from lp_attention.gaze.settings import GazeSettings
from lp_attention.gaze.tuning import EXPLORATION, POLICY
from lp_attention.head.head import Head
from lp_attention.head.steering import Aim
from lp_attention.head.trajectory import Limits
from lp_attention.people.memory import Memory
from lp_attention.people.track import Track
from lp_attention.retina.camera import Camera


@dataclass
class Acquaintance:
    """How one person has been looked at."""

    left: float = -math.inf
    """When their last turn ended."""
    turns: int = 0
    shunned_until: float = -math.inf


class Policy:
    """The target is a person, a point of the world frame, joint values, or nothing."""

    def __init__(self, memory: Memory, head: Head, settings: GazeSettings, mode: str) -> None:
        self.mode, self.settings = mode, settings
        self.attended: Track | None = None
        self.point: Vector | None = None
        self.joints: Pair | None = None
        self.requested_until = -math.inf
        self.exploration = Exploration(
            EXPLORATION.pinned_share if settings.pin_fovea else EXPLORATION.searched_share
        )
        self._memory, self._head, self._body = memory, head, head.body
        self._known: dict[int, Acquaintance] = {}
        self._began = self._until = self._glanced = self._surveyed = -math.inf
        self._strained, self._thorough = math.inf, True
        self._glances, self._arrival = 0, 0.0
        self._hunch: tuple[float, Vector, float] | None = None
        """The score, place and time of the best candidate that a turn of the head may check."""
        self._checked: list[tuple[Pair, float]] = []

    def switch(self, mode: str) -> None:
        """Change mode. That ends a request."""
        self.mode, self.requested_until = mode, -math.inf
        self.point = self.joints = None
        if self.attended is None and self._until > -math.inf:
            self._until = self._began

    def lose_sight(self, now: float) -> None:
        """Let go of the attended person, and give the present view time to be searched."""
        if now >= self.requested_until:
            self._turn_to(None, now, now + POLICY.view_time)

    def request(
        self, point: Vector | None, joints: Pair | None, limits: Limits, now: float
    ) -> None:
        """Look at a point or go to joint values for a while, whatever the mode."""
        goal = self.aim(point, now) if point else joints or self._body.joints(now)
        until = now + self._travel(goal, limits, now) + self.settings.look_at_time
        self._turn_to(None, now, until)
        self.point, self.joints, self.requested_until = point, joints, until

    def suggest(self, score: float, point: Vector, now: float) -> None:
        """Offer a place that may hold a face."""
        joints = self.aim(point, now)
        self._checked = [(place, end) for place, end in self._checked if end > now]
        if all(apart(joints, place) > POLICY.checked_radius for place, _ in self._checked) and (
            self._hunch is None or score > self._hunch[0] or now - self._hunch[2] > 0.5
        ):
            self._hunch = score, point, now

    def aim(self, point: Vector, now: float, ahead: float = 0.0) -> Pair:
        """The joint values that face a point of the world frame, `ahead` seconds from now."""
        return self._head.joints_for(point, now, ahead)

    def place(self, now: float, ahead: float = 0.0) -> Vector | None:
        """The point of the world frame that is to be looked at."""
        if self.attended is None:
            return self.point
        (x, y, z), (dx, dy, dz) = self.attended.at(now, ahead), self.attended.to_eyes
        return x + dx, y + dy, z + dz

    def target(self, now: float) -> Aim | None:
        """What the head is to be steered at; None if it is to hold still."""
        track, joints = self.attended, self.joints
        if now >= self.requested_until and (
            self.mode == "idle" or self.requested_until > -math.inf
        ):
            return None
        if joints is not None:
            return Aim(lambda _: joints)
        if (place := self.place(now)) is None:
            return None

        def ahead(seconds: float) -> Pair:
            return self.aim(self.place(now, seconds) or place, now, seconds)

        if track is None:
            return Aim(ahead)
        dead_zone = math.radians(self.settings.dead_zone_deg)
        return Aim(ahead, dead_zone, track.jitter / self._distance(track, now))

    def describe(self, now: float) -> str:
        """What gaze is doing, in words."""
        if now < self.requested_until:
            return "Looking where it was asked to."
        if self.mode == "idle":
            return "Idle: detecting, and holding still."
        if self.attended is not None:
            return f"Looking at person {self.attended.id}."
        return "Checking a candidate." if self.point else "Looking for people."

    def decide(self, camera: Camera, limits: Limits | None, now: float) -> None:
        """Keep or change the target. `limits` is None while the head cannot be moved."""
        if now < self.requested_until:
            return
        if self._until == -math.inf or self.requested_until > -math.inf:
            waited = self.requested_until > -math.inf
            self._turn_to(None, now, now if waited else now + POLICY.first_view)
            self.requested_until, self._glances = -math.inf, POLICY.most_glances
        people = self._eligible(limits, now) if self.mode != "scan" else {}
        if self.attended is not None:
            # A person who was lost and found again keeps the id, under a new track.
            again = people.get(self.attended.id)
            if again is not None and again.misses and _is_replaced(again, people):
                again = None
                del people[self.attended.id]
            if again is None:
                self._turn_to(None, now, now + 0.3 * self.attended.sure)
            self.attended = again
        if self.mode == "social" and people:
            self._share(people, camera, limits, now)
        elif people and self.attended is None:
            self._attend(min(people.values(), key=lambda t: self._cost(t, now)), limits, now)
        elif not people and limits is not None and self.mode != "idle":
            self._search(camera, limits, now)

    def _eligible(self, limits: Limits | None, now: float) -> dict[int, Track]:
        people = {t.id: t for t in self._memory.tracks.values() if t.id}
        self._known = {key: self._known.get(key) or Acquaintance() for key in people}
        attended = self.attended
        if attended is not None and attended.id in people and limits is not None:
            joints = self.aim(attended.at(now), now)
            if apart(joints, limits.clip(joints)) < POLICY.out_of_reach:
                self._strained = math.inf
            elif now - self._strained > POLICY.time_at_limit:
                self._known[attended.id].shunned_until = now + POLICY.ignore_time
            else:
                self._strained = min(self._strained, now + limits.duration(0.5))
        people = {key: t for key, t in people.items() if self._may_attend(t, limits, now)}
        sure = {key: track for key, track in people.items() if track.sure}
        if self.mode != "social" or limits is None:
            return sure or people
        if attended is not None and attended.id in people and not attended.sure:
            known = self._known[attended.id]
            if now - self._began > self._arrival + POLICY.doubtful_time:
                # In company it is likely a person, and to ignore one is worse than a wasted look.
                known.shunned_until = now + (
                    POLICY.shortest_turn if sure else POLICY.ignore_time * known.turns
                )
        return {k: t for k, t in people.items() if t.sure or now >= self._known[k].shunned_until}

    def _may_attend(self, track: Track, limits: Limits | None, now: float) -> bool:
        attended = self.attended is not None and self.attended.id == track.id
        worth_waiting = attended and (track.sure or track.seen - track.born > POLICY.shortest_turn)
        if track.absent > (POLICY.wait_for_hidden if worth_waiting else 0.2):
            return False
        if limits is None:
            return track.in_view
        shunned = self._known[track.id].shunned_until
        if attended and now >= shunned:
            return True
        joints = self.aim(track.at(now), now)
        beyond = apart(joints, limits.clip(joints))
        return beyond < POLICY.out_of_reach or (track.in_view and now >= shunned)

    def _cost(self, track: Track, now: float) -> float:
        """Low for someone near, visible, and close to where the head points."""
        joints = self.aim(track.position, now)
        turn = apart(joints, self._body.joints(now))
        return self._distance(track, now) * (1 + turn) * (1 if track.in_view else 3)

    def _distance(self, track: Track, now: float) -> float:
        return max(math.dist(track.position[:2], self._body.base(now)[:2]), 0.3)

    def _share(
        self, people: dict[int, Track], camera: Camera, limits: Limits | None, now: float
    ) -> None:
        others = [track for track in people.values() if track is not self.attended]
        new = [track for track in others if not self._known[track.id].turns]
        if any(track.sure for track in new) or now < self._until:
            new = [track for track in new if track.sure]
        if new:
            held = self.attended is not None and self.attended.sure
            greeting = self.attended is not None and self._known[self.attended.id].turns == 1
            if (
                now >= self._until
                or not held
                or (not greeting and now - self._began > POLICY.shortest_turn)
            ):
                self._attend(min(new, key=lambda t: self._cost(t, now)), limits, now)
            return
        if now < self._until:
            return
        waits = {track.id: now - self._known[track.id].left for track in others}
        overdue = max(waits.values(), default=0.0) > POLICY.longest_wait
        if limits is not None and not overdue and self._glance(camera, limits, not others, now):
            return
        if others:
            # Nearness counts for less the longer someone has waited, so that nobody is left out.
            keen = {t.id: waits[t.id] + 1 / max(self._distance(t, now), 1.0) for t in others}
            self._attend(people[max(keen, key=keen.__getitem__)], limits, now)

    def _attend(self, track: Track, limits: Limits | None, now: float) -> None:
        known = self._known[track.id]
        known.turns += 1
        nearness = clamp(math.sqrt(1.5 / self._distance(track, now)), 0.7, 1.25)
        habit = 0.7 + 0.3 / known.turns
        crowd = min(1.0, 3 / len(self._known))
        turn = max(self.settings.dwell * nearness * habit * crowd, POLICY.shortest_turn)
        travel = self._travel(self.aim(track.position, now), limits, now)
        self._turn_to(track, now, now + max(turn, travel + POLICY.shortest_turn))
        self._glances, self._arrival = 0, travel

    def _glance(self, camera: Camera, limits: Limits, alone: bool, now: float) -> bool:
        """Look away from people, if there is space that is worth it."""
        interval = self.settings.glance_interval
        early = self.attended is not None and alone and now - self._began < POLICY.longest_wait
        if (
            not interval
            or early
            or self._glances >= POLICY.most_glances
            or now - self._surveyed < 0.5
        ):
            return False
        self._surveyed = now
        joints, worth = self._best_view(camera, limits, now)
        if worth < (0.5 if now - self._glanced > interval else 1.0):
            return False
        self._look_around(joints, limits, now, POLICY.view_time)
        self._glances += 1
        self._glanced = self._until
        return True

    def _search(self, camera: Camera, limits: Limits, now: float) -> None:
        checking = self.point is not None and now < self._until
        if self._hunch and now - self._hunch[2] < 0.5 and not checking and self.mode != "scan":
            point, self._hunch = self._hunch[1], None
            joints = self.aim(point, now)
            self._checked.append((joints, now + POLICY.checked_time))
            self._turn_to(None, now, now + self._travel(joints, limits, now) + POLICY.view_time)
            self.point = point
        elif now >= self._until:
            joints, worth = self._best_view(camera, limits, now)
            self._thorough = not self._thorough
            if self._thorough:
                joints = self._best_view(camera, limits, now, thorough=True)[0]
            # With nothing new to see, the head takes its time.
            self._look_around(joints, limits, now, POLICY.view_time * (1.4 if worth > 0.1 else 4))

    def _best_view(
        self, camera: Camera, limits: Limits, now: float, *, thorough: bool = False
    ) -> tuple[Pair, float]:
        body = self._body
        at, yaw = body.joints(now), body.base(now)[2]
        return self.exploration.best_view(
            camera, limits, body.kinematics, at, yaw, now, thorough=thorough
        )

    def _look_around(self, joints: Pair, limits: Limits, now: float, stay: float) -> None:
        self._turn_to(None, now, now + self._travel(joints, limits, now) + stay)
        self.joints = joints

    def _travel(self, joints: Pair, limits: Limits | None, now: float) -> float:
        if limits is None:
            return 0.0
        return limits.duration(apart(limits.clip(joints), self._body.joints(now)))

    def _turn_to(self, track: Track | None, now: float, until: float) -> None:
        if self.attended is not None and self.attended.id in self._known:
            self._known[self.attended.id].left = now
        self.attended, self.point, self.joints = track, None, None
        self._began, self._until, self._strained = now, until, math.inf


def _is_replaced(lost: Track, people: dict[int, Track]) -> bool:
    """Whether someone has appeared since a person vanished, which makes waiting pointless."""
    return any(other.appeared > lost.seen and not other.misses for other in people.values())
