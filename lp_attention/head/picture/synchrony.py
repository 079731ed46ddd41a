"""Checking the picture's movement against the joints': how late it is, and which way it goes."""

from __future__ import annotations

import math

import numpy as np

from lp_attention.core.geometry import Pair
from lp_attention.head.body import Body
from lp_attention.head.faults import Fault
from lp_attention.head.picture.tuning import PICTURE

OFFSETS = np.arange(-0.6, 1.301, 0.005)
"""The stamp offsets that are tried, in seconds."""


class Synchrony:
    """For each offset, how well the joints at the shifted times explain the picture's shifts.

    Misfits are absolute, not squared, so that a few wrong shifts do little harm. Nothing is
    concluded from a movement of the picture that the joints do not explain, as in a passing crowd.
    """

    def __init__(self, offset: float) -> None:
        self.offset = offset
        """Add this to a frame's time to get the moment of exposure."""
        self.reversed: Fault | None = None
        """Set once the picture has moved the wrong way for a joint."""
        self._misfit = np.zeros((2, 2, len(OFFSETS)))
        """By sign, then joint, then offset."""
        self._turned = np.zeros(2)
        self._frames = 0

    def add(self, turn: Pair, allowance: float, times: Pair, body: Body, now: float) -> None:
        """Take in how far left and up the picture says that the camera turned between two times.

        `allowance` is how many radians of that may be the scene's own movement.
        """
        if body.turned < times[0] + OFFSETS[0]:
            return
        moments = np.add.outer(times, OFFSETS)
        bearing = body.kinematics.camera_bearing(
            (body.pan.sample(moments), body.tilt.sample(moments))  # type: ignore[arg-type]
        )
        pan, tilt, _ = np.broadcast_arrays(*bearing, moments)
        if body.yaw.times:
            pan = pan + body.yaw.sample(moments)
        by_joints = np.array([(pan[1] - pan[0]) * np.cos(tilt[1]), tilt[1] - tilt[0]])
        # A frame cannot have been taken after it arrived.
        possible = moments[1] <= now + 0.02
        most = float(np.abs(by_joints[:, possible]).max(initial=0.0))
        if most < 1e-3:
            return
        by_joints[:, ~possible] = 0.0
        seen = np.array(turn)[:, None]
        fading = math.exp(-max(math.hypot(*turn), 0.002) / PICTURE.fading_turn)
        misfit, turned = np.abs([seen - by_joints, seen + by_joints]), np.abs(turn)
        self._misfit = self._misfit * fading + misfit - 0.85 * np.minimum(misfit, allowance)
        self._turned = self._turned * fading + turned - 0.85 * np.minimum(turned, allowance)
        self._frames += 1
        if self._frames >= 3 and self._turned.sum() > PICTURE.least_turn:
            self._conclude(PICTURE.misfit_by_face if allowance else PICTURE.misfit)

    def _conclude(self, explained: float) -> None:
        either = self._misfit.min(axis=0).sum(axis=0)
        best = int(either.argmin())
        if either[best] > PICTURE.misfit * self._turned.sum():
            return
        forward = self._misfit[0].sum(axis=0)
        for joint, fault in enumerate((Fault.PAN_REVERSED, Fault.TILT_REVERSED)):
            turned = self._turned[joint]
            if (
                turned > PICTURE.least_turn
                and self._misfit[1, joint, best] < PICTURE.misfit * turned
                and self._misfit[0, joint].min() > 0.75 * turned
            ):
                self.reversed = fault
        best = int(forward.argmin())
        present = float(np.interp(self.offset, OFFSETS, forward))
        total = self._turned.sum()
        if forward[best] < explained * total and present > 1.3 * forward[best] + 0.05 * total:
            self.offset = round(float(OFFSETS[best]), 3)
