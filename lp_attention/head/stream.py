"""The limiter of streamed setpoints, for controllers that jump to whatever they are sent."""

from __future__ import annotations

import math

from lp_attention.core.geometry import Pair, apart
from lp_attention.head.trajectory import AT_REST, Command, Path
from lp_attention.head.tuning import PATH


class Stream:
    """Samples a path. A late setpoint delays the path, and skips none of it."""

    def __init__(self) -> None:
        self.setpoint: Pair | None = None
        """The last one that was sent."""
        self.running = False
        self._sent = -math.inf

    def stalled(self, now: float) -> bool:
        """Whether the stream broke off in a movement for so long that the head has stopped."""
        return self.running and now - self._sent > PATH.stream_stall

    def delay(self, path: Path, speed: float, now: float) -> float:
        """Seconds by which the path must be put off, so that the next step is not too long."""
        assert self.setpoint is not None
        # A head that brakes for a new, lower limit is still above that.
        longest = PATH.stream_period * max(speed, apart(path.at(self._sent).velocity, AT_REST))
        if apart(path.at(now).position, self.setpoint) <= longest:
            return 0.0
        allowed, refused = self._sent, now
        for _ in range(8):
            middle = (allowed + refused) / 2
            if apart(path.at(middle).position, self.setpoint) <= longest:
                allowed = middle
            else:
                refused = middle
        return now - allowed

    def sample(self, path: Path | None, now: float) -> Command | None:
        """The setpoint for now, up to and including the path's end."""
        if path is None or not (self.running or now < path.end):
            self.running = False
            return None
        if self.running and now <= self._sent:
            return None
        self.setpoint, self._sent, self.running = path.at(now).position, now, now < path.end
        return Command([PATH.stream_period], [self.setpoint], [AT_REST])
