"""The people around the robot, kept in a frame that stands still."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from lp_attention.detection.boxes import lies_in
from lp_attention.detection.candidates import Candidate, Eyes, Kind
from lp_attention.gaze.settings import GazeSettings
from lp_attention.people.association import is_part, is_same, overlapping, pair_up
from lp_attention.people.evidence import SEEN, WORTH_TRACKING, Evidence
from lp_attention.people.track import Track
from lp_attention.people.view import EYE_LINE, View
from lp_attention.retina.look import Spot

MOST_TRACKS = 128
_MISSES_TO_HIDE = 3
_UNCONFIRMED_LIFE = 1.5
_UNCHECKED_LIFE = 10.0
_EYES_LIFE = 0.7
_SWEEP_PERIOD = 0.1
_HINTS_LAPSE = 2.0
_SIGN_OF_LIFE = 0.5
"""Face sizes of movement."""


class Expected(NamedTuple):
    """A track as predicted in one frame. u, v is the centre of its box, in pixels."""

    tag: int
    id: int
    """0 until the face is first confirmed."""
    u: float
    v: float
    width: float
    height: float
    evidence: Evidence
    checked: float
    """The time of the last verdict."""
    seen: float
    """The time of the last sighting."""
    speed: float
    """The face's own motion, in pixels a second."""
    eyes: Eyes | None

    def spot(self) -> Spot:
        """A spot aimed at this track."""
        return Spot(self.u, self.v, max(1.0, math.sqrt(self.width * self.height)), self.tag)


