"""Where one face is and how it moves, from noisy sightings."""

from __future__ import annotations

import math
from operator import mul
from typing import NamedTuple

from lp_attention.core.geometry import Pose, Vector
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

    def no_further(self, distance: float) -> Sighting:
        """The same face, brought to `distance` if it is beyond."""
        gain = max(self.distance / distance, 1.0)
        return self._replace(
            distance=self.distance / gain, width=self.width * gain, height=self.height * gain
        )

    @property
    def point(self) -> Vector:
        """The face's position."""
        (ox, oy, oz), (x, y, z), distance = self[:3]
        return ox + x * distance, oy + y * distance, oz + z * distance


Estimate = tuple[float, complex, complex, float, float, float]
"""A probability; an offset and a velocity, as left + i·up; and their covariance pp, pv, vv."""

_USUAL_AGILITY = sum(map(mul, FILTER.shares, FILTER.agilities))


class MotionFilter:
    """Across the line of sight, an interacting multiple model filter. Along it, an average.

    A Kalman filter runs for each of standing, walking and darting, and they are weighed by how well
    they predict. So it is steady on a still face, quick on a moving one, and knows its own error.
    Inside, lengths are in face sizes.
    """

    def __init__(self, sighting: Sighting, time: float) -> None:
        self.seen, self.moving = time, False
        self.speed = 0.0
        """Metres a second across the line of sight; 0 while that cannot be told from noise."""
        self.travelled = 0.0
        """The furthest that it has been from its first place, in face sizes."""
        self.position = sighting.point
        self.velocity: Vector = (0.0, 0.0, 0.0)
        self.width, self.height = (side * sighting.distance for side in sighting[3:5])
        self.size = math.sqrt(self.width * self.height)
        """Metres, as are width and height."""
        self._noise, self._agility = FILTER.first_noise**2, FILTER.agilities[1]
        error = self._noise + (sighting.blur * sighting.distance / self.size) ** 2
        self._mean: Estimate = 1.0, 0j, 0j, error, 0.0, FILTER.first_speed**2
        self._models = [(share, *self._mean[1:]) for share in FILTER.shares]
        self._acceleration = self._path = self._innovation = 0j
        self._trend = self._askew = self.velocity
        self._receding, self._sized = 0.0, time
        """The share by which the range grows in a second, and when it was last measured."""

    @property
    def jitter(self) -> float:
        """The standard deviation of one sighting, in metres."""
        return math.sqrt(self._noise) * self.size

    @property
    def darting(self) -> float:
        """The probability that their speed changes from moment to moment."""
        return self._models[-1][0]

    def spread(self, time: float) -> float:
        """The standard deviation of the place that is expected at `time`, in face sizes."""
        (_, _, _, pp, pv, vv), span = self._mean, max(time - self.seen, 0.0)
        agility = self._agility + _USUAL_AGILITY * span / FILTER.switch_time / 4
        return math.sqrt(pp + span * (2 * pv + span * (vv + agility * span / 3)))

    def at(self, time: float, ahead: float = 0.0) -> Vector:
        """The position at `time`, or as expected `ahead` seconds later. Unseen, it soon stops."""
        if not self.moving:
            return self.position
        unseen = time - self.seen
        span = unseen + ahead if unseen < FILTER.most_coast else FILTER.most_coast
        (x, y, z), (vx, vy, vz), (ax, ay, az) = self.position, self.velocity, self._trend
        # The filtered velocity is itself a little old.
        bend = span * (span + FILTER.trend_time) / 2
        return x + vx * span + ax * bend, y + vy * span + ay * bend, z + vz * span + az * bend

    def shown_at(self, time: float) -> Vector:
        """Where the picture shows it. An error in the camera's pose lasts for a moment, and no
        frame of that moment shows the face where it really is."""
        (x, y, z), (ax, ay, az) = place, askew = self.at(time), self._askew
        if not any(askew):
            return place
        left = math.exp(-abs(time - self.seen) / FILTER.askew_time)
        return x + ax * left, y + ay * left, z + az * left

    def carry(self, old: Pose, new: Pose) -> None:
        """Move it from one pose of the camera to another, which has the same origin."""
        before, self.position = self.position, new.place(old.see(self.position))
        # Near things shift more than the far ones that showed the camera's movement.
        error = (math.dist(before, self.position) / self.size / 2) ** 2
        self._mean = (*self._mean[:3], self._mean[3] + error, *self._mean[4:])
        self._models = [(*model[:3], model[3] + error, *model[4:]) for model in self._models]

    def update(self, sighting: Sighting, time: float, *, sized: float) -> None:
        """Take in a sighting. `sized`, from 0 to 1, is how far its size and range are trusted."""
        (ox, oy, oz), (dx, dy, dz), measured, width, height, blur = sighting
        gap, self.seen, size = max(time - self.seen, 0.0), time, self.size
        x, y, z = self.position[0] - ox, self.position[1] - oy, self.position[2] - oz
        distance, level = math.hypot(x, y, z), math.hypot(dx, dy) + 1e-9
        # Unit vectors across the sighting's direction: (lx, ly, 0) to the left, and one upwards.
        lx, ly = -dy / level, dx / level
        ux, uy, uz = -dz * ly, dz * lx, level

        def across(offset: complex) -> Vector:
            left, up = offset.real * size, offset.imag * size
            return left * lx + up * ux, left * ly + up * uy, up * uz

        seen_at = -complex(x * lx + y * ly, x * ux + y * uy + z * uz) / size
        before = self._mean[2]
        doubt = (blur * distance / size) ** 2
        offset = self._weigh(seen_at, gap, self._noise + doubt)
        self._askew = across((seen_at - offset) * doubt / (self._noise + doubt))
        gain = math.exp(self._receding * min(gap, FILTER.most_coast))
        blend = 0.0
        if sized:
            since, self._sized = max(time - self._sized, 0.0), time
            blend, error = (
                sized * min(FILTER.size_gain + since, 1.0),
                math.log(measured / distance / gain),
            )
            gain *= math.exp(blend * error)
            self._receding += (blend * error - self._receding * since / 2) / (
                FILTER.most_coast + since
            )
        x, y, z = across((offset - seen_at) * gain)
        distance *= gain
        self.position = ox + dx * distance + x, oy + dy * distance + y, oz + dz * distance + z
        self.width += blend * (width * measured - self.width)
        self.height += blend * (height * measured - self.height)
        self.size = math.sqrt(self.width * self.height)

        self._path += offset
        self.travelled = max(self.travelled, abs(self._path))
        velocity, self.moving = self._mean[2], self._models[0][0] < FILTER.still_share
        self._acceleration += (velocity - before - self._acceleration * gap) / (
            FILTER.trend_time + gap
        )
        self._acceleration /= max(abs(self._acceleration) / FILTER.most_trend, 1.0)
        self.speed = abs(velocity) * size * self.moving
        x, y, z = across(velocity * self.moving)
        along = self._receding * distance * self.moving
        self.velocity = x + dx * along, y + dy * along, z + dz * along
        self._trend = across(self._acceleration * self._models[1][0])

    def _weigh(self, seen_at: complex, gap: float, noise: float) -> complex:
        """Run each model on an offset from the last position, and give the new position's."""
        switch, span = 1 - math.exp(-gap / FILTER.switch_time), min(gap, FILTER.most_coast)
        _, _, mean_v, mean_pp, mean_pv, mean_vv = self._mean
        models, total = [], 0.0
        for (share, p, v, pp, pv, vv), prior, agility in zip(
            self._models, FILTER.shares, FILTER.agilities
        ):
            # Someone who has just switched to this model starts it from the mean of all.
            share += switch * (prior - share)
            new = switch * prior / (share + 1e-30)
            p, v = p - new * p, v + new * (mean_v - v)
            pp, pv, vv = (
                pp + new * (mean_pp - pp),
                pv + new * (mean_pv - pv),
                vv + new * (mean_vv - vv),
            )
            if not agility:
                v, pp, pv, vv = 0j, pp + FILTER.fidget * gap, 0.0, 0.0
            p += v * span
            pp += gap * (2 * pv + gap * (vv + agility * gap / 3))
            pv += gap * (vv + agility * gap / 2)
            vv += agility * gap
            error, variance = seen_at - p, pp + noise
            # Student's distribution, since one box in ten is far off.
            share /= variance * (1 + abs(error) ** 2 / variance / FILTER.tail) ** (
                1 + FILTER.tail / 2
            )
            gain, push, total = pp / variance, pv / variance, total + share
            models.append(
                (
                    share,
                    p + gain * error,
                    v + push * error,
                    pp - gain * pp,
                    pv - gain * pv,
                    vv - push * pv,
                )
            )
        offset = sum(model[0] * model[1] for model in models) / total
        velocity = sum(model[0] * model[2] for model in models) / total
        mean_pp = mean_pv = mean_vv = self._agility = 0.0
        self._models = []
        for (share, p, v, pp, pv, vv), agility in zip(models, FILTER.agilities):
            share, p, aside = share / total, p - offset, v - velocity
            self._models.append((share, p, v, pp, pv, vv))
            mean_pp += share * (pp + abs(p) ** 2 / 2)
            mean_pv += share * (pv + (p * aside.conjugate()).real / 2)
            mean_vv += share * (vv + abs(aside) ** 2 / 2)
            self._agility += share * agility
        self._mean = 1.0, 0j, velocity, mean_pp, mean_pv, mean_vv
        # Movement changes slowly, so what differs between two innovations is the detector's noise.
        last, self._innovation = self._innovation, seen_at - mean_v * span
        sample = min(abs(self._innovation - last) ** 2 / 4, 4 * self._noise)
        self._noise += FILTER.noise_gain * (sample - self._noise) * (1 - self._models[-1][0])
        self._noise = min(max(self._noise, FILTER.least_noise**2), 2 * FILTER.first_noise**2)
        return offset
