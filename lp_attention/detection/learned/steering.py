"""Folding a canonical kernel onto a lattice that is turned against the upright picture."""

from __future__ import annotations

import math

import numpy as np

from lp_attention.core.arrays import Floats


def steering(side: int, turn: float, *, mirrored: bool = False) -> Floats:
    """The matrix (side², knots) that turns a canonical kernel into a lattice's own taps.

    The taps of a square kernel lie on a few circles. A canonical kernel has, on each circle, twice
    as many evenly spaced knots as there are taps, and a tap blends the two knots beside the
    direction in which it lies in the upright picture. The lattice's columns advance along the
    angle `turn`, and its rows a quarter turn further, or with `mirrored` a quarter turn back.
    """
    down, across = np.indices((side, side)).reshape(2, -1) - (side - 1) / 2
    angle = np.arctan2(-down if mirrored else down, across) + turn
    squared_radius = across**2 + down**2
    circles = []
    for circle in np.unique(squared_radius):
        on_circle = squared_radius == circle
        knots = 2 * int(on_circle.sum()) if circle else 1
        apart = (
            angle[:, None] * knots / math.tau - np.arange(knots) + knots / 2
        ) % knots - knots / 2
        blend = np.maximum(1 - np.abs(apart), 0) if circle else 1
        circles.append(on_circle[:, None] * blend)
    return np.hstack(circles)
