"""One person over time: whether they are there, who they are, and which way they face."""

from __future__ import annotations

import math
from enum import Enum, auto

from lp_attention.core.geometry import Pair, Vector
from lp_attention.detection.candidates import SEEN, Candidate, Eyes, Kind
from lp_attention.people.appearance import Appearance
from lp_attention.people.evidence import Evidence
from lp_attention.people.filter import MotionFilter, Sighting
from lp_attention.people.tuning import TUNING
from lp_attention.people.view import EYE_LINE, View


class State(Enum):
    """What is known of a track."""

    TENTATIVE = auto()
    """It may be someone, and has no id yet."""
    VISIBLE = auto()
    HIDDEN = auto()
    """Their place is in the frame, and they were not found there."""
    OUT_OF_VIEW = auto()
    """Their place is outside the frame, or has not been checked since it came back into it."""


class Track(MotionFilter):
    """Someone, or something that may be someone. Times are in seconds."""

    def __init__(self, tag: int, sighting: Sighting, time: float) -> None:
        super().__init__(sighting, time)
        self.tag = tag
        self.id = 0
        """0 until the person is first confirmed."""
        self.evidence, self.appearance = Evidence(), Appearance()
        self.score = 0.0
        """The evidence's score when the person was last seen and confirmed."""
        self.speaking = False
        self.sure = False
        """Whether it has ever scored or moved as no pattern on a wall does."""
        self.born = self.checked = time
        """When it was first seen, and when it last had a verdict."""
        self.appeared = time
        """When it was first seen, or came back after being hidden."""
        self.gap = 0.0
        """Seconds for which it was hidden then."""
        self.stirred, self._stirs = -math.inf, 0
        """When the picture last changed there."""
        self.misses = 0
        """Verdicts in a row that did not find it."""
        self.hidden = False
        """Whether those leave no doubt that it is not at its place."""
        self.slipped = False
        """Whether template matching has lost it since the last verdict."""
        self.absent = 0.0
        """Seconds for which it should have been visible and was not found."""
        self.in_view = True
        """Whether it was seen since it was last out of the frame."""
        self.facing = False
        """Whether the face points at the camera."""
        self.eyes: Eyes | None = None
        """Offsets from the box's centre, in box sizes."""
        self.to_eyes: Vector = (0.0, 0.0, 0.0)
        """From the middle of the face to the point between the eyes."""
        self._eyes_seen = self._posed = -math.inf
        self._yaw = self._pitch = 0.0

    @property
    def lost(self) -> bool:
        return self.misses > 0 or not self.in_view

    @property
    def alive(self) -> bool:
        """Whether it has shown itself to be no still object."""
        moved = self.travelled > TUNING.sign_of_life or self._stirs >= TUNING.stirs_of_life
        return moved or self.sure

    @property
    def state(self) -> State:
        """What is known of it."""
        if not self.id:
            return State.TENTATIVE
        if self.hidden or not self.evidence.confirmed:
            return State.HIDDEN
        return State.VISIBLE if self.in_view else State.OUT_OF_VIEW

    @property
    def shows_face(self) -> bool:
        """Whether the face is visible, and not only the head."""
        return self.evidence.shows_face

    @property
    def direction(self) -> Pair:
        """The yaw and pitch of the face, as `Face` gives them."""
        if self.evidence.shows_face:
            return self._yaw, self._pitch
        return math.copysign(math.pi, self._yaw), 0.0

    def is_just_back(self, time: float) -> bool:
        """Whether it was found again so lately that it may yet prove to be someone else."""
        return self.appeared > self.born and time - self.appeared < TUNING.probation

    def stir(self, time: float) -> None:
        """Note a change of the picture at this track."""
        self.stirred = time
        self._stirs += not self.misses

    def move(self, candidate: Candidate, view: View) -> None:
        """Take in where a candidate is."""
        sighting = view.sighting(candidate)
        if view.cuts(candidate):
            # The frame's edge may hide part of the face, which would make it seem further away.
            sighting = sighting.no_further(math.dist(sighting.origin, self.position))
        if self.hidden:
            self.gap = view.time - self.seen
        self.update(sighting, view.time, independent=candidate.kind is Kind.VERIFIED)

    def miss(self, time: float, face: float, head: float) -> None:
        """Take in a verdict that did not find it."""
        self.checked = time
        self.misses += 1
        clear = max(face, head) < TUNING.clear_miss or self.moving
        self.hidden |= clear or self.misses >= TUNING.misses_to_hide
        self.evidence.add(face, head, alive=self.alive)

    def note(self, verdict: Candidate, view: View) -> None:
        """Take in a verdict that found it, after its scores have gone into the evidence."""
        time = view.time
        if self.hidden:
            self.appeared = time
        self.checked, self.misses, self.in_view = time, 0, True
        self.hidden = self.slipped = False
        if verdict.score >= SEEN:
            blend, self._posed = min(0.4 + 2 * abs(time - self._posed), 1.0), time
            self._yaw += blend * (verdict.yaw - self._yaw)
            self._pitch += blend * (verdict.pitch - self._pitch)
        widest = TUNING.facing_angle + TUNING.facing_hysteresis * self.facing
        self.facing = math.hypot(*self.direction) < widest
        self._note_eyes(verdict, view)

    def _note_eyes(self, verdict: Candidate, view: View) -> None:
        """Keep the eyes as offsets, so that they move with the face until they are found again."""
        eyes = verdict.eyes
        if eyes is not None and abs(sum(eyes.left) + sum(eyes.right)) < 1e7:
            u, v, size = verdict.u, verdict.v, verdict.size
            lx, ly = (eyes.left[0] - u) / size, (eyes.left[1] - v) / size
            rx, ry = (eyes.right[0] - u) / size, (eyes.right[1] - v) / size
            if math.hypot(lx + rx, ly + ry) < 1.5:
                half, (x, y, z) = self.size / 2, self.to_eyes
                mx, my, mz = view.pose.turn((lx + rx) * half, (ly + ry) * half, 0.0)
                blend = 0.3 if self._eyes_seen > -math.inf else 1.0
                self.to_eyes = (x + blend * (mx - x), y + blend * (my - y), z + blend * (mz - z))
                self.eyes = Eyes((lx, ly), (rx, ry), eyes.occluded, eyes.ownership)
                self._eyes_seen = view.time
        elif view.time - self._eyes_seen > TUNING.eyes_life:
            self.eyes = None
            # A square says nothing of an object's shape, so its middle is the best aim.
            if self._eyes_seen == -math.inf and verdict.width != verdict.height:
                self.to_eyes = 0.0, 0.0, EYE_LINE * max(self.width, self.height)
