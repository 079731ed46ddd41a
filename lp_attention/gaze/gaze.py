"""The gaze controller: candidates and joint states in; the next look and head commands out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from lp_attention.core.arrays import Floats
from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pose, Vector, carry, invert
from lp_attention.detection.candidates import Findings, Kind
from lp_attention.fovea.planner import Planner
from lp_attention.gaze.frames import Frames
from lp_attention.gaze.freezing import FreezeDetector
from lp_attention.gaze.policy import Policy
from lp_attention.gaze.settings import GazeSettings, ModeSettings
from lp_attention.gaze.tuning import PICTURE, POLICY
from lp_attention.head.faults import Fault
from lp_attention.head.head import Head
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import Command
from lp_attention.head.tuning import CLOCK
from lp_attention.people.memory import Memory
from lp_attention.people.prediction import PredictedTrack
from lp_attention.people.track import Track
from lp_attention.people.view import View, is_sound
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look


class Person(NamedTuple):
    """Someone in memory. `position` is in the head's base frame, in metres."""

    id: int
    position: Vector
    score: float
    in_view: bool
    unseen: float
    """Seconds since the last sighting."""


class Status(NamedTuple):
    """What gaze is doing or why it is not, with the measured stamp offset and lag in seconds."""

    fault: Fault | None
    reason: str
    stamp_offset: float
    lag: float

    @property
    def ok(self) -> bool:
        """Whether there is no fault."""
        return self.fault is None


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
        self.camera = camera or Camera.from_hfov(1280, 720, 70)
        """The camera that was last given."""
        self.head = Head(head)
        """Every command goes through it, and nothing that gaze forgets is its concern."""
        self._grid, self._settings, self._body = grid, settings, self.head.body
        self._mode = ModeSettings(mode).mode
        self._planner = Planner(grid, settings.max_work, pinned=settings.pin_fovea)
        self._memory = Memory(settings)
        self._planned: View | None = None
        self._restarts, self._since = self.head.restarts, self._body.since
        self.reset()

    def reset(self) -> None:
        """Forget all that was seen. The head keeps its joints, its movement and its stops."""
        self._frames = Frames(self._body, self._settings, self._settings.stamp_offset)
        self._freeze = FreezeDetector()
        self._heard = -math.inf
        self._forget()

    def configure(self, head: HeadSettings, settings: GazeSettings) -> None:
        """Change settings while running. People are kept, unless the change misplaces them."""
        old_geometry, old = self.head.settings.geometry, self._settings
        self.head.configure(head)
        self._settings = self._policy.settings = self._memory.settings = settings
        if settings.pin_fovea != old.pin_fovea:
            self._planner = Planner(self._grid, settings.max_work, pinned=settings.pin_fovea)
        self._planner.max_work = settings.max_work
        moved = head.geometry != old_geometry or settings.timing != old.timing
        if moved or settings.pin_fovea != old.pin_fovea:
            self._frames = Frames(self._body, settings, settings.stamp_offset)
            self._forget()

    @property
    def mode(self) -> str:
        """One of `MODES`. Setting it ends a `look_at`, and retries a head that was stopped."""
        return self._mode

    @mode.setter
    def mode(self, mode: str) -> None:
        self._mode = ModeSettings(mode).mode
        self._policy.switch(mode)
        self._decided = -math.inf
        self.head.retry()
        self._freeze = FreezeDetector()
        if self._frames.synchrony.reversed:
            self._frames = Frames(self._body, self._settings, self._frames.synchrony.offset)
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
        self, findings: Findings, camera: Camera | None, stamp: float, now: float | None = None
    ) -> None:
        """Take in what was found in a frame. Candidates with impossible numbers are ignored."""
        view, self._planned = self._planned, None
        if view is None or stamp != self._frames.stamp or view.camera is not self.camera:
            view = self._arrive(camera, stamp, now)
        candidates = findings.candidates
        if camera is None:
            candidates = [view.restate(candidate) for candidate in candidates]
        findings = Findings(list(filter(is_sound, candidates)), findings.shift)
        self._heard = self._now
        self._memory.can_turn = self._body.known or bool(self._body.yaw.times)
        if self._body.known and not self._in_step(findings, view):
            return
        self._memory.observe(findings.candidates, view)
        self._planner.observe(findings, view, self._memory.in_view(view))
        if self._settings.pin_fovea and self._body.known and not view.blurred:
            for candidate in findings.candidates:
                if candidate.kind is not Kind.MOTION and candidate.score > 0:
                    self._policy.suggest(candidate.score, view.sighting(candidate).point, self._now)
        self._decide(view)

    def expect(self, camera: Camera | None, stamp: float) -> list[PredictedTrack]:
        """Every track whose centre is in a frame: unconfirmed and hidden ones too."""
        return self._memory.expect(self._view(camera, stamp))

    def in_view(self, camera: Camera | None, stamp: float) -> list[PredictedTrack]:
        """The confirmed people who are visible in a frame, whichever way they face."""
        return self._memory.in_view(self._view(camera, stamp))

    def faces(self, camera: Camera | None, stamp: float) -> list[PredictedTrack]:
        """The confirmed faces that are visible in a frame."""
        return self._memory.faces(self._view(camera, stamp))

    def command(self, now: float) -> Command | None:
        """What to send to the head, if anything. Call it as often as `Head.drive` asks."""
        if not self._tick("commands", now):
            return None
        fault = self._picture_fault(now)
        # A look_at needs no picture.
        held = fault is not None and now >= self._policy.requested_until
        return self.head.drive(None if held else self._policy.target(now), now)

    def cancel_request(self) -> None:
        """End a `look_at`, or going home."""
        self._policy.switch(self._mode)

    def look_at(self, point: Sequence[float], now: float, *, optical: bool = False) -> None:
        """Look at a point of the base frame, or of the optical frame, for a while."""
        x, y, z = map(float, point)
        if not 1e-3 < math.hypot(x, y, z) < 1e9:
            raise InputError(f"look_at needs a finite point away from the origin, not {x, y, z}.")
        self._tick("commands", now)
        if optical:
            place = self._body.pose(now, self._true_roll).place((x, y, z))
        else:
            place = carry(self._body.base(now), (x, y, z))
        self._policy.request(place, None, self.head.limits, now)

    def home(self, now: float) -> None:
        """Look forward for a while."""
        self._tick("commands", now)
        self._policy.request(None, self.head.settings.forward, self.head.limits, now)

    @property
    def people(self) -> list[Person]:
        """Everyone in memory, in view or not."""
        return [self._person(track) for track in self._memory.tracks.values() if track.id]

    @property
    def attended(self) -> Person | None:
        """The person who has the gaze."""
        return self._person(self._policy.attended) if self._policy.attended else None

    @property
    def target(self) -> Vector | None:
        """The point of the base frame that is being looked at, if it is a person or a point."""
        point = self._policy.place(self._now)
        return point and carry(invert(self._body.base(self._now)), point)

    @property
    def pose(self) -> Pose:
        """The camera's optical frame in the base frame, as last reported."""
        return self._body.kinematics.pose(self._body.reported, self._true_roll)

    def explored(self) -> tuple[Floats, Floats]:
        """Unit directions in reach, in the base frame, and seconds since each was seen, or inf."""
        body, limits, now = (self._body, self.head.limits, max(self._now, 0.0))
        return self._policy.exploration.ages(limits, body.kinematics, body.base(now)[2], now)

    def status(self, now: float) -> Status:
        """What gaze is doing, or why the head is not moving."""
        fault = self.head.fault(now) or self._picture_fault(now)
        reason = self.head.explain(fault, now) if fault else self._policy.describe(now)
        return Status(fault, reason, self._frames.synchrony.offset, self.head.lag)

    @property
    def _now(self) -> float:
        return self.head.now

    @property
    def _true_roll(self) -> float:
        """The roll that the picture would have without its mirror."""
        return -self.camera.roll if self.camera.mirrored else self.camera.roll

    def _picture_fault(self, now: float) -> Fault | None:
        if now - self._heard > PICTURE.camera_timeout:
            return Fault.NO_CANDIDATES
        return Fault.FROZEN_PICTURE if self._freeze.frozen else None

    def _forget(self) -> None:
        self._memory.clear()
        self._planner.reset()
        self._policy = Policy(self._memory, self.head, self._settings, self._mode)
        self._planned = None
        self._decided, self._news = -math.inf, 0

    def _tick(self, stream: str, now: float) -> bool:
        """Advance the clock, and forget what a jump of it or of the joints has made wrong."""
        if not self.head.tick(stream, now):
            return False
        if self._restarts != self.head.restarts:
            synchrony = self._frames.synchrony
            self.reset()
            self._frames.synchrony = synchrony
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
        exposed = self._frames.time + self._frames.synchrony.offset
        if view.time > exposed + CLOCK.restart and now is not None:
            self._frames.latest = None
            self._forget()
            view = self._frames.arrive(self.camera, stamp, now)
        return view

    def _view(self, camera: Camera | None, stamp: float) -> View:
        frames, camera = self._frames, camera or self.camera
        view = frames.latest
        if view is not None and stamp == frames.stamp and view.camera is camera:
            return view
        time = view.time + stamp - frames.stamp if view else stamp
        return frames.at(camera, time)

    def _in_step(self, findings: Findings, view: View) -> bool:
        """Measure the stamp offset. False if the frame's pose turns out not to be known."""
        frames = self._frames
        if view.time < self._body.since:
            return False
        before = frames.synchrony.offset
        frames.compare(findings, view.camera, self._now)
        if frames.synchrony.reversed:
            self.head.stop(frames.synchrony.reversed)
        if self.head.fault(self._now) is Fault.JOINT_STATES_STOPPED:
            self._freeze = FreezeDetector()
        elif self.head.settings.command != "none":
            self._freeze.add(findings, view)
        if abs(frames.synchrony.offset - before) < PICTURE.offset_jump:
            return True
        frames.latest = None
        self._forget_places()
        return False

    def _forget_places(self) -> None:
        self._memory.clear()
        self._planner.reset()
        self._policy.lose_sight(self._now)
        self._freeze = FreezeDetector()

    def _look(self, view: View) -> Look:
        attended = self._policy.attended
        return self._planner.plan(view, self._memory.expect(view), attended.tag if attended else 0)

    def _decide(self, view: View) -> None:
        now, attended = self._now, self._policy.attended
        news = self._news != self._memory.news or (attended and 0 < attended.misses < 3)
        if now - self._decided < POLICY.decision_period and not news:
            return
        self._decided, self._news = now, self._memory.news
        if self._body.known and not view.blurred:
            self._policy.exploration.mark(view.camera, view.pose, view.time)
        movable = self._body.known and self.head.settings.command != "none"
        self._policy.decide(view.camera, self.head.limits if movable else None, now)

    def _person(self, track: Track) -> Person:
        position = carry(invert(self._body.base(self._now)), track.at(self._now))
        in_view = track.in_view and track.evidence.confirmed
        return Person(track.id, position, track.score, in_view, max(self._now - track.seen, 0.0))
