import math

import cv2
import numpy as np
import pytest

from lp_attention.core.errors import InputError
from lp_attention.retina.camera import Camera

PINHOLE = Camera.from_hfov(640, 480, 70)
BARREL = Camera(640, 480, 440, 437, 306, 244, "plumb_bob", (-0.36, 0.11, 0.001, 0.0005, 0.0))
FISHEYE = Camera(1280, 720, 400, 400, 642, 327, "equidistant", (0.057, 0.039, -0.025, 0.004))


def opencv_projection(camera, rays):
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1.0]])
    project = cv2.fisheye.projectPoints if camera.lens == "equidistant" else cv2.projectPoints
    lens = np.array(camera.distortion or (0.0,) * 4)
    return project(rays[None], np.zeros(3), np.zeros(3), matrix, lens)[0].reshape(-1, 2)


@pytest.mark.parametrize("camera", [PINHOLE, BARREL, FISHEYE])
def test_rays_and_pixels_agree_with_opencv(camera):
    pixels = np.random.default_rng(0).uniform(0.12, 0.88, (50, 2)) * (camera.width, camera.height)
    rays = camera.rays(pixels)
    assert opencv_projection(camera, rays) == pytest.approx(pixels, abs=0.02)
    assert camera.pixels(3 * rays) == pytest.approx(pixels, abs=0.02)
    assert camera.project(*rays[0])[:2] == pytest.approx(pixels[0], abs=0.02)


def test_what_is_behind_the_camera_has_no_pixel():
    assert np.isnan(PINHOLE.pixels(np.array([0.1, 0.0, -1.0]))).all()


@pytest.mark.parametrize("camera", [PINHOLE, BARREL, FISHEYE])
def test_range_follows_from_size_anywhere_in_the_frame(camera):
    centre = np.array([1.0, 0.5, 2.0])
    right = np.cross([0, 1, 0], centre)
    down = np.cross(centre, right)
    right, down = (0.09 * axis / np.linalg.norm(axis) for axis in (right, down))
    corners = centre + np.array([-right - down, right - down, right + down, down - right])
    size = math.sqrt(cv2.contourArea(opencv_projection(camera, corners).astype(np.float32)))
    square = np.array([[*opencv_projection(camera, centre[None])[0], size]])
    assert camera.locate(square, 0.18)[0] == pytest.approx(centre, rel=0.02)


def test_an_upright_patch_undoes_the_lens():
    a, b, c, d = FISHEYE.upright(1100, 600)
    offsets = np.array([[0, 0], [a, c], [b, d]])
    here, beside, below = FISHEYE.rays(offsets + np.array([1100, 600]))
    across, down = beside - here, below - here
    assert np.linalg.norm(across) == pytest.approx(np.linalg.norm(down), rel=0.01)
    assert abs(across @ down) < 0.01 * (across @ across)
    assert abs(across[1]) < 0.01 * np.linalg.norm(across)


def test_a_huge_frame_or_an_unknown_lens_is_refused():
    with pytest.raises(InputError, match="64 megapixels"):
        Camera.from_hfov(10_000, 10_000, 70)
    with pytest.raises(InputError, match="plumb_bob"):
        Camera(640, 480, 400, 400, 320, 240, "division", (0.1,))
