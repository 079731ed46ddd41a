import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from lp_attention.core.errors import InputError
from lp_attention.core.geometry import carry, compose, invert
from lp_attention.head.kinematics import Kinematics
from lp_attention.head.settings import HeadSettings

HEAD = HeadSettings(
    pan_sign=-1,
    forward=(0.3, -0.2),
    tilt_offset=(0.04, -0.02, 0.1),
    camera_offset=(0.06, 0.03, 0.08),
)
OPTICAL_AXES = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])


@pytest.mark.parametrize("roll", [0, np.pi / 2, -0.3])
def test_the_pose_agrees_with_a_chain_of_rotations(roll):
    for pan, tilt in np.random.default_rng(0).uniform(-1.5, 1.5, (20, 2)):
        panned = Rotation.from_euler("z", 0.7 - (pan - 0.3))
        tilted = panned * Rotation.from_euler("y", -(tilt + 0.2))
        pose = Kinematics(HEAD).pose((pan, tilt), roll, (1.0, 2.0, 0.7))
        rotation = tilted.as_matrix() @ OPTICAL_AXES @ Rotation.from_euler("z", -roll).as_matrix()
        origin = (
            np.array([1, 2, 0]) + panned.apply(HEAD.tilt_offset) + tilted.apply(HEAD.camera_offset)
        )
        assert pose.matrix == pytest.approx(rotation)
        assert pose.origin == pytest.approx(origin)


def test_a_camera_rolled_clockwise_shows_up_on_the_right():
    x, y, _ = Kinematics(HeadSettings()).pose((0, 0), np.pi / 2).see((2, 0, 1))
    assert (x, y) == pytest.approx((1, 0))


def test_aiming_puts_a_point_on_the_axis_at_any_tilt():
    head = Kinematics(HEAD)
    for point in np.random.default_rng(1).uniform((0.1, -1, -3), (1, 1, 3), (50, 3)):
        x, y, z = head.pose(head.aim(point)).see(point)
        assert np.hypot(x, y) < 1e-9 < z


def test_a_head_that_turns_far_to_one_side_reaches_behind_it_that_way():
    pan, _ = Kinematics(HeadSettings(pan_limits=(-3.9, 1.5))).aim((-1, 0.2, 0))
    assert pan == pytest.approx(-np.pi - np.arctan(0.2))


def test_frames_compose_and_invert():
    outer, inner, point = (1, 2, 0.5), (-3, 0.5, 2), (0.3, 0.4, 0.5)
    assert carry(compose(outer, inner), point) == pytest.approx(carry(outer, carry(inner, point)))
    assert carry(invert(outer), carry(outer, point)) == pytest.approx(point)


def test_limits_in_the_wrong_order_are_named():
    with pytest.raises(InputError, match=r"head\.tilt_limits must have the lower"):
        HeadSettings(tilt_limits=(0.5, -0.5))
