"""Keeping the camera's model true to what its picture does while the head turns."""

from __future__ import annotations

import math
from dataclasses import replace

from lp_attention.core.geometry import Pair, Vector
from lp_attention.detection.candidates import SEEN, Candidate, Findings, Kind
from lp_attention.head.faults import Fault
from lp_attention.head.head import Head
from lp_attention.head.picture.freezing import FreezeDetector
from lp_attention.head.picture.synchrony import Synchrony
from lp_attention.head.picture.tuning import PICTURE
from lp_attention.retina.camera import Camera


class Alignment:
    """Measures the stamp offset and the focal length, and notices a reversed or frozen picture."""

    def __init__(self, head: Head, offset: float, estimate_offset: bool) -> None:
        self.offset = offset
        """Add this to a frame's time to get the moment of exposure."""
        self.scale: float | None = None
        """The measured focal length as a multiple of the given one."""
        self._head, self._estimates_offset = head, estimate_offset
        self._synchrony, self._freeze = Synchrony(offset), FreezeDetector()
        self._zoom = 1.0
        """The multiple that is in use."""
        self._lenses: tuple[Camera, Camera] | None = None
        self._since = self._until = -math.inf
        self._turned, self._by_face = (0.0, 0.0), False
        self._face: Candidate | None = None

    @property
    def frozen(self) -> bool:
        """Whether the camera repeats one frame."""
        return self._freeze.frozen

    def lens(self, camera: Camera) -> Camera:
        """A camera with the measured focal length. It is the same object until that changes."""
        if self._zoom == 1:
            return camera
        if self._lenses is None or self._lenses[0] is not camera:
            zoomed = replace(camera, fx=camera.fx * self._zoom, fy=camera.fy * self._zoom)
            self._lenses = camera, zoomed
        return self._lenses[1]

    def restate(self, candidates: list[Candidate]) -> list[Candidate]:
        """Candidates that were placed with the given focal length, placed with the measured one."""
        if self._zoom == 1:
            return candidates
        return [each._replace(z=each.z * self._zoom) for each in candidates]

    def retry(self) -> bool:
        """Drop the evidence of a fault. True if the picture went the wrong way for a joint."""
        self._freeze, was_reversed = FreezeDetector(), self._synchrony.reversed is not None
        if was_reversed:
            self._synchrony = Synchrony(self.offset)
        return was_reversed

    def add(self, findings: Findings, camera: Camera, axis: Vector, time: float) -> bool:
        """Take in a frame, its camera from `lens`, its optical axis, and its time with no offset.

        Returns False if it shows that the earlier frames were placed far from the truth.
        """
        head, before = self._head, self.offset
        if not head.body.known:
            return True
        self._compare(findings, camera, time)
        if self._synchrony.reversed:
            head.stop(self._synchrony.reversed)
        if self._estimates_offset:
            self.offset = self._synchrony.offset
        sound = abs(self.offset - before) < PICTURE.offset_jump
        if not sound or head.fault(head.now) is Fault.JOINT_STATES_STOPPED:
            self._freeze = FreezeDetector()
        elif head.settings.command != "none":
            self._freeze.add(findings, camera, axis)
        return sound

    def _compare(self, findings: Findings, camera: Camera, time: float) -> None:
        """Set the picture's movement against the joints', a few frames at a time."""
        turn, span = self._turn(findings, camera), time - self._since
        if turn is not None and -PICTURE.shift_span < span < 5 * PICTURE.shift_span:
            self._turned = self._turned[0] + turn[0], self._turned[1] + turn[1]
            self._until, self._by_face = time, findings.shift is None
            if span < PICTURE.shift_span:
                return
        if self._until > self._since:
            allowance = PICTURE.face_rate * (self._until - self._since) * self._by_face
            times = self._since, self._until
            self._synchrony.add(self._turned, allowance, times, self._head.body, self._head.now)
        self._since, self._until, self._turned = time, time, (0.0, 0.0)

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
