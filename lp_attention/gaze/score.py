"""Each person's claim on the gaze. docs/conversation.md gives the whole score."""

from __future__ import annotations

import math
from dataclasses import dataclass

from lp_attention.gaze.manners import MANNERS
from lp_attention.gaze.settings import GazeSettings
from lp_attention.people.track import Track


@dataclass
class Record:
    """What gaze keeps of one visit."""

    looked: float  # when they last had the gaze, or came
    appeared: float = math.inf  # when they came, or were found again
    looks: int = 0  # those that lasted long enough to be noticed
    rests_until: float = -math.inf  # when a doubtful face, or one out of reach, gets its next look
    priority: float = 1.0
    life: float = 1.0  # falls towards 0 while the face is seen not to change
    share: float = 1.0  # their claim over the strongest
    care: float = 1.0  # under 1 for one who may be left waiting: a picture, or of low priority

    def urge(self, settings: GazeSettings, now: float) -> float:
        """Their share, and what they have earned by waiting."""
        rate = max(self.share, MANNERS.least_share * self.care) * settings.waiting_weight
        return self.share + rate * (now - self.looked) / settings.dwell


def weigh(people: list[tuple[Track, Record, float]], settings: GazeSettings) -> None:
    """Set the `share` and `care` of those who compete. Each comes with their distance in metres.

    claim = priority × life × (1 + facing_weight × facing) / distance ^ near_weight
    """
    claims = [
        math.log(record.priority)
        + math.log(record.life * (1 + settings.facing_weight * track.facing))
        - settings.near_weight * math.log(max(distance, MANNERS.nearest))
        for track, record, distance in people
    ]
    liveliest = max((record.life for _, record, _ in people), default=1.0)
    strongest = max(claims, default=0.0)
    for (_, record, _), claim in zip(people, claims):
        record.share = math.exp(claim - strongest)
        record.care = min(record.priority * record.life / liveliest, 1.0)
