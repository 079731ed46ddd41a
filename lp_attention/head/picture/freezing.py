"""Noticing a camera that repeats one frame, at which a head would turn for ever."""

from __future__ import annotations

import math
from typing import NamedTuple

from lp_attention.core.geometry import Vector
from lp_attention.detection.candidates import SEEN, Findings, Kind
from lp_attention.head.picture.tuning import PICTURE
from lp_attention.retina.camera import Camera


class _Anchor(NamedTuple):
    """A face's place in the picture, in radians from its middle, and the camera's axis then."""

    x: float
    y: float
    axis: Vector
    jitter: float
    """How far the detector's own noise may move it, where the picture is known to be still."""


class FreezeDetector:
    """The picture is frozen if nothing in it moves, a face included, while the camera turns.

    A face is needed, since a blank wall also stays the same. One that is being pursued stays near
    the middle too, but never exactly, so the nearer the middle, the less a face may move.
    """

    def __init__(self) -> None:
        self._proof: _Anchor | None = None
        """The face that stayed put while the camera turned."""
        self._anchors: list[_Anchor] = []
        self._missed: dict[_Anchor, int] = {}
        """For how many frames each anchor has had no face."""

    @property
    def frozen(self) -> bool:
        """Whether the picture is frozen now."""
        return self._proof is not None

    def add(self, findings: Findings, camera: Camera, axis: Vector) -> None:
        """Take in a frame, and the direction of the optical axis when it was taken."""
        jitter = PICTURE.verdict_jitter / camera.fx * (findings.shift is not None)
        faces = [
            _Anchor(
                (c.u - camera.cx) / camera.fx, (c.v - camera.cy) / camera.fy, axis, jitter * c.size
            )
            for c in findings.candidates
            if c.kind is Kind.VERIFIED and c.presence >= SEEN
        ][: PICTURE.most_anchors]
        if findings.shift is None:
            # Any other detector finds the same faces in the same picture.
            found = set(map(self._anchor_of, faces))
            self._missed = {a: self._missed.get(a, 0) + 1 for a in self._anchors if a not in found}
            gone = {a for a, frames in self._missed.items() if frames >= PICTURE.differing_frames}
            self._anchors = [anchor for anchor in self._anchors if anchor not in gone]
            changed = self._proof in gone
        else:
            changed = any(findings.shift) or any(c.kind is Kind.MOTION for c in findings.candidates)
        if changed:
            self._proof, self._anchors = None, []
        for face in faces:
            if anchor := self._anchor_of(face):
                if math.dist(anchor.axis, axis) > PICTURE.frozen_turn:
                    self._proof, self._anchors = anchor, [anchor]
            elif not self.frozen:
                apart = [a for a in self._anchors if math.dist(a[:2], face[:2]) > PICTURE.same_face]
                self._anchors = [*apart[-PICTURE.most_anchors :], face]

    def _anchor_of(self, face: _Anchor) -> _Anchor | None:
        tolerance = PICTURE.still_face + PICTURE.still_face_share * math.hypot(face.x, face.y)
        tolerance += face.jitter
        return next((a for a in self._anchors if math.dist(a[:2], face[:2]) < tolerance), None)
