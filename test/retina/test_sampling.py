import math

import cv2
import numpy as np
import pytest

from lp_attention.core.errors import InputError
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import OUTSIDE, PackedCortex
from lp_attention.retina.grid import SPOT_OBJECT, Grid
from lp_attention.retina.look import Look, Spot, glance
from lp_attention.retina.sampling import SampledCortex, check_frame, sample_patch
from lp_attention.retina.unwarp import read_patch, retinal_image

GRID = Grid()


def see(frame, look=None, grid=GRID, roll=0.0, rgb=False):
    camera = Camera.from_hfov(frame.shape[1], frame.shape[0], 70, roll=roll)
    return SampledCortex(frame, grid, camera, look or glance(camera, grid), rgb=rgb)


def ramp():
    """Blue is a quarter of x and green a quarter of y, at each pixel's middle."""
    y, x = np.indices((720, 1000)) + 0.5
    return np.dstack([x / 4, y / 4, 0 * x]).round().astype(np.uint8)


def test_every_part_samples_where_the_geometry_says():
    cortex = see(ramp(), Look(420.0, 300.0, 2.5, (Spot(700.0, 500.0, 2 * SPOT_OBJECT),)))
    ring, sector = np.indices((30, GRID.sectors)) + 0.5
    radius = 2.5 * GRID.sectors / math.tau * np.exp(ring * math.tau / GRID.sectors)
    angle = sector * math.tau / GRID.sectors
    assert cortex.rings[:30, :, 0] == pytest.approx((420 + radius * np.cos(angle)) / 4, abs=1.1)
    assert cortex.rings[:30, :, 1] == pytest.approx((300 + radius * np.sin(angle)) / 4, abs=1.1)
    assert cortex.fovea[0, :, 0] == pytest.approx((420 + 2.5 * (np.arange(96) - 47.5)) / 4, abs=1.1)
    assert cortex.spots[0][:, 0, 1] == pytest.approx((500 + 2 * (np.arange(32) - 15.5)) / 4, abs=1)


@pytest.mark.parametrize("size", [(512, 512), (1280, 720), (3840, 2160)])
def test_the_default_is_within_three_grey_levels_of_the_exact_average(portrait, size):
    frame = cv2.resize(np.tile(portrait, (1, size[0] // size[1] + 1, 1)), size)
    default, exact = see(frame), see(frame, grid=Grid(exact=True))
    error = (default.rings.astype(float) - exact.rings)[default.inside]
    assert np.sqrt(np.mean(error**2)) < 3


def test_cells_outside_the_frame_are_known_and_blank():
    cortex = see(np.full((480, 640), 255, np.uint8), Look(100.0, 50.0, 2.0))
    clear = cv2.erode(cortex.inside.astype(np.uint8), np.ones((3, 3))) > 0
    far = cv2.dilate(cortex.inside.astype(np.uint8), np.ones((3, 3))) == 0
    assert clear.any() and far.any()
    assert np.median(cortex.rings[clear]) == 255
    assert (cortex.rings[far] == OUTSIDE).mean() > 0.999


def test_channel_order_and_alpha_do_not_change_what_is_seen(portrait):
    expected = see(portrait).pack()
    for code, rgb in ((cv2.COLOR_BGR2RGB, True), (cv2.COLOR_BGR2RGBA, True), (0, False)):
        seen = see(cv2.cvtColor(portrait, code), rgb=rgb).pack()
        assert np.abs(seen.astype(int) - expected).max() <= 1


def test_a_sideways_camera_gives_upright_parts(portrait):
    upright = see(portrait)
    turned = see(cv2.rotate(portrait, cv2.ROTATE_90_CLOCKWISE), roll=math.pi / 2)
    assert np.abs(turned.fovea.astype(int) - upright.fovea).mean() < 0.5
    assert np.abs(turned.rings.astype(int) - upright.rings).mean() < 0.5


@pytest.mark.parametrize("grey", [False, True])
def test_packing_keeps_every_part_in_under_120_kb(portrait, grey):
    spots = tuple(Spot(100.0 + 50 * i, 120.0, 40.0, i) for i in range(GRID.spots))
    sampled = see(portrait[..., 1].copy() if grey else portrait, Look(200.0, 200.0, 2.0, spots))
    image = sampled.pack()
    packed = PackedCortex(image, GRID, sampled.camera, sampled.look)
    assert image.nbytes < 120_000
    for part in ("rings", "fovea", "surround", "spots"):
        assert np.array_equal(getattr(packed, part), getattr(sampled, part))


def test_the_papers_grid_is_only_its_rings(portrait):
    assert see(portrait, grid=Grid(32, 64, 0, 0)).pack().shape == (32, 64, 3)


def test_the_inverse_mapping_puts_things_back():
    frame = ramp()
    cortex = see(frame, Look(600.0, 300.0, 2.0))
    error = np.abs(retinal_image(cortex, 1000, 720).astype(int) - frame)
    assert error[40:-40, 40:-40].max() <= 2
    assert read_patch(cortex, 200, 400, 4, 8)[:, 0, 1] == pytest.approx(
        96.5 + np.arange(8), abs=1.5
    )


@pytest.mark.parametrize(
    ("frame", "cause"),
    [(None, "numpy"), (np.zeros((4, 4)), "uint8"), (np.zeros((4, 4, 2), np.uint8), "shape")],
)
def test_a_bad_frame_is_refused_with_its_cause(frame, cause):
    with pytest.raises(InputError, match=cause):
        check_frame(frame)


@pytest.mark.parametrize(
    "options", [{"sectors": 100}, {"fovea": 16}, {"rings": 512, "sectors": 32}, {"rings": 10**6}]
)
def test_an_impossible_grid_is_refused_by_name(options):
    with pytest.raises(InputError, match=f"retina.{next(iter(options))}"):
        Grid(**options)


@pytest.mark.parametrize("pitch", [1.5, 2.5, 3.3, 5.0, 9.0])
@pytest.mark.parametrize("centre", [(500.3, 361.7), (20.0, 700.0), (-900.0, 300.0)])
def test_a_turned_patch_is_placed_alike_at_every_pitch_and_beyond_the_frame(pitch, centre):
    a, b = pitch * math.cos(0.5), pitch * math.sin(0.5)
    patch = sample_patch(ramp(), *centre, (a, -b, b, a), 32)
    y, x = np.indices((32, 32)) - 15.5
    u, v = centre[0] + a * x - b * y, centre[1] + b * x + a * y
    depth = np.minimum(np.minimum(u, 1000 - u), np.minimum(v, 720 - v)) / pitch
    assert patch[depth > 1.5, :2] == pytest.approx(np.dstack([u, v])[depth > 1.5] / 4, abs=1.3)
    assert (patch[depth < -1.5] == OUTSIDE).all()
