import math

import cv2
import numpy as np
import pytest
from camera_messages import camera_info

from lp_attention.retina.calibration import Calibration, CameraSettings

K = (500.0, 505.0, 325.0, 236.0)
D = (-0.3, 0.1, 0.001, -0.002, 0.0)
POINT = np.array([[0.3, -0.15, 1.0]])


def model(info, width=640, height=480, **settings):
    calibration = Calibration(CameraSettings(**settings))
    if info is not None:
        calibration.update(info)
    return calibration.camera(width, height), calibration.source


def on_sensor(k=K, d=D):
    """Where OpenCV puts `POINT`, measured from the full frame's corner."""
    matrix = np.array([[k[0], 0, k[2]], [0, k[1], k[3]], [0, 0, 1]])
    return cv2.projectPoints(POINT, np.zeros(3), np.zeros(3), matrix, np.array(d))[0][0] + 0.5


def hfov_deg(camera):
    return math.degrees(2 * math.atan(camera.width / 2 / camera.fx))


def test_a_valid_calibration_projects_as_opencv_does():
    camera, source = model(camera_info(k=K, d=D))
    assert camera.pixels(POINT) == pytest.approx(on_sensor())
    assert source == "camera_info"


@pytest.mark.parametrize(
    ("info", "reason"),
    [
        (None, "no camera_info"),
        (camera_info(0, 0, model=""), "all zero"),
        (camera_info(), "all zero"),
        (camera_info(k=(1, 1, 0, 0), p=(1, 1, 0, 0)), "impossible"),
        (camera_info(k=(math.nan, 500, 320, 240)), "impossible"),
        (camera_info(k=(-500, 500, 320, 240)), "impossible"),
        (camera_info(k=(500, 500, math.inf, 240)), "impossible"),
        (camera_info(k=K, roi=(4_000_000_000, 0, 1, 1)), "outside"),
    ],
)
def test_without_a_usable_calibration_the_setting_is_used_and_the_reason_given(info, reason):
    camera, source = model(info, hfov_deg=80)
    assert hfov_deg(camera) == pytest.approx(80)
    assert reason in source


def test_a_late_calibration_takes_over_and_its_repeats_change_nothing():
    calibration = Calibration(CameraSettings())
    assert hfov_deg(calibration.camera(640, 480)) == pytest.approx(70)
    calibration.update(camera_info(k=K, d=D))
    first = calibration.camera(640, 480)
    calibration.update(camera_info(k=K, d=D))
    assert first.fx == 500
    assert calibration.camera(640, 480) is first
    assert calibration.camera(320, 240).fx == 250


def test_p_is_used_without_distortion_when_k_is_zero_or_the_images_are_rectified():
    p = (450.0, 450.0, 318.0, 241.0)
    for camera, _ in (
        model(camera_info(p=p, d=D)),
        model(camera_info(k=K, p=p, d=D), rectified=True),
    ):
        assert camera.pixels(POINT) == pytest.approx(on_sensor(p, (0.0,) * 4))


@pytest.mark.parametrize(
    ("fields", "size", "corner", "scale"),
    [
        ({"binning": (2, 2)}, (320, 240), (0, 0), 0.5),
        ({"binning": (2, 1)}, (320, 480), (0, 0), (0.5, 1)),
        ({"roi": (200, 60, 400, 200)}, (400, 200), (200, 60), 1),
        ({"roi": (200, 60, 400, 200), "binning": (2, 2)}, (200, 100), (200, 60), 0.5),
        ({"roi": (0, 0, 640, 480)}, (640, 480), (0, 0), 1),
        ({}, (1280, 960), (0, 0), 2),
        ({}, (1280, 720), (0, 60), 2),
        ({"width": 0, "height": 0}, (640, 480), (0, 0), 1),
    ],
)
def test_binned_cropped_and_scaled_frames_keep_each_direction(fields, size, corner, scale):
    camera, _ = model(camera_info(k=K, d=D, **fields), *size)
    assert camera.pixels(POINT) == pytest.approx((on_sensor() - corner) * scale)


def test_a_calibration_of_another_shape_is_reported_as_an_assumption():
    assert "made for 640×480" in model(camera_info(k=K), 1280, 720)[1]


def test_a_measured_field_of_view_outranks_the_drivers_calibration():
    camera, _ = model(camera_info(k=K, d=D), hfov_deg=52, measured=True, roll_deg=90)
    assert hfov_deg(camera) == pytest.approx(52)
    assert not camera.distorted
    assert camera.roll == pytest.approx(math.pi / 2)


@pytest.mark.parametrize(
    ("name", "d"),
    [
        ("Brown Conrady", D),
        ("", D),
        ("plumb_bob", (*D, 0.1, 0.02, 0.0)),
        ("rational_polynomial", D),
    ],
)
def test_drivers_names_and_lengths_for_a_polynomial_lens_are_understood(name, d):
    camera, _ = model(camera_info(k=K, d=d, model=name))
    assert camera.pixels(POINT) == pytest.approx(on_sensor(d=d))


def test_a_fisheye_may_come_with_a_fifth_zero():
    camera, _ = model(camera_info(k=K, d=(0.05, 0.03, -0.02, 0.004, 0), model="equidistant"))
    assert (camera.lens, camera.distortion) == ("equidistant", (0.05, 0.03, -0.02, 0.004))


@pytest.mark.parametrize(("name", "d"), [("double_sphere", (0.1, 0.5)), ("", (math.nan,) * 5)])
def test_an_unusable_distortion_is_dropped_and_the_focal_length_kept(name, d):
    camera, source = model(camera_info(k=K, d=d, model=name))
    assert (camera.fx, camera.distorted) == (500, False)
    assert "ignored" in source
