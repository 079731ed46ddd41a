"""Measuring a head and its camera from how the picture follows a few small moves."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Pair, clamp
from lp_attention.head.clock import StreamClock
from lp_attention.head.head import Head
from lp_attention.head.picture.response import Step, fit_response, picture_shift, small_grey
from lp_attention.head.picture.tuning import CALIBRATION
from lp_attention.head.settings import HeadSettings
from lp_attention.head.steering import Aim
from lp_attention.head.trajectory import Command

_MOVES = ((0, 0), (1, 0), (-1, 0), (0, 0), (0, 1), (0, -1), (0, 0))
_PAUSES = (0.6, 0.3, 0.6, 0.3, 0.5, 0.3, 1.5)
"""Seconds after each move. Uneven, so that no wrong delay fits as well as the right one."""


class _Goal(NamedTuple):
    joints: Pair
    duration: float


class Measured(NamedTuple):
    """What calibration found. Times are in seconds."""

    pan_sign: int
    tilt_sign: int
    hfov_deg: float
    roll_deg: float
    delay: float
    """From a frame's exposure to its arrival."""
    stamp_offset: float
    backlash: Pair
    """Radians of play in each joint."""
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

    `roll` is the configured roll of the camera, in radians. A mirrored picture moves just as
    with a reversed joint, so `mirrored` must be given. `face_score` gives the score of the best
    face in a frame, if the camera had a certain roll.
    """

    def __init__(
        self,
        head: HeadSettings,
        *,
        roll: float = 0.0,
        mirrored: bool = False,
        face_score: Callable[[Pixels, float], float] | None = None,
    ) -> None:
        if head.command == "none":
            raise InputError("Calibration has to move the head, but head.command is none.")
        self.done = False
        gentle = replace(
            head,
            max_speed=min(head.max_speed, CALIBRATION.speed),
            max_acceleration=min(head.max_acceleration, CALIBRATION.acceleration),
        )
        self.head = Head(gentle)
        self._roll, self._mirrored, self._face_score = roll, mirrored, face_score
        self._body, self._clock = self.head.body, StreamClock()
        self._body.pan.kept = self._body.tilt.kept = math.inf
        self._failure = ""
        self._goals: list[_Goal] = []
        self._last_ok = self._next = math.nan
        self._heard = -math.inf
        self._grey: Pixels | None = None
        self._stills: list[Pixels] = []
        self._steps: list[Step] = []

    def add_frame(self, frame: Pixels, stamp: float, now: float) -> None:
        """Take in a frame of uint8, BGR or grey."""
        self._heard = now
        if self.done or not self._goals:
            return
        grey, last = small_grey(frame), self._grey
        self._grey = grey
        shift = picture_shift(last, grey) if last is not None and last.shape == grey.shape else None
        time = self._clock.take(stamp, now, like=self._body.clock.offset)
        self._steps.append(Step(time, now, *(shift or (math.nan, math.nan))))
        if self._face_score and len(self._steps) % 10 == 1 and len(self._stills) < 2:
            self._stills.append(frame.copy())

    def command(self, now: float) -> Command | None:
        """What to send to the head, if anything. Call it as often as `Head.drive` asks."""
        if not self.done:
            self._proceed(now)
        moving = self._goals and not self.done
        return self.head.drive(Aim(lambda _: self._goals[0].joints) if moving else None, now)

    def result(self) -> Measured:
        """What was measured, or an `InputError` that says why nothing was."""
        if self._failure or not self.done:
            raise InputError(self._failure or "Calibration has not finished its moves.")
        response, offset, backlash = fit_response(
            self._steps, self._body, self.head.settings.forward[1]
        )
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
        delay = float(np.median([step.arrival - step.time for step in self._steps])) - offset
        signs = -sign if self._mirrored else sign, sign * handed
        return Measured(*signs, hfov, math.degrees(roll), delay, offset, backlash, known)

    def _proceed(self, now: float) -> None:
        fault = self.head.fault(now)
        trouble = self.head.explain(fault, now) if fault else ""
        if not trouble and now - self._heard > 2.0:
            trouble = "No frames are arriving. Check the camera's topic."
        if not trouble or math.isnan(self._last_ok):
            self._last_ok = now
        if trouble:
            if self._goals or now - self._last_ok > CALIBRATION.patience:
                self._failure, self.done = trouble, True
        elif not self._goals:
            self._lay_out(now)
        elif now >= self._next:
            del self._goals[0]
            self.done = not self._goals
            self._next = now + self._goals[0].duration if self._goals else now

    def _lay_out(self, now: float) -> None:
        limits, here = self.head.limits, self._body.joints(now)
        size = min(CALIBRATION.amplitude, *((high - low) / 2 for low, high in limits.ranges))
        if size < CALIBRATION.least_amplitude:
            self._failure, self.done = "Calibration needs 5° of travel in each joint.", True
            return
        pan, tilt = (
            clamp(q, low + size, high - size) for q, (low, high) in zip(here, limits.ranges)
        )
        for (across, up), pause in zip(_MOVES, _PAUSES):
            goal = pan + across * size, tilt + up * size
            self._goals.append(_Goal(goal, limits.duration(math.dist(goal, here)) + pause))
            here = goal
        self._next = now + self._goals[0].duration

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
        head = self.head.settings
        agreement = head.pan_sign * (-1 if self._mirrored else 1) + handed * head.tilt_sign
        nearness = math.cos(roll - self._roll) + 0.1 * agreement
        return *options[nearness < -0.05], False


def _tidy(roll: float) -> float:
    """An angle from -π to π, and exactly a quarter turn if it is within the measurement's error."""
    square = round(roll / (math.pi / 2)) * math.pi / 2
    return math.remainder(square if abs(roll - square) < math.radians(1.5) else roll, math.tau)
