"""Boxes that stand still while their people do. Only pictures use them, never results."""

from __future__ import annotations

import math
from collections.abc import Iterable

from lp_attention.people.face import Face

_SETTLING = 0.3
"""Seconds in which a box follows a change that is no larger than the detector's noise."""
_SHIFT, _GROWTH = 0.2, 0.5
"""A move or a change of size of this share of a box's size is followed at once."""


class SteadyBoxes:
    """Smooths each id's box from frame to frame: the more that it moves, the less."""

    def __init__(self) -> None:
        self._shown: dict[int, Face] = {}
        self._stamp = 0.0

    def update(self, people: Iterable[Face], stamp: float) -> list[Face]:
        """The same people, with the boxes to draw for the frame at `stamp` seconds."""
        least, self._stamp = -math.expm1(-abs(stamp - self._stamp) / _SETTLING), stamp
        self._shown = {new.id: _blend(self._shown.get(new.id, new), new, least) for new in people}
        return list(self._shown.values())


def _blend(old: Face, new: Face, least: float) -> Face:
    size = max(1.0, math.sqrt(new.width * new.height))
    wider, taller = new.width - old.width, new.height - old.height
    right, down = new.x - old.x + wider / 2, new.y - old.y + taller / 2
    moving = min(1.0, least + (math.hypot(right, down) / size / _SHIFT) ** 2)
    growing = min(1.0, least + (math.hypot(wider, taller) / size / _GROWTH) ** 2)
    return new._replace(
        x=old.x + moving * right - growing * wider / 2,
        y=old.y + moving * down - growing * taller / 2,
        width=old.width + growing * wider,
        height=old.height + growing * taller,
    )
