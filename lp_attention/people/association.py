"""Which of a frame's candidates are which of the people who were expected in it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from lp_attention.core.geometry import Vector, clamp
from lp_attention.detection.boxes import lies_in, touch
from lp_attention.detection.candidates import Candidate
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.track import Track
from lp_attention.people.tuning import TUNING
from lp_attention.people.view import View
from lp_attention.retina.unwarp import upright_offset


def overlapping(candidate: Candidate, people: Iterable[PredictedTrack]) -> list[PredictedTrack]:
    """The tracks whose boxes touch the candidate's."""
    u, reach = candidate.u, candidate.width
    return [
        each for each in people if abs(each.u - u) < each.width + reach and touch(candidate, each)
    ]


def is_same(candidate: Candidate, predicted: PredictedTrack) -> bool:
    """Whether a candidate has a track's place and size."""
    return _offset(candidate, predicted) < TUNING.same_place


def is_part(candidate: Candidate, predicted: PredictedTrack) -> bool:
    """Whether a candidate is the ear, chin or hair of someone surer who is in sight."""
    track = predicted.track
    return (
        track.evidence.confirmed
        and not track.misses
        and track.evidence.score > candidate.score
        and predicted.width > TUNING.same_size * candidate.width
        and lies_in(candidate, predicted)
    )


def is_on_body(candidate: Candidate, person: PredictedTrack, view: View) -> bool:
    """Whether a candidate is where someone's body is, and too small to be a head before it."""
    aside, below = _from_face(candidate, person, view)
    return (
        abs(aside) < TUNING.body_width
        and 0.5 < below < TUNING.body_height
        and candidate.size < 1.4 * person.size
    )


def is_print_or_hand(candidate: Candidate, person: PredictedTrack, view: View) -> bool:
    """Whether a candidate is where a print on someone's shirt would be, or their hand.

    A real face before a body is nearer, and so is seldom the smaller.
    """
    aside, below = _from_face(candidate, person, view)
    top = below - candidate.size / person.size / 2
    if candidate.size < 0.8 * person.size:
        return abs(aside) < 1.5 and 1 < top < TUNING.body_height
    return abs(aside) < 0.7 and top > 0.7 and below < 4 and candidate.size < 2.5 * person.size


def _from_face(candidate: Candidate, person: PredictedTrack, view: View) -> tuple[float, float]:
    aside, below = upright_offset(view.camera, person.u, person.v, candidate.u, candidate.v)
    return aside / person.size, below / person.size


def has_other_colours(candidate: Candidate, track: Track, time: float) -> bool:
    """Whether a candidate is someone else, who has come to the place of a person who is lost."""
    if not track.id or not track.lost:
        return False
    return (track.appearance.misfit(candidate) or 0) > _most_misfit(time - track.seen)


def _most_misfit(unseen: float) -> float:
    return TUNING.same_colours + _leniency(unseen)


def _leniency(unseen: float) -> float:
    """Just after a sighting, place says more than colours, which half an occlusion spoils."""
    return TUNING.brief_loss_colours * clamp(2 - unseen / TUNING.brief_loss, 0, 1)


def is_someone_else(
    candidate: Candidate, track: Track, people: Iterable[Track], view: View
) -> bool:
    """As `has_other_colours`, or whether it is more like another lost person within reach."""
    if not track.id or not (track.lost or track.is_just_back(view.time)):
        return False
    if has_other_colours(candidate, track, view.time):
        return True
    own, place = track.appearance.misfit(candidate), view.sighting(candidate).point
    margin = TUNING.better_colours + _leniency(view.time - track.seen if track.lost else track.gap)
    return own is not None and any(
        (colours := other.appearance.misfit(candidate)) is not None
        and colours < own - margin
        and _remoteness(other, place, colours, view) < 1
        for other in people
        if other.id and other.lost and other is not track
    )


def owner(candidate: Candidate, claimants: Sequence[PredictedTrack], time: float) -> Track:
    """Of the tracks that could be one candidate, as when people cross, the likeliest."""

    def cost(predicted: PredictedTrack) -> float:
        track = predicted.track
        colours = track.appearance.misfit(candidate) or 0.0
        doubt = 1.0 * bool(track.misses) + 1.5 * (not track.id) + 1e-9 * track.tag
        doubt += 10 * has_other_colours(candidate, track, time)
        return 2 * min(_offset(candidate, predicted), 1.0) + 1.5 * colours + doubt

    return min(claimants, key=cost).track


