"""The constants by which the fovea's work is shared out."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class FoveaTuning:
    """Work is counted in verdicts, not in time, so that a run does not depend on the machine."""

    # What each thing costs.
    follow_cost: float = 0.3
    window_cost: float = 1.6
    fovea_cost: float = 2.8
    rings_cost: float = 3.2

    # Work for a frame at `frame_period`. A slower camera's frames get more, in proportion.
    frame_period: float = 1 / 30
    slowest_pace: float = 6.0
    """The most that a frame's work grows by."""
    quick_pace: float = 1.3
    resting_rate: float = 0.02
    """Below this pace, and so many radians a second, motion is sensed at every other frame."""
    search_rate: float = 0.6
    """For finding people, while nobody moves."""
    search_per_person: float = 0.7
    search_per_proposal: float = 0.25
    """More for each moving person and each strong proposal that waits: people come in groups."""
    crowd: int = 6
    search_in_crowd: float = 0.2
    """More for each track beyond so many."""
    follow_share: float = 0.7
    """Of `gaze.max_work`, the most that following takes. Searching may have what it leaves."""
    peak: float = 1.0
    """The busiest frame, over `gaze.max_work`."""
    savings: float = 38.0
    """The most that idle frames put by for searching. A new scene starts with that much."""
    fovea_reserve: float = 5.0
    weak_reserve: float = 6.0
    fine_reserve: float = 12.0
    """Savings that the fovea, weak proposals and the fine scan leave for whoever appears next."""
    idle_search_every: float = 0.5
    """Seconds between tiles of the fine scan, while nobody is there."""
    longest_wait: float = 0.55
    """Seconds after which the fovea may search, whatever is saved."""

    # Seconds between verdicts on a track.
    verify_moving: float = 0.18
    verify_still: float = 0.9
    verify_lost: float = 0.3
    verify_calm: float = 0.22
    """The attended person, while no faster than a drift."""
    verify_attended: float = 0.09
    """Also where the picture changes at a track that is lost or not yet confirmed."""
    follow_still: float = 0.3
    """Between template matches of a track that is not known to move."""
    stillness_trust: float = 0.7
    """At most this share of the time for which it has been in sight."""
    drift: float = 0.7
    follow_drifting: float = 0.09
    """Someone slower than so many face sizes a second is matched this often, and has half as many
    verdicts, unless the picture changes there."""
    chase_time: float = 0.5
    """For how long a moving person who was missed is sought with a window."""

    # Proposals.
    weak_proposal: float = 0.085
    """The score from which one is verified when work can be spared."""
    most_waiting: int = 160
    most_checked: int = 128
    proposal_life: float = 1.5
    inhibit: float = 3.0
    retry: float = 0.1
    """Seconds for which a verified place is left alone, and the same for a strong proposal."""
    same_proposal: float = 0.25
    """Object sizes, in place and in size."""

    # Searches.
    coarse_tiles: int = 6
    fine_tiles: int = 12
    finest_tiles: int = 40
    coarsest_fine_pitch: float = 6.0
    """Where the fine scan's cells are wider than so many pixels, a third scan sees further."""
    coarse_stale: float = 24.0
    fine_stale: float = 90.0
    """Seconds after which a tile that has not changed is as good as unseen."""
    refractory: float = 0.6
    """Seconds after a search until a change there counts in full: a fan must not hold the fovea."""
    change_doubles: float = 2.0
    """Seconds in which the need after a change doubles, so that a small one has its turn too."""
    known_change: float = 0.3
    """The need for a search where someone known has moved, for each person in view."""
    overview_every: float = 8.0
    overview_in_upheaval: float = 0.5
    eyes_every: float = 0.55
    window_every: float = 0.2
    """Seconds between windows on one place."""
    most_entrances: int = 3
    entering: float = 0.15
    door_every: float = 0.14
    """Places are remembered where someone was in their first so many seconds, and are searched
    this often while something moves there."""
    finest_window: float = 1 / 240
    """The least pitch of a window, over the frame's longer side."""
    new_scene: float = 0.7
    """The share of the frame that must change at once."""
    new_scene_every: float = 1.0
    """Seconds: under a flickering light the scan must still get to its end."""


TUNING = FoveaTuning()
