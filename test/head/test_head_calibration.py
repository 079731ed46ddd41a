import math

import cv2
import numpy as np
import pytest
from gaze_rig import JOINTS, assert_within_limits

from lp_attention.core.errors import InputError
from lp_attention.head.picture.calibration import Calibration
from lp_attention.head.settings import HeadSettings
from lp_attention.retina.camera import Camera
from lp_attention.sim.scene import Scene
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Simulator

WALL = cv2.resize(np.random.default_rng(0).integers(0, 256, (30, 35, 3), np.uint8), (700, 600))


def calibrate(real=None, *, walls=(WALL,), camera=None, obeys=True, face_score=None, **world):
    settings = SimSettings(**{"width": 480, "height": 272, "rate": 15, **world})
    sim = Simulator(settings, real or HeadSettings(), scene=Scene(walls=walls), camera=camera)
    calibration = Calibration(HeadSettings(), mirrored=sim.camera.mirrored, face_score=face_score)
    while not calibration.done:
        shots = sim.advance(sim.time + 0.02)
        calibration.head.add_joints(JOINTS, sim.head.position, sim.time, sim.time)
        for shot in shots:
            calibration.add_frame(sim.render(shot), shot.stamp, sim.time)
        if (command := calibration.command(sim.time)) and obeys:
            assert_within_limits(command, HeadSettings("trajectory", pan_limits=(-0.13, 0.13)))
            sim.head.follow(command)
    return calibration.result()


@pytest.mark.parametrize(
    ("signs", "roll", "hfov", "delay", "early"),
    [((1, 1), 0, 70, 0.1, 0), ((-1, 1), 0, 100, 0.25, 0.6), ((1, 1), 90, 45, 0.04, -0.04)],
)
def test_signs_lens_roll_and_delay_are_recovered(signs, roll, hfov, delay, early):
    real = HeadSettings(pan_sign=signs[0], tilt_sign=signs[1])
    found = calibrate(real, roll_deg=roll, hfov_deg=hfov, camera_delay=delay, stamp_offset=early)
    assert (found.pan_sign, found.tilt_sign, found.roll_deg) == (*signs, roll)
    assert found.hfov_deg == pytest.approx(hfov, rel=0.02)
    assert found.delay == pytest.approx(delay, abs=0.02)
    assert found.stamp_offset == pytest.approx(early, abs=0.01)


def test_a_face_tells_an_inverted_camera_from_two_reversed_joints():
    guess = calibrate(roll_deg=180)
    assert (guess.pan_sign, guess.tilt_sign, guess.roll_deg, guess.upright_known) == (
        -1,
        -1,
        0,
        False,
    )
    found = calibrate(roll_deg=180, face_score=lambda frame, roll: float(math.cos(roll) < 0))
    assert (found.pan_sign, found.tilt_sign, abs(found.roll_deg)) == (1, 1, 180)
    assert found.upright_known


def test_a_distorting_lens_gives_the_focal_length_at_its_middle():
    camera = Camera(480, 272, 300, 300, 240, 136, "plumb_bob", (-0.25, 0.07, 0, 0))
    hfov = calibrate(camera=camera).hfov_deg
    assert hfov == pytest.approx(math.degrees(2 * math.atan(240 / 300)), rel=0.05)


def test_backlash_is_measured_and_does_not_spoil_the_lens():
    found = calibrate(backlash_deg=2)
    assert found.hfov_deg == pytest.approx(70, rel=0.02)
    assert np.degrees(found.backlash) == pytest.approx((2, 2), abs=0.4)
    assert found.stamp_offset == pytest.approx(0, abs=0.015)


def test_a_declared_mirror_is_not_taken_for_a_reversed_joint():
    found = calibrate(camera=Camera.from_hfov(480, 272, 70, roll=math.pi / 2, mirrored=True))
    assert (found.pan_sign, found.tilt_sign, found.roll_deg) == (1, 1, 90)


def test_a_blank_wall_is_refused():
    with pytest.raises(InputError, match=r"some detail|does not follow the joints"):
        calibrate(walls=())


def test_a_head_that_does_not_move_is_refused():
    with pytest.raises(InputError, match=r"does not follow its commands|did not move"):
        calibrate(obeys=False)


def test_missing_joint_states_are_named():
    calibration = Calibration(HeadSettings())
    assert not any(calibration.command(now / 10) for now in range(1, 120))
    with pytest.raises(InputError, match="No joint states for head_pan_joint"):
        calibration.result()
