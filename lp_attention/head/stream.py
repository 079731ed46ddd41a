"""Sampling a path, for controllers that jump to whatever setpoint they are sent."""

from __future__ import annotations

from collections.abc import Callable

from lp_attention.core.geometry import Pair
from lp_attention.head.trajectory import Path


def progress(
    path: Path, since: float, until: float, last: Pair, allowed: Callable[[Pair], Pair]
) -> float:
    """The latest time of the path whose setpoint is not too long a step from the `last`.

    A late setpoint thus delays the path, and skips none of it.
    """

    def is_too_far(time: float) -> bool:
        wish = path.at(time).position
        return any(abs(w - p) > abs(a - p) + 1e-12 for w, a, p in zip(wish, allowed(wish), last))

    if not is_too_far(until):
        return until
    for _ in range(10):
        middle = (since + until) / 2
        since, until = (since, middle) if is_too_far(middle) else (middle, until)
    return since
