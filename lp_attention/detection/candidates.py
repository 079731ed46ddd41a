"""What the detector reports of one cortical image."""

from __future__ import annotations

import math
from enum import Enum
from typing import NamedTuple

from lp_attention.core.arrays import Floats


class Kind(Enum):
    """How much is known of a candidate."""

    VERIFIED = "verified"
    """The verifier looked at it, and its score is the verdict. A low score is a rejection."""
    PROPOSED = "proposed"
    """Only the bank has seen it. Its score, a rank, stays under `MAX_PROPOSAL_SCORE`."""
    MOTION = "motion"
    """A region that changed, with the camera's own motion discounted. Its score is 0."""
    FOLLOWED = "followed"
    """A track that template matching found, with its last verdict's scores, or 0 if it is lost."""
    RESTING = "resting"
    """Someone still who was not measured in this frame, with their last verdict's scores."""
    BODY = "body"
    """Where the head of an upper body should be, in the frame or outside it."""


MAX_PROPOSAL_SCORE = 0.25
FAIR_PROPOSAL, STRONG_PROPOSAL = 0.47 * MAX_PROPOSAL_SCORE, 0.57 * MAX_PROPOSAL_SCORE
"""The scores from which a proposal is worth a verdict: as a search's best, and as any other."""
SEEN = 0.3
"""A verdict below this says nothing about where someone is."""
CLEAR = 0.85
"""A face with this score is seldom false, and its box is seldom far off."""
BANDS = 6


class Eyes(NamedTuple):
    """Eye centres in camera pixels, left and right as the upright picture shows them."""

    left: tuple[float, float]
    right: tuple[float, float]
    occluded: float
    """The share of the eyes' pixels that the model does not explain."""
    ownership: Floats | None = None
    """Both eyes' inlier ownership side by side, 0 to 1."""


class Candidate(NamedTuple):
    """A box in camera pixels, by its centre, with its position in the optical frame in metres."""

    u: float
    v: float
    width: float
    height: float
    score: float
    kind: Kind = Kind.VERIFIED
    tag: int = 0
    """The tag of the spot that this is the verdict on, or 0."""
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    eyes: Eyes | None = None
    head: float = 0.0
    """The probability of a head that is seen from any side; 0 from a model that knows none."""
    yaw: float = 0.0
    pitch: float = 0.0
    """Where a face points, in radians from the camera: to the picture's right, and up."""
    colours: bytes = b""
    """Mean B, G and R of `BANDS` bands from the hair down to the chest; zeros where unseen."""
    change: float = 0.0
    """Of a watched face since an earlier view, over what a picture would show; 0 if unmeasured."""

    @property
    def presence(self) -> float:
        """The probability that someone is there, whichever way they face."""
        return max(self.score, self.head)

    @property
    def is_worth_tracking(self) -> bool:
        """Whether a verdict may show someone new. Many things are a little like a head."""
        return self.score >= SEEN or self.head >= 2 * SEEN

    @property
    def size(self) -> float:
        """The side of the square with the box's area."""
        return math.sqrt(self.width * self.height)


class Findings(NamedTuple):
    """The candidates of one frame. Each spot of its look has a verified one."""

    candidates: list[Candidate]
    shift: tuple[float, float] | None = None
    """How far the whole picture moved since it was last compared, in pixels; None where unknown."""
    compared: bool = True
    """Whether this frame was compared with an earlier one, for its shift and its changes."""
