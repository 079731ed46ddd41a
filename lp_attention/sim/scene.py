"""What stands around the simulated head. The world's origin is where the head's base starts."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.core.geometry import UNMOVED, Pair, Planar, Vector
from lp_attention.detection.learned import FACE_SIZE
from lp_attention.people.view import EYE_LINE
from lp_attention.sim.settings import SimSettings

WALL_COUNT = 4
FILM_RATE = 15.0
_SWAY_RATE = 0.8


class Portrait(NamedTuple):
    """A BGR picture, and its face's box by the centre, in its own pixels."""

    picture: Pixels
    u: float
    v: float
    width: float
    height: float
    eyes: Pair | None = None
    """The point between the eyes, if known."""
    film: tuple[Portrait, ...] = ()
    """The frames of a moving portrait, at `FILM_RATE`."""

    def at(self, time: float) -> Portrait:
        """What is shown at a time. A film plays to and fro."""
        last = len(self.film) - 1
        return (
            self.film[abs((int(time * FILM_RATE) + last) % (2 * last) - last)] if last > 0 else self
        )

    @property
    def to_eyes(self) -> Pair:
        """Metres right and down from the middle of the face to between the eyes."""
        u, v = self.eyes or (self.u, self.v - EYE_LINE * self.height)
        return (u - self.u) * self.metres_per_pixel, (v - self.v) * self.metres_per_pixel

    @property
    def metres_per_pixel(self) -> float:
        """The scale that gives the face its usual size."""
        return FACE_SIZE / math.sqrt(self.width * self.height)


BLANK = Portrait(np.full((12, 10, 3), 180, np.uint8), 5, 6, 8, 10)
"""A stand-in for scenes that are never rendered."""


@dataclass(frozen=True)
class Actor:
    """A portrait on an upright card, which always faces the world's origin."""

    place: Callable[[float], Vector]
    """The middle of the face at a time, in metres."""
    portrait: Portrait = BLANK
    present: Callable[[float], bool] = lambda _: True
    hidden: Callable[[float], bool] = lambda _: False
    """When something is held in front of the face."""
    turned_away: Callable[[float], bool] = lambda _: False
    """When hair is drawn in place of the face."""
    drawn: bool = True
    talking: Callable[[float], bool] | None = None
    """When the microphone hears them, present or not."""
    alive: bool = True
    """False for a poster. Only the oracle is told."""


class Screen(NamedTuple):
    """A moving picture on an upright card. Each portrait's box sets its middle and its scale."""

    place: Vector
    picture: Callable[[float], Portrait]


@dataclass(frozen=True)
class Scene:
    """People, the photos on the far walls, and how the robot drives."""

    actors: Sequence[Actor] = ()
    walls: Sequence[Pixels] = field(default=(), repr=False)
    base: Callable[[float], Planar] = lambda _: UNMOVED
    screens: Sequence[Screen] = ()


def polar(left_deg: float, distance: float, up_deg: float = 0.0) -> Vector:
    """The point at a bearing and a distance from the origin."""
    left, up = math.radians(left_deg), math.radians(up_deg)
    level = distance * math.cos(up)
    return level * math.cos(left), level * math.sin(left), distance * math.sin(up)


def standing(
    left_deg: float, distance: float, up_deg: float = 0.0, *, sway_deg: float = 0.0
) -> Callable[[float], Vector]:
    """The place of someone who stands still, or sways to each side every eight seconds."""
    return lambda time: polar(left_deg + sway_deg * math.sin(_SWAY_RATE * time), distance, up_deg)


def gathering(
    settings: SimSettings, portraits: Sequence[Portrait], walls: Sequence[Pixels]
) -> Scene:
    """People on alternate sides, the first at 1.5 m and the others further out and away."""
    rng, actors = np.random.default_rng(settings.seed), []
    for index in range(settings.people):
        left, distance, up = settings.first_bearing_deg, 1.5, 0.0
        if index:
            spacing = min(40.0, 140 / settings.people)
            side = -1 if (index % 2) == (left > 0) else 1
            left += side * spacing * ((index + 1) // 2) + rng.uniform(-0.1, 0.1) * spacing
            distance, up = rng.uniform(1.7, 2.6), rng.uniform(-6, 9)
        place = standing(left, distance, up, sway_deg=settings.sway_deg * (-1) ** index)
        actors.append(Actor(place, portraits[index % len(portraits)]))
    return Scene(actors, walls, lambda time: (0.0, 0.0, settings.base_turn_rate * time))
