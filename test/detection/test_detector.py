import math

import cv2
import numpy as np
import pytest

from lp_attention.detection.candidates import MAX_PROPOSAL_SCORE, Kind
from lp_attention.detection.detector import Detector, DetectorSettings
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import PackedCortex
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look, Spot, glance
from lp_attention.retina.sampling import SampledCortex

GRID = Grid()


@pytest.fixture(scope="module")
def detector():
    return Detector(DetectorSettings(), GRID)


def see(frame, look=None, roll=0.0, grid=GRID):
    camera = Camera.from_hfov(frame.shape[1], frame.shape[0], 70, roll=roll)
    return SampledCortex(frame, grid, camera, look or glance(camera, grid))


def faces(detector, cortex):
    return [c for c in detector.search(cortex).candidates if c.score > 0.5]


@pytest.mark.parametrize("degrees", range(0, 360, 25))
def test_each_wedge_of_the_rings_finds_a_face(detector, wall_with, degrees):
    u, v = 640 + 270 * math.cos(math.radians(degrees)), 360 + 270 * math.sin(math.radians(degrees))
    (face,) = faces(detector, see(wall_with((u, v, 95))))
    assert (face.u, face.v, face.size) == pytest.approx((u, v, 95), abs=20)


@pytest.mark.parametrize("size", [20, 45, 100, 220, 480])
def test_a_face_of_any_size_is_found_over_the_blind_spot(detector, wall_with, size):
    (face,) = faces(detector, see(wall_with((640, 360, size))))
    assert (face.u, face.v, face.size) == pytest.approx((640, 360, size), abs=0.2 * size)
    assert face.z == pytest.approx(0.18 * 914 / size, rel=0.2)


def test_the_same_file_serves_grey_frames_a_sideways_camera_and_another_grid(detector, wall_with):
    frame = wall_with((800, 300, 90))
    assert len(faces(detector, see(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)))) == 1
    (face,) = faces(detector, see(cv2.rotate(frame, cv2.ROTATE_90_CLOCKWISE), roll=math.pi / 2))
    assert (face.u, face.v) == pytest.approx((720 - 300, 800), abs=20)
    grid = Grid(rings=101, sectors=256, fovea=176)
    assert len(faces(Detector(DetectorSettings(), grid), see(frame, grid=grid))) == 1


def test_the_packed_image_alone_gives_the_same_faces(detector, portrait):
    sampled = see(portrait)
    packed = PackedCortex(sampled.pack(), GRID, sampled.camera, sampled.look)
    assert (
        [f[:5] for f in faces(detector, packed)] == [f[:5] for f in faces(detector, sampled)] != []
    )


def test_every_spot_gets_a_verdict_under_its_tag(detector, wall_with):
    spots = Spot(105, 604, 33, 7), Spot(900, 100, 30, 8), Spot(-500, 100, 30, 9)
    look = Look(640, 360, 3, spots, False, False, False, False)
    detector.reset()
    face, wall, outside = detector.search(see(wall_with((100, 600, 30)), look)).candidates
    assert (face.tag, wall.tag, outside.tag) == (7, 8, 9)
    assert face.score > 0.9 and wall.score < 0.1 and outside.score < 0.1
    assert (face.u, face.v) == pytest.approx((100, 600), abs=4)


def test_unverified_proposals_never_look_like_faces(detector, portrait):
    detector.reset()
    found = detector.search(see(portrait, Look(225, 120, 3, verify_proposals=False))).candidates
    assert {c.kind for c in found} == {Kind.PROPOSED}
    assert max(c.score for c in found) <= MAX_PROPOSAL_SCORE


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000, 3), (480, 640, 3)])
def test_a_blank_frame_of_any_shape_has_no_face(detector, shape):
    assert faces(detector, see(np.zeros(shape, np.uint8))) == []


@pytest.mark.parametrize("shift", [(0, 0), (6, 0), (-45, 20), (90, 0)])
def test_the_cameras_own_motion_is_measured_and_discounted(detector, portrait, shift):
    world = cv2.resize(portrait, (1600, 1600))
    x, y = 150 - shift[0], 600 - shift[1]
    after = world[y : y + 720, x : x + 1280].copy()
    after[400:480, 900:980] = 255 * (after[400:480, 900:980].mean() < 128)
    detector.reset()
    detector.search(see(world[600:1320, 150:1430]))
    findings = detector.search(see(after))
    assert findings.shift == pytest.approx(shift, abs=2.5)
    largest = next(c for c in findings.candidates if c.kind is Kind.MOTION)
    assert (largest.u, largest.v) == pytest.approx((940, 440), abs=40)


def test_the_shift_of_a_frame_that_is_not_compared_comes_with_the_next(detector, portrait):
    world, look = cv2.resize(portrait, (1600, 1600)), Look.idle(640, 360, 4)
    detector.reset()
    shifts = []
    for x in range(140, 40, -10):
        cortex = see(world[600:1320, x : x + 1280], look._replace(sense_motion=x not in (120, 100)))
        shifts.append(detector.search(cortex).shift)
    assert [x for x, _ in filter(None, shifts)] == pytest.approx(
        [10, 20, 20, 10, 10, 10, 10], abs=3
    )


def test_the_best_proposal_is_verified_at_once_only_if_that_is_asked(detector, wall_with):
    frame, look = wall_with((600, 300, 90)), Look.idle(640, 360, 4)._replace(search_fovea=True)
    assert faces(detector, see(frame, look)) == []
    (face,) = faces(detector, see(frame, look._replace(verify_best=True)))
    assert (face.u, face.v, face.kind) == (
        pytest.approx(600, abs=9),
        pytest.approx(300, abs=9),
        Kind.VERIFIED,
    )
