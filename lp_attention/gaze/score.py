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
    pace: float = 1.0  # how quickly waiting earns them a turn: no quicker for facing the robot
    overdue: float = 0.0  # one over the seconds after which they have waited too long

    @property
    def lively(self) -> bool:
        """Whether they have not faded."""
        return self.life > MANNERS.slight

    def score(self, settings: GazeSettings, now: float) -> float:
        """Under 1 for their share and their wait, and more once that has been too long."""
        waited = settings.waiting_weight * (now - self.looked)
        urge = self.share + self.pace * waited / settings.dwell
        return urge / (1 + urge) + MANNERS.glance * (waited * self.overdue > 1)


def weigh(people: list[tuple[Track, Record, float]], settings: GazeSettings) -> None:
    """Compare the claims of those who compete. Each comes with their distance in metres."""
    paces = [
        math.log(record.priority)
        + math.log(record.life)
        - settings.near_weight * math.log(max(distance, MANNERS.nearest))
        for _, record, distance in people
    ]
    claims = [x + math.log1p(settings.facing_weight * p[0].facing) for x, p in zip(paces, people)]
    for (_, record, _), pace, claim in zip(people, paces, claims):
        record.share, standing = math.exp(claim - max(claims)), math.exp(pace - max(paces))
        record.pace = min(standing, record.share)
        # Looking away costs nobody their place in a round of turns.
        least = record.priority * record.life / MANNERS.longest_wait
        record.overdue = max(least, standing / len(people) / settings.dwell)
