"""A head's controller and servos, written without any of the package, that judges each command.

It runs on true time, whatever the clock of the code under test says.
"""

from bisect import bisect_left

import numpy as np

STARTS = ("measured", "measured at rest", "setpoint", "setpoint at rest")
"""Where a trajectory controller begins a new command."""
PERIOD = 0.02
_S = np.linspace(0, 1, 17)[:, None, None]
_SLACK = 1 + 1e-6


def hermite(p0, v0, p1, v1, span, s):
    """Position, velocity and acceleration of the cubic between two states, in the usual basis."""
    m0, m1, way = v0 * span, v1 * span, p1 - p0
    return (
        p0 + (3 * s**2 - 2 * s**3) * way + (s**3 - 2 * s**2 + s) * m0 + (s**3 - s**2) * m1,
        ((6 * s - 6 * s**2) * way + (3 * s**2 - 4 * s + 1) * m0 + (3 * s**2 - 2 * s) * m1) / span,
        ((6 - 12 * s) * way + (6 * s - 4) * m0 + (6 * s - 2) * m1) / span**2,
    )


class Controller:
    """`broken` lists every limit that a command asked it to exceed."""

    def __init__(self, start="measured", lag=0.08, speed=1.5, acceleration=10.0):
        self.start, self.lag, self.speed, self.acceleration = start, lag, speed, acceleration
        self.low, self.high = np.array([-1.3, -0.6]), np.array([1.3, 0.6])
        self.time, self.broken, self.commands = 0.0, [], 0
        self.position, self.velocity = np.zeros(2), np.zeros(2)
        self.unread, self._doubts = 0.0, []
        """Radians by which a stream may start off the setpoint, since no encoder shows them."""
        self.hold(self.position)

    def hold(self, position):
        """Take a setpoint that is not ours to judge: the driver's own, or another node's."""
        self._plan = np.array([self.time]), np.array([position], float), np.zeros((1, 2))
        self._steps, self._straight = [(-1.0, np.zeros(2))], False

    def restart(self):
        """A driver that starts has its servos at zero."""
        self.position, self.velocity = np.zeros(2), np.zeros(2)
        self.hold(self.position)

    @property
    def time_left(self):
        """Seconds until its setpoint is the last that it was given."""
        return self._plan[0][-1] - self.time

    def setpoint(self):
        """The position and velocity that the servos are asked for."""
        times, places, rates = self._plan
        if self.time >= times[-1]:
            return places[-1], np.zeros(2)
        k = int(np.searchsorted(times, self.time, "right"))
        span, ends = times[k] - times[k - 1], (rates[k - 1], rates[k])
        if self._straight:
            ends = ((places[k] - places[k - 1]) / span,) * 2
        s = (self.time - times[k - 1]) / span
        return hermite(places[k - 1], ends[0], places[k], ends[1], span, s)[:2]

    def advance(self, seconds):
        """The servos follow with a first-order lag, as fast as real ones can."""
        for _ in range(steps := max(round(seconds / 0.01), 1)):
            self.time += (span := seconds / steps)
            wanted = (self.setpoint()[0] - self.position) / (self.lag + span)
            self.velocity = np.minimum(np.maximum(wanted, -6), 6)
            self.position = self.position + self.velocity * span

    def trajectory(self, times, positions, velocities, *, lost=False):
        """Timed points, which it joins with cubics."""
        measured = self.position, self.velocity
        place, rate = measured if self.start.startswith("measured") else self.setpoint()
        times = np.array([0.0, *times])
        places = np.array([place, *positions])
        rates = np.array([rate * (not self.start.endswith("rest")), *velocities])
        spans = np.diff(times)[:, None]
        self._demand("timing", (spans > 0).all() and not rates[-1].any())
        p, v, a = hermite(places[:-1], rates[:-1], places[1:], rates[1:], spans, _S)
        self._check_range(p.reshape(-1, 2), place)
        self._check("speed", np.abs(v).max(), max(self.speed, np.abs(rates[0]).max()))
        self._check("acceleration", np.abs(a).max(), self.acceleration)
        self.commands += 1
        if not lost:
            self._plan, self._straight = (self.time + times, places, rates), False

    def goal(self, position, speeds, *, lost=False):
        """One goal, to which it goes at the given speeds. The acceleration is its own affair."""
        self._check_range(np.array([position]), position=np.zeros(2))
        self._check("speed", max(speeds), self.speed)
        self._demand("a speed of zero", min(speeds) > 0)
        self.commands += 1
        if not lost:
            time = (np.abs(position - self.position) / speeds).max() + 1e-6
            times, places = self.time + np.array([0, time]), np.array([self.position, position])
            self._plan, self._straight = (times, places, np.zeros((2, 2))), True

    def stream(self, position):
        """A setpoint, to which it jumps."""
        last, (then, before) = self._plan[1][-1], self._steps[-1]
        step, span = position - last, self.time - then
        self._check_range(np.array([position]), last)
        if span > 0.11:
            span, before = PERIOD, np.zeros(2)
            self._doubts = [self.unread] * 2
        doubt = self._doubts.pop() if self._doubts else 0.0
        self._check("step", np.abs(step).max() - doubt, self.speed * min(span, PERIOD))
        change = (np.abs(step / span - before).max() - doubt / min(span, 1 / 60)) / span
        self._check("acceleration", change, self.acceleration)
        self.commands += 1
        self.hold(position)
        self._steps = [(self.time, step / span)]

    def _check_range(self, places, position):
        low, high = np.minimum(self.low, position), np.maximum(self.high, position)
        self._check("range", max((low - places).max(), (places - high).max()), 1e-6)

    def _check(self, what, value, limit):
        self._demand(f"{what} {value:.4g} > {limit:.4g}", value <= limit * _SLACK)

    def _demand(self, what, holds):
        if not holds:
            self.broken.append(f"{self.time:.2f} s: {what}")


