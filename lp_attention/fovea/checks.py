"""Which tracks get a verdict in a frame, and which are only followed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import itemgetter

from lp_attention.detection.boxes import touch
from lp_attention.fovea.tuning import TUNING
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.track import Track
from lp_attention.people.view import View
from lp_attention.retina.look import MOST_FOLLOWED

_TEMPLATE_REACH = 0.6
"""Face sizes from the middle of a template to its edge."""
_CROSSING_CROWD = 24
"""Up to this many tracks, each is compared with the others to see whether they cross."""


def share_checks(
    expected: Sequence[PredictedTrack],
    attended: PredictedTrack | None,
    view: View,
    work: float,
    most_spots: int,
    *,
    pursued: bool,
) -> tuple[list[PredictedTrack], list[PredictedTrack]]:
    """The tracks to verify and those to follow, the most urgent first, within so much `work`.

    In a crowd, following everyone who moves comes before most of the verdicts that are due.
    An attended person who is `pursued` by the head is measured in every frame.
    """
    if not expected:
        return [], []
    due, followable, time = [], [], view.time
    for each in expected:
        # A template would hold on to the frame's edge, or to whoever passes in front.
        matchable = view.margin(each.u, each.v) > _TEMPLATE_REACH * each.size
        urgency = _urgency(each, each is attended, time)
        need = _need_to_follow(each, pursued and each is attended, time)
        if urgency < 1 and _is_moving(each.track):
            urgency = 2.0 * (not matchable or _crosses(each, expected))
        elif urgency < 1 and not matchable and each is not attended:
            urgency = min(need, 2.0)
        if urgency >= 1:
            due.append((urgency, each))
        if matchable and need >= 1:
            followable.append((need, each))
    due.sort(key=itemgetter(0), reverse=True)
    followable.sort(key=itemgetter(0), reverse=True)
    spare = (work - TUNING.follow_cost * len(followable)) / (1 - TUNING.follow_cost)
    verified = [each for _, each in due[: min(most_spots, int(max(spare, work / 2, 1)))]]
    room = min(max(int((work - len(verified)) / TUNING.follow_cost), 0), MOST_FOLLOWED)
    return verified, [each for _, each in followable if each not in verified][:room]


def _urgency(predicted: PredictedTrack, attended: bool, time: float) -> float:
    """At 1 and above a track is due for the verifier."""
    track = predicted.track
    waited, evidence = time - track.checked, track.evidence
    if evidence.doubtful or (evidence.confirmed and (track.misses or track.slipped)):
        return 4 + waited / TUNING.frame_period
    stirred = track.stirred >= track.checked
    if track.misses:
        # In a crowd, the picture changes all the time where someone was lost long ago.
        unseen = time - track.seen
        sooner = TUNING.verify_attended * max(unseen / TUNING.chase_time, 1)
        awaited = stirred or unseen < TUNING.chase_time
        return min(waited / min(sooner if awaited else math.inf, TUNING.verify_lost), 1 + waited)
    if attended:
        lively = predicted.speed > TUNING.drift * predicted.size
        return (
            math.inf
            if waited >= (TUNING.verify_attended if lively else TUNING.verify_calm)
            else 0.0
        )
    if not (track.moving or stirred):
        return waited / TUNING.verify_still
    if not evidence.confirmed:
        return waited / (TUNING.verify_attended if stirred else TUNING.verify_moving)
    return waited / TUNING.verify_moving / (1 + _drifts(predicted))


def _need_to_follow(predicted: PredictedTrack, pursued: bool, time: float) -> float:
    """At 1 and above a track is due for template matching."""
    track = predicted.track
    if track.misses or track.slipped or not track.evidence.confirmed:
        return 0.0
    if pursued:
        return math.inf
    # Someone who has only just been found has yet to show that they stand still.
    watched = max(TUNING.stillness_trust * (track.seen - track.appeared), TUNING.frame_period / 2)
    waited = (time - track.seen) / min(watched, TUNING.follow_still)
    if _drifts(predicted):
        return (time - track.seen) / TUNING.follow_drifting
    if track.moving or track.stirred >= track.seen:
        return 1 + (time - track.seen) / TUNING.follow_still * (
            2 + predicted.speed / predicted.size
        )
    return waited


def _drifts(predicted: PredictedTrack) -> bool:
    """Whether someone moves so slowly that the prediction stays on their face for a while."""
    track = predicted.track
    return 0 < predicted.speed < TUNING.drift * predicted.size and track.stirred < track.checked


def _is_moving(track: Track) -> bool:
    return (
        track.evidence.confirmed
        and not track.misses
        and (track.moving or track.stirred > track.seen)
    )


def _crosses(one: PredictedTrack, expected: Sequence[PredictedTrack]) -> bool:
    """Whether someone overlaps another person. Only a verdict's colours tell them apart."""
    return len(expected) <= _CROSSING_CROWD and any(
        other is not one and other.id and touch(one, other) for other in expected
    )
