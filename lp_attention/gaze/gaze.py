"""The gaze controller: candidates and joint states in; the next look and head commands out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from lp_attention.core.arrays import Floats
from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pair, Pose, Vector, carry, invert
from lp_attention.detection.candidates import Findings, Kind
from lp_attention.fovea.planner import Planner
from lp_attention.gaze.frames import Frames
from lp_attention.gaze.policy import Policy
from lp_attention.gaze.settings import GazeSettings, ModeSettings
from lp_attention.head.body import Body
from lp_attention.head.clock import JUMP
from lp_attention.head.driver import Driver
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import Command, Limits
from lp_attention.people.memory import Expected, Memory
from lp_attention.people.track import Track
from lp_attention.people.view import View, is_sound
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look

_CAMERA_TIMEOUT = 1.0
_DECISION_PERIOD = 0.2
_NEW_TIMELINE = 0.1
"""A stamp offset that changes by more seconds than this has misplaced everyone in memory."""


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

    ok: bool
    reason: str
    stamp_offset: float
    lag: float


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
        self._grid, self.head, self._settings = grid, head, settings
        self._mode = ModeSettings(mode).mode
        self._planner = Planner(grid, pinned=settings.pin_fovea)
        self._memory = Memory(settings)
        self._narrowed: tuple[Pair | None, Pair | None, float | None] = None, None, None
        self._planned: View | None = None
        self.reset()

    def reset(self) -> None:
        """Forget all that was seen and measured. Brake first if the head may be moving."""
        self._body = Body(self.head)
        self._driver = Driver(self.head, self._body)
        self._driver.narrow(*self._narrowed)
        self._frames = Frames(self._body, self._settings, self._settings.stamp_offset)
        self._clocks: dict[str, float] = {}
        self._now = self._heard = -math.inf
        self._forget()

    def configure(self, head: HeadSettings, settings: GazeSettings) -> None:
        """Change settings while running. A change to the head starts afresh, so brake first."""
        old_head, old = self.head, self._settings
        self.head, self._settings, self._memory.settings = head, settings, settings
        if settings.pin_fovea != old.pin_fovea:
            self._planner = Planner(self._grid, pinned=settings.pin_fovea)
        if head != old_head:
            self.reset()
        elif settings.timing != old.timing or settings.pin_fovea != old.pin_fovea:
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
        if self._frames.synchrony.reversed:
            self._frames = Frames(self._body, self._settings, self._frames.synchrony.offset)
            self._forget()

    def narrow_limits(
        self, pan: Pair | None = None, tilt: Pair | None = None, max_speed: float | None = None
    ) -> None:
        """Also keep within the robot's own limits. Each call replaces the last."""
        self._driver.narrow(pan, tilt, max_speed)
        self._narrowed = pan, tilt, max_speed

    def add_joints(
        self,
        names: Sequence[str],
        positions: Sequence[float],
        stamp: float,
        now: float | None = None,
    ) -> None:
        """Take in a joint state message. Other joints and wild readings are ignored."""
        now = stamp if now is None else now
        if self.head.feedback and self._tick("joints", now):
            since = self._body.since
            self._body.add_joints(names, positions, stamp, now)
            if self._body.since != since:
                # The last frames were placed with the joint values from before the jump.
                self._forget_places()

    def add_odometry(
        self, x: float, y: float, yaw: float, stamp: float, now: float | None = None
    ) -> None:
        """Take in the robot's pose in a frame that stands still."""
        now = stamp if now is None else now
        if self._tick("odometry", now):
            self._body.add_odometry((x, y, yaw), stamp, now)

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
        self._planner.observe(findings, view.camera, self._rotation(view), view.time)
        if self._settings.pin_fovea and self._body.known and not view.blurred:
            for candidate in findings.candidates:
                if candidate.kind is not Kind.MOTION and candidate.score > 0:
                    self._policy.suggest(candidate.score, view.sighting(candidate).point, self._now)
        self._decide(view)

    def expect(self, camera: Camera | None, stamp: float) -> list[Expected]:
        """Every track whose centre is in a frame: unconfirmed and hidden ones too."""
        return self._memory.expect(self._view(camera, stamp))

    def faces(self, camera: Camera | None, stamp: float) -> list[Expected]:
        """The confirmed faces that are visible in a frame."""
        return self._memory.faces(self._view(camera, stamp))

    def command(self, now: float) -> Command | None:
        """What to send to the head, if anything. Call it after `observe`, and at 30 Hz or more."""
        if not self._tick("command", now) or self.head.command == "none":
            return None
        self._driver.watch(now)
        blind = now - self._heard > _CAMERA_TIMEOUT and now >= self._policy.requested_until
        held = blind or self._frames.synchrony.reversed or not self._body.known
        return self._driver.drive(None if held else self._policy.target(now), now)

    def setpoint(self, now: float) -> Pair | None:
        """For a driver that jumps to what it is sent: the joint values for now; None at rest."""
        return self._driver.steering.setpoint(now)

    def brake(self, now: float) -> Command | None:
        """Stop the head and drop any `look_at`. None if it is at rest."""
        self._policy.switch(self._mode)
        return self._driver.brake(now)

    def yield_head(self, now: float) -> None:
        """Someone else has commanded the head: leave it alone for `head.yield_time`."""
        self._driver.give_way(now)

    def look_at(self, point: Sequence[float], now: float, *, optical: bool = False) -> None:
        """Look at a point of the base frame, or of the optical frame, for a while."""
        x, y, z = map(float, point)
        if not 1e-3 < math.hypot(x, y, z) < 1e9:
            raise InputError(f"look_at needs a finite point away from the origin, not {x, y, z}.")
        self._tick("command", now)
        if optical:
            still = self._body.pose(now, self.camera.roll).place((x, y, z))
        else:
            still = carry(self._body.base(now), (x, y, z))
        self._policy.request(still, None, self.limits, now)

    def home(self, now: float) -> None:
        """Look forward for a while."""
        self._tick("command", now)
        self._policy.request(None, self.head.forward, self.limits, now)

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
    def joints(self) -> Pair:
        """The joint values, as last reported."""
        return self._body.joints(self._now, 0.0)

    @property
    def limits(self) -> Limits:
        """The limits in force."""
        return self._driver.steering.limits

    @property
    def pose(self) -> Pose:
        """The camera in the base frame, as last reported."""
        return self._body.kinematics.pose(self.joints, self.camera.roll)

    def explored(self) -> tuple[Floats, Floats]:
        """Unit directions in reach, in the base frame, and seconds since each was seen, or inf."""
        body, limits, now = (self._body, self.limits, max(self._now, 0.0))
        return self._policy.exploration.ages(limits, body.kinematics, body.base(now)[2], now)

    def status(self, now: float) -> Status:
        """What gaze is doing, or why the head is not moving."""
        synchrony, trouble = self._frames.synchrony, ""
        if self.head.command != "none":
            trouble = self._driver.trouble(now)
            if joint := synchrony.reversed:
                trouble = (
                    f"The picture moves the wrong way for the {joint} joint, so the head is "
                    f"stopped. Check head.{joint}_sign and camera.roll_deg, or run `calibrate`."
                )
        if not trouble and now - self._heard > _CAMERA_TIMEOUT:
            trouble = "No candidates are arriving, so the head is held."
        reason = trouble or self._policy.describe(now)
        return Status(not trouble, reason, synchrony.offset, self._driver.steering.lag)

    def _forget(self) -> None:
        self._memory.clear()
        self._planner.reset()
        self._policy = Policy(self._memory, self._body, self._mode)
        self._planned = None
        self._matrix: tuple[Pose, Floats] | None = None
        self._decided, self._news = -math.inf, 0

    def _tick(self, stream: str, now: float) -> bool:
        """Advance the clock, or start again if it went back. False if `now` is no time at all."""
        if not abs(now) < 1e12:
            return False
        if now < self._clocks.get(stream, now) - JUMP:
            synchrony = self._frames.synchrony
            self.reset()
            self._frames.synchrony = synchrony
        self._clocks[stream], self._now = now, max(now, self._now)
        return True

    def _arrive(self, camera: Camera | None, stamp: float, now: float | None) -> View:
        if not self._tick("frames", stamp if now is None else now):
            raise InputError(f"A frame's time must be a number of seconds, not {now or stamp}.")
        self.camera = camera or self.camera
        view = self._frames.arrive(self.camera, stamp, now)
        if view.time > self._frames.time + self._frames.synchrony.offset + JUMP and now is not None:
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
        return View(camera, self._body.pose(time, camera.roll), time)

    def _in_step(self, findings: Findings, view: View) -> bool:
        """Measure the stamp offset. False if the frame's pose turns out not to be known."""
        frames = self._frames
        if view.time < self._body.since:
            return False
        before = frames.synchrony.offset
        frames.compare(findings, view.camera, self._now)
        if abs(frames.synchrony.offset - before) < _NEW_TIMELINE:
            return True
        frames.latest = None
        self._forget_places()
        return False

    def _forget_places(self) -> None:
        self._memory.clear()
        self._planner.reset()
        self._policy.lose_sight(self._now)

    def _look(self, view: View) -> Look:
        attended = self._policy.attended
        tag, expected = attended.tag if attended else 0, self._memory.expect(view)
        return self._planner.plan(view.camera, self._rotation(view), view.time, expected, tag)

    def _rotation(self, view: View) -> Floats:
        if self._matrix is None or self._matrix[0] is not view.pose:
            self._matrix = view.pose, view.pose.matrix
        return self._matrix[1]

    def _decide(self, view: View) -> None:
        now, attended = self._now, self._policy.attended
        news = self._news != self._memory.news or (attended and 0 < attended.misses < 3)
        if now - self._decided < _DECISION_PERIOD and not news:
            return
        self._decided, self._news = now, self._memory.news
        if self._body.known and view.turn_rate < 0.3:
            self._policy.exploration.mark(view.camera, view.pose, view.time)
        movable = self._body.known and self.head.command != "none"
        self._policy.decide(view.camera, self.limits if movable else None, now)

    def _person(self, track: Track) -> Person:
        position = carry(invert(self._body.base(self._now)), track.at(self._now))
        in_view = track.in_view and track.evidence.confirmed
        return Person(track.id, position, track.score, in_view, max(self._now - track.seen, 0.0))
