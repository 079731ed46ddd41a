"""The camera model: pixels to directions and back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.core.errors import InputError

LENS_MODELS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
"""Distortion models, with the numbers of coefficients that each takes."""
MAX_PIXELS = 64_000_000
_TILES = 64
_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-6)

Point = tuple[float, float, float]
Axes = tuple[float, float, float, float]
"""A 2×2 matrix, row by row."""


@dataclass(frozen=True)
class Camera:
    """A calibrated camera.

    Pixel coordinates start at the frame's top-left corner, so the first pixel's middle is
    (0.5, 0.5): add 0.5 to the centre that a CameraInfo gives. Directions are in the optical
    frame: x right, y down, z forward. `roll` is the angle by which upright things appear turned
    clockwise in the picture, in radians. In a `mirrored` picture, x points to the camera's left.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    lens: str = "plumb_bob"
    distortion: tuple[float, ...] = ()
    roll: float = 0.0
    mirrored: bool = False

    def __post_init__(self) -> None:
        check_frame_size(self.width, self.height)
        numbers = (self.fx, self.fy, self.cx, self.cy, self.roll, *self.distortion)
        if not all(map(math.isfinite, numbers)) or min(self.fx, self.fy) <= 0:
            raise InputError("The calibration needs finite numbers and positive focal lengths.")
        if any(self.distortion) and len(self.distortion) not in LENS_MODELS.get(self.lens, ()):
            raise InputError(
                f"Distortion model {self.lens!r} with {len(self.distortion)} coefficients is not "
                f"supported. Use one of {', '.join(LENS_MODELS)}."
            )
        if any(self.distortion[12:]):
            raise InputError(
                "A tilted sensor (distortion coefficients 13 and 14) is not supported."
            )

    @classmethod
    def from_hfov(
        cls, width: int, height: int, hfov_deg: float, *, roll: float = 0.0, mirrored: bool = False
    ) -> Camera:
        """A pinhole camera with the given angle across the frame's width."""
        focal = width / 2 / math.tan(math.radians(hfov_deg) / 2)
        return cls(width, height, focal, focal, width / 2, height / 2, roll=roll, mirrored=mirrored)

    @property
    def true_roll(self) -> float:
        """The roll that the picture would have without its mirror."""
        return -self.roll if self.mirrored else self.roll

    @cached_property
    def distorted(self) -> bool:
        """Whether the lens differs from a pinhole."""
        return self.lens == "equidistant" or any(self.distortion)

    @cached_property
    def mean_focal(self) -> tuple[float, float]:
        """Pixels a radian across and down, typical of the whole frame: halfway to its edge."""
        u, v = self.cx + self.width / 4, self.cy + self.height / 4
        pixels = [(u, self.cy), (u - 1, self.cy), (self.cx, v), (self.cx, v - 1)]
        a, b, c, d = self.rays(np.array(pixels))
        return 1 / max(math.dist(a, b), 0.1 / self.fx), 1 / max(math.dist(c, d), 0.1 / self.fy)

    def rays(self, pixels: Floats) -> Floats:
        """Unit directions (N, 3) of pixels (N, 2)."""
        plane = (np.asarray(pixels, float).reshape(-1, 2) - self._centre) / self._focal
        if self.lens == "equidistant":
            radius = np.maximum(np.hypot(plane[:, 0], plane[:, 1]), 1e-12)
            angle = np.interp(radius, *self._curve[::-1])
            return np.column_stack([plane * (np.sin(angle) / radius)[:, None], np.cos(angle)])
        if self.distorted and len(plane):
            plane = self._undistort(plane)
        rays = np.ones((len(plane), 3))
        rays[:, :2] = plane
        rays /= np.sqrt(np.einsum("ij,ij->i", rays, rays))[:, None]
        return rays

    def pixels(self, directions: Floats) -> Floats:
        """Pixels (N, 2) of directions (N, 3) of any length; NaN where the lens shows nothing."""
        x, y, z = np.asarray(directions, float).reshape(-1, 3).T
        aside = np.hypot(x, y) + 1e-12
        angle = np.arctan2(aside, z)
        unseen = np.where(angle < self._widest, 0, np.nan)
        return np.column_stack(self._image(x, y, z + unseen, (angle + unseen) / aside))

    def project(self, x: float, y: float, z: float) -> tuple[float, float, float]:
        """One point's pixel, and how many pixels a metre across it covers; NaN if it has none."""
        aside = math.sqrt(x * x + y * y) + 1e-12
        if not self.distorted and z > 1e-3 * aside:
            u, v = self.cx + self.fx * x / z, self.cy + self.fy * y / z
        elif (angle := math.atan2(aside, z)) < self._widest:
            u, v = self._image(x, y, z, angle / aside)
        else:
            return math.nan, math.nan, math.nan
        return u, v, self._magnification(u, v) / math.sqrt(aside * aside + z * z)

    def locate(self, squares: Sequence[Sequence[float]], metres: float) -> list[Point]:
        """The positions of objects `metres` across that are seen as u, v, size."""
        if self.distorted:
            rays = self.rays(np.array([square[:2] for square in squares])).tolist()
        else:
            # For a frame's few candidates this takes a fifth of numpy's time.
            rays = [((u - self.cx) / self.fx, (v - self.cy) / self.fy, 1.0) for u, v, _ in squares]
        positions = []
        for (u, v, size), (x, y, z) in zip(squares, rays):
            gain = metres * self._magnification(u, v) / size / math.sqrt(x * x + y * y + z * z)
            positions.append((x * gain, y * gain, z * gain))
        return positions

    def upright(self, u: float, v: float) -> Axes:
        """The map from an upright, undistorted patch at a pixel to offsets in the frame.

        It keeps areas, so that a size in pixels means the same on both sides.
        """
        if self.distorted:
            a, b, c, d, _ = self._local(u, v)
            return a, b, c, d
        return self._rolled

    @cached_property
    def _rolled(self) -> Axes:
        cos, sin = math.cos(self.roll), math.sin(self.roll)
        return cos, -sin, sin, cos

    def _magnification(self, u: float, v: float) -> float:
        """Pixels a radian, as the geometric mean over directions."""
        if self.distorted:
            return self._local(u, v)[4]
        # A pinhole stretches by 1/cos² away from the axis, and by 1/cos around it.
        x, y = (u - self.cx) / self.fx, (v - self.cy) / self.fy
        secant_squared = 1 + x * x + y * y
        return math.sqrt(self.fx * self.fy * secant_squared * math.sqrt(secant_squared))

    def _local(self, u: float, v: float) -> list[float]:
        row = min(max(int(v * _TILES / self.height), 0), _TILES - 1)
        column = min(max(int(u * _TILES / self.width), 0), _TILES - 1)
        return self._tiles[row, column].tolist()

    @cached_property
    def _tiles(self) -> Floats:
        """The upright axes and the magnification in the middle of each tile of the frame."""
        middles = (np.indices((_TILES, _TILES))[::-1].reshape(2, -1).T + 0.5) / _TILES
        rays = self.rays(middles * (self.width, self.height))
        cos, sin = math.cos(self.roll), math.sin(self.roll)
        right = np.cross((-sin, cos, 0), rays)
        right /= np.linalg.norm(right, axis=1, keepdims=True)
        (a, c), (b, d) = (
            (self.pixels(rays + 1e-3 * step) - self.pixels(rays - 1e-3 * step)).T / 2e-3
            for step in (right, np.cross(rays, right))
        )
        area = a * d - b * c
        scale = np.sqrt(np.where(area > 1, area, np.nan))
        tiles = np.column_stack([a / scale, b / scale, c / scale, d / scale, scale])
        # Beyond the calibrated field, such as outside a fisheye's circle, nothing is corrected.
        tiles[np.isnan(scale)] = cos, -sin, sin, cos, self.fx
        return tiles.reshape(_TILES, _TILES, 5)

    def _image(self, x: Any, y: Any, z: Any, angle_per_aside: Any) -> tuple[Any, Any]:
        """The lens equations, for numbers or for arrays."""
        if self.lens == "equidistant":
            x, y = x * angle_per_aside, y * angle_per_aside
            k1, k2, k3, k4 = self._coefficients[:4]
            r2 = x * x + y * y
            gain = 1 + r2 * (k1 + r2 * (k2 + r2 * (k3 + r2 * k4)))
            x, y = x * gain, y * gain
        else:
            x, y = x / z, y / z
            if self.distorted:
                k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = self._coefficients
                r2 = x * x + y * y
                gain = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
                gain = gain / (1 + r2 * (k4 + r2 * (k5 + r2 * k6))) + 2 * (p1 * y + p2 * x)
                x, y = x * gain + r2 * (p2 + s1 + s2 * r2), y * gain + r2 * (p1 + s3 + s4 * r2)
        return self.cx + self.fx * x, self.cy + self.fy * y

    @cached_property
    def _coefficients(self) -> tuple[float, ...]:
        return (*self.distortion, *[0.0] * 12)[:12]

    @cached_property
    def _centre(self) -> Floats:
        return np.array([self.cx, self.cy])

    @cached_property
    def _focal(self) -> Floats:
        return np.array([self.fx, self.fy])

    @cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        """Angles from the axis and their radii in the image plane, as far as both rise.

        Further out a distortion polynomial folds back into the frame.
        """
        angle = np.linspace(1e-9, math.pi if self.lens == "equidistant" else 1.55, 4096)
        u, _ = self._image(np.sin(angle), 0.0, np.cos(angle), angle / np.sin(angle))
        count = int(np.argmin(np.append(np.diff(u) > 0, False))) + 1
        return angle[:count], (u[:count] - self.cx) / self.fx

    @cached_property
    def _widest(self) -> float:
        return float(self._curve[0][-1]) if self.distorted else 1.57

    def _undistort(self, plane: Floats) -> Floats:
        # OpenCV's default of five iterations is degrees off in the corners of a wide lens.
        # OpenCV 5 folded the variant that takes criteria into undistortPoints.
        solve: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
        lens, identity = np.array(self.distortion), np.eye(3)
        found = solve(plane[:, None], identity, lens, R=identity, P=identity, criteria=_CONVERGED)
        return np.asarray(found).reshape(-1, 2)


def check_frame_size(width: int, height: int) -> None:
    """Refuse a frame that is empty or too large, before any memory is taken for it."""
    if width < 1 or height < 1:
        raise InputError(f"The frame is empty ({width}×{height}).")
    if width * height > MAX_PIXELS or max(width, height) > 32000:
        raise InputError(
            f"A frame of {width}×{height} is above the limit of "
            f"{MAX_PIXELS // 10**6} megapixels and 32,000 pixels a side."
        )
