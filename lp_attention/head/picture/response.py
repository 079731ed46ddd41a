"""Fitting how the picture follows the joints, for calibration."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pair
from lp_attention.head.body import Body
from lp_attention.head.history import History
from lp_attention.head.picture.synchrony import OFFSETS
from lp_attention.head.picture.tuning import CALIBRATION
from lp_attention.retina.sampling import as_grey


class Step(NamedTuple):
    """A frame's time and arrival, and its shift from the one before in frame widths, or NaN."""

    time: float
    arrival: float
    x: float
    y: float


class Response(NamedTuple):
    """The model: shift = matrix × turn, where the camera trails each joint by its backlash."""

    matrix: Floats
    """2×2, from pan and tilt in radians to x and y in frame widths."""
    stamp_offset: float
    backlash: Pair
    """Radians that each joint turns after a reversal before the camera does."""


def fit_response(steps: list[Step], body: Body, level_tilt: float) -> Response:
    """The model that explains the picture's shifts. `level_tilt` is the tilt that looks ahead."""
    from scipy.optimize import least_squares

    if min(np.ptp(body.pan.values), np.ptp(body.tilt.values)) < CALIBRATION.least_amplitude:
        raise InputError("A joint did not move. Check its controller and its name.")
    times, _, *moves = np.array(steps).reshape(-1, 4).T
    span = CALIBRATION.frames_summed
    ends = np.arange(span, len(times))
    shifts = np.column_stack(moves)[ends[:, None] - np.arange(span)].sum(axis=1)
    durations = times[ends] - times[ends - span]
    # One wrong stamp would outweigh many good ones.
    usual = np.median(durations) if len(durations) else 0.0
    good = np.isfinite(shifts.sum(axis=1)) & (durations > usual / 2) & (durations < 2 * usual)
    if good.sum() < max(10, 0.4 * len(good)):
        raise InputError(
            "The picture could not be followed. Point the camera at a still, well-lit scene "
            "with some detail."
        )
    ends, shifts = ends[good], shifts[good]

    def fit(guess: Floats) -> tuple[Floats, Floats]:
        """The misfits and the matrix for an offset, two backlashes and two starting slacks."""
        pan, tilt = (
            _behind_gears(joint, times + guess[0], guess[1 + axis], guess[3 + axis])
            for axis, joint in enumerate((body.pan, body.tilt))
        )
        across = (pan[ends] - pan[ends - span]) * np.cos(tilt[ends] - level_tilt)
        turns = np.column_stack([across, tilt[ends] - tilt[ends - span]])
        matrix = np.linalg.lstsq(turns, shifts, rcond=None)[0]
        return (turns @ matrix - shifts).ravel(), matrix.T

    rigid = min(
        (np.array([offset, 0, 0, 0, 0]) for offset in OFFSETS), key=lambda g: abs(fit(g)[0]).sum()
    )
    widest = CALIBRATION.most_backlash
    best = least_squares(
        lambda guess: fit(guess)[0],
        rigid + np.array([0, 0.01, 0.01, 0, 0]),
        bounds=([-np.inf, 0, 0, -1, -1], [np.inf, widest, widest, 1, 1]),
        x_scale=[0.01, 0.01, 0.01, 1, 1],
        loss="soft_l1",
        f_scale=0.01 * np.abs(shifts).max() + 1e-9,
        max_nfev=30,
    ).x
    misfits, matrix = fit(best)
    if not np.abs(misfits).sum() < CALIBRATION.misfit * np.abs(shifts).sum():
        raise InputError(
            "The picture does not follow the joints. Check that this camera is on this head, "
            "and that the scene holds still."
        )
    return Response(matrix, float(best[0]), (float(best[1]), float(best[2])))


def _behind_gears(joint: History, times: Floats, backlash: float, slack: float) -> Floats:
    """The camera's angles. It stays put while the joint is within half the backlash of it."""
    values = joint.sample(times)
    if backlash:
        half = backlash / 2
        angle = values[0] + slack * half
        for index, value in enumerate(values.tolist()):
            values[index] = angle = min(max(angle, value - half), value + half)
    return values


def small_grey(frame: Pixels) -> Pixels:
    grey = as_grey(frame)
    while max(grey.shape) > 1.5 * CALIBRATION.working_side:
        grey = cv2.pyrDown(grey)
    return grey


def picture_shift(before: Pixels, after: Pixels) -> Pair | None:
    """How far the middle of the picture moved, in frame widths."""
    height, width = before.shape
    middle = np.zeros_like(before)
    # Distortion is least in the middle.
    cv2.circle(middle, (width // 2, height // 2), round(0.28 * max(width, height)), (255,), -1)
    corners = cv2.goodFeaturesToTrack(before, 120, 0.02, 6, mask=middle)
    if corners is None or len(corners) < 12:
        return None
    moved, status, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None)  # type: ignore[call-overload]
    found = status.ravel() > 0
    if found.sum() < 12:
        return None
    mapping, agreeing = cv2.findHomography(corners[found], moved[found], cv2.RANSAC, 0.7)
    if mapping is None or agreeing.sum() < max(12, 0.4 * len(corners)):
        return None
    x, y, scale = (mapping @ (width / 2, height / 2, 1)).tolist()
    return x / scale / width - 0.5, (y / scale - height / 2) / width