class Memory:
    """Tracks, their association with candidates, and their ids.

    A detector that takes hints gives a verdict on a track under its tag, and a track without one
    was not looked for. Any other detector is taken to search the whole of every frame.
    """

    def __init__(self, settings: GazeSettings) -> None:
        self.settings = settings
        self.tracks: dict[int, Track] = {}
        self.can_turn = False
        """Whether the camera can go and look for those who left the frame."""
        self.news = 0
        """Counts the times that a track was confirmed, or became sure."""
        self._tags, self._ids = count(1), count(1)
        self._hinted = self._swept = -math.inf
        self._view: View | None = None
        self._expected: dict[int, Expected] = {}

    def clear(self) -> None:
        """Forget everyone. Their ids are not used again."""
        self.tracks, self._expected, self._view = {}, {}, None
        self._hinted = self._swept = -math.inf

    def expect(self, view: View) -> list[Expected]:
        """The tracks whose centres are in the frame, those that are hidden included."""
        return list(self._predict(view).values())

    def faces(self, view: View) -> list[Expected]:
        """The confirmed faces that are visible."""
        tracks = self.tracks
        return [
            face
            for tag, face in self._predict(view).items()
            if face.evidence.confirmed and (t := tracks[tag]).in_view and t.misses < _MISSES_TO_HIDE
        ]

    def observe(self, candidates: Iterable[Candidate], view: View) -> None:
        """Take in the verdicts of one frame."""
        time, expected, loose = view.time, self._predict(view), []
        for candidate in candidates:
            if candidate.kind is not Kind.VERIFIED:
                continue
            track = self.tracks.get(candidate.tag)
            if track is not None:
                self._hinted = time
                self._judge(track, candidate, view)
            elif candidate.score >= WORTH_TRACKING:
                loose.append(candidate)
        searched_all = time - self._hinted > _HINTS_LAPSE
        if loose:
            self._associate(loose, view, searched_all)
        if searched_all:
            for track in [self.tracks[tag] for tag in expected]:
                if time - track.seen > 0.11:
                    self._miss(track, WORTH_TRACKING, view)
        if abs(time - self._swept) >= _SWEEP_PERIOD:
            self._sweep(view)

    def _predict(self, view: View) -> dict[int, Expected]:
        last, self._view = self._view, view
        if last is None or last.pose is not view.pose or last.camera != view.camera:
            for track in self.tracks.values():
                self._refresh(track, view)
        elif last.time != view.time:
            for track in self.tracks.values():
                if track.moving:
                    self._refresh(track, view)
        return self._expected

    def _refresh(self, track: Track, view: View) -> None:
        u, v, scale = view.project(track.at(view.time))
        if not view.margin(u, v) > 0:
            track.in_view = False
            self._expected.pop(track.tag, None)
            return
        eyes, size = track.eyes, track.size * scale
        if eyes is not None:
            (lx, ly), (rx, ry) = eyes.left, eyes.right
            left, right = (u + lx * size, v + ly * size), (u + rx * size, v + ry * size)
            eyes = Eyes(left, right, eyes.occluded, eyes.ownership)
        self._expected[track.tag] = Expected(
            track.tag,
            track.id,
            u,
            v,
            track.width * scale,
            track.height * scale,
            track.evidence,
            track.checked,
            track.seen,
            track.speed * scale,
            eyes,
        )

    def _judge(self, track: Track, verdict: Candidate, view: View) -> None:
        if verdict.score < SEEN:
            self._miss(track, verdict.score, view)
            return
        for other in overlapping(verdict, self._expected.values()):
            # When one person passes before another, both tracks find the same face.
            rival = self.tracks[other.tag]
            senior = (bool(rival.id), rival.seen) > (bool(track.id), track.seen)
            taken = senior and not rival.misses and is_same(verdict, other)
            if taken or (rival is not track and is_part(verdict, other)):
                self._miss(track, 0.0, view)
                return
        self._sight(track, verdict, view)

    def _associate(self, candidates: list[Candidate], view: View, searched_all: bool) -> None:
        time = view.time
        candidates = sorted(candidates, key=lambda c: -c.score)[:MOST_TRACKS]
        candidates = [candidate for candidate in candidates if not self._is_known(candidate, time)]
        unfound = [face for face in self._expected.values() if face.seen != time]
        tags = pair_up(candidates, unfound, view, roaming=searched_all)
        for index, tag in tags.items():
            # A weak verdict on a patch that was not aimed at a track is no evidence against it.
            if tag in self.tracks and candidates[index].score >= SEEN:
                self._sight(self.tracks[tag], candidates[index], view)
        for index, candidate in enumerate(candidates):
            new = index not in tags and not self._is_known(candidate, time)
            if new and len(self.tracks) < MOST_TRACKS and not self._is_stump(candidate, view):
                track = Track(next(self._tags), view.sighting(candidate), time)
                self.tracks[track.tag] = track
                self._credit(track, candidate, view)

    def _is_known(self, candidate: Candidate, time: float) -> bool:
        """Whether a candidate is a face that was already found in this frame, or a part of one."""
        return any(
            (face.seen == time and is_same(candidate, face)) or is_part(candidate, face)
            for face in overlapping(candidate, self._expected.values())
        )

    def _is_stump(self, candidate: Candidate, view: View) -> bool:
        """Whether a candidate is what the frame's edge leaves of someone's face."""
        if not view.cuts(candidate):
            return False
        people = [(view.project(t.at(view.time)), t) for t in self.tracks.values() if t.id]
        return any(
            lies_in(candidate[:4], (u, v, track.width * scale, track.height * scale))
            for (u, v, scale), track in people
        )

    def _sight(self, track: Track, candidate: Candidate, view: View) -> None:
        if track.misses >= _MISSES_TO_HIDE:
            track.appeared = view.time
        sighting = view.sighting(candidate)
        if view.cuts(candidate):
            # The frame's edge may hide part of the face, which would make it seem further away.
            sighting = sighting.no_further(math.dist(sighting.origin, track.position))
        track.update(sighting, view.time)
        if track.id and track.evidence.rejected:
            # The looks at whatever hid this person say nothing about the face that is back.
            track.evidence = Evidence()
        self._credit(track, candidate, view)

    def _credit(self, track: Track, candidate: Candidate, view: View) -> None:
        evidence = track.evidence
        if not (view.blurred and evidence.confirmed):
            evidence.add(candidate.score)
        track.checked, track.misses, track.in_view = view.time, 0, True
        if evidence.confirmed:
            track.absent, track.score = 0.0, evidence.score
            # The bar is set for verdicts on spots: other scores mean something else.
            unhinted = view.time - self._hinted > _HINTS_LAPSE and view.time - track.born > 0.15
            alive = track.travelled > _SIGN_OF_LIFE
            if not track.sure and (track.score >= self.settings.sure_score or alive or unhinted):
                track.sure = True
                self.news += 1
            if not track.id:
                self.news += 1
                track.id = self._recognise(track) or next(self._ids)
        _note_eyes(track, candidate, view)
        self._refresh(track, view)

    def _miss(self, track: Track, score: float, view: View) -> None:
        if view.blurred:
            return
        track.checked = view.time
        track.misses += 1
        track.evidence.add(score)
        if not track.id and track.evidence.rejected:
            self._drop(track)
        else:
            self._refresh(track, view)

    def _recognise(self, new: Track) -> int:
        """The id of the lost person who most likely moved to the new track's place, or 0."""
        best, least = None, 1.0
        searched_all = new.seen - self._hinted > _HINTS_LAPSE
        for old in self.tracks.values():
            lost = old.misses or not old.in_view or searched_all
            if old.id and lost and (old.seen < new.born or not old.evidence.confirmed):
                # Range is known far less well than direction.
                near, far = sorted(math.hypot(*self._from_lens(t)) for t in (old, new))
                across = math.dist(*(self._from_lens(t, near) for t in (old, new)))
                reach = old.size * (2.0 + 3.0 * min(new.seen - old.seen, 1.0))
                misfit = math.hypot(across / reach, math.log(far / near) / math.log(2.2))
                if misfit < least:
                    best, least = old, misfit
        if best is None:
            return 0
        self._drop(best)
        new.sure |= best.sure
        return best.id

    def _from_lens(self, track: Track, length: float = 0.0) -> list[float]:
        assert self._view is not None
        ray = self._view.pose.see(track.at(self._view.time))
        scale = length / max(math.hypot(*ray), 1e-9) if length else 1.0
        return [value * scale for value in ray]

    def _sweep(self, view: View) -> None:
        """Forget those who have left, and tracks that came to nothing."""
        time, settings = view.time, self.settings
        elapsed, self._swept = (min(max(time - self._swept, 0.0), 3 * _SWEEP_PERIOD), time)
        for track in list(self.tracks.values()):
            unseen = time - track.seen
            if not track.id:
                gone = unseen > _UNCONFIRMED_LIFE
            elif track.in_view and track.evidence.confirmed and not track.misses:
                gone = unseen > _UNCHECKED_LIFE
            else:
                face = self._expected.get(track.tag)
                whole = face is not None and view.margin(face.u, face.v) > face.width
                if not view.blurred and (whole or not self.can_turn):
                    track.absent += elapsed
                life = settings.memory_time if self.can_turn else 2 * settings.hidden_time
                gone = track.absent > settings.hidden_time or unseen > life
            if gone:
                self._drop(track)

    def _drop(self, track: Track) -> None:
        del self.tracks[track.tag]
        self._expected.pop(track.tag, None)


