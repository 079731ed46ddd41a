"""The stream of frames: when each was taken, and where the camera pointed then."""

from __future__ import annotations

import math

from lp_attention.core.geometry import Pair
from lp_attention.detection.candidates import SEEN, Candidate, Findings, Kind
from lp_attention.gaze.freezing import FreezeDetector
from lp_attention.gaze.settings import GazeSettings
from lp_attention.gaze.synchrony import Synchrony
from lp_attention.gaze.tuning import PICTURE
from lp_attention.head.body import Body
from lp_attention.head.clock import StreamClock
from lp_attention.people.view import View
from lp_attention.retina.camera import Camera


class Frames:
    """Makes each frame's `View`, and keeps the stamps in step with the joints."""

    def __init__(self, body: Body, settings: GazeSettings, offset: float) -> None:
        self.synchrony = Synchrony(offset)
        self.freeze = FreezeDetector()
        self.latest: View | None = None
        self.stamp = math.nan
        self.time = -math.inf
        """The latest frame's stamp on the receiver's clock, with no offset."""
        self._body, self._settings, self._clock = body, settings, StreamClock()
        self._period = PICTURE.first_period
        self._since = self._until = -math.inf
        self._turned, self._by_face = (0.0, 0.0), False
        self._face: Candidate | None = None

    def arrive(self, camera: Camera, stamp: float, now: float | None) -> View:
        """The view of a new frame. Its time is always later than the last one's."""
        body, last = self._body, self.latest
        time = stamp if now is None else self._clock.take(stamp, now, like=body.clock.offset)
        gap, taken = time - self.time, time + self.synchrony.offset
        if 0 < gap < 1:
            self._period += 0.2 * (gap - self._period)
        ordered = taken if last is None else max(taken, last.time + (1e-3 if gap else self._period))
        self.stamp, self.time = stamp, time
        view = self.at(camera, taken)
        self.latest = view if ordered == taken else view._replace(time=ordered)
        return self.latest

    def following(self, camera: Camera, now: float) -> View:
        """The view that the next frame is expected to have."""
        time = self.latest.time + self._period if self.latest else now
        return self.at(camera, time)

    def view_of(self, camera: Camera, stamp: float) -> View:
        """The view of the frame with a stamp: the latest, or one before or after it."""
        view = self.latest
        if view is not None and stamp == self.stamp and view.camera is camera:
            return view
        return self.at(camera, view.time + stamp - self.stamp if view else stamp)

    def at(self, camera: Camera, time: float) -> View:
        """The view of a frame that is exposed at `time`."""
        pose = self._body.pose(time, camera.roll, camera.mirrored)
        return View(camera, pose, time, *self._body.movement(time))

    def compare(self, findings: Findings, camera: Camera, now: float) -> None:
        """Set the picture's movement against the joints', a few frames at a time."""
        turn, span = self._turn(findings, camera), self.time - self._since
        if turn is not None and -PICTURE.shift_span < span < 5 * PICTURE.shift_span:
            self._turned = self._turned[0] + turn[0], self._turned[1] + turn[1]
            self._until, self._by_face = self.time, findings.shift is None
            if span < PICTURE.shift_span:
                return
        if self._until > self._since:
            allowance = PICTURE.face_rate * (self._until - self._since) * self._by_face
            self.synchrony.add(self._turned, allowance, (self._since, self._until), self._body, now)
            if not self._settings.estimate_offset:
                self.synchrony.offset = self._settings.stamp_offset
        self._since, self._until, self._turned = self.time, self.time, (0.0, 0.0)

    def _turn(self, findings: Findings, camera: Camera) -> Pair | None:
        """How far left and up the camera turned, going by the picture or else by a lone face."""
        faces = [c for c in findings.candidates if c.kind is Kind.VERIFIED and c.score >= SEEN]
        old, self._face = (self._face, faces[0] if len(faces) == 1 and faces[0].z > 0 else None)
        if findings.shift is not None and abs(findings.shift[0]) + abs(findings.shift[1]) < 1e5:
            x, y = findings.shift[0] / camera.fx, findings.shift[1] / camera.fy
        elif old and (new := self._face):
            x = math.atan2(new.x, new.z) - math.atan2(old.x, old.z)
            y = math.atan2(new.y, new.z) - math.atan2(old.y, old.z)
        else:
            return None
        cos, sin = math.cos(camera.roll), math.sin(camera.roll)
        left = cos * x + sin * y
        return -left if camera.mirrored else left, cos * y - sin * x
