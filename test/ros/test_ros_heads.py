"""The kinds of head, the shipped profiles, and `calibrate`, against the simulator."""

import math

import numpy as np
import pytest
from rig import seconds

from lp_attention.profiles import read_profile
from lp_attention.ros import interface
from lp_attention.ros.settings import OWN_TOPICS
from lp_attention.settings import Settings

STALLS = {"head.joint_timeout": 30}
"""So that a simulator which is held up is not taken for a head that has stopped reporting."""


def turn_to_the_face(graph, parameters, *extra, lasting=0.5):
    errors = graph.record(interface.AIM_ERRORS)
    graph.start("sim_head", parameters, *extra)
    graph.start("live", {**parameters, **STALLS, "mode": "idle"}, *extra)
    # So that no command is sent before the test can hear it.
    graph.wait(lambda: errors and graph.says("gaze_controller") == "running")
    graph.set_parameter("gaze_controller", "mode", "track")
    graph.wait(lambda: errors and errors[-1].data[0] < 3, lasting=lasting)


def test_a_forward_controller_is_led_at_a_limited_speed(graph, one_face):
    commands = graph.record(interface.COMMANDS["position_array"])
    turn_to_the_face(graph, {**one_face, "head.command": "position_array", "head.max_speed": 0.5})
    steps = np.abs(np.diff([command.data for command in commands], axis=0))
    assert len(commands) > 10 and steps.max() <= 0.5 * 0.02


def test_each_joint_can_have_a_float64_topic(graph, one_face):
    tilts = graph.record(interface.TILT_COMMAND._replace(name="nod"))
    turn_to_the_face(graph, {**one_face, "head.command": "float64", "topics.command": "turn, nod"})
    assert len(tilts) > 10 and max(abs(tilt.data) for tilt in tilts) < 0.2


def test_a_flir_ptu_gets_goals_with_speeds_that_it_accepts(graph, one_face):
    commands = graph.record(interface.COMMANDS["joint_state"])
    turn_to_the_face(graph, {**one_face, **OWN_TOPICS}, "--params-file", "flir_ptu")
    assert all(list(command.name) == ["ptu_pan", "ptu_tilt"] for command in commands)
    assert all(0.03 < speed <= 1 for command in commands for speed in command.velocity)
    gaps = np.diff([seconds(command.header.stamp) for command in commands])
    assert commands and (gaps > 0.1).all()


def test_a_stretch_with_its_sideways_camera_takes_action_goals(graph, one_face):
    pytest.importorskip("control_msgs")
    sideways = {"sim.roll_deg": -90, "sim.first_bearing_deg": 12}
    turn_to_the_face(graph, {**one_face, **OWN_TOPICS, **sideways}, "--params-file", "stretch")
    assert "Someone else" not in graph.log


def test_a_servo_head_with_no_feedback_works(graph, one_face):
    joints = graph.record(interface.JOINT_STATES)
    turn_to_the_face(graph, {**one_face, "head.feedback": False, "head.command": "joint_state"})
    assert not joints


def test_odometry_keeps_the_head_on_a_person_while_the_base_turns(graph, one_face):
    pytest.importorskip("nav_msgs")
    # The base alone would sweep the camera across the person in 1.3 s.
    turn_to_the_face(graph, {**one_face, "sim.base_turn_rate": 0.08}, lasting=1.6)


def test_separate_nodes_work_behind_a_camera_whose_stamps_are_all_zero(graph, one_face):
    errors, clouds = graph.record(interface.AIM_ERRORS), graph.record(interface.CANDIDATES)
    for name in ("sim_head", *interface.PIPELINE):
        graph.start(name, {**one_face, "sim.stamp_offset": 1e10, "sim.camera_delay": 0})
    graph.wait(lambda: clouds and errors and errors[-1].data[0] < 3)
    assert {seconds(cloud.header.stamp) for cloud in clouds} == {0}


def test_with_no_command_everything_is_computed_and_nothing_is_sent(graph, one_face):
    attended = graph.record(interface.ATTENDED)
    graph.start("sim_head", one_face)
    graph.start("live", {**one_face, "head.command": "none"})
    graph.wait(lambda: len(attended) > 5)
    where = attended[-1].point
    assert math.degrees(math.atan2(where.y, where.x)) == pytest.approx(25, abs=2)
    # The last publisher that the node makes.
    graph.wait(lambda: interface.PAUSED.name in graph.topics("gaze_controller"))
    assert not any("head_controller" in name for name in graph.topics("gaze_controller"))


@pytest.mark.parametrize("name", ["generic", "tiago", "stretch", "flir_ptu"])
def test_a_shipped_profile_loads_and_can_look_forward(name):
    head = Settings.load(name).head
    assert all(low < 0 < high for low, high in (head.pan_limits, head.tilt_limits))


def test_calibrate_recovers_a_reversed_head_with_a_sideways_camera(graph, one_face, tmp_path):
    truth = {"head.pan_sign": -1, "head.tilt_sign": -1, "sim.roll_deg": 90, "sim.hfov_deg": 55}
    timing = {"sim.first_bearing_deg": 0, "sim.stamp_offset": 0.2, "sim.rate": 20}
    camera = "-r", "image_raw:=usb/image"
    graph.start("sim_head", {**one_face, **truth, **timing}, *camera)
    profile = tmp_path / "head.yaml"
    graph.wait(lambda: graph.says("sim_head"))
    graph.command("calibrate", "--output", profile, parameters=STALLS, extra=camera)
    assert graph.exit_status("calibrate") == 0, graph.log
    found = Settings.load(profile)
    assert (found.head.pan_sign, found.head.tilt_sign, found.camera.roll_deg) == (-1, -1, 90)
    assert found.camera.hfov_deg == pytest.approx(55, rel=0.05) and not found.camera.measured
    assert found.gaze.stamp_offset == pytest.approx(0.2, abs=0.02)
    assert found.topics.image == f"{graph.namespace}/usb/image"
    assert f"head:={profile} namespace:={graph.namespace}" in graph.log


def test_calibrate_keeps_an_existing_profile(graph, tmp_path):
    profile = tmp_path / "head.yaml"
    profile.write_text("head.max_speed: 1")
    graph.command("calibrate", "--output", profile)
    assert graph.exit_status("calibrate") == 1 and "--force" in graph.log
    assert read_profile(profile) == {"head.max_speed": 1}
