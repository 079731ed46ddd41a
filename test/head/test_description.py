"""A head's geometry from its URDF, checked against scipy's rotations."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from lp_attention.head.head import Head
from lp_attention.profiles import share_folder
from lp_attention.ros.heads.description import read_description
from lp_attention.settings import Settings

QUARTER = np.pi / 2
OPTICAL = ("camera_optical_frame", (0, 0, 0), (-QUARTER, 0, -QUARTER), None)
CHAINS = {
    "reversed": [
        ("head_pan_joint", (0.2, 0.1, 1), (0, 0, 0), (0, 0, -1)),
        ("head_tilt_joint", (0.01, 0, 0.1), (0, 0, 0), (0, 1, 0)),
        ("camera_link", (0.09, 0.02, 0.08), (0, 0, 0), None),
        OPTICAL,
    ],
    "turned frames": [
        ("head_pan_joint", (0.1, 0, 1), (np.pi, 0, 0), (0, 0, 1)),
        ("head_tilt_joint", (0, 0.03, -0.1), (-QUARTER, 0, 0), (0, 0, 1)),
        ("camera_link", (0.05, 0.04, 0), (-QUARTER, 0, 0), None),
        OPTICAL,
    ],
    "zero looks right and down": [
        ("head_pan_joint", (0, 0, 1), (0, 0, -QUARTER), (0, 0, 1)),
        ("head_tilt_joint", (0.02, 0, 0.1), (0, 0.3, 0), (0, -1, 0)),
        ("camera_link", (0.05, 0, 0.03), (0, 0, 0), None),
        OPTICAL,
    ],
}


def urdf(chain):
    joints, parent = [], "base_link"
    for name, xyz, rpy, axis in chain:
        child, words = name.replace("joint", "link"), lambda values: " ".join(map(str, values))
        joints.append(
            f'<joint name="{name}" type="{"continuous" if axis else "fixed"}">'
            f'<parent link="{parent}"/><child link="{child}"/>'
            f'<origin xyz="{words(xyz)}" rpy="{words(rpy)}"/>'
            f'<axis xyz="{words(axis or (1, 0, 0))}"/></joint>'
        )
        parent = child
    return f"<robot>{''.join(joints)}</robot>"


def described(text, profile=None):
    head = Head(Settings().updated(profile or {}).head)
    head.describe(read_description(text, head.settings).settings)
    return head


@pytest.mark.parametrize("name", CHAINS)
def test_the_camera_is_where_the_urdf_puts_it(name):
    head = described(urdf(CHAINS[name]))
    joints = tuple(np.add(head.settings.forward, (0.4, -0.3)))
    turn, place, angles = Rotation.identity(), np.zeros(3), iter(joints)
    for _, xyz, rpy, axis in CHAINS[name]:
        place, turn = place + turn.apply(xyz), turn * Rotation.from_euler("xyz", rpy)
        turn = turn * Rotation.from_rotvec(np.multiply(axis, next(angles))) if axis else turn
    pose = head.body.kinematics.pose(joints, base=head.settings.mount)
    assert pose.matrix == pytest.approx(turn.as_matrix(), abs=1e-3)
    assert np.add(pose.origin, (0, 0, 1)) == pytest.approx(place, abs=1e-3)
    assert head.limits.clip(joints) == joints


def test_what_the_profile_states_outranks_the_urdf_even_if_it_is_the_default():
    head = described(urdf(CHAINS["reversed"]), {"head.pan_sign": 1})
    assert (head.settings.pan_sign, head.settings.tilt_sign) == (1, -1)
    head.configure(Settings().updated({"head.pan_sign": 1, "head.max_speed": 1}).head)
    assert (head.settings.pan_sign, head.settings.tilt_sign) == (1, -1)


def test_a_urdf_does_not_change_where_a_driver_without_feedback_starts():
    head = described(urdf(CHAINS["zero looks right and down"]), {"head.feedback": False})
    head.assume_home()
    assert head.setpoint == (0, 0) != head.settings.forward


@pytest.mark.parametrize(
    "text",
    [
        (share_folder() / "urdf" / "head.urdf").read_text(),
        urdf(CHAINS["reversed"]).replace("0 0 -1", "1 0 0"),
        urdf(CHAINS["reversed"]).replace("0.09", "nan"),
        urdf(CHAINS["reversed"]).replace("base_link", "camera_link"),
        urdf(CHAINS["reversed"][1:]),
    ],
    ids=["ours", "no pan", "no number", "a loop", "one joint"],
)
def test_other_descriptions_change_nothing(text):
    assert described(text).settings == Head().settings
