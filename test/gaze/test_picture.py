"""Cameras whose picture does not follow the head as it should."""

from dataclasses import replace

import numpy as np
import pytest
from gaze_rig import KINDS, Rig, person

from lp_attention import Attention, Camera, Settings
from lp_attention.head.faults import Fault
from lp_attention.sim.loop import GazeAgent, run
from lp_attention.sim.scene import polar
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Shot, Simulator

MIRROR = Camera.from_hfov(1280, 720, 70, roll=0.3, mirrored=True)


@pytest.mark.parametrize("bare", [True, False])
@pytest.mark.parametrize("kind", ["trajectory", "position_array"])
def test_a_frozen_camera_holds_the_head_until_the_picture_changes(kind, bare):
    rig = Rig(person(20), head=KINDS[kind], bare=bare)
    see, pose = rig.agent.see, rig.sim.pose(0.0)
    rig.agent.see = lambda shot: see(shot._replace(pose=pose, smear=(0, 0)))
    assert np.abs(rig.run(6).joints).max() < 40 and rig.fault is Fault.FROZEN_PICTURE
    rig.agent.see = see
    rig.run(10)
    assert rig.fault is None and rig.error < 2


@pytest.mark.parametrize(("left", "sway", "frozen_at"), [(20, 0, 0.0), (0, 20, 4.0)])
def test_the_real_detector_on_a_repeated_frame_is_held_too(left, sway, frozen_at):
    pytest.importorskip("skimage")
    world = SimSettings(people=1, first_bearing_deg=left, sway_deg=sway, width=640, height=360)
    simulator = Simulator(world)
    agent = GazeAgent(simulator, Attention(Settings(mode="track", head=KINDS["position_array"])))
    run(simulator, agent, frozen_at)
    frame = simulator.render(Shot(frozen_at, frozen_at, simulator.pose(frozen_at), (0, 0)))
    simulator.render = lambda shot: frame
    trace = run(simulator, agent, frozen_at + 4)
    assert np.abs(trace.joints).max() < 40
    assert agent.gaze.status(simulator.time).fault is Fault.FROZEN_PICTURE


@pytest.mark.parametrize("bare", [True, False])
def test_steady_pursuit_is_not_taken_for_a_frozen_picture(bare):
    rig, faults = Rig(replace(person(0), place=lambda t: polar(12 * t - 25, 2)), bare=bare), set()
    for time in np.arange(0.5, 7, 0.1):
        rig.run(time)
        faults.add(rig.fault)
    assert faults == {None}


def test_a_mirrored_camera_keeps_left_and_right():
    rig = Rig(person(20, up=5), camera=MIRROR, bare=False)
    rig.run(3)
    assert rig.error < 1.5 and rig.fault is None
    assert rig.gaze.attended.position == pytest.approx(polar(20, 1.5, 5), abs=0.15)
    assert np.linalg.det(rig.gaze.pose.matrix) == pytest.approx(1)
    rig.gaze.look_at(rig.gaze.pose.see(polar(-30, 2)), 3.0, optical=True)
    assert rig.run(5).joints[-1] == pytest.approx((-30, 0), abs=0.5)


def test_the_setting_reaches_the_camera_model():
    attention = Attention(Settings().updated({"camera.mirrored": True}))
    assert attention.step(np.zeros((48, 64), np.uint8), 0.0).cortex.camera.mirrored


def test_an_undeclared_mirror_stops_the_head_and_both_causes_are_named():
    rig = Rig(person(15), camera=replace(MIRROR, roll=0.0))
    rig.run(3)
    assert rig.fault is Fault.PAN_REVERSED
    assert "head.pan_sign" in rig.reason and "camera.mirrored" in rig.reason
