"""Where one face is and how it moves, from noisy sightings."""

from __future__ import annotations

import math
from typing import NamedTuple

from lp_attention.core.geometry import Vector
from lp_attention.people.tuning import FILTER


class Sighting(NamedTuple):
    """A face as one frame shows it, in the world frame."""

    origin: Vector
    direction: Vector
    distance: float
    width: float
    height: float
    """Angles across the box, in radians."""
    blur: float
    """How far off the direction may be because the camera was turning, in radians."""

    @property
    def point(self) -> Vector:
        """The face's position."""
        (ox, oy, oz), (x, y, z), distance = self[:3]
        return ox + x * distance, oy + y * distance, oz + z * distance

    def no_further(self, distance: float) -> Sighting:
        """The same face, brought to `distance` if it is beyond."""
        gain = max(self.distance / distance, 1.0)
        return self._replace(
            distance=self.distance / gain, width=self.width * gain, height=self.height * gain
        )


class MotionFilter:
    """A constant-velocity Kalman filter across the line of sight, and a slow average along it.

    It measures the detector's noise from how innovations differ between sightings, and takes
    innovations that keep one direction as the start of a movement. So it is steady on a still
    face and quick on a moving one.
    """

    def __init__(self, sighting: Sighting, time: float) -> None:
        self.seen = time
        self.travelled = 0.0
        """Face sizes that it has moved."""
        self.moving = False
        self.position, distance = sighting.point, sighting.distance
        self.velocity: Vector = (0.0, 0.0, 0.0)
        self.width, self.height = sighting.width * distance, sighting.height * distance
        self.size = math.sqrt(self.width * self.height)
        """Metres, as are width and height."""
        self._noise, self._updates = FILTER.first_noise, 0
        blur = sighting.blur * distance / self.size
        self._covariance = FILTER.first_noise + blur * blur, 0.0, FILTER.first_speed
        self._trend = self._innovation = self._drift = self._strayed = (0.0, 0.0, 0.0)
        self._lively = time

    @property
    def speed(self) -> float:
        """Metres a second, or 0 while the movement cannot be told from noise."""
        return math.hypot(*self.velocity) if self.moving else 0.0

    @property
    def jitter(self) -> float:
        """The standard deviation of one sighting, in metres."""
        return math.sqrt(self._noise) * self.size

    @property
    def lost(self) -> bool:
        """Whether the last attempt to see it failed."""
        return False

    def at(self, time: float, ahead: float = 0.0) -> Vector:
        """The position at `time`, or as expected `ahead` seconds later. Unseen, it soon stops."""
        if not self.moving:
            return self.position
        span = time - self.seen + ahead
        if span > FILTER.most_coast and (self.lost or span - ahead > FILTER.most_coast):
            span = FILTER.most_coast
        (x, y, z), (vx, vy, vz) = self.position, self.velocity
        (ax, ay, az), bend = self._trend, FILTER.trend * span * (span / 2 + FILTER.velocity_lag)
        return x + vx * span + ax * bend, y + vy * span + ay * bend, z + vz * span + az * bend

    def update(self, sighting: Sighting, time: float, *, independent: bool = True) -> None:
        """Take in a sighting. A template match is not `independent`: it repeats an older error."""
        (ox, oy, oz), (mx, my, mz), measured, width, height, blur = sighting
        gap = max(time - self.seen, 0.0)
        span = min(gap, FILTER.most_coast)
        (x, y, z), (vx, vy, vz), size = self.position, self.velocity, self.size
        x, y, z = x + vx * span - ox, y + vy * span - oy, z + vz * span - oz
        distance = max(math.sqrt(x * x + y * y + z * z), 1e-6)
        x, y, z = x / distance, y / distance, z / distance
        scale = distance / size
        ex, ey, ez = mx - x, my - y, mz - z
        error = ex * scale, ey * scale, ez * scale
        if independent:
            self._measure_noise(error, blur * scale)
        gain, push, surprised = self._weigh(error, gap, blur * scale)

        x, y, z = x + gain * ex, y + gain * ey, z + gain * ez
        # A jump in size is more often a bad box than a leap, unless someone is walking.
        leap = self.moving and abs(measured - distance) > FILTER.range_noise * distance
        blend = min(0.35 + gap + 0.3 * leap, 0.8)
        distance += blend * (measured - distance)
        stretch = distance / max(math.sqrt(x * x + y * y + z * z), 1e-6)
        self.position = ox + x * stretch, oy + y * stretch, oz + z * stretch
        if gap > FILTER.most_coast:
            vx = vy = vz = 0.0
        else:
            push, along = push * distance, vx * x + vy * y + vz * z
            vx, vy = vx - along * x + push * ex, vy - along * y + push * ey
            vz = vz - along * z + push * ez
        if self.moving and not surprised and 0 < gap <= FILTER.most_coast:
            (ax, ay, az), (ux, uy, uz), rate = (
                self._trend,
                self.velocity,
                1 / (FILTER.trend_time + gap),
            )
            ax, ay = ax + (vx - ux - ax * gap) * rate, ay + (vy - uy - ay * gap) * rate
            az += (vz - uz - az * gap) * rate
            share = FILTER.most_trend * size / max(math.hypot(ax, ay, az), FILTER.most_trend * size)
            self._trend = ax * share, ay * share, az * share
        else:
            self._trend = 0.0, 0.0, 0.0
        self.velocity = vx, vy, vz
        self.width += blend * (width * measured - self.width)
        self.height += blend * (height * measured - self.height)
        self.size = math.sqrt(self.width * self.height)

        pace = (vx * vx + vy * vy + vz * vz) / (size * size)
        if self.moving:
            if surprised or pace > FILTER.resting_speed**2 + 1.5 * self._covariance[2]:
                self._lively = time
            self.moving = time - self._lively < FILTER.pause and gap <= FILTER.most_coast
            self.travelled += math.sqrt(pace) * span
            self._strayed = 0.0, 0.0, 0.0
        else:
            # A burst of noise can look like speed, but it does not get anywhere.
            keep, step = math.exp(-2 * gap), gain * scale
            sx, sy, sz = self._strayed
            sx, sy, sz = keep * sx + step * ex, keep * sy + step * ey, keep * sz + step * ez
            self._strayed = sx, sy, sz = (
                sx + vx * span / size,
                sy + vy * span / size,
                sz + vz * span / size,
            )
            steady = (blur * scale) ** 2 < 4 * self._noise
            quick = pace > FILTER.resting_speed**2 + 4 * self._covariance[2]
            if quick and steady and sx * sx + sy * sy + sz * sz > 14 * self._noise:
                self.moving, self._lively = True, time
        self.seen = time

    def _measure_noise(self, error: Vector, blur: float) -> None:
        last, self._innovation, noise = self._innovation, error, self._noise
        self._updates += 1
        if blur * blur < noise and self._updates > 1:
            change = math.dist(error, last) ** 2 / 5
            noise += (min(change, 6 * noise) - noise) / min(self._updates + 1, 40)
            self._noise = max(noise, FILTER.least_noise)

    def _weigh(self, error: Vector, gap: float, blur: float) -> tuple[float, float, bool]:
        """The gains on position and velocity, and whether the face did the unexpected."""
        (ex, ey, ez), (dx, dy, dz), noise = error, self._drift, self._noise + blur * blur
        pp, pv, vv = self._covariance
        gap = min(gap, 2.0)
        agility = FILTER.lively if self.moving else FILTER.calm
        pp += gap * (2 * pv + gap * (vv + agility * gap / 3))
        pv += gap * (vv + agility * gap / 2)
        vv += agility * gap
        dx, dy, dz = (dx + ex) / 2, (dy + ey) / 2, (dz + ez) / 2
        drift = dx * dx + dy * dy + dz * dz
        surprised = drift > 6 * (pp + noise)
        if surprised:
            # Either it stepped aside or it set off: allow for both, until the next sighting tells.
            onset = max(gap, 0.1)
            pp, pv, vv = pp + 2 * drift, pv + drift / onset, vv + 2 * drift / onset**2
            dx = dy = dz = 0.0
        self._drift = dx, dy, dz
        gain, push = pp / (pp + noise), pv / (pp + noise)
        self._covariance = pp * (1 - gain), pv * (1 - gain), vv - push * pv
        return gain, push, surprised
