"""Each person's claim on the gaze. docs/conversation.md gives the whole score."""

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
    rests_until: float = -math.inf  # when they may have the gaze again
    priority: float = 1.0
    life: float = 1.0  # falls towards 0 for a picture, while someone livelier is known
    share: float = 1.0  # their claim over the strongest

    @property
    def lively(self) -> bool:
        """Whether they have not faded."""
        return self.life > MANNERS.least_share

    def urge(self, settings: GazeSettings, now: float) -> float:
        """Their share, and what they have earned by waiting."""
        rate = max(self.share, MANNERS.least_share * min(self.priority, 1) * self.life)
        return self.share + rate * settings.waiting_weight * (now - self.looked) / settings.dwell


def weigh(people: list[tuple[Track, Record, float]], settings: GazeSettings) -> None:
    """Set the `share` of those who compete. Each comes with their distance in metres."""
    claims = [
        math.log(record.priority)
        + math.log(record.life * (1 + settings.facing_weight * track.facing))
        - settings.near_weight * math.log(max(distance, MANNERS.nearest))
        for track, record, distance in people
    ]
    for (_, record, _), claim in zip(people, claims):
        record.share = math.exp(claim - max(claims))
