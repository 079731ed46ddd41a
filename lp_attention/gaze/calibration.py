"""Measuring a head and its camera from how the picture follows a few small moves."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pair, clamp
from lp_attention.gaze.synchrony import OFFSETS
from lp_attention.head.body import Body
from lp_attention.head.clock import StreamClock
from lp_attention.head.driver import Driver
from lp_attention.head.settings import HeadSettings
from lp_attention.head.steering import Aim
from lp_attention.head.trajectory import Command, Limits
from lp_attention.retina.sampling import as_grey

_AMPLITUDE, _LEAST_AMPLITUDE = 0.12, 0.04
_MOVES = ((0, 0), (1, 0), (-1, 0), (0, 0), (0, 1), (0, -1), (0, 0))
_PAUSES = (0.6, 0.3, 0.6, 0.3, 0.5, 0.3, 1.5)
"""Uneven, so that no wrong delay fits as well as the right one."""
_GENTLE_SPEED, _GENTLE_ACCELERATION = 0.6, 4.0
_PATIENCE = 10.0
_WORKING_SIDE = 400
_SPAN = 4
"""Frames whose shifts are added up, which averages out jitter in their stamps."""


class Measured(NamedTuple):
    """What calibration found. Times are in seconds."""

    pan_sign: int
    tilt_sign: int
    hfov_deg: float
    roll_deg: float
    delay: float
    """From a frame's exposure to its arrival."""
    stamp_offset: float
    upright_known: bool
    """Whether a face showed which way is up. Movement alone cannot tell a camera that is upside
    down from two reversed joints, so otherwise the roll nearest the configured one is taken."""

    def settings(self) -> dict[str, float]:
        """The entries of a head profile."""
        return {
            "head.pan_sign": self.pan_sign,
            "head.tilt_sign": self.tilt_sign,
            "camera.hfov_deg": round(self.hfov_deg, 1),
            "camera.roll_deg": round(self.roll_deg, 1),
            "gaze.stamp_offset": round(self.stamp_offset, 3),
        }