def pair_up(
    candidates: Sequence[Candidate], people: Sequence[PredictedTrack], view: View, *, roaming: bool
) -> dict[int, Track]:
    """The track for each candidate's index, nearest pairs first, and the lately seen before others.

    A track that was missed has left its place, and is sought further. With `roaming`, all have.
    """
    pairs = []
    for predicted in people:
        track = predicted.track
        unseen = view.time - track.seen
        gate = TUNING.same_place + min(view.doubt, 0.1) * view.camera.fx / predicted.width
        gate += TUNING.top_speed * min(unseen, 0.15) * (roaming or track.misses > 0)
        reach = gate * predicted.size * TUNING.same_size
        handicap = 0.3 * (not track.id) + 3 * min(unseen, 0.2)
        for index, candidate in enumerate(candidates):
            if (
                abs(predicted.u - candidate.u) < reach
                and (gap := _offset(candidate, predicted)) < gate
                and not is_someone_else(candidate, track, (each.track for each in people), view)
            ):
                colours = track.appearance.misfit(candidate) or 0.0
                pairs.append((gap + handicap + colours / 2, index, track))
    paired: dict[int, Track] = {}
    for _, index, track in sorted(pairs, key=lambda pair: pair[:2]):
        if index not in paired and track not in paired.values():
            paired[index] = track
    return paired


def recognise(new: Track, lost: Iterable[Track], view: View) -> Track | None:
    """The lost person who most likely moved to a new track's place, if any."""
    best, least = None, math.inf
    for old in lost:
        colours = old.appearance.misfit(new.appearance.latest)
        remoteness = _remoteness(old, new.at(view.time), colours, view)
        most = _most_misfit(new.born - old.seen)
        glimpsed = old.seen - old.born < TUNING.second_look and not old.moving
        if (_was_left(old) or glimpsed) and _is_in_line(old, new, view):
            # The first colours after a turn of the head are often off, as are those of a glimpse.
            most *= TUNING.unmoved_colours
        most *= 1 - TUNING.remote_colours * remoteness
        alike = (colours or 0) < most
        if remoteness < 1 and alike and (cost := remoteness + 2 * (colours or 0)) < least:
            best, least = old, cost
    return best


def is_undecided(new: Track, match: Track | None, lost: Iterable[Track], view: View) -> bool:
    """Whether a new track at a lost person's place needs more verdicts before it gets an id.

    A first verdict is aimed roughly, which spoils its colours. And someone whom the head has only
    just come back to has yet to be looked for: the new track may be a part of their face.
    A doubtful track may be a pattern on the wall behind someone who has gone.
    """
    if match and match.sure and not new.sure and new.score < TUNING.score_to_return:
        return True
    rough = new.evidence.verdicts == 1 and match is None
    u, v, scale = view.project(new.position)
    patient = view.time - new.born < TUNING.second_look or view.margin(u, v) < new.size * scale
    return any(
        (rough or (patient and _was_left(old) and not old.misses)) and _is_in_line(old, new, view)
        for old in lost
    )


def _was_left(track: Track) -> bool:
    """Whether someone is out of view only because the head turned away."""
    return not track.in_view and not track.moving


def _is_in_line(old: Track, new: Track, view: View) -> bool:
    """Whether two tracks lie in one direction. A first box may be too small, and so too far."""
    (u, v, scale), (new_u, new_v, _) = view.project(old.position), view.project(new.position)
    return math.hypot(new_u - u, new_v - v) < TUNING.unmoved * old.size * scale


def _remoteness(lost: Track, place: Vector, colours: float | None, view: View) -> float:
    """Below 1, a lost person can have got to a place. With fitting `colours`, that is further."""
    unseen, rays = view.time - lost.seen, [view.pose.see(p) for p in (place, lost.at(view.time))]
    ranges = [max(math.hypot(*ray), 1e-9) for ray in rays]
    across = min(ranges) * math.dist(*([x / far for x in ray] for ray, far in zip(rays, ranges)))
    reach = TUNING.least_reach + TUNING.aimless_reach * min(unseen, 1.0)
    walk = onward = 0.0
    # Far from where someone last stood still, the same colours are more often a second person's.
    if lost.moving and colours is not None:
        alike = clamp(2 * (1 - colours / TUNING.same_colours), 0, 1)
        speed = min(TUNING.speeding_up * lost.speed / lost.size, TUNING.top_speed)
        walk = alike * speed * min(unseen, 3.0)
        way = [there - here for there, here in zip(place, lost.position)]
        along = sum(step * rate for step, rate in zip(way, lost.velocity))
        onward = along / max(math.hypot(*way) * lost.speed, 1e-9)
    aside = (reach + walk * max(onward, TUNING.turning_back)) * lost.size
    # Range is known far less well than direction. Whoever has left the frame comes back at its
    # edge, and not from the depth of the room.
    deep = TUNING.range_doubt * min(ranges) + (reach + walk * lost.in_view) * lost.size / 2
    return math.hypot(across / aside, (max(ranges) - min(ranges)) / deep)


def _offset(candidate: Candidate, predicted: PredictedTrack) -> float:
    """How many face sizes apart two boxes are; infinite if their sizes do not agree."""
    one, other = predicted.size, candidate.size
    if one > TUNING.same_size * other or other > TUNING.same_size * one:
        return math.inf
    return math.hypot(predicted.u - candidate.u, predicted.v - candidate.v) / max(one, other)