def _note_eyes(track: Track, candidate: Candidate, view: View) -> None:
    """Keep the eyes as offsets, so that they move with the face between the looks at them."""
    eyes = candidate.eyes
    if eyes is not None and abs(sum(eyes.left) + sum(eyes.right)) < 1e7:
        u, v, size = candidate.u, candidate.v, candidate.size
        lx, ly = (eyes.left[0] - u) / size, (eyes.left[1] - v) / size
        rx, ry = (eyes.right[0] - u) / size, (eyes.right[1] - v) / size
        if math.hypot(lx + rx, ly + ry) < 1.5:
            half, (x, y, z) = track.size / 2, track.to_eyes
            mx, my, mz = view.pose.turn((lx + rx) * half, (ly + ry) * half, 0.0)
            blend = 0.3 if track.eyes_seen > -math.inf else 1.0
            track.to_eyes = (x + blend * (mx - x), y + blend * (my - y), z + blend * (mz - z))
            track.eyes = Eyes((lx, ly), (rx, ry), eyes.occluded, eyes.ownership)
            track.eyes_seen = view.time
    elif view.time - track.eyes_seen > _EYES_LIFE:
        track.eyes = None
        # A square says nothing of an object's shape, so its middle is the best aim.
        if track.eyes_seen == -math.inf and candidate.width != candidate.height:
            track.to_eyes = 0.0, 0.0, EYE_LINE * max(track.width, track.height)
