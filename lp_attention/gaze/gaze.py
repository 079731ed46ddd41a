"""The gaze controller: candidates and joint states in; the next look and head commands out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral

from lp_attention.core.arrays import Floats
from lp_attention.core.errors import InputError, checked_number
from lp_attention.core.geometry import Pose, Vector, carry, invert
from lp_attention.detection.candidates import Findings
from lp_attention.fovea.scheduler import Scheduler
from lp_attention.gaze.frames import Frames
from lp_attention.gaze.other_detector import OtherPixels
from lp_attention.gaze.policy import Policy
from lp_attention.gaze.reports import Person, Status
from lp_attention.gaze.request import Request
from lp_attention.gaze.score import Record
from lp_attention.gaze.settings import GazeSettings, ModeSettings
from lp_attention.gaze.tuning import PICTURE
from lp_attention.head.faults import Fault
from lp_attention.head.head import Head
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import Command
from lp_attention.head.tuning import CLOCK
from lp_attention.people.depth import Depth
from lp_attention.people.events import Event, Visits
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.track import Track
from lp_attention.people.tracker import Tracker
from lp_attention.people.view import View, is_sound
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look


class Gaze:
    """Memory of people, the fovea's plan, and the head's.

    A `stamp` is a message's own, and may be zero or on another clock. `now` is the caller's clock
    when the message arrived; leave it out where the stamps are the only clock. A `camera` of None
    means that only the candidates' x y z can be relied on: the one given here is then assumed.
    """

    def __init__(
        self,
        grid: Grid = Grid(),  # noqa: B008
        head: HeadSettings = HeadSettings(),  # noqa: B008
        settings: GazeSettings = GazeSettings(),  # noqa: B008
        *,
        mode: str = "social",
        camera: Camera | None = None,
    ) -> None:
        self.camera = camera or Camera.from_hfov(1280, 960, 70)
        """The camera that was last given."""
        self.head = Head(head)
        """Every command goes through it, and nothing that gaze forgets is its concern."""
        self._grid, self._settings, self._body = grid, settings, self.head.body
        self._mode = ModeSettings(mode).mode
        self._scheduler = Scheduler(grid, settings.max_work, pinned=settings.pin_fovea)
        self._tracker, self._other_pixels = Tracker(settings), OtherPixels()
        self._visits, self._interest = Visits(self._tracker), settings.interest(self._body.base)
        self._planned: View | None = None
        self._request: Request | None = None
        self._restarts, self._since = self.head.restarts, self._body.since
        self.reset()

    def reset(self) -> None:
        """Forget all that was seen. The head keeps its joints, its movement and its stops."""
        self._frames = Frames(self.head, self._settings)
        self._heard = -math.inf
        self.cancel_request()
        self._forget()

    def configure(self, head: HeadSettings, settings: GazeSettings) -> None:
        """Change settings while running. People are kept, unless the change misplaces them."""
        old_geometry, old = self.head.settings.geometry, self._settings
        self.head.configure(head)
        self._settings = self._policy.settings = self._tracker.settings = settings
        self._interest, self._decided = settings.interest(self._body.base), -math.inf
        if (settings.pin_fovea, settings.max_work) != (old.pin_fovea, old.max_work):
            self._scheduler = Scheduler(self._grid, settings.max_work, pinned=settings.pin_fovea)
        moved = self.head.settings.geometry != old_geometry or settings.timing != old.timing
        if moved or settings.pin_fovea != old.pin_fovea:
            self._frames = Frames(self.head, settings)
            self._forget()

    @property
    def mode(self) -> str:
        """One of `MODES`. Setting it ends a `look_at`, and retries a head that was stopped."""
        return self._mode

    @mode.setter
    def mode(self, mode: str) -> None:
        self._mode = self._policy.mode = ModeSettings(mode).mode
        self.cancel_request()
        self._decided = -math.inf
        self.head.retry()
        if self._frames.alignment.retry():
            self._forget()

    def add_joints(
        self,
        names: Sequence[str],
        positions: Sequence[float],
        stamp: float,
        now: float | None = None,
    ) -> None:
        """Take in a joint state message. Other joints and wild readings are ignored."""
        self.head.add_joints(names, positions, stamp, stamp if now is None else now)

    def add_odometry(
        self, x: float, y: float, yaw: float, stamp: float, now: float | None = None
    ) -> None:
        """Take in the robot's pose in a frame that stands still."""
        self.head.add_odometry(x, y, yaw, stamp, stamp if now is None else now)

    def plan(self, camera: Camera | None, stamp: float, now: float | None = None) -> Look:
        """The look for a frame that has just arrived."""
        self._planned = self._arrive(camera, stamp, now)
        return self._look(self._planned)

    def plan_next(self, camera: Camera | None) -> Look:
        """The look for the frame after the one that was last observed."""
        return self._look(self._frames.following(camera or self.camera, max(self._now, 0.0)))

    def observe(
        self,
        findings: Findings,
        camera: Camera | None,
        stamp: float,
        now: float | None = None,
        *,
        depth: Depth | None = None,
    ) -> list[Event]:
        """Take in what was found in a frame. Candidates with impossible numbers are ignored."""
        view, self._planned = self._planned, None
        if view is None or stamp != self._frames.stamp or self._frames.camera is not self.camera:
            view = self._arrive(camera, stamp, now)
        candidates = self._frames.alignment.restate(findings.candidates)
        if camera is None:
            candidates = self._other_pixels.restate(candidates, view)
        candidates = list(filter(is_sound, candidates))
        if depth is not None:
            candidates = [depth.measure(candidate, view) for candidate in candidates]
        findings, self._heard = findings._replace(candidates=candidates), self._now
        if not self._in_step(findings, view):
            return []
        if findings.compared and self._frames.by_picture:
            view, turned = self._frames.steady(findings.shift)
            if turned is not view.pose:
                self._tracker.carry(turned, view.pose)
                self._scheduler.search(view).slide(findings.shift or (0.0, 0.0))
        self._tracker.observe(candidates, view)
        self._scheduler.search(view).observe(findings, view, self._tracker.in_view(view))
        self._policy.sense(candidates, view, self._now)
        return self._decide(view, stamp)

    def expire(self, now: float) -> list[Event]:
        """Call it while no frames come: after `gaze.hidden_time` of that, everyone has left."""
        if not self._tick("commands", now) or now - self._heard <= self._settings.hidden_time:
            return []
        if self._tracker.tracks:
            self._forget_places()
        return self._visits.end_all(now)

    def finish(self, stamp: float) -> list[Event]:
        """Call it before exiting: everyone who has arrived leaves."""
        self._forget_places()
        return self._visits.end_all(stamp)

    def expect(self, camera: Camera | None, stamp: float) -> list[PredictedTrack]:
        """Every track whose centre is in a frame: unconfirmed, hidden and ignored ones too."""
        return self._tracker.expect(self._frames.view_of(camera or self.camera, stamp))

    def in_view(self, camera: Camera | None, stamp: float) -> list[PredictedTrack]:
        """The confirmed people who are visible in a frame, whichever way they face."""
        view, shows = self._frames.view_of(camera or self.camera, stamp), self._interest.shows
        seen = [each for each in self._tracker.in_view(view) if shows(each.track, view.time)]
        return seen if camera else list(map(self._other_pixels.carry_back, seen))

    def faces(self, camera: Camera | None, stamp: float) -> list[PredictedTrack]:
        """Those of them who show their face."""
        return [each for each in self.in_view(camera, stamp) if each.track.shows_face]

    def command(self, now: float) -> Command | None:
        """What to send to the head, if anything. Call it as often as `Head.drive` asks."""
        if not self._tick("commands", now):
            return None
        if request := self._request:
            request.update(now)
            if request.is_active(now):
                # A request needs no picture.
                return self.head.drive(request.aim(now), now)
            self._end_request()
        return self.head.drive(None if self._picture_fault(now) else self._policy.aim(now), now)

    def attend(self, person: int) -> None:
        """Follow the person with this id in any mode but `idle`, until 0 comes or they leave."""
        if person:
            self._record(person)
        self._policy.chosen, self._decided = person, -math.inf

    def set_priority(self, person: int, weight: float) -> None:
        """Multiply someone's claim on the gaze until they leave. With 0 they are not looked at."""
        weight = checked_number(weight, "A priority's weight", least=0)
        self._record(person).priority, self._decided = weight, -math.inf

    def hear(self, bearing: float, stamp: float) -> None:
        """Someone talks, so many radians left in the base frame, at a time of the joint states."""
        time = checked_number(stamp, "A voice's stamp") + self._body.clock.offset
        bearing = checked_number(bearing, "A voice's bearing") + self._body.base(time)[2]
        self._policy.voice.hear(bearing, time)

    @property
    def voice(self) -> float | None:
        """The steadied bearing of the present voice, in the base frame."""
        bearing = self._policy.voice.bearing
        return None if bearing is None else bearing - self._body.base(self._now)[2]

    def request_for(self, point: Sequence[float], now: float, *, optical: bool = False) -> Request:
        """A request to look at a point of the base frame, or of the optical frame, for `start`."""
        x, y, z = map(float, point)
        if not 1e-3 < math.hypot(x, y, z) < 1e9:
            raise InputError(f"look_at needs a finite point away from the origin, not {x, y, z}.")
        if optical:
            place = self._body.pose(now, self.camera.true_roll).place((x, y, z))
        else:
            place = carry(self._body.base(now), (x, y, z))
        return Request(self.head, place, self._settings.look_at_time, now)

    def start(self, request: Request, now: float, max_speed: float = math.inf) -> None:
        """Give the head to a request, whatever the mode. It replaces any other."""
        self._tick("commands", now)
        self.cancel_request()
        self._request = request
        self._policy.let_go(now)
        self.head.limit_speed(max_speed)

    def look_at(self, point: Sequence[float], now: float, *, optical: bool = False) -> None:
        """Look at a point of the base frame, or of the optical frame, for a while."""
        self.start(self.request_for(point, now, optical=optical), now)

    def home(self, now: float) -> None:
        """Look forward for a while."""
        self.start(Request(self.head, None, self._settings.look_at_time, now), now)

    def assume_home(self) -> None:
        """Say that a head without feedback is at `head.forward`, when its position is not known."""
        self.head.assume_home()

    def cancel_request(self) -> None:
        """End a `look_at`, or going home."""
        if self._request is not None:
            self._request.cancel()
            self._end_request()

    @property
    def people(self) -> list[Person]:
        """Everyone in memory, in view or not."""
        tracks, admits = self._tracker.tracks.values(), self._interest.admits
        return [self._person(track) for track in tracks if track.id and admits(track, self._now)]

    @property
    def attended(self) -> Person | None:
        """The person who has the gaze."""
        return self._person(self._policy.attended) if self._policy.attended else None

    @property
    def focal_length(self) -> float | None:
        """The focal length in pixels, as measured from the head's turns; None until it is."""
        scale = self._frames.alignment.scale
        return scale and scale * self.camera.fx

    @property
    def attended_id(self) -> int:
        """Their id, or 0."""
        return self._policy.attended.id if self._policy.attended else 0

    @property
    def target(self) -> Vector | None:
        """The point of the base frame that is being looked at, if it is a person or a point."""
        point = self._request.point if self._request else self._policy.place(self._now)
        return point and carry(invert(self._body.base(self._now)), point)

    @property
    def pose(self) -> Pose:
        """The camera's optical frame in the base frame, as last reported."""
        return self._body.kinematics.pose(self._body.reported, self.camera.true_roll)

    @property
    def pose_at_frame(self) -> Pose:
        """The same when the last frame was taken."""
        time = self._frames.latest.time if self._frames.latest else self._now
        return self._body.kinematics.pose(self._body.joints(time), self.camera.true_roll)

    def explored(self) -> tuple[Floats, Floats]:
        """Unit directions in reach, in the base frame, and seconds since each was seen, or inf."""
        return self._policy.exploration.ages(max(self._now, 0.0))

    def status(self, now: float) -> Status:
        """What gaze is doing, or why the head is not moving."""
        doing, offset = self._policy.describe(), self._frames.alignment.offset
        return Status.of(self.head, self._request, self._picture_fault(now), doing, offset, now)

    @property
    def _now(self) -> float:
        return self.head.now

    def _picture_fault(self, now: float) -> Fault | None:
        if now - self._heard > PICTURE.camera_timeout:
            return Fault.NO_CANDIDATES
        return Fault.FROZEN_PICTURE if self._frames.alignment.frozen else None

    def _forget(self) -> None:
        self._tracker.clear()
        self._scheduler.reset()
        self._policy = Policy(self._visits, self.head, self._settings, self._mode)
        self._planned, self._decided, self._news = None, -math.inf, 0

    def _tick(self, stream: str, now: float) -> bool:
        """Advance the clock, and forget what a jump of it or of the joints has made wrong."""
        if not self.head.tick(stream, now):
            return False
        if self._restarts != self.head.restarts:
            alignment = self._frames.alignment
            self.reset()
            self._frames.alignment = alignment
        elif self._since != self._body.since:
            # The last frames were placed with the joint values from before the jump.
            self._forget_places()
        self._restarts, self._since = self.head.restarts, self._body.since
        return True

    def _arrive(self, camera: Camera | None, stamp: float, now: float | None) -> View:
        if not self._tick("frames", stamp if now is None else now):
            raise InputError(f"A frame's time must be a number of seconds, not {now or stamp}.")
        self.camera = camera or self.camera
        view = self._frames.arrive(self.camera, stamp, now)
        exposed = self._frames.time + self._frames.alignment.offset
        if view.time > exposed + CLOCK.restart and now is not None:
            self._frames.latest = None
            self._forget()
            view = self._frames.arrive(self.camera, stamp, now)
        return view

    def _in_step(self, findings: Findings, view: View) -> bool:
        """Learn from the picture. False if the frame's view turns out not to be known."""
        if not self._body.knows_pose_at(view.time):
            return False
        if not findings.compared or self._frames.compare(findings, view):
            return True
        for track in self._tracker.tracks.values():
            if track.seen >= view.time - PICTURE.camera_timeout:
                track.carry(*self._frames.zoomed(view))
        self._tracker.lose_sight(view.time)
        return False

    def _forget_places(self) -> None:
        self._tracker.clear()
        self._scheduler.reset()
        self._policy.let_go(self._now)

    def _look(self, view: View) -> Look:
        attended = self._policy.attended
        tag, expected = attended.tag if attended else 0, self._tracker.expect(view)
        steering = self._policy.movable
        choosing = steering and sum(each.track.sure for each in self._visits.current.values()) > 1
        return self._scheduler.plan(view, expected, tag, steering=steering, choosing=choosing)

    def _decide(self, view: View, stamp: float) -> list[Event]:
        now, policy, visits = self._now, self._policy, self._visits
        if not (self._news != self._tracker.news or policy.is_due(self._decided, now)):
            return []
        self._decided, self._news = now, self._tracker.news
        events = visits.update(view, stamp, self._interest, policy.will_look)
        if self._body.known and not view.blurred:
            policy.exploration.mark(view.camera, view.pose, view.time)
        if self._request is not None and not self._request.is_active(now):
            self._end_request()
        policy.listen(now)
        if self._request is None:
            policy.decide(view.camera, now)
        return events + visits.note_attended(self.attended_id, stamp)

    def _record(self, person: int) -> Record:
        if not isinstance(person, Integral) or person not in self._visits.current:
            known = ", ".join(map(str, self._visits.current)) or "none"
            raise InputError(f"Nobody here has the id {person!r}. The ids are: {known}.")
        return self._policy.records.setdefault(int(person), Record(self._now))

    def _end_request(self) -> None:
        self._request, self._decided = None, -math.inf
        self.head.limit_speed(math.inf)

    def _person(self, track: Track) -> Person:
        now = self._now
        watching = now - self._heard <= PICTURE.camera_timeout
        return Person.of(track, self._body.base(now), now, watching, self.camera.mirrored)
