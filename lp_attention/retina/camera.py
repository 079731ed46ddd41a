"""The camera model: pixels to directions and back."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lp_attention.arrays import Floats
from lp_attention.errors import InputError

LENS_MODELS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
"""Distortion models, with the numbers of coefficients that each takes."""
MAX_PIXELS = 64_000_000
_STILL = np.zeros(3)
_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-6)

Axes = tuple[float, float, float, float]
"""A 2×2 matrix, row by row."""


@dataclass(frozen=True)
class Camera:
    """A calibrated camera.

    Pixel coordinates start at the frame's top-left corner, so the first pixel's middle is
    (0.5, 0.5): add 0.5 to the centre that a CameraInfo gives. Directions are in the optical
    frame: x right, y down, z forward. `roll` is the angle by which upright things appear turned
    clockwise in the picture, in radians.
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

    @classmethod
    def from_hfov(cls, width: int, height: int, hfov_deg: float, *, roll: float = 0.0) -> Camera:
        """A pinhole camera with the given angle across the frame's width."""
        focal = width / 2 / math.tan(math.radians(hfov_deg) / 2)
        return cls(width, height, focal, focal, width / 2, height / 2, roll=roll)

    @cached_property
    def distorted(self) -> bool:
        """Whether the lens differs from a pinhole."""
        return self.lens == "equidistant" or any(self.distortion)

    def rays(self, pixels: Floats) -> Floats:
        """Unit directions (N, 3) of pixels (N, 2)."""
        plane = (np.asarray(pixels, float).reshape(-1, 2) - self._centre) / self._focal
        if self.lens == "equidistant":
            radius = np.maximum(np.hypot(plane[:, 0], plane[:, 1]), 1e-12)
            angle = np.interp(radius, *self._fisheye_curve[::-1])
            return np.column_stack([plane * (np.sin(angle) / radius)[:, None], np.cos(angle)])
        if self.distorted and len(plane):
            plane = self._undistort(plane)
        rays = np.ones((len(plane), 3))
        rays[:, :2] = plane
        rays /= np.sqrt(np.einsum("ij,ij->i", rays, rays))[:, None]
        return rays

    def pixels(self, directions: Floats) -> Floats:
        """Pixels (N, 2) of directions (N, 3) of any length; NaN where the lens shows nothing."""
        points = np.asarray(directions, float).reshape(-1, 3)
        if self.lens == "equidistant":
            radius = np.maximum(np.hypot(points[:, 0], points[:, 1]), 1e-12)
            bent = np.interp(np.arctan2(radius, points[:, 2]), *self._fisheye_curve, right=np.nan)
            plane = points[:, :2] * (bent / radius)[:, None]
        else:
            depth = points[:, 2:]
            plane = points[:, :2] / np.where(depth > 1e-9, depth, np.nan)
            if self.distorted and len(plane):
                # Far outside the calibrated field the polynomial folds back into the frame.
                plane[np.hypot(plane[:, 0], plane[:, 1]) > self._unfolded_radius] = np.nan
                plane = self._distort(plane)
        return plane * self._focal + self._centre

    def upright(self, u: float, v: float) -> Axes:
        """The map from an upright, undistorted patch at a pixel to offsets in the frame.

        It keeps areas, so that a size in pixels means the same on both sides.
        """
        cos, sin = math.cos(self.roll), math.sin(self.roll)
        if self.distorted:
            x, y, z = ray = self.rays(np.array([u, v]))[0]
            right = np.array([cos * z, sin * z, -cos * x - sin * y])
            right /= max(float(np.linalg.norm(right)), 1e-9)
            down = np.cross(ray, right)
            here, beside, below = self.pixels(ray + 1e-3 * np.array([_STILL, right, down]))
            (a, c), (b, d) = beside - here, below - here
            if a * d - b * c > 0:
                scale = (a * d - b * c) ** -0.5
                return float(a * scale), float(b * scale), float(c * scale), float(d * scale)
        return cos, -sin, sin, cos

    def locate(self, squares: Floats, metres: float) -> Floats:
        """Positions (N, 3) of objects `metres` across that are seen as rows of u, v, size."""
        centre, half = squares[:, :2], squares[:, 2:] / 2
        if not self.distorted:
            # An object that faces the camera is stretched by 1/cos² one way and 1/cos the other.
            rays = self.rays(centre)
            return rays * (metres * math.sqrt(self.fx * self.fy) / 2 / half / rays[:, 2:] ** 1.5)
        across, down = half * (1, 0), half * (0, 1)
        edges = [centre, centre - across, centre + across, centre - down, centre + down]
        ray, left, right, top, bottom = self.rays(np.concatenate(edges)).reshape(5, -1, 3)
        area = np.linalg.norm(np.cross(right - left, bottom - top), axis=1, keepdims=True)
        return ray * metres / np.sqrt(np.maximum(area, 1e-12))

    @cached_property
    def _centre(self) -> Floats:
        return np.array([self.cx, self.cy])

    @cached_property
    def _focal(self) -> Floats:
        return np.array([self.fx, self.fy])

    @cached_property
    def _fisheye_curve(self) -> tuple[Floats, Floats]:
        """Angles from the axis and their radii in the image plane, as far as both rise."""
        angle = np.linspace(0, math.pi, 4096)
        radius = angle * np.polyval([*self.distortion[::-1], 1], angle**2)
        count = _rising(radius)
        return angle[:count], radius[:count]

    @cached_property
    def _unfolded_radius(self) -> float:
        radius = np.linspace(0, 5, 1024)
        bent = self._distort(np.column_stack([radius, np.zeros_like(radius)]))[:, 0]
        return float(radius[_rising(bent) - 1])

    def _distort(self, plane: Floats) -> Floats:
        points = np.column_stack([plane, np.ones(len(plane))])
        bent = cv2.projectPoints(points, _STILL, _STILL, np.eye(3), np.array(self.distortion))[0]
        return bent.reshape(-1, 2)

    def _undistort(self, plane: Floats) -> Floats:
        # OpenCV's default of five iterations is degrees off in the corners of a wide lens.
        # OpenCV 5 folded the variant that takes criteria into undistortPoints.
        solve = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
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


def _rising(values: Floats) -> int:
    """How many of the first values rise."""
    return int(np.argmin(np.append(np.diff(values) > 0, False))) + 1
