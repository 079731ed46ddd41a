"""The people around the robot, kept in the world frame."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import count
from typing import Protocol

from lp_attention.core.geometry import Pose
from lp_attention.detection.boxes import distinct, is_part_or_surround, lies_in, touch
from lp_attention.detection.candidates import CLEAR, SEEN, Candidate, Kind
from lp_attention.people.association import assign, within_reach
from lp_attention.people.evidence import Evidence
from lp_attention.people.neighbours import is_on_body, own_colours
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.track import State, Track
from lp_attention.people.tuning import TUNING
from lp_attention.people.view import View


class TrackerSettings(Protocol):
    """The settings of gaze that the tracker reads."""

    @property
    def sure_score(self) -> float: ...
    @property
    def hidden_time(self) -> float: ...
    @property
    def memory_time(self) -> float: ...


class Tracker:
    """Tracks, their states and their ids. No query changes them.

    A detector that follows the fovea's plan reports on a track under its tag, and a track without
    a report was not looked for. Any other detector is taken to search the whole of every frame.
    """

    def __init__(self, settings: TrackerSettings) -> None:
        self.settings = settings
        self.news = 0
        """Counts the changes that may call for a new target."""
        self._tags, self._ids = count(1), count(1)
        self.clear()

    def clear(self) -> None:
        """Forget everyone. Their ids are not used again."""
        self.tracks: dict[int, Track] = {}
        self._view: View | None = None
        self._predicted: dict[int, PredictedTrack] = {}
        self._time = self._tagged_at = -math.inf

    def forget(self, track: Track) -> None:
        """Forget one track."""
        del self.tracks[track.tag]
        self._predicted.pop(track.tag, None)

    def expect(self, view: View) -> list[PredictedTrack]:
        """The tracks whose centres are in the frame, whatever their state."""
        return [each for each in self._predict(view).values() if each.in_frame]

    def in_view(self, view: View) -> list[PredictedTrack]:
        """The people who are visible, whichever way they face."""
        return [
            each
            for each in self._predict(view).values()
            if each.in_frame
            and each.track.state is State.VISIBLE
            and (not each.speed or each.track.spread(view.time) < TUNING.most_spread)
        ]

    def carry(self, old: Pose, new: Pose) -> None:
        """Keep everyone where the camera sees them, when its pose turns out to be another."""
        for track in self.tracks.values():
            track.carry(old, new)
        self._view = None

    def lose_sight(self, time: float) -> None:
        """Take it that nothing is known of the time until now, in which all may have changed."""
        for track in list(self.tracks.values()):
            if track.id and time - track.seen <= self.settings.hidden_time:
                self._enter(track, State.OUT_OF_VIEW, time, missing=track.state is State.VISIBLE)
            elif not track.id or time - self._time > self.settings.hidden_time:
                self.forget(track)

    def observe(self, candidates: Iterable[Candidate], view: View) -> None:
        """Take in what was found in one frame."""
        time = view.time
        if time - self._time > TUNING.longest_gap:
            self.lose_sight(time)
        self._time, predicted, verdicts = time, self._predict(view), []
        for candidate in candidates:
            if candidate.kind is Kind.VERIFIED:
                verdicts.append(candidate)
            elif candidate.kind is Kind.FOLLOWED and candidate.tag in self.tracks:
                self._follow(self.tracks[candidate.tag], candidate, view)
            elif candidate.kind is Kind.MOTION or candidate.kind is Kind.BODY:
                self._note_sign(candidate, view)
        sought = self._sought(verdicts, time)
        if sightings := [each for each in verdicts if each.is_worth_tracking]:
            self._associate(sightings, view)
        for each in list(predicted.values()):
            track = each.track
            if track in sought and track.checked != time and each.in_frame:
                self._miss(each, sought[track], view)
            self._age(each, view)

    @property
    def _searches_all(self) -> bool:
        """Whether the detector is one that searches whole frames."""
        return self._time - self._tagged_at > TUNING.tags_lapse

    def _sought(self, verdicts: list[Candidate], time: float) -> dict[Track, Candidate | None]:
        """The tracks that this frame should have found, with any faint verdict on their places."""
        sought: dict[Track, Candidate | None] = {}
        for verdict in verdicts:
            if track := self.tracks.get(verdict.tag):
                self._tagged_at, track.asked, sought[track] = time, time, None
                if not verdict.is_worth_tracking:
                    # One faint verdict may be bad luck. A second in a row is a miss.
                    sought[track] = verdict if track.failed <= track.seen else None
                    track.failed = time
        for track in self.tracks.values() if self._searches_all else ():
            track.failed = time
            if track.state is not State.HIDDEN and time - track.seen > TUNING.flicker:
                sought[track] = None
        return sought

    def _predict(self, view: View) -> dict[int, PredictedTrack]:
        """By tag. The last answer is kept, since still people stay put before a still camera."""
        last, self._view = self._view, view
        if last is not view:
            same = last is not None and last.pose is view.pose and last.camera is view.camera
            for tag, track in self.tracks.items():
                if track.moving or not same:
                    self._predicted[tag] = PredictedTrack.of(track, view)
        return self._predicted

    def _note_sign(self, sign: Candidate, view: View) -> None:
        """Take in a change or a body. Either shows that a head there is no still object."""
        for each in self._predicted.values():
            if each.in_frame and touch(each, sign):
                if sign.kind is Kind.MOTION:
                    each.track.stirred = view.time
                    each.track.signs += view.turn_rate < TUNING.still_camera
                elif sign.score > CLEAR:
                    each.track.signs += 2

    def _follow(self, track: Track, match: Candidate, view: View) -> None:
        if match.presence < SEEN:
            track.failed = view.time
        elif not track.lost:
            track.move(match, view)
            self._predicted[track.tag] = PredictedTrack.of(track, view)

    def _associate(self, sightings: list[Candidate], view: View) -> None:
        sightings = distinct(sightings[: TUNING.most_tracks], TUNING.same_box)
        tracks = list(self._predicted.values())
        others = [each for each in tracks if each.in_frame and not each.track.lost]
        sightings = [own_colours(each, others, view) for each in sightings]
        assigned = assign(sightings, tracks, view)
        for index, sighting in enumerate(sightings):
            near = [each for each in others if touch(each, sighting)]
            if (track := assigned.get(index)) is None:
                is_part = any(
                    is_part_or_surround(sighting, each) and each.track.score > sighting.score
                    for each in near
                )
                if is_part or len(self.tracks) >= TUNING.most_tracks:
                    continue
                track = Track(next(self._tags), sighting, view)
                self.tracks[track.tag] = track
            else:
                track.move(sighting, view)
            near = [each for each in near if each.track is not track]
            unchecked = [each for each in near if each.id and each.track not in assigned.values()]
            self._sight(track, sighting, view, others, alone=not near, distinct=not unchecked)
            for each in near:
                other = each.track
                if other.tag in self.tracks and other not in assigned.values():
                    other.failed = other.failed if track.id else view.time
                    # Two cannot be seen in one place: the other has gone behind this one.
                    if track.id and lies_in(each, sighting, TUNING.same_box):
                        self._miss(each, None, view)

    def _sight(
        self,
        track: Track,
        verdict: Candidate,
        view: View,
        others: list[PredictedTrack],
        *,
        alone: bool,
        distinct: bool,
    ) -> None:
        """Take in a verdict that found a track. Only one who is `alone` has their own colours."""
        time, was_sure = view.time, track.sure
        if track.lost:
            track.evidence = Evidence()
        evidence = track.evidence
        on_body = any(
            each.track is not track and each.id and is_on_body(verdict, each, view)
            for each in others
        )
        track.sure |= bool(track.id) and track.travelled > TUNING.sign_of_life
        alive = track.alive and not on_body
        if not (view.blurred and track.state is State.VISIBLE):
            evidence.add(verdict.score, verdict.head, alive=alive, prior=TUNING.on_body * on_body)
        track.note(verdict, view)
        if (alone and not view.blurred and not track.lost) or not track.id:
            track.appearance.add(verdict, time)
        if not track.id and distinct and evidence.convinces(alive=alive):
            track = self._name(track, verdict, view)
        if track.id:
            self._enter(track, State.VISIBLE if evidence.present else State.HIDDEN, time)
            foreign = self._searches_all and time > track.born
            # The setting is for our verifier's scores. Another detector's mean something else.
            track.sure |= foreign or (track.shows_face and track.score >= self.settings.sure_score)
            self.news += track.sure != was_sure
        self._predicted[track.tag] = PredictedTrack.of(track, view)

    def _name(self, new: Track, verdict: Candidate, view: View) -> Track:
        """Give a track the id of the lost person whom it shows, or else a new one."""
        lost = [
            each
            for each in self._predicted.values()
            if each.id and (each.track.lost or each.track.failed > each.track.seen)
        ]
        clear = verdict._replace(head=max(verdict.head, new.score))
        if (old := assign([clear], lost, view).get(0)) is None:
            # A first verdict is aimed roughly, which may spoil its colours.
            if new.evidence.verdicts > 1 or not within_reach(clear, lost, view):
                new.id = next(self._ids)
            return new
        self.forget(new)
        old.evidence = new.evidence
        old.move(verdict, view)
        old.note(verdict, view)
        return old

    def _miss(self, predicted: PredictedTrack, verdict: Candidate | None, view: View) -> None:
        """Take in that a track was not found, or only with a faint `verdict`."""
        track = predicted.track
        track.checked = track.failed = view.time
        if view.blurred:
            return
        face, head = (verdict.score, verdict.head) if verdict else (0.0, 0.0)
        track.evidence.add(face, head, alive=track.alive)
        if track.id and (track.lost or track.moving or not (verdict and track.evidence.present)):
            # Someone still whom the frame's edge has come to cut is probably there all the same.
            cut = track.whole and view.margin(predicted.u, predicted.v) < predicted.size / 2
            self._enter(track, State.HIDDEN, view.time, missing=track.moving or not cut)

    def _age(self, predicted: PredictedTrack, view: View) -> None:
        """Note that a track is out of the frame, and forget one that came to nothing or left."""
        track, time = predicted.track, view.time
        unseen = time - track.seen
        if not track.id:
            unlikely = track.evidence.verdicts > 1 and track.evidence.person < TUNING.head_kept
            gone = (
                unlikely
                or unseen > TUNING.tentative_life
                or (unseen > 0 and not predicted.in_frame)
            )
        else:
            if not predicted.in_frame and unseen:
                walked_out = track.moving and view.turn_rate < TUNING.still_camera
                self._enter(track, State.OUT_OF_VIEW, time, missing=walked_out and not track.lost)
            missing = track.missing_since
            overdue = missing is not None and time - missing > self.settings.hidden_time
            checked = track.state is State.HIDDEN and time - track.since > TUNING.last_check
            gone = (overdue and checked) or unseen > self.settings.memory_time
        if gone:
            self.forget(track)

    def _enter(self, track: Track, state: State, time: float, *, missing: bool = True) -> None:
        self.news += state is not track.state
        track.enter(state, time, missing=missing)
