"""Choosing the camera model for a frame, from the settings and the latest CameraInfo."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

from lp_attention.core.declare import Group, setting
from lp_attention.core.errors import InputError
from lp_attention.retina.camera import LENS_MODELS, Camera

_PINHOLE: tuple[str, tuple[float, ...]] = ("plumb_bob", ())
_FISHEYE_NAMES = ("equidistant", "fisheye", "kannala brandt4")
_POLYNOMIAL_NAMES = ("plumb_bob", "rational_polynomial", "brown conrady", "radtan", "")
# Focal lengths in frame widths, from a fisheye of over 300° to a telescope of half a degree.
_PLAUSIBLE_FOCAL = (0.1, 100.0)


@dataclass(frozen=True)
class CameraSettings(Group):
    """What is known of the camera besides its CameraInfo."""

    prefix: ClassVar[str] = "camera."

    hfov_deg: float = setting(
        70.0,
        unit="°",
        at_least=1,
        at_most=170,
        doc="Angle across the frame's width, used without a valid camera_info.",
    )
    measured: bool = setting(
        False, doc="camera.hfov_deg was measured, so it outranks any camera_info."
    )
    roll_deg: float = setting(
        0.0,
        unit="°",
        at_least=-360,
        at_most=360,
        doc="How far upright things appear turned clockwise in the picture.",
    )
    mirrored: bool = setting(
        False,
        doc="The picture is a mirror image, as from some webcams: text reads backwards.",
    )
    rectified: bool = setting(
        False, doc="The images are already undistorted, so camera_info's P applies and not its K."
    )


class _Info(NamedTuple):
    """The fields of a CameraInfo that matter, as values that can be compared."""

    size: tuple[int, int]
    k: tuple[float, ...]
    p: tuple[float, ...]
    model: str
    distortion: tuple[float, ...]
    binning: tuple[int, int]
    roi: tuple[int, int, int, int]


class Calibration:
    """The camera model for frames of any size, whether or not a valid CameraInfo has come."""

    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self._info: _Info | None = None
        self._camera: Camera | None = None
        self.source = "no frame yet"
        """Where the latest model came from, and why, in words for the user."""

    def update(self, message: Any) -> None:
        """Take in a CameraInfo from rclpy or from a bag. A useless one raises nothing."""
        roi = message.roi
        info = _Info(
            (message.width, message.height),
            tuple(map(float, message.k)),
            tuple(map(float, message.p)),
            message.distortion_model,
            tuple(map(float, message.d)),
            (message.binning_x or 1, message.binning_y or 1),
            (roi.x_offset, roi.y_offset, roi.width, roi.height),
        )
        if info != self._info:
            self._info, self._camera = info, None

    def camera(self, width: int, height: int) -> Camera:
        """The model for a frame of this size. It is the same object until something changes."""
        camera = self._camera
        if camera is None or camera.width != width or camera.height != height:
            camera, self.source = self._choose(width, height)
            self._camera = camera = replace(camera, mirrored=self._settings.mirrored)
        return camera

    def _choose(self, width: int, height: int) -> tuple[Camera, str]:
        settings = self._settings
        roll = math.radians(settings.roll_deg)
        if settings.measured:
            reason = "it was measured"
        elif self._info is None:
            reason = "no camera_info has come"
        else:
            try:
                return _fit(self._info, width, height, roll, rectified=settings.rectified)
            except InputError as error:
                reason = str(error)
        camera = Camera.from_hfov(width, height, settings.hfov_deg, roll=roll)
        return camera, f"camera.hfov_deg = {settings.hfov_deg:g}, because {reason}"


def _fit(
    info: _Info, width: int, height: int, roll: float, *, rectified: bool
) -> tuple[Camera, str]:
    """Carry a calibration over to a frame that was cropped, binned or scaled."""
    full_width, full_height = info.size if all(info.size) else (width, height)
    k, p = ((m[0], m[n + 1], m[2], m[n + 2]) for m, n in ((info.k, 3), (info.p, 4)))
    k_valid, p_valid = (_plausible(*each, full_width, full_height) for each in (k, p))
    lens = _PINHOLE
    if p_valid and (rectified or not k_valid):
        (fx, fy, cx, cy), source = p, "camera_info's P"
    elif k_valid:
        (fx, fy, cx, cy), source = k, "camera_info"
        try:
            lens = _PINHOLE if rectified else _lens(info)
        except InputError as error:
            source += f", but {error}"
    elif any(k) or any(p):
        raise InputError("camera_info's focal length or centre is impossible")
    else:
        raise InputError("camera_info is all zero")

    left, top, across, down = info.roi
    if not across or not down:
        left, top, across, down = 0, 0, full_width, full_height
    if left >= full_width or top >= full_height:
        raise InputError("camera_info's region of interest lies outside its frame")
    scale_x, scale_y = width / across, height / down
    stretch = info.binning[0] / info.binning[1]
    if not any(math.isclose(scale_y / scale_x, ratio, rel_tol=0.02) for ratio in (1, stretch)):
        # Cameras change shape by cropping the sensor, so pixels stay square.
        scale_y = scale_x * stretch
        source += f", made for {across}×{down} and assumed to span the same width"
    cx = (cx + 0.5 - left) * scale_x
    cy = (cy + 0.5 - top - down / 2) * scale_y + height / 2
    return Camera(width, height, fx * scale_x, fy * scale_y, cx, cy, *lens, roll), source


def _plausible(fx: float, fy: float, cx: float, cy: float, width: int, height: int) -> bool:
    least, most = (width * bound for bound in _PLAUSIBLE_FOCAL)
    return least < fx < most and 0.2 < fy / fx < 5 and 0 < cx < width and 0 < cy < height


def _lens(info: _Info) -> tuple[str, tuple[float, ...]]:
    """The lens model, with as many coefficients as it takes. Drivers pad and trim them freely."""
    name, values = info.model.lower(), info.distortion
    if not all(map(math.isfinite, values)):
        raise InputError("its distortion is not finite and is ignored")
    used = max((index + 1 for index, value in enumerate(values) if value), default=0)
    if name in _FISHEYE_NAMES:
        models = ["equidistant"]
    elif not used:
        return _PINHOLE
    else:
        models = ["plumb_bob", "rational_polynomial"] if name in _POLYNOMIAL_NAMES else []
    for model in models:
        for count in LENS_MODELS[model]:
            if used <= count:
                return model, values[:used] + (0.0,) * (count - used)
    raise InputError(
        f"its distortion model {info.model!r} with {used} terms is unknown and ignored"
    )
