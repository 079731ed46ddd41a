"""Choosing whom or where to look at: every option gets a score, and the highest wins."""

import math
from itertools import compress
from typing import NamedTuple

from lp_attention.core.geometry import Pair, Vector, apart, clamp
from lp_attention.detection.candidates import SEEN, Candidate, Kind
from lp_attention.gaze.exploration import Exploration
from lp_attention.gaze.manners import MANNERS
from lp_attention.gaze.places import Place, Places
from lp_attention.gaze.score import Record, weigh
from lp_attention.gaze.settings import GazeSettings
from lp_attention.gaze.voice import Voice
from lp_attention.head.head import Head
from lp_attention.head.steering import Aim
from lp_attention.people.events import Visit, Visits
from lp_attention.people.track import State, Track
from lp_attention.people.tuning import TUNING
from lp_attention.people.view import View
from lp_attention.retina.camera import Camera


class Someone(NamedTuple):
    """A person."""

    id: int


class Posture(NamedTuple):
    """Joint values."""

    joints: Pair
    purpose: str = "Looking for people."


Target = Someone | Place | Posture | None
_GLANCE = Posture((math.inf, math.inf))
"""Stands for the best view, which is worked out only if a glance wins."""


class Policy:
    """Holds one target. `chosen` is the id that the user asked for, or 0."""

    def __init__(self, visits: Visits, head: Head, settings: GazeSettings, mode: str) -> None:
        self.settings, self.mode, self.chosen, self.voice = settings, mode, 0, Voice()
        self.target: Target = None
        self.records: dict[int, Record] = {}
        sharp = MANNERS.pinned_share if settings.pin_fovea else MANNERS.searched_share
        self.exploration = Exploration(head, sharp)
        self._places = Places(head, lambda: self.settings.interest(head.body.base))
        self._visits, self._head = visits, head
        self._last = 0  # who had the gaze last
        self._pull = 0.0  # the score with which the look began
        self._began = self._settles = self._ends = -math.inf  # the look: begun, noticed and over
        self._calm = self._patient = -math.inf  # a glance: timed from, and not before

    @property
    def attended(self) -> Track | None:
        """The person who has the gaze."""
        visit = isinstance(self.target, Someone) and self._visits.current.get(self.target.id)
        return visit.track if visit else None

    @property
    def movable(self) -> bool:
        """Whether there is a head that may be turned."""
        head = self._head
        return head.body.known and head.settings.command != "none" and self.mode != "idle"

    def will_look(self, track: Track) -> bool:
        """Whether the head is going to see someone's place again of its own accord."""
        loyal = self.mode == "track" and self.attended not in (None, track) and not self.chosen
        near = self._beyond(track, self._head.now) < min(self.exploration.field)
        return self.movable and self._head.turns_camera and not loyal and near

    def let_go(self, now: float) -> None:
        """Drop the target. The present view is searched before any other."""
        self.target, self._calm, self._patient = None, now, now + self.settings.dwell

    def sense(self, candidates: list[Candidate], view: View, now: float) -> None:
        """Take in the candidates that only a turn of the head can verify."""
        pinned = self.settings.pin_fovea and self.mode != "scan" and not view.blurred
        alone = self.mode != "scan" and all(map(_is_lost, self._visits.current.values()))
        # In an empty room, even a faint body is a better guess than a glance's.
        least = MANNERS.even_odds if self.records or self.mode == "track" else SEEN
        for each in candidates if self.movable and self._head.turns_camera else ():
            if each.kind is Kind.BODY:
                if each.score > least and (alone or view.margin(each.u, each.v) < each.size / 2):
                    place = Place(view.sighting(each).point, "Looking for the face of a body.")
                    self._places.suggest(place, MANNERS.glance + each.score, now)
            elif each.kind is Kind.MOTION and alone and view.turn_rate < TUNING.still_camera:
                # Whatever moves here is likelier to be someone than what a glance would show.
                limit = self._calm + MANNERS.longest_wait
                self._patient = max(self._patient, min(now + self.settings.dwell, limit))
            elif pinned and each.score > 0:
                point, sharp = view.sighting(each).point, min(self.exploration.field)
                self._places.suggest(
                    Place(point, "Checking a candidate.", sharp), 1 + each.score, now
                )

    def place(self, now: float, ahead: float = 0.0) -> Vector | None:
        """The point of the world frame that is to be looked at."""
        if (track := self.attended) is None:
            return self.target.point if isinstance(self.target, Place) else None
        # A darting movement soon ends. Someone who is lost may have stopped or turned back.
        spans = max((now + ahead - track.seen) / MANNERS.lost_time, 1e-6)
        trust = 1 - track.darting * (1 + math.expm1(-spans) / spans)
        trust *= self._visits.time - track.seen <= MANNERS.lost_time
        axes = zip(track.position, track.at(now, ahead), track.to_eyes)
        x, y, z = (last + trust * (soon - last) + eyes for last, soon, eyes in axes)
        return x, y, z

    def aim(self, now: float) -> Aim | None:
        """What the head is to be steered at; None if it is to hold still."""
        target, track, settings = self.target, self.attended, self.settings
        if self.mode != "idle" and isinstance(target, Posture):
            return Aim(lambda _: target.joints, quick=settings.quick_turns and bool(self.records))
        if self.mode == "idle" or (place := self.place(now)) is None:
            return None

        def ahead(seconds: float) -> Pair:
            return self._head.joints_for(self.place(now, seconds) or place, now, seconds)

        if track is None:
            return Aim(ahead, quick=settings.quick_turns)
        noise = track.jitter / self._polar(track, now)[1]
        return Aim(ahead, math.radians(settings.dead_zone_deg), noise, settings.quick_turns)

    def describe(self) -> str:
        """What gaze is doing, in words."""
        target = self.target or _GLANCE
        doing = f"Looking at person {target.id}." if isinstance(target, Someone) else target.purpose
        return "Idle: detecting, and holding still." if self.mode == "idle" else doing

    def is_due(self, decided: float, now: float) -> bool:
        """Whether to decide again: at once for a voice or the end of a look, else now and then."""
        late = now - decided >= MANNERS.decision_period
        return late or self.voice.news or decided < self._settles <= now

    def listen(self, now: float) -> None:
        """Bring the records and the voice up to date with the visits."""
        visits, people, time = self._visits.current, {}, self._visits.time
        if visits.keys() - self.records.keys():
            self._places.sensed.clear()  # a newcomer may explain them; the others will come again
        self.records = {key: self.records.get(key) or Record(now) for key in visits}
        lively = any(visit.track.life.shown for visit in visits.values())
        for key, visit in visits.items():
            record = self.records[key]
            record.appeared = math.inf if _is_lost(visit) else min(record.appeared, time)
            record.life = visit.track.life.weight if lively else 1.0
            track, unseen = visit.track, time - visit.track.seen
            if not (_is_lost(visit) and track.moving and unseen > MANNERS.longest_cover):
                chance = record.life * (MANNERS.slight if _is_lost(visit) else 1)
                people[key] = self._polar(track, now)[0], chance
        self.voice.update(people, lambda bearing: self._seek_voice(bearing, now), now)
        for key, visit in visits.items():
            visit.track.speaking = self.voice.is_speaking(key, now)

    def decide(self, camera: Camera, now: float) -> None:
        """Keep or change the target."""
        if self._calm == -math.inf:
            self.let_go(now)
        self.chosen *= self.chosen in self.records
        if isinstance(self.target, Someone) and (record := self.records.get(self.target.id)):
            record.looks, record.looked = record.looks + (record.looked < self._settles <= now), now
        scores = self._score_people(now)
        if self.movable and (self.mode != "track" or not scores):
            self._score_places(scores, now)
            self._score_checks(scores, now)
            self._score_views(scores, camera, now)
        if (held := self.target) in scores:
            score = scores[held] + MANNERS.hold * (now < self._ends)
            scores[held] = max(score, MANNERS.begun * (now < self._settles))
        if (best := max(scores, key=scores.__getitem__, default=None)) != held:
            self._begin(best, scores.get(best, 0.0), camera, now)

    def _score_people(self, now: float) -> dict[Target, float]:
        settings, records, held = self.settings, self.records, self.attended
        counted = [v for v in self._visits.current.values() if v.admitted >= self._visits.time]
        if self.mode != "idle" and any(visit.track.id == self.chosen for visit in counted):
            return {Someone(self.chosen): math.inf}
        company = [records[v.track.id] for v in counted if v.track.sure and not _is_lost(v)]
        people = [(v.track, records[v.track.id]) for v in counted if self._may(v, company, now)]
        weigh([(track, record, self._polar(track, now)[1]) for track, record in people], settings)
        social, scores = self.mode == "social", dict[Target, float]()
        # Unless gaze is shared, one person gives way only to a clearer or more important one.
        ranks = [() if social else (t.sure, r.lively, r.priority) for t, r in people]
        for track, record in compress(people, (rank == max(ranks) for rank in ranks)):
            score = record.score(settings, now)
            bonus = settings.new_weight * (not record.looks) * max(track.sure, MANNERS.slight)
            if not social:
                score = record.share / (1 + self._travel(self._joints(track, now), now))
                bonus = 2 * (track is held) + (track.state is State.VISIBLE)
            if track.id == self.voice.speaker and (social or not held):
                listeners = any(other.lively for _, other in people if other is not record)
                if track is held and now - self._began > MANNERS.long_speech and listeners:
                    record.rests_until, score = now + MANNERS.shortest_look, 0.0
                bonus += settings.speaking_weight * (now >= record.rests_until)
            bonus *= min(record.priority, 1) if social else 1
            scores[Someone(track.id)] = score + bonus
        return scores

    def _may(self, visit: Visit, company: list[Record], now: float) -> bool:
        """Whether someone may have the gaze. `company` are those who are surely there."""
        track, record = visit.track, self.records[visit.track.id]
        held, doubtful = track is self.attended, self.mode == "social" and not track.sure
        if self.mode == "scan" or not record.priority:
            return False
        if _is_lost(visit) and not track.speaking:
            # A walker has most likely gone on, and whoever has appeared since may well be them.
            gone = track.moving or any(other.appeared > track.seen for other in company)
            known = (track.seen - track.born) * (track.sure and not gone)
            wait = clamp(known, MANNERS.lost_time, MANNERS.longest_cover)
            return held and self._visits.time - track.seen < wait
        if not (self.movable and self._head.turns_camera):
            return track.state is State.VISIBLE
        if self._beyond(track, now) < MANNERS.reach_slack and (company or not doubtful):
            return True
        # Whoever is out of reach, or may be a pattern, gets one look and then a rest.
        rested = now >= record.rests_until
        if held and rested:
            self._ends = max(self._settles, now + self.settings.dwell * (not doubtful))
            record.rests_until = now + MANNERS.longest_wait * (1 + doubtful * (1 + record.looks))
        return now < self._ends if held else rested and track.state is State.VISIBLE

    def _score_places(self, scores: dict[Target, float], now: float) -> None:
        """Add the places that may hold someone. The look at one is finished before the next."""
        visits, held = self._visits.current.values(), self.target
        present = [visit.track.position for visit in visits if not _is_lost(visit)]
        if isinstance(held, Place) and self._pull:
            held = self.target = self._places.latest(held, now)
            if not (found := self._places.holds(held, present, now)) and now < self._settles:
                scores[held] = self._pull
                return
            self._places.vain.extend([] if found else [(held, now)])
            self._pull, self._settles, self._ends = 0.0, now, now
            self._calm = self._calm if present else now
        # Only a voice cuts someone's turn short.
        least = MANNERS.voice if self.attended and now < self._ends else 0
        scores.update(
            each for each in self._places.scores(present, now).items() if each[1] >= least
        )
        if not isinstance(held, Someone):
            scores.setdefault(held, 0.0)

    def _score_checks(self, scores: dict[Target, float], now: float) -> None:
        """Add the looks that are due to show whether someone is still there."""
        for key, visit in self._visits.current.items():
            if not visit.announced or (track := visit.track).state is State.VISIBLE:
                continue
            there, time_left = self._joints(track, now), self._visits.check_time(visit) - now
            if time_left > self._travel(there, now) + MANNERS.check_margin:
                continue
            # Unless they are due a look anyway, the least turn that shows the place will do.
            aim, side = self.aim(now), min(self.exploration.field) * 2 / 3
            here = aim.joints(0.0) if aim else self._head.body.joints(now)
            pan, tilt = (clamp(q, goal - side, goal + side) for q, goal in zip(here, there))
            option: Target = Posture((pan, tilt), f"Looking where person {key} was.")
            if Someone(key) in scores and self.records[key].lively:
                option = Someone(key)
            elif apart(here, (pan, tilt)) < MANNERS.reach_slack and self.target in scores:
                option = self.target
            if self.will_look(track):
                scores[option] = max(scores.get(option, 0.0), MANNERS.check)

    def _score_views(self, scores: dict[Target, float], camera: Camera, now: float) -> None:
        """Add waiting for someone who is lost, resting forward, and a glance around."""
        visits, settings = self._visits.current, self.settings
        sure = [visits[each.id].track.sure for each in scores if isinstance(each, Someone)]
        company = len(sure) * any(sure)
        last = visits.get(self._last)
        if self.voice.speaker and self.mode == "social":
            self._calm, self._patient = now, now + MANNERS.longest_pause
        if last and last.track.sure and _is_lost(last) and not company and self.mode != "scan":
            purpose = f"Looking where person {self._last} was."
            scores.setdefault(Posture(self._joints(last.track, now), purpose), MANNERS.hold)
        elif now >= self._patient:
            if self.mode == "track" or not self._head.turns_camera:
                scores[Posture(self._head.settings.forward)] = MANNERS.off_horizon
            alone = settings.dwell if self.mode == "track" else MANNERS.shortest_look
            wait = (settings.glance_interval or math.inf) if company else alone
            # One person alone is not left early, but a gaze that is shared may as well search.
            early = company != 1 and wait < math.inf and self.exploration.is_new(camera, now)
            if self._head.turns_camera and (early or now - self._calm >= wait):
                scores[_GLANCE] = MANNERS.glance

    def _begin(self, target: Target, score: float, camera: Camera, now: float) -> None:
        if glancing := target is _GLANCE:
            idle = self.mode != "track" and not self.records
            target = Posture(self.exploration.best_view(camera, now, idle=idle))
        self.target, self._pull = target, score
        aim, track, self._began = self.aim(now), self.attended, now
        known = track and self.records[track.id].looks
        least = MANNERS.nod if known else MANNERS.shortest_look
        look = self._travel(aim.joints(0.0), now) + least if aim else 0.0
        resting = isinstance(target, Posture) and not glancing
        self._settles = self._ends = now + look * (not resting)
        if glancing:
            self._calm = self._patient = self._settles
        elif track:
            record, dwell = self.records[track.id], self.settings.dwell
            turn = min(dwell * record.share, max(dwell, MANNERS.longest_wait) / len(self.records))
            self._ends += max(turn, least, min(least * record.priority, 2 * dwell)) - least
            self._last, self._calm = track.id, self._calm if record.looks else now

    def _seek_voice(self, bearing: float, now: float) -> bool:
        """Offer the places of a standing and a seated speaker. False if neither has any pull."""
        (x, y, _), (near, far) = self._head.body.base(now), self.settings.distance_range
        reach = near + min(2 * MANNERS.nearest, (far - near) / 2)
        x, y = x + reach * math.cos(bearing), y + reach * math.sin(bearing)
        heights = {"stands": reach * math.tan(MANNERS.standing), "sits": 0.0}
        places = [Place((x, y, z), f"Looking for a speaker who {k}.") for k, z in heights.items()]
        pulls = [self._places.suggest(p, MANNERS.voice, now) for p in places if self.mode != "scan"]
        return any(pulls)

    def _polar(self, track: Track, now: float) -> Pair:
        """Someone's bearing in the world frame, and their distance along the floor."""
        (x, y, _), (left, top, _) = track.position, self._head.body.base(now)
        return math.atan2(y - top, x - left), max(math.hypot(x - left, y - top), track.size)

    def _joints(self, track: Track, now: float) -> Pair:
        return self._head.joints_for(track.position, now)

    def _beyond(self, track: Track, now: float) -> float:
        joints = self._joints(track, now)
        return apart(joints, self._head.limits.clip(joints))

    def _travel(self, joints: Pair, now: float) -> float:
        limits, hurries = self._head.limits, self.settings.quick_turns and self.records
        turn = apart(limits.clip(joints), self._head.body.joints(now))
        quickest = turn / limits.speed + limits.speed / limits.acceleration + self._head.lag
        return min(limits.duration(turn), quickest if hurries else math.inf)


def _is_lost(visit: Visit) -> bool:
    return visit.missing_since is not None or visit.track.state is State.HIDDEN
