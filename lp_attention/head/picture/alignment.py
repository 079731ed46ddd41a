"""Keeping the camera's model true to what its picture does while the head turns."""

from __future__ import annotations

import math
from dataclasses import replace
from statistics import median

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
        self._head, self._estimates_offset = head, estimate_offset
        self._synchrony, self._freeze = Synchrony(offset), FreezeDetector()
        self._given, self._geometry = math.nan, head.settings.geometry
        """The given focal length in frame widths, and the head's geometry, that the fit is for."""
        self._lenses: tuple[Camera, Camera] | None = None
        self._since = self._until = -math.inf
        self._turned, self._by_face = (0.0, 0.0), False
        self._faces: list[Pair] = []
        """Those of the last frame, in radians right of and below its middle."""

    @property
    def scale(self) -> float | None:
        """The measured focal length as a multiple of the given one; None until it is measured."""
        return self._synchrony.scale

    @property
    def frozen(self) -> bool:
        """Whether the camera repeats one frame."""
        return self._freeze.frozen

    def lens(self, camera: Camera) -> Camera:
        """A camera with the measured focal length. It is the same object until that changes."""
        if (given := camera.fx / camera.width) != self._given:
            if not math.isclose(given, self._given, rel_tol=0.02):
                self._synchrony = Synchrony(self.offset)
            self._given = given
        if (zoom := self._synchrony.zoom) == 1:
            return camera
        lenses = self._lenses
        if lenses is None or lenses[0] is not camera or lenses[1].fx != camera.fx * zoom:
            lenses = camera, replace(camera, fx=camera.fx * zoom, fy=camera.fy * zoom)
        self._lenses = lenses
        return lenses[1]

    def restate(self, candidates: list[Candidate]) -> list[Candidate]:
        """Candidates that were placed with the given focal length, placed with the measured one."""
        if (zoom := self._synchrony.zoom) == 1:
            return candidates
        return [each._replace(z=each.z * zoom) for each in candidates]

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
        head, before, zoom = self._head, self.offset, self._synchrony.zoom
        if not head.body.known:
            return True
        if head.settings.geometry != self._geometry:
            self._geometry, self._synchrony = head.settings.geometry, Synchrony(before, zoom)
        self._compare(findings, camera, time)
        if (gain := self._synchrony.zoom / zoom) != 1:
            # A wide lens stretches its edges more than a narrow one.
            zoomed = replace(camera, fx=camera.fx * gain, fy=camera.fy * gain)
            across, down = (gain * a / b for a, b in zip(camera.mean_focal, zoomed.mean_focal))
            self._synchrony.rescale(across, down)
            self._faces = []
        head.suspect_play(self._synchrony.play)
        if self._synchrony.reversed:
            head.stop(self._synchrony.reversed)
        if self._estimates_offset:
            self.offset = self._synchrony.offset
        sound = abs(self.offset - before) < PICTURE.offset_jump and self._synchrony.zoom == zoom
        if not sound or head.fault(head.now) is Fault.JOINT_STATES_STOPPED:
            self._freeze = FreezeDetector()
        elif head.settings.command != "none":
            self._freeze.add(findings, camera, axis)
        return sound

    def _compare(self, findings: Findings, camera: Camera, time: float) -> None:
        """Set the picture's movement against the joints', a few frames at a time."""
        turn, span = self._turn(findings, camera), time - self._since
        if turn is not None and -PICTURE.shift_span < span < 5 * PICTURE.shift_span:
            zoom = self._synchrony.zoom
            self._turned = self._turned[0] + zoom * turn[0], self._turned[1] + zoom * turn[1]
            self._until, self._by_face = time, findings.shift is None
            if span < PICTURE.shift_span:
                return
        if self._until > self._since:
            allowance = PICTURE.face_rate * (self._until - self._since) * self._by_face
            allowance *= self._synchrony.zoom
            times = self._since, self._until
            self._synchrony.add(self._turned, allowance, times, self._head.body, self._head.now)
        self._since, self._until, self._turned = time, time, (0.0, 0.0)

    def _turn(self, findings: Findings, camera: Camera) -> Pair | None:
        """How far left and up the camera turned, going by the picture or else by its faces."""
        faces = [
            (math.atan2(c.x, c.z), math.atan2(c.y, c.z))
            for c in findings.candidates
            if c.kind is Kind.VERIFIED and c.score >= SEEN and c.z > 0
        ][: PICTURE.most_anchors]
        old, self._faces = self._faces, faces
        if findings.shift is not None and abs(findings.shift[0]) + abs(findings.shift[1]) < 1e5:
            x, y = (shift / focal for shift, focal in zip(findings.shift, camera.mean_focal))
        elif pairs := _mutually_nearest(old, faces):
            x, y = (median(b[axis] - a[axis] for a, b in pairs) for axis in (0, 1))
        else:
            return None
        cos, sin = math.cos(camera.roll), math.sin(camera.roll)
        left = cos * x + sin * y
        return -left if camera.mirrored else left, cos * y - sin * x


def _mutually_nearest(old: list[Pair], new: list[Pair]) -> list[tuple[Pair, Pair]]:
    def nearest(place: Pair, others: list[Pair]) -> Pair:
        return min(others, key=lambda other: math.dist(place, other))

    pairs = [(place, nearest(place, new)) for place in old] if new else []
    return [(a, b) for a, b in pairs if nearest(b, old) == a]
