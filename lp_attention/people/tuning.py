"""The constants by which people are confirmed, told apart and forgotten."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class PeopleTuning:
    """Lengths are in face sizes unless they say otherwise, so one tuning serves every range."""

    most_tracks: int = 256

    # Scores of single verdicts.
    worth_tracking: float = 0.15
    """A face's score that starts a track."""
    head_worth_tracking: float = 0.4
    """The same for a head that shows no face."""
    score_to_return: float = 0.7
    """The score with which a new track is taken for a lost person of whom we were sure."""
    head_to_return: float = 0.65
    """The score with which such a head is taken for someone who was hidden at that place."""

    # Log-odds, averaged over verdicts.
    verdicts_averaged: int = 4
    first_weight: float = 0.3
    """A first verdict is aimed by a rough proposal, and later ones by the verifier's correction."""
    confirm: float = 0.1
    confirm_at_once: float = 2.5
    """What a face needs after `verdicts_averaged` verdicts, and after one."""
    confirm_head: float = 1.1
    """What a moving head needs. Many still things are shaped like a head."""
    keep: float = -0.15
    face_found: float = -1.1
    face_lost: float = -1.8
    """Where someone who is confirmed starts and stops showing a face. Given a head, a face is
    likelier than the verifier's odds say, which allow for all else that the bank proposes."""
    on_a_body: float = -2.5
    """Added for a face on the body of a surer one: it may well be a print or a hand."""
    reject: float = -1.5

    # Being reported.
    misses_to_hide: int = 3
    clear_miss: float = 0.03
    """Verdicts in a row that miss someone still, and the score below which one is enough."""
    most_extrapolated: float = 0.4
    """How far a box may be moved on from its last measurement and still be reported."""
    stirred_speed: float = 2.5
    """Face sizes a second, assumed of someone still at whose place the picture has changed."""
    facing_angle: float = math.radians(30)
    facing_hysteresis: float = math.radians(8)
    sign_of_life: float = 0.5
    """Movement that no pattern on a wall makes."""
    stirs_of_life: int = 3
    """Frames with a change at a track, which show as much."""

    # Association.
    same_place: float = 0.55
    same_size: float = 1.8
    """The greatest ratio of sizes."""
    top_speed: float = 7.0
    """Face sizes a second at which an unmeasured person may have moved: a brisk walk."""
    least_reach: float = 1.3
    aimless_reach: float = 3.7
    """How far from their place a lost person is sought at once, and how much more in a second."""
    speeding_up: float = 3.0
    """How much faster than they were going a lost person may have walked on."""
    turning_back: float = 0.25
    """The share of a walk that someone may have made in another direction than they were going."""
    range_doubt: float = 0.6
    """The share by which two ranges of one person may differ."""
    body_width: float = 2.5
    body_height: float = 8.0
    """From a face to as far as its own arms and legs reach."""
    brief_loss: float = 0.55
    brief_loss_colours: float = 0.8
    """Someone who was missed must have the right colours. For so many seconds after a sighting,
    so much more misfit is allowed, and it fades over as many again."""
    same_colours: float = 1.7
    """The greatest `Appearance.misfit` of one person."""
    remote_colours: float = 0.3
    """The share of that which is not allowed to someone at the end of their reach."""
    probation: float = 0.6
    """Seconds after someone is back in which their colours are checked, and not learnt."""
    better_colours: float = 0.25
    """By how much less misfit another lost person takes the place of the one who was there."""
    unmoved: float = 1.25
    """How far aside a lost person's place is still theirs."""
    unmoved_colours: float = 2.0
    """How much more the colours may differ there, for someone out of view or only glimpsed."""

    # Seconds.
    unconfirmed_life: float = 1.5
    unchecked_life: float = 10.0
    known_missing: float = 1.0
    """Someone who was not at their place for this long stays absent when the head turns away."""
    second_look: float = 0.4
    """For how long a new track waits for a verdict on someone who was left at its place."""
    last_look: float = 0.6
    """But they are not forgotten until their place has been seen empty again for this long."""
    eyes_life: float = 0.7
    sweep_period: float = 0.1
    tags_lapse: float = 2.0
    """Without a verdict under a tag for this long, the detector is taken to search whole frames."""

    blurring_rate: float = 0.7
    """Radians a second of the camera above which it is too blurred to search or to miss anyone."""


@dataclass(frozen=True)
class FilterTuning:
    """Of the motion filter, in face sizes and seconds."""

    first_noise: float = 0.04**2
    least_noise: float = 0.012**2
    """Variances of a sighting: before it has been measured, and at best."""
    first_speed: float = 3.0**2
    """The variance of a new track's speed."""
    calm: float = 0.03
    lively: float = 1.5
    """Process noise, as the density of squared acceleration, when still and when moving."""
    most_coast: float = 0.6
    """Seconds for which someone unseen is expected to go on."""
    range_noise: float = 0.08
    """The share by which one verdict's range is seldom off."""
    resting_speed: float = 0.25
    pause: float = 0.9
    """Someone who is slower than that for so many seconds has stopped, and is not turning back."""
    most_trend: float = 2.5
    trend: float = 0.8
    """The greatest recent acceleration that is expected to go on, and the share of it that is."""
    trend_time: float = 0.3
    velocity_lag: float = 0.1
    """Time constants of the acceleration's average, and of the filtered velocity."""


@dataclass(frozen=True)
class VisitTuning:
    """Of arrivals and departures, in seconds."""

    arrival: float = 0.45
    doubtful_arrival: float = 1.5
    """How long someone must have been in sight to arrive: with a clear score, and without."""
    clear_score: float = 0.97
    longest_step: float = 0.35
    """The most that one frame counts for."""
    turn: float = 0.3
    """How long a face must have pointed the other way to count as turned."""
    fresh: float = 1.0
    """The oldest sighting of someone who is in sight."""
    revisit: float = 7.5
    """How long someone may be out of view before the head looks whether they are still there."""
    last_check: float = 0.4
    """How long an empty place is watched before its person has left."""
    unchecked: float = 15.0
    """Someone out of view, whom the head will not look for, has left after this long."""
    still_camera: float = 0.15
    """Radians a second below which someone who leaves the frame has walked out of it."""


@dataclass(frozen=True)
class DepthTuning:
    """Of ranges from a depth image."""

    sizes: tuple[float, float] = (0.5, 1.8)
    """The possible sizes, as shares of the usual one. A baby's face is 0.6."""
    least_valid: float = 0.3
    """The share of a face's middle that must have a depth."""
    walking: float = 3.0
    """Face sizes a second at which someone may have moved between the two images."""
    most_slip: float = 0.25
    """Face sizes by which the two images may be out of step."""


@dataclass(frozen=True)
class AppearanceTuning:
    """Of the comparison of colours. Features are differences of natural logarithms."""

    kept: int = 12
    every: float = 0.2
    """Verdicts that are kept, and the seconds between them."""
    weights: tuple[float, ...] = (2, 3, 3, 1.2, 1.2, 0.5)
    turned_weights: tuple[float, ...] = (0.7, 0, 0, 0.7, 1.5, 1.5)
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


TUNING, FILTER, APPEARANCE = PeopleTuning(), FilterTuning(), AppearanceTuning()
VISITS, DEPTH = VisitTuning(), DepthTuning()
