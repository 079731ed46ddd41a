"""One person over time: whether they are there, who they are, and which way they face."""

from __future__ import annotations

import math
from enum import Enum, auto

from lp_attention.core.geometry import Pair, Vector
from lp_attention.detection.candidates import CLEAR, SEEN, Candidate, Eyes, Kind
from lp_attention.people.appearance import Appearance
from lp_attention.people.evidence import Evidence
from lp_attention.people.filter import MotionFilter
from lp_attention.people.life import Life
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

    def __init__(self, tag: int, verdict: Candidate, view: View) -> None:
        super().__init__(view.sighting(verdict), view.time)
        self.tag, self.id = tag, 0
        self.state, self.since = State.TENTATIVE, view.time
        self.missing_since: float | None = None
        """When they were first known not to be at their place."""
        self.evidence, self.appearance, self.life = Evidence(), Appearance(), Life()
        self.score = 0.0
        """The evidence's score at the last verdict that found them."""
        self.born = self.checked = self.asked = view.time
        """When it was first seen, last had a verdict, and last had a spot aimed at it."""
        self.failed = self.stirred = -math.inf
        """When a measurement last failed to find it, and when the picture last changed there."""
        self.signs = 0
        """Counts the changes of the picture, and twice the bodies, that were seen at it."""
        self.sure = False
        """Whether it has ever scored or moved as no pattern on a wall does."""
        self.whole = False
        """Whether its box was clear of the frame's edge when it was last seen."""
        self.facing = self.speaking = False
        self.eyes: Eyes | None = None
        """Offsets from the box's centre, in box sizes."""
        self.to_eyes: Vector = (0.0, 0.0, 0.0)
        """From the middle of the face to the point between the eyes."""
        self._eyes_seen = -math.inf
        self._yaw, self._pitch = verdict.yaw, verdict.pitch

    def enter(self, state: State, time: float, *, missing: bool) -> None:
        """Change state. Someone is `missing` unless the camera has only turned away from them."""
        if state is State.VISIBLE:
            self.missing_since = None
        elif self.missing_since is None and missing:
            self.missing_since = self.seen if self.state is State.VISIBLE else time
        if state is not self.state:
            self.state, self.since = state, time

    @property
    def lost(self) -> bool:
        """Whether this is someone known who is not visible."""
        return self.state is State.HIDDEN or self.state is State.OUT_OF_VIEW

    @property
    def alive(self) -> bool:
        """Whether it has shown itself to be no still object."""
        return self.sure or self.travelled > TUNING.sign_of_life or self.signs > 2

    @property
    def shows_face(self) -> bool:
        """Whether the face is visible, and not only the head."""
        return self.evidence.shows_face

    @property
    def direction(self) -> Pair:
        """The yaw and pitch of the face, as `Face` gives them."""
        if self.shows_face:
            return self._yaw, self._pitch
        return math.copysign(math.pi, self._yaw), 0.0

    def move(self, candidate: Candidate, view: View) -> None:
        """Take in where a candidate is."""
        sighting = view.sighting(candidate)
        self.whole = view.margin(candidate.u, candidate.v) >= candidate.size
        if not self.whole:
            # The frame's edge may hide part of the face, which would make it seem further away.
            sighting = sighting.no_further(math.dist(sighting.origin, self.position))
        # A template has no size of its own, and a doubtful box is often on half a face.
        sized = min(candidate.presence / CLEAR, 1) ** 4 if candidate.kind is Kind.VERIFIED else 0.0
        self.update(sighting, view.time, sized=sized)

    def note(self, verdict: Candidate, view: View) -> None:
        """Take in the pose and the eyes of a verdict that found it."""
        self.checked, self.score = view.time, self.evidence.score
        if verdict.change > 0:
            self.life.add(verdict.change)
        if verdict.score >= SEEN:
            self._yaw, self._pitch = (
                (self._yaw + verdict.yaw) / 2,
                (self._pitch + verdict.pitch) / 2,
            )
        self.facing = math.hypot(*self.direction) < TUNING.facing_angles[self.facing]
        if verdict.eyes is not None:
            self._note_eyes(verdict.eyes, verdict, view)
        elif view.time - self._eyes_seen > TUNING.eyes_life:
            self.eyes = None
            # A square says nothing of an object's shape, so its middle is the best aim.
            if self._eyes_seen == -math.inf and verdict.width != verdict.height:
                self.to_eyes = 0.0, 0.0, EYE_LINE * max(self.width, self.height)

    def _note_eyes(self, eyes: Eyes, verdict: Candidate, view: View) -> None:
        """Keep the eyes as offsets, so that they move with the face until they are found again."""
        u, v, size = verdict.u, verdict.v, verdict.size
        left, right = (((x - u) / size, (y - v) / size) for x, y in (eyes.left, eyes.right))
        across, down = (left[0] + right[0]) / 2, (left[1] + right[1]) / 2
        if math.hypot(across, down) < 1:
            x, y, z = found = view.pose.turn(across * self.size, down * self.size, 0.0)
            old = self.to_eyes if self.eyes else found
            self.to_eyes = (x + old[0]) / 2, (y + old[1]) / 2, (z + old[2]) / 2
            self.eyes, self._eyes_seen = eyes._replace(left=left, right=right), view.time
