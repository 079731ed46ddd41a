"""The jobs that keep track of those who are known."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from lp_attention.detection.boxes import lies_in, touch
from lp_attention.fovea.jobs import Job, Work
from lp_attention.fovea.tuning import TUNING
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.track import State, Track
from lp_attention.people.view import View

_URGENT = 4.0
"""Waits' worth of delay that a job counts for when it must not wait at all."""


def track_jobs(
    expected: Sequence[PredictedTrack],
    view: View,
    pursued: PredictedTrack | None,
    *,
    routine: bool,
    slow: bool,
) -> Iterator[Job]:
    """The jobs that are due. Unless the frame does `routine` work, only those that cannot wait.

    A value is the square of the share of its wait that is up. The frames of a `slow` camera are too
    far apart for templates.
    """
    time = view.time
    visible = [each for each in expected if each.track.state is State.VISIBLE]
    for each in expected:
        track = each.track
        unsettled = _is_unsettled(track)
        pressing = routine or unsettled or each is pursued
        if not pressing and (track.lost or track.spread(time) < TUNING.due_spread):
            continue
        verdict, match = (_URGENT, 0.0) if unsettled else _delays(track, time, each is pursued)
        if routine and not track.lost and any(_cross(each, other) for other in visible):
            # Only verdicts on both in one frame tell who is in front.
            verdict = max(verdict, 2.0)
        if max(verdict, match) < 1:
            continue
        spot, near = each.spot(), [o for o in visible if o is not each and touch(each, o)]
        if track.state is State.HIDDEN and any(lies_in(each, other) for other in near):
            continue
        # A template would hold on to the frame's edge, or to whoever passes in front.
        if slow or near or view.margin(each.u, each.v) < each.size:
            verdict, match = max(verdict, match), 0.0
        if verdict >= 1:
            yield Job(verdict**2, Work.VERIFY, spot)
        if match >= 1:
            yield Job(match**2 / TUNING.match_cost, Work.MATCH, spot)
        if track.lost or (track.id and track.failed > track.seen):
            # It is searched only if the verdict finds no clear face.
            yield Job(min(verdict, 2.0), Work.WINDOW, spot)


def _cross(one: PredictedTrack, other: PredictedTrack) -> bool:
    speed = math.dist(one.track.velocity, other.track.velocity)
    return speed > TUNING.crossing * one.track.size and touch(one, other)


def _is_unsettled(track: Track) -> bool:
    """Whether one more verdict may well change what is reported."""
    if track.lost:
        return track.state is State.OUT_OF_VIEW or track.since == track.checked
    unnamed = not track.id and track.evidence.convinces(alive=track.alive)
    return unnamed or track.evidence.verdicts < 2 or track.failed > track.seen


def _delays(track: Track, time: float, pursued: bool) -> tuple[float, float]:
    """The share of the wait that is up: for a verdict, and for any measurement of the place."""
    unseen, unchecked = time - track.seen, time - track.checked
    stirred = track.stirred >= track.checked
    if track.lost:
        # The longer someone has been gone, the less likely they are back in the next moment.
        wait = min(unseen / 2, 2 * TUNING.verify_active if stirred or pursued else math.inf)
        return min(unchecked / max(wait, TUNING.batch_period), 2.0), 0.0
    wait = TUNING.verify_active if track.moving or stirred else TUNING.verify_still
    verdict = unchecked / wait * (1 + track.evidence.doubtful)
    if not track.id:
        return verdict + (not track.evidence.is_full), 0.0
    strayed = track.spread(time + TUNING.batch_period) / TUNING.due_spread * (1 + pursued)
    return verdict, max(strayed, stirred * unseen / TUNING.match_stirred)
