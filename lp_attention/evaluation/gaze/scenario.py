"""What a scenario is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from lp_attention.core.geometry import Pair
from lp_attention.head.settings import HeadSettings
from lp_attention.sim.loop import Trace
from lp_attention.sim.scene import Portrait, Scene

ONSET = 1.0
"""When the action starts, in the scenarios that begin with a still moment."""

Cast = Sequence[Portrait]
Figures = dict[str, float]


class Scenario(NamedTuple):
    """A seeded scene, how long it runs and in which mode, and its figures."""

    stage: Callable[[np.random.Generator, Cast], Scene]
    duration: float
    measure: Callable[[Trace], Figures]
    tuned_on: tuple[str, ...] = ()
    """The baseline runs at its best gain for each of these scenarios."""
    camera_delay: float = 0.1
    mode: str = "track"
    rate: float = 30.0
    """Frames a second."""
    cast: Literal["portraits", "films", "figures"] = "portraits"
    """Which of the props are on the cards."""
    tilt_limits: Pair = HeadSettings().tilt_limits
    priorities: tuple[tuple[float, int, float], ...] = ()
    """When which actor is given what priority."""
