"""The constants for comparing the picture with the joints."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class PictureTuning:
    """Comparing the picture's movement with the joints'."""

    first_period: float = 1 / 30
    """Seconds between frames, until that is measured."""
    shift_span: float = 0.09
    """Seconds over which shifts are added up, so that jitter in the stamps matters little."""
    face_rate: float = 0.2
    """Radians a second at which a face may well cross the picture by itself."""
    least_turn: float = 0.06
    """Radians that the picture must have moved before anything is concluded."""
    least_joint_turn: float = 0.045
    """Radians of that which must be one joint's, before that joint is called reversed."""
    small_turn: float = 0.006
    """Radians in a span, below which a turn may not show in the picture."""
    play_gain: float = 0.15
    """The weight of the latest turn in the share that the picture did not follow."""
    least_news: float = 0.4
    """The share by which the evidence must grow before a long fit is made again."""
    fading_turn: float = 1.5
    """Radians of the picture's movement over which old evidence fades."""
    misfit: float = 0.45
    """The share of the picture's movement that the joints may leave unexplained."""
    good_misfit: float = 0.18
    """The same where only a face shows the movement, or where the focal length is fitted too."""
    turns_kept: int = 32
    """Spans of `shift_span` to which the fit is made."""
    zoom_range: tuple[float, float] = (0.4, 6.0)
    """Multiples of the given focal length that are tried."""
    least_zoom: float = 0.25
    """The logarithm of the least multiple that is used."""
    least_wide: float = 0.65
    wide_turn: float = 0.3
    """A smaller multiple is used too, once the picture has moved by these radians."""
    offset_jump: float = 0.1
    """Seconds. A larger change of the stamp offset shows that everyone in memory is misplaced."""
    frozen_turn: float = math.radians(10)
    """Radians that the camera turns, with an unchanged picture, before that counts as frozen."""
    still_face: float = math.radians(0.1)
    """Radians that a face in the middle of an unchanged picture may seem to move."""
    still_face_share: float = 0.07
    """The share of a face's angle from the middle that is added to that."""
    verdict_jitter: float = 0.1
    """Face sizes added to that where the detector itself finds no change in the picture."""
    same_face: float = math.radians(3)
    """Radians within which a face that has moved is taken to be the same one."""
    differing_frames: int = 4
    """Frames in a row without a face, which show that it has gone."""
    most_anchors: int = 8
    """Faces that are watched for a frozen picture."""


@dataclass(frozen=True)
class CalibrationTuning:
    """Measuring a head."""

    amplitude: float = 0.12
    """Radians that each joint turns both ways."""
    least_amplitude: float = 0.04
    """Radians. A head with less room cannot be measured."""
    speed: float = 0.6
    """Radians a second, slow enough for a sharp picture."""
    acceleration: float = 4.0
    """Radians a second squared."""
    patience: float = 10.0
    """Seconds to wait for the head and the camera."""
    working_side: int = 400
    """Pixels. Frames are halved until they are about this large."""
    frames_summed: int = 4
    """Frames whose shifts are added up, which averages out jitter in their stamps."""
    misfit: float = 0.35
    """The share of the picture's movement that the fit may leave unexplained."""
    most_backlash: float = math.radians(5)
    """Radians."""


PICTURE, CALIBRATION = PictureTuning(), CalibrationTuning()
