"""One face over time: where it is, how it moves, and whether it is still there."""

from __future__ import annotations

import math
from typing import NamedTuple

from lp_attention.core.geometry import Vector
from lp_attention.detection.candidates import Eyes
from lp_attention.people.evidence import Evidence

# Lengths are in face sizes, so one tuning serves every range and lens.
_FIRST_NOISE, _LEAST_NOISE = 0.04**2, 0.012**2
_FIRST_SPEED = 1.0**2
_CALM, _LIVELY = 0.03, 1.3
_MOST_COAST = 0.6
_RESTING_SPEED, _MOST_TREND = 0.25, 2.5
_TREND, _TREND_TIME, _VELOCITY_LAG = 0.8, 0.45, 0.1
"""The share of the recent acceleration that is expected to go on, and two time constants."""


class Sighting(NamedTuple):
    """A face as one frame shows it, in the still frame."""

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


class Track:
    """A constant-velocity Kalman filter across the line of sight, and a slow average along it.

    It measures the detector's noise from how innovations differ between looks, and takes
    innovations that keep one direction as the start of a movement. So it is steady on a still
    face and quick on a moving one.
    """

    def __init__(self, tag: int, sighting: Sighting, time: float) -> None:
        self.tag = tag
        self.id = 0
        """0 until the face is first confirmed."""
        self.evidence = Evidence()
        self.score = 0.0
        """The evidence's score when the face was last seen and confirmed."""
        self.sure = False
        """Whether it has ever scored or moved as no pattern on a wall does."""
        self.travelled = 0.0
        """Face sizes that it has moved."""
        self.born = self.seen = self.checked = time
        self.appeared = time
        """When it was first seen, or came back after being hidden."""
        self.misses = 0
        """Looks in a row that did not find it."""
        self.absent = 0.0
        """Seconds for which it should have been visible and was not found."""
        self.in_view = True
        """Whether it was seen since it was last out of the frame."""
        self.moving = False
        self.eyes: Eyes | None = None
        """Offsets from the box's centre, in box sizes."""
        self.eyes_seen = -math.inf
        self.to_eyes: Vector = (0.0, 0.0, 0.0)
        """From the middle of the face to the point between the eyes."""
        self.position, distance = sighting.point, sighting.distance
        self.velocity: Vector = (0.0, 0.0, 0.0)
        self.width, self.height = sighting.width * distance, sighting.height * distance
        self.size = math.sqrt(self.width * self.height)
        """Metres, as are width and height."""
        self._noise, self._updates = _FIRST_NOISE, 0
        blur = sighting.blur * distance / self.size
        self._covariance = _FIRST_NOISE + blur * blur, 0.0, _FIRST_SPEED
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

    def at(self, time: float, ahead: float = 0.0) -> Vector:
        """The position at `time`, or as expected `ahead` seconds later. Unseen, it soon stops."""
        if not self.moving:
            return self.position
        span = time - self.seen + ahead
        if span > _MOST_COAST and (self.misses or not self.in_view or span - ahead > _MOST_COAST):
            span = _MOST_COAST
        (x, y, z), (vx, vy, vz) = self.position, self.velocity
        (ax, ay, az), bend = self._trend, _TREND * span * (span / 2 + _VELOCITY_LAG)
        return x + vx * span + ax * bend, y + vy * span + ay * bend, z + vz * span + az * bend

    def update(self, sighting: Sighting, time: float) -> None:
        """Take in a sighting."""
        (ox, oy, oz), (mx, my, mz), measured, width, height, blur = sighting
        gap = max(time - self.seen, 0.0)
        span = min(gap, _MOST_COAST)
        (x, y, z), (vx, vy, vz), size = self.position, self.velocity, self.size
        x, y, z = x + vx * span - ox, y + vy * span - oy, z + vz * span - oz
        distance = max(math.sqrt(x * x + y * y + z * z), 1e-6)
        x, y, z = x / distance, y / distance, z / distance
        scale = distance / size
        ex, ey, ez = mx - x, my - y, mz - z
        gain, push, surprised = self._weigh((ex * scale, ey * scale, ez * scale), gap, blur * scale)

        x, y, z = x + gain * ex, y + gain * ey, z + gain * ez
        # A jump in size is more often a bad box than a leap, so range is trusted less.
        blend = min(0.35 + gap, 0.8)
        distance += blend * (measured - distance)
        stretch = distance / max(math.sqrt(x * x + y * y + z * z), 1e-6)
        self.position = ox + x * stretch, oy + y * stretch, oz + z * stretch
        if gap > _MOST_COAST:
            vx = vy = vz = 0.0
        else:
            push, along = push * distance, vx * x + vy * y + vz * z
            vx, vy = vx - along * x + push * ex, vy - along * y + push * ey
            vz = vz - along * z + push * ez
        if self.moving and not surprised and 0 < gap <= _MOST_COAST:
            (ax, ay, az), (ux, uy, uz), rate = self._trend, self.velocity, 1 / (_TREND_TIME + gap)
            ax, ay = ax + (vx - ux - ax * gap) * rate, ay + (vy - uy - ay * gap) * rate
            az += (vz - uz - az * gap) * rate
            share = _MOST_TREND * size / max(math.hypot(ax, ay, az), _MOST_TREND * size)
            self._trend = ax * share, ay * share, az * share
        else:
            self._trend = 0.0, 0.0, 0.0
        self.velocity = vx, vy, vz
        self.width += blend * (width * measured - self.width)
        self.height += blend * (height * measured - self.height)
        self.size = math.sqrt(self.width * self.height)

        pace = (vx * vx + vy * vy + vz * vz) / (size * size)
        if self.moving:
            if surprised or pace > _RESTING_SPEED**2 + 1.5 * self._covariance[2]:
                self._lively = time
            self.moving = time - self._lively < 0.5 and gap <= _MOST_COAST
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
            quick = pace > _RESTING_SPEED**2 + 4 * self._covariance[2]
            if quick and steady and sx * sx + sy * sy + sz * sz > 14 * self._noise:
                self.moving, self._lively = True, time
        self.seen = time

    def _weigh(self, error: Vector, gap: float, blur: float) -> tuple[float, float, bool]:
        """The gains on position and velocity, and whether the face did the unexpected."""
        ex, ey, ez = error
        (lx, ly, lz), (dx, dy, dz) = self._innovation, self._drift
        self._innovation = error
        self._updates += 1
        noise = self._noise
        if blur * blur < noise and self._updates > 1:
            change = ((ex - lx) ** 2 + (ey - ly) ** 2 + (ez - lz) ** 2) / 5
            noise += (min(change, 6 * noise) - noise) / min(self._updates + 1, 40)
            self._noise = noise = max(noise, _LEAST_NOISE)
        noise += blur * blur

        pp, pv, vv = self._covariance
        gap = min(gap, 2.0)
        agility = _LIVELY if self.moving else _CALM
        pp += gap * (2 * pv + gap * (vv + agility * gap / 3))
        pv += gap * (vv + agility * gap / 2)
        vv += agility * gap
        dx, dy, dz = (dx + ex) / 2, (dy + ey) / 2, (dz + ez) / 2
        drift = dx * dx + dy * dy + dz * dz
        surprised = drift > 6 * (pp + noise)
        if surprised:
            # Either it stepped aside or it set off: allow for both, until the next look tells.
            onset = max(gap, 0.1)
            pp, pv, vv = pp + 2 * drift, pv + drift / onset, vv + 2 * drift / onset**2
            dx = dy = dz = 0.0
        self._drift = dx, dy, dz
        gain, push = pp / (pp + noise), pv / (pp + noise)
        self._covariance = pp * (1 - gain), pv * (1 - gain), vv - push * pv
        return gain, push, surprised
