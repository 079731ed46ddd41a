"""The people around the robot, kept in the world frame."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import count
from typing import Protocol

from lp_attention.detection.boxes import lies_in, touch
from lp_attention.detection.candidates import SEEN, Candidate, Kind
from lp_attention.people import association
from lp_attention.people.evidence import Evidence
from lp_attention.people.prediction import PredictedTrack, Predictions
from lp_attention.people.track import Track
from lp_attention.people.tuning import TUNING
from lp_attention.people.view import View


class MemorySettings(Protocol):
    """The settings of gaze that memory reads."""

    @property
    def sure_score(self) -> float: ...
    @property
    def hidden_time(self) -> float: ...
    @property
    def memory_time(self) -> float: ...


class Memory:
    """Tracks, their association with candidates, and their ids. No query changes them.

    A detector that follows the fovea's plan reports on a track under its tag, and a track without
    a report was not looked for. Any other detector is taken to search the whole of every frame.
    """

    def __init__(self, settings: MemorySettings) -> None:
        self.settings = settings
        self.can_turn = False
        """Whether the camera can go and look for those who left the frame."""
        self.news = 0
        """Counts the times that a track was confirmed, or became sure."""
        self._tags, self._ids = count(1), count(1)
        self.clear()

    def clear(self) -> None:
        """Forget everyone. Their ids are not used again."""
        self.tracks: dict[int, Track] = {}
        self._predictions = Predictions(self.tracks)
        self._tagged_at = self._swept = -math.inf

    def forget(self, track: Track) -> None:
        """Forget one track."""
        del self.tracks[track.tag]
        self._predictions.drop(track)

    def expect(self, view: View) -> list[PredictedTrack]:
        """The tracks whose centres are in the frame, those that are hidden included."""
        return list(self._predictions.at(view).values())

    def in_view(self, view: View) -> list[PredictedTrack]:
        """The confirmed people who are visible, whichever way they face."""
        return [each for each in self._predictions.at(view).values() if each.is_visible(view.time)]

    def faces(self, view: View) -> list[PredictedTrack]:
        """Those of them who show their face."""
        return [each for each in self.in_view(view) if each.track.evidence.shows_face]

    def observe(self, candidates: Iterable[Candidate], view: View) -> None:
        """Take in what was found in one frame."""
        time, expected = view.time, self._predictions.at(view)
        if len(expected) < len(self.tracks):
            for tag in self.tracks.keys() - expected.keys():
                self.tracks[tag].in_view = False
        loose, changes = [], []
        for candidate in candidates:
            track = self.tracks.get(candidate.tag)
            if candidate.kind is Kind.MOTION:
                changes.append(candidate)
            elif candidate.kind is Kind.FOLLOWED and track:
                self._follow(track, candidate, view)
            elif candidate.kind is Kind.VERIFIED and track:
                self._tagged_at = time
                loose += self._judge(track, candidate, view)
            elif candidate.kind is Kind.VERIFIED and _is_worth_tracking(candidate):
                loose.append(candidate)
        if loose:
            self._associate(loose, view)
        if self._searches_all(time):
            for predicted in list(expected.values()):
                if time - predicted.track.seen > 0.11:
                    self._miss(predicted.track, view, TUNING.worth_tracking)
        for predicted in expected.values() if changes else ():
            if any(touch(predicted, change) for change in changes):
                predicted.track.stir(time)
        if abs(time - self._swept) >= TUNING.sweep_period:
            self._sweep(view)

    def _searches_all(self, time: float) -> bool:
        return time - self._tagged_at > TUNING.tags_lapse

    def _near(self, candidate: Candidate, view: View) -> list[PredictedTrack]:
        return association.overlapping(candidate, self._predictions.at(view).values())

    def _follow(self, track: Track, match: Candidate, view: View) -> None:
        track.slipped = match.presence < SEEN
        if not track.slipped:
            track.move(match, view)
            self._predictions.refresh(track)

    def _judge(self, track: Track, verdict: Candidate, view: View) -> list[Candidate]:
        """Take in the verdict on a track. If it shows someone unknown, give it back."""
        time = view.time
        # Whoever was in the way, or the wall behind, may be a little like a head.
        least_head = TUNING.head_to_return if track.hidden else SEEN
        if verdict.score < SEEN and verdict.head < least_head:
            self._miss(track, view, verdict.score, verdict.head)
            return []
        near = self._near(verdict, view)
        rivals = [each for each in near if each.track is not track]
        if any(association.is_part(verdict, each) for each in rivals):
            self._miss(track, view)
            return []
        # When one person passes before another, both tracks find the same face.
        rivals = [each for each in rivals if association.is_same(verdict, each)]
        own = [each for each in near if each.track is track]
        owner = association.owner(verdict, own + rivals, time) if rivals else track
        stranger = association.is_someone_else(verdict, owner, self.tracks.values(), view)
        taken = any(each.track.seen == time for each in rivals)
        if owner is not track or stranger or taken:
            self._miss(track, view)
        if not (stranger or taken):
            self._sight(owner, verdict, view)
        return [verdict] if stranger else []

    def _associate(self, candidates: list[Candidate], view: View) -> None:
        time = view.time
        candidates = sorted(candidates, key=lambda c: -c.presence)[: TUNING.most_tracks]
        candidates = [candidate for candidate in candidates if not self._is_known(candidate, view)]
        unfound = [each for each in self._predictions.at(view).values() if each.track.seen != time]
        paired = association.pair_up(candidates, unfound, view, roaming=self._searches_all(time))
        for index, track in paired.items():
            # A weak verdict on a patch that was not aimed at a track is no evidence against it.
            if track.tag in self.tracks and candidates[index].presence >= SEEN:
                self._sight(track, candidates[index], view)
        for index, candidate in enumerate(candidates):
            new = index not in paired and not self._is_known(candidate, view)
            room = len(self.tracks) < TUNING.most_tracks
            if new and room and not self._is_cut_by_border(candidate, view):
                track = Track(next(self._tags), view.sighting(candidate), time)
                self.tracks[track.tag] = track
                self._credit(track, candidate, view)

    def _is_known(self, candidate: Candidate, view: View) -> bool:
        """Whether a candidate is someone who was already found in this frame, or a part of them."""
        return any(
            (each.track.seen == view.time and association.is_same(candidate, each))
            or association.is_part(candidate, each)
            for each in self._near(candidate, view)
        )

    def _weigh(self, track: Track, verdict: Candidate, view: View) -> None:
        """Add a verdict to a track's evidence. A head on someone's body may be a knee or a hand."""
        above = [
            each
            for each in self._predictions.at(view).values()
            if abs(each.u - verdict.u) + abs(each.v - verdict.v) < TUNING.body_height * each.size
            and each.track is not track
            and each.is_visible(view.time)
        ]
        limb = not track.id and any(association.is_on_body(verdict, each, view) for each in above)
        printed = any(
            each.track.score > verdict.presence
            and association.is_print_or_hand(verdict, each, view)
            for each in above
        )
        alive, prior = track.alive and not (limb or printed), TUNING.on_a_body * printed
        track.evidence.add(verdict.score, verdict.head, alive=alive, prior=prior)

    def _is_cut_by_border(self, candidate: Candidate, view: View) -> bool:
        """Whether a candidate is what the frame's edge leaves of a known person's face."""
        if not view.cuts(candidate):
            return False
        people = [
            (view.project(track.at(view.time)), track)
            for track in self.tracks.values()
            if track.id and not association.has_other_colours(candidate, track, view.time)
        ]
        return any(
            lies_in(candidate, Candidate(u, v, track.width * scale, track.height * scale, 0))
            for (u, v, scale), track in people
        )

    def _sight(self, track: Track, candidate: Candidate, view: View) -> None:
        track.move(candidate, view)
        if track.id and track.evidence.rejected:
            # The verdicts on whatever hid this person say nothing about the face that is back.
            track.evidence = Evidence()
        self._credit(track, candidate, view)

    def _credit(self, track: Track, candidate: Candidate, view: View) -> None:
        evidence = track.evidence
        if not (view.blurred and evidence.confirmed):
            self._weigh(track, candidate, view)
        track.note(candidate, view)
        # The colours of someone who is partly behind another are partly the other's.
        others = (each.track for each in self._near(candidate, view) if each.track is not track)
        clear = not view.blurred and not any(other.id and not other.lost for other in others)
        clear &= not track.is_just_back(view.time)
        if candidate.presence > 0.5 and (clear or track.appearance.latest is None):
            track.appearance.add(candidate, view.time)
        if evidence.confirmed:
            track.absent, track.score = 0.0, evidence.score
            # The bar is set for verdicts on spots: other scores mean something else.
            untagged = self._searches_all(view.time) and view.time - track.born > 0.15
            certain = evidence.shows_face and track.score >= self.settings.sure_score
            if not track.sure and (certain or track.travelled > TUNING.sign_of_life or untagged):
                track.sure = True
                self.news += 1
            if not track.id:
                self._name(track, candidate, view)
                self.news += bool(track.id)
        self._predictions.refresh(track)

    def _miss(self, track: Track, view: View, face: float = 0.0, head: float = 0.0) -> None:
        if view.blurred or track.seen == view.time:
            return
        track.miss(view.time, face, head)
        if not track.id and track.evidence.rejected:
            self.forget(track)
        else:
            self._predictions.refresh(track)

    def _name(self, new: Track, verdict: Candidate, view: View) -> None:
        """Give a track the id of the lost person whom it shows, or else a new one."""
        for part in self._near(verdict, view):
            # The middle of a face, or its chin, may have been found before the whole of it.
            lately = view.time - part.track.seen < TUNING.brief_loss
            if part.id and lately and not part.track.sure and lies_in(part, verdict):
                self.forget(part.track)
                new.id = part.id
                return
        searches_all = self._searches_all(view.time)
        lost = [
            old
            for old in self.tracks.values()
            if old.id
            and (old.misses or not old.in_view or searches_all)
            # Two who were in sight together for long are two.
            and old.seen - new.born < TUNING.unconfirmed_life * (not old.evidence.confirmed)
        ]
        old = association.recognise(new, lost, view)
        if not searches_all and association.is_undecided(new, old, lost, view):
            new.evidence.confirmed = new.evidence.shows_face = False
        elif old:
            self.forget(old)
            new.id, new.sure, new.appearance = old.id, new.sure or old.sure, old.appearance
        else:
            new.id = next(self._ids)

    def _sweep(self, view: View) -> None:
        """Forget those who have left, and tracks that came to nothing."""
        time, settings, expected = view.time, self.settings, self._predictions.at(view)
        elapsed, self._swept = min(max(time - self._swept, 0.0), 3 * TUNING.sweep_period), time
        for track in list(self.tracks.values()):
            unseen = time - track.seen
            if not track.id:
                gone = unseen > TUNING.unconfirmed_life
            elif track.in_view and track.evidence.confirmed and not track.misses:
                gone = unseen > TUNING.unchecked_life
            else:
                box = expected.get(track.tag)
                whole = box is not None and view.margin(box.u, box.v) > box.width
                presumed = settings.hidden_time - TUNING.last_look
                missing = TUNING.known_missing < track.absent < presumed
                if missing or (not view.blurred and (whole or not self.can_turn)):
                    track.absent += elapsed
                life = settings.memory_time if self.can_turn else 2 * settings.hidden_time
                gone = track.absent > settings.hidden_time or unseen > life
            if gone:
                self.forget(track)


def _is_worth_tracking(candidate: Candidate) -> bool:
    return candidate.score >= TUNING.worth_tracking or candidate.head >= TUNING.head_worth_tracking
