"""Whether a face is alive, or a picture of one."""

from __future__ import annotations

import math

from lp_attention.core.geometry import clamp

_SURE = 12.0
"""The most evidence either way. An unchanged view counts −1, and a plainly changed one +2."""
_DOUBT = 3.0
"""Evidence that a bad view, or a moment of stillness, may give by chance."""
_WAITS = 0.4, 3.0
"""Seconds between views: in doubt, in which a head sways a little; and once the answer is clear."""


class Life:
    """Adds up how much a face changes from view to view."""

    def __init__(self) -> None:
        self._evidence, self.due = 0.0, -math.inf
        """When to view it again."""

    @property
    def shown(self) -> bool:
        """Whether it has changed as no picture does."""
        return self._evidence > _DOUBT

    @property
    def weight(self) -> float:
        """1, or for a face that has long been unchanged, ever nearer to 0."""
        return float(2 ** min(self._evidence + _DOUBT, 0))

    def add(self, change: float) -> None:
        """Take in a view's change, as a multiple of what a picture would show."""
        step = clamp(_DOUBT * math.log2(change), -1, 2)
        self._evidence = clamp(self._evidence + step, -_SURE, _SURE)

    def take_view(self, time: float, *, moving: bool) -> bool:
        """Whether the view that is due must be measured. Moving about is a change in itself."""
        if moving:
            self.add(math.inf)
        self.due = time + _WAITS[self._evidence > 2 * _DOUBT or self._evidence == -_SURE]
        return not moving
