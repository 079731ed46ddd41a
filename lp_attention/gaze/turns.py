"""Sharing the gaze among people: who may have it, who is next, and for how long."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from lp_attention.core.geometry import apart, clamp
from lp_attention.gaze.tuning import POLICY
from lp_attention.head.head import Head
from lp_attention.people.track import Track


@dataclass
class Record:
    """How one person has been looked at."""

    last_turn: float = -math.inf
    """When it ended."""
    turns: int = 0
    ignored_until: float = -math.inf


class Turns:
    """A record for each person in memory."""

    def __init__(self, head: Head) -> None:
        self.records: dict[int, Record] = {}
        self._head = head

    def keep_only(self, ids: Iterable[int]) -> None:
        """Follow who is in memory."""
        self.records = {key: self.records.get(key) or Record() for key in ids}

    def distance(self, track: Track, now: float) -> float:
        """Metres along the floor."""
        return max(math.dist(track.position[:2], self._head.body.base(now)[:2]), 0.3)

    def easiest(self, people: Iterable[Track], now: float) -> Track:
        """Someone who is visible, faces the robot, is near, and needs little turning."""
        head = self._head

        def cost(track: Track) -> float:
            turn = apart(head.joints_for(track.position, now), head.body.joints(now))
            handicaps = (not track.in_view) + (not track.facing) + (not track.evidence.shows_face)
            return self.distance(track, now) * (1 + turn) * POLICY.handicap**handicaps

        return min(people, key=cost)

    def waited(self, track: Track, now: float) -> float:
        """Seconds since someone's last turn."""
        return now - self.records[track.id].last_turn

    def next_in_line(self, people: Iterable[Track], now: float) -> Track:
        """Nearness and facing count for less the longer someone waits, so nobody is left out."""

        def claim(track: Track) -> float:
            nearness = 1 / max(self.distance(track, now), 1.0)
            return self.waited(track, now) + nearness + POLICY.facing_bonus * track.facing

        return max(people, key=claim)

    def begin(self, track: Track, dwell: float, now: float) -> float:
        """Count a turn, and return its length: longer if near, shorter with habit or in a crowd."""
        record = self.records[track.id]
        record.turns += 1
        nearness = clamp(math.sqrt(1.5 / self.distance(track, now)), 0.7, 1.25)
        habit = 0.7 + 0.3 / record.turns
        crowd = min(1.0, 3 / len(self.records))
        return dwell * nearness * habit * crowd