class Calibration:
    """Drive it like `Gaze` until it is `done`. It moves each joint about 7° both ways.

    `roll` is the configured roll of the camera, in radians. `face_score` gives the score of the
    best face in a frame, if the camera had a certain roll.
    """

    def __init__(
        self,
        head: HeadSettings,
        *,
        roll: float = 0.0,
        face_score: Callable[[Pixels, float], float] | None = None,
    ) -> None:
        if head.command == "none":
            raise InputError("Calibration has to move the head, but head.command is none.")
        self.done = False
        self.head = replace(
            head,
            max_speed=min(head.max_speed, _GENTLE_SPEED),
            max_acceleration=min(head.max_acceleration, _GENTLE_ACCELERATION),
        )
        self._roll, self._face_score = roll, face_score
        self._body = Body(self.head)
        self._body.pan.kept = self._body.tilt.kept = math.inf
        self._driver, self._clock = Driver(self.head, self._body), StreamClock()
        self._failure = ""
        self._goals: list[tuple[Pair, float]] = []
        self._fine = self._next = math.nan
        self._heard = -math.inf
        self._grey: Pixels | None = None
        self._stills: list[Pixels] = []
        self._frames: list[tuple[float, float, float, float]] = []
        """Each frame's time, its arrival, and its shift from the one before in frame widths."""

    @property
    def joints(self) -> Pair:
        """The joint values, as last reported."""
        return self._body.joints(math.inf, 0.0)

    @property
    def limits(self) -> Limits:
        """The limits in force."""
        return self._driver.steering.limits

    def narrow_limits(
        self, pan: Pair | None = None, tilt: Pair | None = None, max_speed: float | None = None
    ) -> None:
        """Also keep within the robot's own limits."""
        self._driver.narrow(pan, tilt, max_speed)

    def add_joints(
        self, names: Sequence[str], positions: Sequence[float], stamp: float, now: float
    ) -> None:
        """Take in a joint state message."""
        if self.head.feedback and not self.done:
            self._body.add_joints(names, positions, stamp, now)

    def add_frame(self, frame: Pixels, stamp: float, now: float) -> None:
        """Take in a frame of uint8, BGR or grey."""
        self._heard = now
        if self.done or not self._goals:
            return
        grey, last = _small_grey(frame), self._grey
        self._grey = grey
        shift = _shift(last, grey) if last is not None and last.shape == grey.shape else None
        time = self._clock.take(stamp, now, like=self._body.clock.offset)
        self._frames.append((time, now, *(shift or (math.nan, math.nan))))
        if self._face_score and len(self._frames) % 10 == 1 and len(self._stills) < 2:
            self._stills.append(frame.copy())

    def command(self, now: float) -> Command | None:
        """What to send to the head, if anything. Call it at 30 Hz or more."""
        if not self.done:
            self._driver.watch(now)
            self._proceed(now)
        if self.done or not self._goals:
            return self.brake(now)
        return self._driver.drive(Aim(lambda _: self._goals[0][0], 0.005), now)

    def setpoint(self, now: float) -> Pair | None:
        """As `Gaze.setpoint`."""
        return self._driver.steering.setpoint(now)

    def brake(self, now: float) -> Command | None:
        """Stop the head. None if it is at rest."""
        return self._driver.brake(now)

    def result(self) -> Measured:
        """What was measured, or an `InputError` that says why nothing was."""
        if self._failure or not self.done:
            raise InputError(self._failure or "Calibration has not finished its moves.")
        offset, response = self._fit()
        (pan_x, tilt_x), (pan_y, tilt_y) = response.tolist()
        across, down = math.hypot(pan_x, pan_y), math.hypot(tilt_x, tilt_y)
        area = pan_x * tilt_y - pan_y * tilt_x
        if not 0.8 * down < across < 1.25 * down or abs(area) < 0.95 * across * down:
            raise InputError(
                "The two joints do not move the picture equally and at right angles. Check that "
                "both turn the camera, that they report radians, and head.forward."
            )
        handed = 1 if area > 0 else -1
        roll = math.atan2(pan_y - handed * tilt_x, pan_x + handed * tilt_y)
        sign, roll, known = self._upright(_tidy(roll), handed)
        hfov = math.degrees(2 * math.atan(0.5 / math.sqrt(across * down)))
        delay = float(np.median([arrival - time for time, arrival, *_ in self._frames])) - offset
        return Measured(sign, sign * handed, hfov, math.degrees(roll), delay, offset, known)

    def _proceed(self, now: float) -> None:
        trouble = self._driver.trouble(now)
        if not trouble and now - self._heard > 2.0:
            trouble = "No frames are arriving. Check the camera's topic."
        if not trouble or math.isnan(self._fine):
            self._fine = now
        if trouble:
            if self._goals or now - self._fine > _PATIENCE:
                self._failure, self.done = trouble, True
        elif not self._goals:
            self._lay_out(now)
        elif now >= self._next:
            del self._goals[0]
            self.done = not self._goals
            self._next = now + self._goals[0][1] if self._goals else now

    def _lay_out(self, now: float) -> None:
        limits, here = self.limits, self._body.joints(now)
        size = min(_AMPLITUDE, *((high - low) / 2 for low, high in limits.ranges))
        if size < _LEAST_AMPLITUDE:
            self._failure, self.done = "Calibration needs 5° of travel in each joint.", True
            return
        pan, tilt = (
            clamp(q, low + size, high - size) for q, (low, high) in zip(here, limits.ranges)
        )
        for (across, up), pause in zip(_MOVES, _PAUSES):
            goal = pan + across * size, tilt + up * size
            self._goals.append((goal, limits.duration(math.dist(goal, here)) + pause))
            here = goal
        self._next = now + self._goals[0][1]

    def _fit(self) -> tuple[float, Floats]:
        """The stamp offset, and the 2×2 matrix from the joints' turn to the picture's shift."""
        frames, body = np.array(self._frames).reshape(-1, 4), self._body
        if min(np.ptp(body.pan.values), np.ptp(body.tilt.values)) < _LEAST_AMPLITUDE:
            raise InputError("A joint did not move. Check its controller and its name.")
        ends = np.arange(_SPAN, len(frames))
        shifts = frames[ends[:, None] - np.arange(_SPAN), 2:].sum(axis=1)
        spans = frames[ends, 0] - frames[ends - _SPAN, 0]
        # One wrong stamp would outweigh many good ones.
        usual = np.median(spans) if len(spans) else 0.0
        good = np.isfinite(shifts.sum(axis=1)) & (spans > usual / 2) & (spans < 2 * usual)
        if good.sum() < max(10, 0.4 * len(good)):
            raise InputError(
                "The picture could not be followed. Point the camera at a still, well-lit scene "
                "with some detail."
            )
        ends, shifts, fits = ends[good], shifts[good], []
        for offset in OFFSETS.tolist():
            pan, tilt = (joint.sample(frames[:, 0] + offset) for joint in (body.pan, body.tilt))
            level = np.cos(tilt[ends] - self.head.forward[1])
            turns = np.array(
                [(pan[ends] - pan[ends - _SPAN]) * level, tilt[ends] - tilt[ends - _SPAN]]
            )
            response = np.linalg.lstsq(turns.T, shifts, rcond=None)[0]
            fits.append((float(np.abs(turns.T @ response - shifts).sum()), offset, response.T))
        misfit, offset, response = min(fits, key=lambda fit: fit[0])
        if not misfit < 0.35 * np.abs(shifts).sum():
            raise InputError(
                "The picture does not follow the joints. Check that this camera is on this head, "
                "and that the scene holds still."
            )
        return offset, response

    def _upright(self, roll: float, handed: int) -> tuple[int, float, bool]:
        """The pan sign and roll, of the two pairs that explain the same movement."""
        options = (1, roll), (-1, _tidy(roll + math.pi))
        if self._face_score and self._stills:
            scores = [max(self._face_score(s, turn) for s in self._stills) for _, turn in options]
            worse, better = (p / max(1 - p, 1e-9) for p in sorted(scores))
            # An inverted face can still score well, so it is the odds that are compared.
            if better > max(2.5, 8 * worse):
                return *options[scores[1] > scores[0]], True
        # For a sideways camera both are as near, and the configured signs decide.
        agreement = self.head.pan_sign + handed * self.head.tilt_sign
        nearness = math.cos(roll - self._roll) + 0.1 * agreement
        return *options[nearness < -0.05], False


