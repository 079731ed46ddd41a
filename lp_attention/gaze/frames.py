"""The stream of frames: when each was taken, and where the camera pointed then."""

from __future__ import annotations

import math

from lp_attention.core.geometry import Pair, Pose
from lp_attention.detection.candidates import Findings
from lp_attention.gaze.settings import GazeSettings
from lp_attention.head.clock import StreamClock
from lp_attention.head.head import Head
from lp_attention.head.picture.alignment import Alignment
from lp_attention.head.picture.tuning import PICTURE
from lp_attention.people.drift import Drift
from lp_attention.people.view import View
from lp_attention.retina.camera import Camera


class Frames:
    """Makes each frame's `View`, and keeps the stamps in step with the joints."""

    def __init__(self, head: Head, settings: GazeSettings) -> None:
        self.alignment = Alignment(head, *settings.timing)
        self.camera: Camera | None = None
        """The latest frame's, as it was given. That of its view has the measured focal length."""
        self.latest: View | None = None
        self.stamp = math.nan
        self.time = -math.inf
        """The latest frame's stamp on the receiver's clock, with no offset."""
        self._head, self._body, self._clock, self._drift = head, head.body, StreamClock(), Drift()
        self._period = PICTURE.first_period
        self._rested: Pose | None = None
        """The camera's before its latest turn."""

    def arrive(self, camera: Camera, stamp: float, now: float | None) -> View:
        """The view of a new frame. Its time is always later than the last one's."""
        body, last = self._body, self.latest
        time = stamp if now is None else self._clock.take(stamp, now, like=body.clock.offset)
        gap, taken = time - self.time, time + self.alignment.offset
        if 0 < gap < 1:
            self._period += 0.2 * (gap - self._period)
        ordered = taken if last is None else max(taken, last.time + (1e-3 if gap else self._period))
        self.stamp, self.time, self.camera = stamp, time, camera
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
        if view is not None and stamp == self.stamp and self.camera is camera:
            return view
        return self.at(camera, view.time + stamp - self.stamp if view else stamp)

    def at(self, camera: Camera, time: float) -> View:
        """The view of a frame that is exposed at `time`."""
        pose = self._body.pose(time, camera.roll, camera.mirrored)
        view = View(self.alignment.lens(camera), pose, time, *self._body.movement(time))
        return self._drift.predict(view) if self.by_picture else view

    @property
    def by_picture(self) -> bool:
        """Whether only the picture tells how the camera turns."""
        return not (self._head.turns_camera or self._body.yaw.times)

    def steady(self, shift: Pair | None) -> tuple[View, Pose]:
        """Take in the latest frame's shift. Gives its view, which has the pose of a camera at rest
        again, and the pose to which the camera has really turned since the last shift."""
        assert self.latest is not None
        view, camera = self.latest, self.latest.camera
        pose = self._body.pose(view.time, camera.roll, camera.mirrored)
        if pose is not view.pose:
            view = self.latest = view._replace(pose=pose)
        return view, self._drift.measure(shift, view)

    def compare(self, findings: Findings, view: View) -> bool:
        """Learn from the latest frame. False if that shows the earlier views to be far off."""
        axis = view.pose.turn(0.0, 0.0, 1.0)
        if self._rested is None or view.turn_rate < PICTURE.face_rate:
            self._rested = view.pose
        if self.alignment.add(findings, view.camera, axis, self.time):
            return True
        self.latest = None
        return False

    def zoomed(self, view: View) -> tuple[Pose, Pose]:
        """The pose that the camera has turned from, and the same stretched along its axis by as
        much as the focal length has been found longer than that of `view`."""
        assert self.camera is not None
        pose, gain = self._rested or view.pose, self.alignment.lens(self.camera).fx / view.camera.fx
        rotation = tuple((pose.matrix * (1, 1, gain)).ravel().tolist())
        return pose, pose._replace(rotation=rotation)
