import cv2
import numpy as np
import pytest

from lp_attention.detection.candidates import Kind
from lp_attention.detection.detector import Detector, DetectorSettings
from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import PackedCortex, layout
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look, Spot, Window
from lp_attention.retina.sampling import SampledCortex

GRID, IDLE = Grid(), Look.idle(640, 360, 3)


@pytest.fixture
def detector():
    return Detector(DetectorSettings(), GRID)


def see(frame, roll=0.0, **parts):
    camera = Camera.from_hfov(frame.shape[1], frame.shape[0], 70, roll=roll)
    return SampledCortex(frame, GRID, camera, IDLE._replace(**parts))


def packed(cortex):
    return PackedCortex(cortex.pack(), GRID, cortex.camera, cortex.look)


@pytest.mark.parametrize("roll", [0.0, 0.3])
def test_a_template_finds_a_moved_face_where_a_verdict_would(detector, wall_with, roll):
    spot = Spot(400, 300, 60, 5)
    (before,) = detector.search(see(wall_with((400, 300, 60)), roll, spots=(spot,))).candidates
    after = detector.search(see(wall_with((419, 289, 60)), roll, followed=(spot,))).candidates[0]
    assert (after.kind, after.tag, after.score) == (Kind.FOLLOWED, 5, before.score)
    assert (after.u - before.u, after.v - before.v) == pytest.approx((19, -11), abs=1.5)


def test_a_face_that_is_gone_or_was_never_verified_is_lost(detector, wall_with):
    frame, spots = wall_with((400, 300, 60)), (Spot(400, 300, 60, 5), Spot(400, 300, 60, 6))
    detector.search(see(frame, spots=spots[:1]))
    assert detector.search(packed(see(frame, followed=spots[1:]))).candidates[0].presence == 0
    assert detector.search(packed(see(wall_with(), followed=spots[:1]))).candidates[0].presence == 0


def test_with_the_frame_at_hand_a_face_that_has_jumped_is_found_again_at_once(detector, wall_with):
    spot = Spot(400, 300, 60, 5)
    detector.search(see(wall_with((400, 300, 60)), spots=(spot,)))
    found = detector.search(see(wall_with((480, 300, 60)), followed=(spot,))).candidates
    best = max(found, key=lambda each: each.score)
    assert best.kind is Kind.VERIFIED and (best.u, best.v) == pytest.approx((480, 300), abs=8)


@pytest.mark.parametrize("wide", [False, True])
def test_a_window_finds_a_face_far_from_the_fovea(detector, wall_with, wide):
    cortex = see(
        wall_with((1100, 150, 44)), windows=(Window(1130, 170, 4, wide),), verify_best=True
    )
    best = max(detector.search(cortex).candidates, key=lambda each: each.score)
    assert (best.u, best.v, best.size) == pytest.approx((1100, 150, 44), abs=11)
    assert best.kind is Kind.VERIFIED


@pytest.mark.parametrize("grey", [False, True])
def test_the_packed_image_gives_what_the_frame_gives(wall_with, grey):
    frame = wall_with((400, 300, 60), (1100, 150, 44))
    frame = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if grey else frame
    spots = tuple(Spot(400 + tag, 300, 60, tag) for tag in range(1, 7))
    windows = Window(1130, 170, 4), Window(500, 300, 5, True), Window(60, 60, 2)
    frames = [see(frame, spots=spots), see(frame, followed=spots * 3, windows=windows)]
    direct, indirect = (
        [detector.search(each).candidates for each in cortices]
        for cortices in (frames, map(packed, frames))
        for detector in [Detector(DetectorSettings(), GRID)]
    )
    assert direct[0] == indirect[0] and direct[1][:18] == indirect[1][:18]
    for found in (direct[1], indirect[1]):
        best = max(found[18:], key=lambda each: each.score)
        assert best.score > 0.9 and (best.u, best.v) == pytest.approx((1100, 150), abs=6)


def test_an_image_that_was_stored_without_contexts_is_verified_all_the_same(detector, wall_with):
    sampled = see(wall_with((700, 300, 60)), spots=(Spot(700, 300, 60, 1),))
    stored = sampled.pack()[: layout(GRID).shape[0]]
    cortex = PackedCortex(stored, GRID, sampled.camera, sampled.look)
    assert detector.search(cortex).candidates[0].score > 0.9
    assert np.array_equal(cortex.pack(), stored)


def test_colours_are_read_from_hair_to_chest_and_end_with_the_frame(detector, wall_with):
    frame = wall_with((400, 300, 60), (900, 650, 60))
    frame[365:480, 300:500] = 200, 50, 10
    spots = Spot(400, 300, 60, 1), Spot(900, 650, 60, 2)
    whole, cut = (
        np.reshape(list(each.colours), (6, 3))
        for each in detector.search(see(frame, spots=spots)).candidates
    )
    assert whole[4:] == pytest.approx(np.array([[200, 50, 10]] * 2), abs=6)
    assert whole[1, 2] > whole[1, 0] and cut[:3].all() and not cut[4:].any()
