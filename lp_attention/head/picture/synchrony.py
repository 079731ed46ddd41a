"""Checking the picture's movement against the joints': how late, how far and which way it goes."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.core.geometry import Pair
from lp_attention.head.body import Body
from lp_attention.head.faults import Fault
from lp_attention.head.picture.tuning import PICTURE

OFFSETS = np.arange(-0.6, 1.301, 0.005)
"""The stamp offsets that are tried, in seconds."""


class Synchrony:
    """Fits picture's turn = scale × joints' turn at the frame's time + offset, to recent turns.

    Misfits are absolute, not squared, so that a few wrong shifts do little harm. Nothing is
    concluded from a movement of the picture that the joints do not explain, as in a passing crowd.
    """

    def __init__(self, offset: float, zoom: float = 1.0) -> None:
        self.offset = offset
        """Add this to a frame's time to get the moment of exposure."""
        self.scale: float | None = None
        """The measured focal length, as a multiple of the given one."""
        self.zoom = zoom
        """The multiple to use. A small difference may be the measurement's own, and is ignored."""
        self.reversed: Fault | None = None
        """Set once the picture has moved the wrong way for a joint."""
        self.play = [1.0, 1.0]
        """For each joint, the share of its recent small turns that the picture did not follow."""
        self._evidence = self._news = 0.0
        """Radians that the picture had moved by the last conclusion, and since."""
        self._turns: deque[tuple[Pair, float, Floats]] = deque(maxlen=PICTURE.turns_kept)
        """The picture's, its allowance, and the joints' for each offset."""

    def add(self, turn: Pair, allowance: float, times: Pair, body: Body, now: float) -> None:
        """Take in how far left and up the picture turned between two times, by the given lens.

        `allowance` is how many radians of that may be the scene's own movement.
        """
        if body.turned < times[0] + OFFSETS[0]:
            return
        before, after = (body.bearing(time + self.offset) for time in times)
        moves = [abs(b - a) * self.zoom for a, b in zip(before, after)]
        for joint, (moved, seen) in enumerate(zip(moves, turn)):
            if moved > PICTURE.small_turn and not allowance:
                stayed = abs(seen) < PICTURE.misfit * moved
                self.play[joint] += PICTURE.play_gain * (stayed - self.play[joint])
        if self.scale and max(*moves, *map(abs, turn)) < 2 * PICTURE.small_turn:
            return
        moments = np.add.outer(times, OFFSETS)
        bearing = body.kinematics.camera_bearing(
            (body.pan.sample(moments), body.tilt.sample(moments))  # type: ignore[arg-type]
        )
        pan, tilt, _ = np.broadcast_arrays(*bearing, moments)
        if body.yaw.times:
            pan = pan + body.yaw.sample(moments)
        by_joints = np.array([(pan[1] - pan[0]) * np.cos(tilt[1]), tilt[1] - tilt[0]], np.float32)
        # A frame cannot have been taken after it arrived.
        by_joints[:, moments[1] > now + 0.02] = 0.0
        if np.abs(by_joints).max() >= 1e-3:
            self._turns.append((turn, allowance, by_joints))
            self._news += abs(turn[0]) + abs(turn[1])
            if self._news >= PICTURE.least_news * (self._evidence - PICTURE.wide_turn):
                self._conclude()

    def rescale(self, across: float, down: float) -> None:
        """Correct the turns that were worked out from the whole picture's shift."""
        for index, ((left, up), allowance, by_joints) in enumerate(list(self._turns)):
            if not allowance:
                self._turns[index] = (left * across, up * down), allowance, by_joints

    def _conclude(self) -> None:
        turns, allowances, joints = zip(*self._turns)
        seen, allowance = np.array(turns, np.float32), np.array(allowances, np.float32)[:, None]
        sizes = np.abs(seen)
        # Evidence fades as the picture moves on, so that a lens may be zoomed while it runs.
        later = sizes.sum() - np.cumsum(sizes.sum(axis=1))
        weights = np.exp(-later / PICTURE.fading_turn)
        turned = weights @ (sizes - 0.85 * np.minimum(sizes, allowance))
        self._evidence, self._news = float(turned.sum()), 0.0
        if len(seen) < 3 or (total := turned.sum()) < PICTURE.least_turn:
            return

        def misfit(expected: Floats) -> Floats:
            """By joint, then offset."""
            errors = np.abs(seen[:, :, None] - expected)
            if allowances[-1]:
                errors -= 0.85 * np.minimum(errors, allowance[:, :, None])
            return np.tensordot(weights, errors, 1)

        def scales(by_joints: Floats) -> Floats:
            """By offset: least squares, whichever way each joint turns."""
            along = np.abs(np.tensordot(weights, by_joints * seen[:, :, None], 1)).sum(axis=0)
            moved = np.tensordot(weights, by_joints**2, 1).sum(axis=0)
            return np.clip(along / (moved + 1e-12), *PICTURE.zoom_range)

        index = int(np.abs(OFFSETS - self.offset).argmin())
        now = np.array([each[:, index : index + 1] for each in joints])
        present, scale = misfit(self.zoom * now).sum(), scales(now)
        brisk = sizes.max() > PICTURE.least_turn / 2
        if brisk and misfit(scale * now).sum() < PICTURE.good_misfit * total:
            self.scale = float(scale[0])
        if present < PICTURE.good_misfit * total / 2:
            return

        by_joints = np.array(joints)
        scale = scales(by_joints)
        forward, scaled = misfit(self.zoom * by_joints), misfit(scale * by_joints)
        self._check_signs(np.minimum(forward, scaled), misfit(-scale * by_joints), turned)
        fixed, free = forward.sum(axis=0), scaled.sum(axis=0)
        # Early in a turn, a late picture also passes for a wide lens. Late is the likelier.
        # A zoom that was itself only measured gives way to less proof than the given lens does.
        proof = PICTURE.good_misfit if self.zoom == 1 else PICTURE.misfit
        if brisk and free.min() < min(proof * total, fixed.min() / 2):
            self.scale = float(scale[free.argmin()])
            # Play and lag pass for a wide lens too, and that does less harm than a narrow one.
            wide = self.scale < PICTURE.least_wide and total > PICTURE.wide_turn
            if not (wide or math.log(self.scale) > PICTURE.least_zoom):
                self.zoom = 1.0
            elif abs(math.log(self.scale / self.zoom)) > PICTURE.least_zoom / 2:
                self.zoom = self.scale
            fixed = free
        best = int(fixed.argmin())
        explained = PICTURE.good_misfit if allowances[-1] else PICTURE.misfit
        if fixed[best] < explained * total and fixed[index] > 1.3 * fixed[best] + 0.05 * total:
            self.offset = round(float(OFFSETS[best]), 3)

    def _check_signs(self, forward: Floats, backward: Floats, turned: Floats) -> None:
        either = np.minimum(forward, backward).sum(axis=0)
        best = int(either.argmin())
        for joint, fault in enumerate((Fault.PAN_REVERSED, Fault.TILT_REVERSED)):
            if (
                either[best] < PICTURE.misfit * turned.sum()
                and turned[joint] > PICTURE.least_joint_turn
                and backward[joint, best] < PICTURE.misfit * turned[joint]
                and forward[joint].min() > 0.75 * turned[joint]
            ):
                self.reversed = fault
