"""A head with a late, noisy camera in a room with people. It runs on the caller's clock."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Pixels
from lp_attention.core.geometry import Pair, Planar, Pose
from lp_attention.head.kinematics import Kinematics
from lp_attention.head.settings import CameraPlace, HeadSettings
from lp_attention.retina.camera import Camera
from lp_attention.sim.conversation import Microphone, table_talk
from lp_attention.sim.head import SimulatedHead
from lp_attention.sim.rendering import Card, Renderer, card_axes
from lp_attention.sim.scene import Scene, gathering
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.visitors import plan_stays, visitors

_LONGEST_CATCH_UP = 3.0


class Shot(NamedTuple):
    """A frame that has not been drawn yet: its stamp, when it was really taken, and from where."""

    stamp: float
    taken: float
    pose: Pose
    smear: Pair
    """Pixels by which the picture moved during the exposure."""


class Sighting(NamedTuple):
    """An actor's face in a frame: its box by the centre, and its place in the optical frame."""

    actor: int
    u: float
    v: float
    width: float
    height: float
    x: float
    y: float
    z: float


class Simulator:
    """Time starts at 0. `head` says how the head really is, which gaze may have wrong."""

    def __init__(
        self,
        settings: SimSettings = SimSettings(),  # noqa: B008
        head: HeadSettings = HeadSettings(),  # noqa: B008
        *,
        scene: Scene | None = None,
        camera: Camera | None = None,
        start: Pair | None = None,
    ) -> None:
        self.settings = settings
        self.camera = camera or Camera.from_hfov(
            settings.width, settings.height, settings.hfov_deg, roll=math.radians(settings.roll_deg)
        )
        self.scene = scene or _from_photos(settings)
        self.head = SimulatedHead(settings, head, start)
        self._kinematics = Kinematics(head)
        self._line_of_sight = Kinematics(replace(head, camera=CameraPlace()))
        self._frames = 0
        self.microphone = Microphone(self.scene, settings)

    @property
    def time(self) -> float:
        """Seconds since the start."""
        return self.head.time

    @property
    def odometry(self) -> Planar:
        """The base's x, y and yaw."""
        return self.scene.base(self.time)

    def advance(self, time: float) -> list[Shot]:
        """Run until `time`, and return the frames that arrived on the way, oldest first."""
        self.head.advance(time)
        settings, shots = self.settings, []
        first = max(self._frames, int((time - _LONGEST_CATCH_UP) * settings.rate))
        due = math.floor((self.time - settings.camera_delay) * settings.rate + 1e-6) + 1
        for index in range(first, due):
            taken = index / settings.rate
            pose = self.pose(taken)
            smear = self.shift(self.pose(taken - settings.exposure), pose)
            shots.append(Shot(taken - settings.stamp_offset, taken, pose, smear))
        self._frames = max(self._frames, due)
        return shots

    def pose(self, time: float) -> Pose:
        """The camera in the world, at a moment of the last few seconds."""
        camera, base = self.camera, self.scene.base(time)
        return self._kinematics.pose(self.head.at(time), camera.roll, base, camera.mirrored)

    def shift(self, before: Pose, after: Pose) -> Pair:
        """Pixels by which the far background typically moves from one pose to another."""
        x, y, z = after._replace(origin=(0.0, 0.0, 0.0)).see(before.turn(0.0, 0.0, 1.0))
        across, down = self.camera.mean_focal
        return across * math.atan2(x, z), down * math.atan2(y, z)

    def render(self, shot: Shot) -> Pixels:
        """The frame, in BGR and read-only."""
        time = shot.taken
        cards = [
            Card(
                actor.portrait.at(time),
                actor.place(time),
                actor.hidden(time),
                actor.turned_away(time),
            )
            for actor in self.scene.actors
            if actor.drawn and actor.present(time)
        ]
        cards += [Card(screen.picture(time), screen.place, False) for screen in self.scene.screens]
        return self._renderer.render(shot.pose, cards, shot.smear)

    def truth(self, shot: Shot) -> list[Sighting]:
        """The faces whose centres are in a frame, less those that are hidden."""
        camera, sightings = self.camera, []
        for index, actor in enumerate(self.scene.actors):
            if not actor.present(shot.taken) or actor.hidden(shot.taken):
                continue
            place, portrait = actor.place(shot.taken), actor.portrait
            point = shot.pose.see(place)
            steps = np.vstack([np.zeros(3), card_axes(place)[:2] @ shot.pose.matrix * 1e-3])
            (u, v), right, below = camera.pixels(steps + point).tolist()
            if 0 < u < camera.width and 0 < v < camera.height:
                scale = 1e3 * portrait.metres_per_pixel
                width = math.dist(right, (u, v)) * scale * portrait.width
                height = math.dist(below, (u, v)) * scale * portrait.height
                if abs(math.sin(camera.roll)) > 0.71:
                    width, height = height, width
                sightings.append(Sighting(index, u, v, width, height, *point))
        return sightings

    def offsets(self) -> list[Pair]:
        """Radians right of and below the head's line of sight at which each actor's eyes are."""
        camera, joints, offsets = self.camera, self.head.at(self.time), []
        pose = self._line_of_sight.pose(joints, camera.roll, self.odometry, camera.mirrored)
        for actor in self.scene.actors:
            (x, y, z), (right, down) = actor.place(self.time), actor.portrait.to_eyes
            right /= max(math.hypot(x, y), 1e-9)
            x, y, z = pose.see((x + right * y, y - right * x, z - down))
            aside = max(math.hypot(x, y), 1e-12)
            offsets.append((x / aside * math.atan2(aside, z), y / aside * math.atan2(aside, z)))
        return offsets

    def errors(self) -> list[float]:
        """Radians from the head's line of sight to each actor's eyes, now."""
        return [math.hypot(*offset) for offset in self.offsets()]

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self.camera, self.scene.walls, self.settings.noise, self.settings.seed)


def _from_photos(settings: SimSettings) -> Scene:
    from lp_attention.sim.photos import load_portraits, load_walls

    portraits = load_portraits(
        settings.photos, 4 if settings.talk_time else settings.people, settings.seed
    )
    walls = load_walls(settings.rooms, settings.seed)
    if settings.talk_time and portraits:
        rng = np.random.default_rng(settings.seed)
        return replace(table_talk(rng, portraits, settings.talk_time), walls=walls)
    if settings.visit_time and portraits:
        stays = plan_stays(
            np.random.default_rng(settings.seed), settings.people, settings.visit_time
        )
        return Scene(visitors(stays, portraits), walls)
    return gathering(settings, portraits, walls)
