import math

import cv2
import numpy as np
import pytest

from lp_attention.core.errors import InputError
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import Command
from lp_attention.retina.camera import Camera
from lp_attention.sim.head import SimulatedHead
from lp_attention.sim.scene import Actor, Portrait, Scene, standing
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Simulator

RED_FACE = np.zeros((300, 300, 3), np.uint8)
RED_FACE[100:200, 110:190] = 0, 0, 255
DOLL = Portrait(RED_FACE, 150, 150, 80, 100)


def red_box(frame):
    x, y, width, height = cv2.boundingRect(cv2.inRange(frame, (0, 0, 128), (60, 60, 255)))
    return x + width / 2, y + height / 2, width, height


def test_a_joint_follows_a_small_step_with_its_lag():
    head = SimulatedHead(SimSettings(lag=0.1, max_acceleration=1e4), HeadSettings())
    head.move_to((0.1, 0.0))
    head.advance(0.1)
    assert head.position[0] == pytest.approx(0.1 * (1 - 1 / math.e), rel=0.03)


def test_a_joint_keeps_to_its_speed_acceleration_and_end_stop():
    head, pans = SimulatedHead(SimSettings(), HeadSettings()), []
    head.follow(Command([0.01], [(1.25, 5.0)], [(0.0, 0.0)]))
    for tick in range(200):
        head.advance(tick / 100)
        pans.append(head.position[0])
    assert np.diff(pans).max() * 100 == pytest.approx(3)
    assert np.abs(np.diff(pans, 2)).max() * 100**2 == pytest.approx(30)
    assert head.position == pytest.approx((1.25, 0.6))


def test_frames_arrive_late_with_the_pose_of_their_exposure():
    sim = Simulator(SimSettings(rate=10, camera_delay=0.25, stamp_offset=0.6), scene=Scene())
    sim.advance(0.3)
    sim.head.move_to((1.0, 0.0))
    (shot,) = sim.advance(0.39)
    assert (shot.taken, shot.stamp) == pytest.approx((0.1, -0.5))
    assert shot.pose.turn(0, 0, 1) == pytest.approx((1, 0, 0))


def test_a_face_is_drawn_where_a_pinhole_puts_it():
    scene = Scene([Actor(standing(20, 2), DOLL)])
    sim = Simulator(head=HeadSettings(pan_sign=-1), scene=scene, start=(-math.radians(10), 0.0))
    u, v, _, height = red_box(sim.render(sim.advance(0.1)[0]))
    focal, aside = 640 / math.tan(math.radians(35)), math.radians(10)
    assert (u, v) == pytest.approx((640 - focal * math.tan(aside), 360), abs=1)
    assert height == pytest.approx(focal * 0.18 * math.sqrt(1.25) / 2 / math.cos(aside), abs=2)


@pytest.mark.parametrize(
    "camera",
    [
        Camera.from_hfov(642, 481, 70, roll=math.pi / 2),
        Camera(640, 480, 400, 400, 330, 230, "plumb_bob", (-0.2, 0.05, 0.001, 0)),
        Camera(640, 480, 250, 250, 320, 240, "equidistant", (-0.02, 0.01, 0, 0)),
    ],
)
def test_the_truth_matches_the_picture_through_any_lens(camera):
    sim = Simulator(scene=Scene([Actor(standing(18, 1.5, 12), DOLL)]), camera=camera)
    (shot,) = sim.advance(0.1)
    box, (truth,) = red_box(frame := sim.render(shot)), sim.truth(shot)
    assert frame.shape == (camera.height, camera.width, 3)
    assert box[:2] == pytest.approx((truth.u, truth.v), abs=1)
    assert box[2:] == pytest.approx((truth.width, truth.height), rel=0.15)


def test_a_hidden_face_is_neither_drawn_nor_true():
    sim = Simulator(scene=Scene([Actor(standing(0, 2), DOLL, hidden=lambda t: t > 0.5)]))
    first, *_, last = sim.advance(1)
    assert red_box(sim.render(first))[2] and sim.truth(first)
    assert not red_box(sim.render(last))[2] and not sim.truth(last)


def test_noise_has_the_set_level_and_changes_between_frames():
    sim = Simulator(SimSettings(noise=5), scene=Scene())
    one, other = (sim.render(shot).astype(float) for shot in sim.advance(0.14))
    assert np.std(one - other) / math.sqrt(2) == pytest.approx(5, rel=0.15)


def test_the_walls_slide_by_the_angle_that_the_base_turns():
    wall = cv2.resize(np.random.default_rng(0).integers(0, 256, (50, 50, 3), np.uint8), (600, 600))
    scene = Scene(walls=[wall], base=lambda t: (0.0, 0.0, 0.6 * t))
    sim = Simulator(SimSettings(noise=0), scene=scene)
    one, other = (np.float32(sim.render(s)[260:460, 540:740, 1]) for s in sim.advance(0.14))
    (right, down), _ = cv2.phaseCorrelate(
        one, other, cv2.createHanningWindow((200, 200), cv2.CV_32F)
    )
    assert (right, down) == pytest.approx((sim.camera.fx * 0.02, 0), abs=0.7)


def test_any_folder_of_photos_is_scaled_by_its_faces(tmp_path, portrait):
    cv2.imwrite(str(tmp_path / "Eileen é.JPG"), portrait[:300, 50:400])
    cv2.imwrite(str(tmp_path / "nobody.png"), np.full((40, 30), 90, np.uint8))
    (tmp_path / "broken.png").write_text("not a picture")
    sim = Simulator(SimSettings(photos=str(tmp_path), rooms=str(tmp_path), people=2))
    for actor in sim.scene.actors:
        assert actor.portrait.width == pytest.approx(90, rel=0.25)
    assert sim.render(sim.advance(0.1)[0]).std() > 20


def test_a_folder_without_photos_is_named(tmp_path):
    (tmp_path / "broken.png").write_text("not a picture")
    with pytest.raises(InputError, match=tmp_path.name):
        Simulator(SimSettings(rooms=str(tmp_path), people=0))
