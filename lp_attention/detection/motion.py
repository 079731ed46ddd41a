"""What changed between two frames, apart from the camera's own movement."""

from __future__ import annotations

import math
from statistics import median

import cv2
import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.retina.grid import SURROUND_SHAPE

_ROWS, _COLUMNS = SURROUND_SHAPE
_STIR, _CHANGE = 5, 16
"""Grey levels: a difference that is more than noise, and one that is worth a look."""
_STILL_SHARE = 0.03
_BLOCKS, _EDGE, _STILL_BLOCKS = (8, 4), 30, 0.3
"""The camera is still if this share of the blocks that have edges of so many grey levels is."""
_MOST_REGIONS = 6
_PROBES = np.array(
    [(_COLUMNS * x, _ROWS * y) for x in (0.2, 0.4, 0.6, 0.8) for y in (0.28, 0.72)], np.float32
)
_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02)

Region = tuple[float, float, float, float]
Motion = tuple[tuple[float, float] | None, list[Region]]


class MotionSensor:
    """Compares each surround with those before. Lengths are shares of the frame's sides.

    While the camera is still, each cell is compared with its value when it last changed, so that
    a slow movement adds up.
    """

    def __init__(self) -> None:
        self._last: Pixels | None = None

    def compare(self, surround: Pixels) -> Motion:
        """The whole picture's shift, if known, and what else changed as x, y, width, height."""
        last, self._last = self._last, surround
        if last is None:
            self._reference = surround.copy()
            return None, []
        difference = cv2.absdiff(surround, last)
        stirred = _stirred(difference)
        shift = _shift(last, surround) if _is_widespread(stirred, surround) else (0.0, 0.0)
        if shift is not None and any(shift):
            moved = np.array([[1, 0, shift[0]], [0, 1, shift[1]]])
            # What has just come into view stays as it is, and so counts as unchanged.
            last = cv2.warpAffine(
                last, moved, (_COLUMNS, _ROWS), surround.copy(), borderMode=cv2.BORDER_TRANSPARENT
            )
            difference = cv2.absdiff(surround, last)
            # Someone near may carry most of the probes along, and yet the room stands still.
            if cv2.countNonZero(_stirred(difference)) >= cv2.countNonZero(stirred):
                shift = 0.0, 0.0
        if shift is not None and (distance := math.hypot(*shift)) <= 0.02:
            changed = _changed(cv2.absdiff(surround, self._reference))
            cv2.copyTo(surround, changed, self._reference)
            return (shift[0] / _COLUMNS, shift[1] / _ROWS), _regions(changed)
        self._reference = surround.copy()
        if shift is None:
            return None, _regions(_changed(difference))
        # Cells are sampled sparsely, so edges flicker as they move.
        edges, allowance = _gradient(surround), min(0.25 + distance, 0.6)
        difference = cv2.addWeighted(difference, 1, edges, -allowance, 0)
        return (shift[0] / _COLUMNS, shift[1] / _ROWS), _regions(_changed(difference))


def _is_widespread(stirred: Pixels, surround: Pixels) -> bool:
    """Whether the camera may have moved. People leave much of the picture's texture unstirred."""
    if cv2.countNonZero(stirred) < _STILL_SHARE * surround.size:
        return False
    edges = cv2.threshold(_gradient(surround), _EDGE, 255, cv2.THRESH_BINARY)[1]
    textured = cv2.resize(edges, _BLOCKS, interpolation=cv2.INTER_AREA).tobytes()
    moved = cv2.resize(stirred, _BLOCKS, interpolation=cv2.INTER_AREA).tobytes()
    levels = [level for level, texture in zip(moved, textured) if texture > 64]
    return sum(level < 8 for level in levels) <= _STILL_BLOCKS * len(levels)


def _gradient(surround: Pixels) -> Pixels:
    return cv2.morphologyEx(surround, cv2.MORPH_GRADIENT, None)  # type: ignore[call-overload]


def _stirred(difference: Pixels) -> Pixels:
    return cv2.threshold(difference, _STIR, 255, cv2.THRESH_BINARY)[1]


def _changed(difference: Pixels) -> Pixels:
    return cv2.threshold(difference, _CHANGE, 1, cv2.THRESH_BINARY)[1]


def _shift(last: Pixels, surround: Pixels) -> tuple[float, float] | None:
    """The shift in cells on which most of the picture agrees."""
    moved, found, _ = cv2.calcOpticalFlowPyrLK(  # type: ignore[call-overload]
        last, surround, _PROBES, None, winSize=(15, 13), maxLevel=1, criteria=_CONVERGED
    )
    flows = [flow for flow, ok in zip((moved - _PROBES).tolist(), found.ravel().tolist()) if ok]
    if len(flows) < 3:
        return None
    middle = median(x for x, _ in flows), median(y for _, y in flows)
    tolerance = 0.3 + 0.2 * math.hypot(*middle)
    agreeing = sum(math.dist(flow, middle) < tolerance for flow in flows)
    return middle if agreeing >= max(3, len(flows) / 2) else None


def _regions(changed: Pixels) -> list[Region]:
    """The largest groups of changed cells. Cells two apart are joined, as a body's edges are."""
    if not cv2.countNonZero(changed):
        return []
    outlines = cv2.findContours(
        cv2.dilate(changed, None),  # type: ignore[call-overload]
        cv2.RETR_EXTERNAL,
        cv2.CHAIN_APPROX_SIMPLE,
    )[0]
    boxes = sorted(map(cv2.boundingRect, outlines), key=lambda box: -box[2] - box[3])
    regions = []
    for left, top, width, height in boxes[:_MOST_REGIONS]:
        x, across = _undilated(left, width, _COLUMNS)
        y, down = _undilated(top, height, _ROWS)
        regions.append((x, y, across, down))
    return regions


def _undilated(start: int, length: int, limit: int) -> tuple[float, float]:
    """The middle and the length, as shares of `limit`, of a span before it grew by a cell."""
    start, stop = start + (start > 0), start + length - (start + length < limit)
    return (start + stop) / 2 / limit, (stop - start) / limit
