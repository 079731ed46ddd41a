"""Which of a frame's sightings are which tracks."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from lp_attention.core.geometry import clamp
from lp_attention.core.odds import log_odds
from lp_attention.detection.boxes import lies_in
from lp_attention.detection.candidates import Candidate
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.track import State, Track
from lp_attention.people.tuning import ASSOCIATION as TUNING
from lp_attention.people.view import View


def assign(
    sightings: Sequence[Candidate], tracks: Sequence[PredictedTrack], view: View
) -> dict[int, Track]:
    """The track for each sighting's index, at the least total cost. Newcomers have none."""
    costs = {
        (row, column): cost
        for row, sighting in enumerate(sightings)
        for column, cost in _costs(sighting, tracks, view).items()
    }
    pairs = list(costs)
    if any(len(set(indices)) < len(pairs) for indices in zip(*pairs)):
        table = np.zeros((len(sightings), len(tracks)))
        table[tuple(zip(*pairs))] = list(costs.values())
        pairs = [pair for pair in zip(*linear_sum_assignment(table)) if pair in costs]
    return {int(row): tracks[column].track for row, column in pairs}


def within_reach(
    sighting: Candidate, tracks: Sequence[PredictedTrack], view: View
) -> dict[int, float]:
    """By index, the motion costs of the tracks that would fit with the right colours."""
    most = _most_by_colours(tracks)
    costs = (_motion_cost(sighting, each, view) for each in tracks)
    return {index: cost for index, cost in enumerate(costs) if cost < most}


def _most_by_colours(tracks: Sequence[PredictedTrack]) -> float:
    """Where only one person is in question, a stranger who looks like them is less likely."""
    return TUNING.colour_gain + TUNING.alone * (sum(each.id > 0 for each in tracks) == 1)


def _costs(sighting: Candidate, tracks: Sequence[PredictedTrack], view: View) -> dict[int, float]:
    """By index, the tracks that explain a sighting better than a newcomer would.

    A cost is the log-odds of the newcomer against the track. Comparing colours is the slow part, so
    it is left out where it cannot change the answer.
    """
    costs, gain = within_reach(sighting, tracks, view), TUNING.colour_gain
    best = min(costs.values(), default=0.0)
    costs = {index: cost for index, cost in costs.items() if cost < best + 2 * gain}
    for index in costs:
        track = tracks[index].track
        if (len(costs) == 1 and not track.lost) or _is_cut(sighting, track, view):
            continue
        if (misfit := track.appearance.misfit(sighting)) is None:
            continue
        unlike = (misfit - TUNING.neutral_misfit) / TUNING.misfit_spread
        # Half an occlusion spoils the colours of someone who was seen a moment ago.
        trust = min((view.time - track.seen) / TUNING.brief_loss, 1.0) ** 2 * track.lost
        if unlike < 0:
            costs[index] += _most_by_colours(tracks) * max(unlike, -1)
        else:
            costs[index] += gain * min(unlike, 1 + trust * unlike)
    return {index: cost for index, cost in costs.items() if cost < 0}


def _is_cut(sighting: Candidate, track: Track, view: View) -> bool:
    """Whether the frame's edge may have come to cut someone still, and spoil size and colours."""
    return track.whole and not track.moving and view.margin(sighting.u, sighting.v) < sighting.size


def _motion_cost(sighting: Candidate, predicted: PredictedTrack, view: View) -> float:
    """From place, size and the sighting's clarity.

    People stop and turn back, so the density of the distance d has a long tail:
    p(d) ∝ σ² / (σ² + d²)², where σ grows with the time unseen. That of size has the same shape.
    """
    track, size = predicted.track, max(predicted.size, sighting.size)
    unseen = view.time - track.seen
    offset = complex(sighting.u - predicted.u, sighting.v - predicted.v)
    if track.lost and track.moving:
        # They may have stopped anywhere on the way.
        u, v, _ = view.project(track.position)
        if way := complex(u - predicted.u, v - predicted.v):
            offset -= way * clamp((offset / way).real, 0.0, 1.0)
    distance = abs(offset) / size
    doubt = view.doubt * view.camera.fx / size
    odds, missed = log_odds(sighting.presence), track.failed > track.seen
    reach = 1 + 2 * doubt + TUNING.top_speed * unseen
    if not (missed or track.lost or track.asked == view.time):
        # Nothing says that they have left their place, so one beside it is someone else.
        reach = TUNING.unasked_reach + doubt - abs(math.log(sighting.size / predicted.size)) / 2
    if not distance < reach or (track.lost and odds < TUNING.least_return):
        return math.inf
    # Nobody keeps one course for long, so the spread grows as that of a random walk.
    wander = TUNING.wander[track.moving] + predicted.speed / predicted.size / 2
    wander *= unseen / math.sqrt(1 + unseen)
    noise = TUNING.missed_by if missed else TUNING.place_noise
    spread = math.hypot(
        noise, doubt, wander, track.spread(track.seen + min(unseen, TUNING.brief_loss / 3))
    )
    cost = 2 * math.log((spread**2 + distance**2) / (spread * TUNING.newcomer_spread))
    clear = min(sighting.score, track.score) > TUNING.true_to_size
    growth = math.log(sighting.size / predicted.size) / TUNING.size_noise[clear]
    # What was taken for a doubtful face may prove to be the middle of one.
    if (track.sure or not lies_in(predicted, sighting)) and not _is_cut(sighting, track, view):
        cost += 2 * math.log(1 + growth**2 / (1 + min(unseen, 1.0)))
    # A doubtful sighting may be nobody. For someone lost it may be what hid them, or the wall.
    doubtful = max(TUNING.clear_return - odds, 0.0)
    cost += doubtful * (1 / 2 + track.lost * 2 * min(unseen / TUNING.brief_loss, 1.0))
    return cost + TUNING.absent * (track.state is not State.VISIBLE)