def _tidy(roll: float) -> float:
    """An angle from -π to π, and exactly a quarter turn if it is within the measurement's error."""
    square = round(roll / (math.pi / 2)) * math.pi / 2
    return math.remainder(square if abs(roll - square) < math.radians(1.5) else roll, math.tau)


def _small_grey(frame: Pixels) -> Pixels:
    grey = as_grey(frame)
    while max(grey.shape) > 1.5 * _WORKING_SIDE:
        grey = cv2.pyrDown(grey)
    return grey


def _shift(before: Pixels, after: Pixels) -> Pair | None:
    """How far the middle of the picture moved, in frame widths."""
    height, width = before.shape
    middle = np.zeros_like(before)
    # Distortion is least in the middle.
    cv2.circle(middle, (width // 2, height // 2), round(0.28 * max(width, height)), (255,), -1)
    corners = cv2.goodFeaturesToTrack(before, 120, 0.02, 6, mask=middle)
    if corners is None or len(corners) < 12:
        return None
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None)  # type: ignore[call-overload]
    found = found.ravel() > 0
    if found.sum() < 12:
        return None
    mapping, agreeing = cv2.findHomography(corners[found], moved[found], cv2.RANSAC, 0.7)
    if mapping is None or agreeing.sum() < max(12, 0.4 * len(corners)):
        return None
    x, y, scale = (mapping @ (width / 2, height / 2, 1)).tolist()
    return x / scale / width - 0.5, (y / scale - height / 2) / width
