"""Drawing a scene through any lens, in a few milliseconds.

Where each pixel comes from is worked out on a coarse mesh of rays and interpolated. The walls are
at infinity and are drawn at half size, since their photos hold no more detail than that.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.geometry import Pair, Pose, Vector
from lp_attention.retina.camera import Camera
from lp_attention.sim.scene import WALL_COUNT, Portrait

_MESH = 16
_WALL_HEIGHT = math.radians(76)
_PLAIN, _SCREEN = (150, 155, 160), (95, 110, 120)
_NOISE_FRAMES = 4
_NOWHERE = -1e4


class Card(NamedTuple):
    """A portrait at a place."""

    portrait: Portrait
    place: Vector
    hidden: bool
    turned_away: bool = False


def card_axes(place: Vector) -> Floats:
    """Rows: the card's right, its down, and its normal, which points away from the origin."""
    level = max(math.hypot(*place[:2]), 1e-9)
    x, y = place[0] / level, place[1] / level
    return np.array([[y, -x, 0.0], [0.0, 0.0, -1.0], [x, y, 0.0]])


class Renderer:
    """Frames of one room. While nothing moves, a few noisy frames are handed out in turn."""

    def __init__(self, camera: Camera, walls: Sequence[Pixels], noise: float, seed: int) -> None:
        self._camera = camera
        # Resizing puts a mesh point in the middle of its block, so one more is needed all round.
        u, v = (
            (np.arange(-1, math.ceil(side / _MESH) + 1) + 0.5) * _MESH
            for side in (camera.width, camera.height)
        )
        pixels = np.dstack(np.meshgrid(u, v))
        self._rays = camera.rays(pixels).reshape(len(v), len(u), 3).astype(np.float32)
        self._per_radian = min(camera.fx / 2, 600.0)
        self._panorama = _panorama(walls, self._per_radian)
        rng, shape = np.random.default_rng(seed), (camera.height + 16, camera.width, 3)
        spread = round(noise * math.sqrt(3) + 0.25)
        self._grain = rng.integers(0, 2 * spread + 1, shape, np.uint8)
        self._walls: tuple[tuple[float, ...], Pixels] | None = None
        self._shown: object = None
        self._clean = self._panorama
        self._frames: dict[int, Pixels] = {}
        self._shrunk: dict[tuple[int, int, bool, bool], Pixels] = {}
        self._count = 0

    def render(self, pose: Pose, cards: Sequence[Card], smear: Pair) -> Pixels:
        """A read-only BGR frame. `smear` is how many pixels the picture moves while exposed."""
        blur = tuple(2 * round(min(abs(length), 64) / 2) + 1 for length in smear)
        # A tenth of a pixel is no movement: a servo creeps for long after it has arrived.
        rotation = tuple(round(value, 4) for value in pose.rotation)
        origin = tuple(round(value, 4) for value in pose.origin)
        shown = rotation, origin, [(id(c.portrait), *c[1:]) for c in cards], blur
        if shown != self._shown:
            if self._walls is None or self._walls[0] != rotation:
                self._walls = rotation, self._draw_walls(pose)
            clean = self._walls[1].copy()
            for card in sorted(cards, key=lambda card: -math.dist(card.place, pose.origin)):
                self._draw_card(clean, pose, card)
            self._clean = clean if blur == (1, 1) else cv2.blur(clean, blur)
            self._shown, self._frames = shown, {}
        self._count = turn = (self._count + 1) % _NOISE_FRAMES
        if turn not in self._frames:
            frame = cv2.add(self._clean, self._grain[5 * turn :][: self._camera.height])
            frame.flags.writeable = False
            self._frames[turn] = frame
        return self._frames[turn]

    def _draw_walls(self, pose: Pose) -> Pixels:
        x, y, z = cv2.split(cv2.transform(self._rays, pose.matrix))
        ahead = math.atan2(pose.rotation[5], pose.rotation[2])
        cos, sin = math.cos(ahead), math.sin(ahead)
        left = ahead + np.arctan2(y * cos - x * sin, x * cos + y * sin)
        height, width = self._panorama.shape[:2]
        # The panorama goes round twice, so that no view straddles its ends.
        column = (math.tau - left) * (width / 2 / math.tau)
        row = height / 2 - np.arcsin(np.clip(z, -1, 1)) * self._per_radian
        source = _refine(cv2.merge([column, row]), _MESH // 2)
        half = cv2.remap(self._panorama, source, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        whole = cv2.resize(half, None, fx=2, fy=2)
        return whole[: self._camera.height, : self._camera.width]

    def _draw_card(self, frame: Pixels, pose: Pose, card: Card) -> None:
        portrait, axes = card.portrait, card_axes(card.place)
        scale, (rows, columns) = portrait.metres_per_pixel, portrait.picture.shape[:2]
        outline = np.array([(x, y) for x in (0, columns / 2, columns) for y in (0, rows / 2, rows)])
        offset = np.subtract(card.place, pose.origin)
        points = (outline - (portrait.u, portrait.v)) * scale @ axes[:2] + offset
        pixels = self._camera.pixels(points @ pose.matrix)
        pixels = pixels[np.isfinite(pixels[:, 0])]
        if not len(pixels):
            return
        size = np.array(frame.shape[1::-1])
        left, top = (np.clip(pixels.min(axis=0) - 4, 0, size) // _MESH).astype(int)
        right, bottom = np.ceil(np.clip(pixels.max(axis=0) + 4, 0, size) / _MESH).astype(int)
        if right <= left or bottom <= top:
            return
        rays = cv2.transform(self._rays[top : bottom + 2, left : right + 2], axes @ pose.matrix)
        across, down, depth = axes @ offset
        facing = rays[..., 2:] * depth > 1e-3
        hit = rays[..., :2] * (depth / np.where(facing, rays[..., 2:], 1)) - (across, down)
        picture = self._picture(card, self._camera.fx * scale / float(np.linalg.norm(offset)))
        shrink = picture.shape[1] / columns, picture.shape[0] / rows
        mesh = np.where(facing, (hit / scale + (portrait.u, portrait.v)) * shrink - 0.5, _NOWHERE)
        window = frame[top * _MESH : bottom * _MESH, left * _MESH : right * _MESH]
        source = _refine(mesh.astype(np.float32), _MESH)[: window.shape[0], : window.shape[1]]
        cv2.remap(picture, source, None, cv2.INTER_LINEAR, window, cv2.BORDER_TRANSPARENT)  # type: ignore[call-overload]

    def _picture(self, card: Card, zoom: float) -> Pixels:
        """The card's picture, shrunk to about the size at which it is seen."""
        portrait, level = card.portrait, max(0, int(-2 * math.log2(zoom)))
        key = id(portrait), level, card.hidden, card.turned_away
        if key not in self._shrunk:
            picture, u, v, width, height = portrait[:5]
            if card.turned_away:
                picture = _back_of_head(portrait)
            if card.hidden:
                corners = ((int(u - width), int(v - height)), (int(u + width), int(v + height)))
                picture = cv2.rectangle(picture.copy(), *corners, _SCREEN, cv2.FILLED)
            size = [max(2, round(side / 2 ** (level / 2))) for side in picture.shape[1::-1]]
            self._shrunk[key] = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        return self._shrunk[key]


def _back_of_head(portrait: Portrait) -> Pixels:
    """The picture with strands of the person's own hair colour over the face."""
    picture, u, v, width, height = portrait[:5]
    crown = cv2.getRectSubPix(picture, (max(round(width / 3), 1), 3), (u, v - 0.6 * height))
    strands = np.random.default_rng(0).uniform(0.7, 1.2, (6, 60, 1)) * np.mean(crown, axis=(0, 1))
    hair = cv2.resize(strands, picture.shape[1::-1]).clip(0, 255).astype(np.uint8)
    oval = np.zeros(picture.shape[:2], np.uint8)
    cv2.ellipse(oval, ((u, v - 0.1 * height), (1.2 * width, 1.3 * height), 0), (1,), cv2.FILLED)
    return np.where(oval[..., None] > 0, hair, picture)


def _refine(mesh: Floats, factor: int) -> Floats:
    """A value for every pixel from a mesh that has a spare point on each side."""
    return cv2.resize(mesh, None, fx=factor, fy=factor)[factor:-factor, factor:-factor]


def _panorama(walls: Sequence[Pixels], per_radian: float) -> Pixels:
    """The walls side by side, twice round, with a plain floor and ceiling."""
    size = round(math.tau / WALL_COUNT * per_radian), round(_WALL_HEIGHT * per_radian)
    walls = walls or [np.full((2, 2, 3), _PLAIN, np.uint8)]
    fitted = [
        cv2.resize(
            wall, size, interpolation=cv2.INTER_AREA if len(wall) > size[1] else cv2.INTER_CUBIC
        )
        for wall in (walls[index % len(walls)] for index in range(WALL_COUNT))
    ]
    panorama = np.roll(np.hstack(fitted * 2), -size[0] // 2, axis=1)
    panorama[0] = panorama[-1] = _PLAIN
    return panorama
