"""The constants by which people are confirmed, told apart and forgotten."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class TrackerTuning:
    """Lengths are in face sizes, so one tuning serves every range. Times are in seconds."""

    most_tracks: int = 256
    same_box: float = 0.6
    """The share of a box within another from which both show one object."""

    # Log-odds.
    verdicts_averaged: int = 3
    confirm: float = 0.9
    caution: float = 0.8
    """What a new face needs, and how much more for each verdict that the average still lacks."""
    head_handicap: float = 1.0
    """How much more a head needs that shows no face."""
    face_shown: float = -1.0
    head_kept: float = -0.3
    """What someone known needs to go on being reported. Where someone was a moment ago, they are
    likelier than the verifier's odds say, which allow for all that the bank proposes."""
    on_body: float = -3.0
    """Added for what lies on someone's body."""
    body: tuple[float, float] = (1.2, 6.0)
    """How far that reaches aside from the face, and down."""

    most_spread: float = 0.5
    """Someone whose place is known less well than this is not reported: the box would miss them."""
    sign_of_life: float = 0.5
    """Movement that no pattern on a wall makes."""
    facing_angles: tuple[float, float] = (math.radians(30), math.radians(38))
    """Radians from the camera within which a face starts to face it, and goes on doing so."""
    eyes_life: float = 0.7
    tentative_life: float = 1.0
    """How long eyes, and a track without an id, are kept when they are not found again."""
    longest_gap: float = 0.6
    """After so long without a frame, someone else may stand in anyone's place."""
    last_check: float = 0.4
    """How long an empty place is watched before its person has left."""
    tags_lapse: float = 2.0
    """Without a verdict under a tag for this long, the detector is taken to search whole frames."""
    flicker: float = 0.11
    """For how long such a detector may miss someone who is there."""
    still_camera: float = 0.15
    blurring_rate: float = 0.7
    """Radians a second of the camera: below which someone who leaves the frame has walked out of
    it, and above which the picture is too blurred to search or to miss anyone."""


@dataclass(frozen=True)
class AssociationTuning:
    """Of the cost between a sighting and a track, in face sizes, seconds and log-odds."""

    place_noise: float = 0.2
    size_noise: tuple[float, float] = (0.35, 0.2)
    true_to_size: float = 0.95
    """How far a verdict's box is off: in place, and in the logarithm of its size. The
    second is for faces with at least this score."""
    missed_by: float = 0.5
    """How far a verdict reaches. Someone whom it missed is at least so far off."""
    unasked_reach: float = 0.3
    """How far a search's sighting may be from someone who was not looked for, and be them."""
    wander: tuple[float, float] = (1.0, 1.5)
    top_speed: float = 12.0
    """How fast someone unseen strays from their prediction: if still, if moving, and at a run."""
    newcomer_spread: float = 7.0
    """A track whose place is known no better than this explains a sighting as a newcomer does."""
    absent: float = 1.5
    """Added for a track that is not visible, so that those who are come first."""
    colour_gain: float = 2.0
    neutral_misfit: float = 1.5
    misfit_spread: float = 0.3
    """The most that colours say for someone; the misfit that says nothing; and how much less of it
    says that most."""
    alone: float = 1.5
    """How much more they say for the only person who is in question."""
    brief_loss: float = 0.6
    """How long someone may be lost before colours and a clear verdict are asked of them in full."""
    least_return: float = 0.6
    clear_return: float = 2.0
    """The log-odds of a verdict on someone lost: the least, and those that leave no doubt."""


@dataclass(frozen=True)
class FilterTuning:
    """Of the motion filter, in face sizes and seconds."""

    first_noise: float = 0.05
    least_noise: float = 0.02
    noise_gain: float = 0.05
    """The deviation of a sighting, at first and at best, and how quickly it is learnt."""
    tail: float = 16.0
    """The degrees of freedom of its distribution."""
    first_speed: float = 3.0
    """The deviation of a new track's speed."""
    agilities: tuple[float, ...] = (0.0, 0.8, 40.0)
    shares: tuple[float, ...] = (0.15, 0.4, 0.45)
    switch_time: float = 4.0
    """Of standing, walking and darting: the density of squared acceleration, the share of the
    time that people spend so, and how long they keep to one."""
    fidget: float = 0.005
    """The squared distance that someone who stands strays in a second."""
    still_share: float = 0.5
    """Someone who is less likely than this to be standing is moving."""
    most_coast: float = 0.6
    """Seconds for which someone unseen is expected to go on."""
    most_trend: float = 1.5
    trend_time: float = 0.5
    """The greatest acceleration that is expected to go on, and the time that it is taken over."""
    askew_time: float = 0.2
    """How long an error in the camera's pose lasts: about a quick turn of the head."""
    size_gain: float = 0.35
    """The share of a verdict's size that is taken at once. The rest is mostly noise."""


@dataclass(frozen=True)
class VisitTuning:
    """Of arrivals and departures, in seconds."""

    arrival: float = 0.45
    doubtful_arrival: float = 1.5
    """How long someone must have been in sight to arrive: with a clear score, and without."""
    clear_score: float = 0.97
    turn: float = 0.3
    """How long a face must have pointed the other way to count as turned."""
    revisit: float = 7.5
    """How long someone may be out of view before the head looks whether they are still there."""


@dataclass(frozen=True)
class AppearanceTuning:
    """Of the comparison of colours. Features are differences of natural logarithms."""

    kept: int = 8
    every: float = 0.4
    """Verdicts that are kept, and the seconds between them."""
    weights: tuple[tuple[int, ...], ...] = ((2, 2, 2, 1, 2, 2), (1, 0, 0, 1, 2, 2))
    """Of the bands from hair to chest: in general, and between a face and the back of a head."""
    dark: float = 12.0
    """Grey levels added before the logarithm, since the darkest colours are mostly noise."""
    brightness: float = 0.1
    colour: float = 0.023
    """The least deviations of a feature."""
    exposure: float = 0.15
    """The change of brightness, common to all bands, that is not held against anyone."""
    most_deviations: float = 3.0
    """No one feature counts for more: a hand or the background may have come into its band."""


TUNING, ASSOCIATION = TrackerTuning(), AssociationTuning()
FILTER, APPEARANCE = FilterTuning(), AppearanceTuning()
VISITS = VisitTuning()