class HobbyServos:
    """Two cheap servos behind a `Controller`, with the face of the simulator's head. In degrees.

    A servo stops a `dead_band` short of its goal. A `sticky` one does not start until it is that
    far off, and then goes all the way. The camera hangs on it with some `backlash`.
    """

    from_measured = True

    def __init__(
        self, step=0.0, dead_band=0.0, backlash=0.0, sag=0.0, gain=1.0, sticky=False, lag=0.08
    ):
        self._step, self._band, self._play, sag = np.radians([step, dead_band, backlash / 2, sag])
        self._sag, self._gain, self._sticky, self._lag = np.array([0, sag]), gain, sticky, lag
        self._controller, self._aim = Controller(), -self._sag
        self._times, self._past = [0.0], [-self._sag]
        self._shaft = -self._sag

    @property
    def time(self):
        return self._times[-1]

    @property
    def position(self):
        """What encoders would report."""
        return tuple(self._shaft.tolist())

    def move_to(self, position):
        self._controller.hold(position)

    def follow(self, command):
        self._controller.start = "measured" if self.from_measured else "setpoint"
        self._controller.trajectory(*command)

    def advance(self, time):
        controller, span = self._controller, time - self.time
        controller.time = time
        asked = controller.setpoint()[0]
        if self._step:
            asked = np.round(asked / self._step) * self._step
        goal = asked * self._gain - self._sag
        if self._sticky:
            self._aim = np.where(np.abs(goal - self._aim) > self._band, goal, self._aim)
        else:
            self._aim = np.clip(self._shaft, goal - self._band, goal + self._band)
        move = (self._aim - self._shaft) * span / (self._lag + span)
        self._shaft = controller.position = self._shaft + move
        controller.velocity = move / span
        self._times.append(time)
        self._past.append(
            np.clip(self._past[-1], self._shaft - self._play, self._shaft + self._play)
        )

    def at(self, time):
        """Where the camera pointed."""
        k = min(max(bisect_left(self._times, time), 1), len(self._times) - 1)
        if not k:
            return tuple(self._past[0].tolist())
        share = max(time - self._times[k - 1], 0) / (self._times[k] - self._times[k - 1])
        return tuple((self._past[k - 1] * (1 - share) + self._past[k] * share).tolist())
