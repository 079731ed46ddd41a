"""Hobby servos, a zoomed lens, a camera on the body and late stamps."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from controller_model import HobbyServos
from gaze_rig import Rig, person

from lp_attention import Attention, Camera, Settings
from lp_attention.head.settings import HeadSettings
from lp_attention.sim.loop import GazeAgent, run
from lp_attention.sim.scene import polar
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Simulator

BLIND = HeadSettings("position_array", feedback=False)
HOBBY = {"step": 1, "dead_band": 1, "backlash": 1.5, "sag": 2, "gain": 1.1}
SAGGING = {"dead_band": 1.5, "sag": 3}
HEADS = {
    "hobby": (BLIND, HOBBY),
    "hobby, short": (BLIND, {**HOBBY, "gain": 0.9, "sticky": True}),
    "hobby, slow": (BLIND, {**HOBBY, "lag": 0.2}),
    "sagging": (HeadSettings(), SAGGING),
    "sagging, streamed": (HeadSettings("position_array"), {"dead_band": 1, "sag": 5}),
    "loose gears": (HeadSettings(), {"backlash": 3}),
}
SMALL = {"people": 1, "width": 640, "height": 360, "rate": 15}


def cheap(name, *actors, **options):
    head, servos = HEADS[name]
    rig = Rig(*actors, head=head, **options)
    rig.sim.head = HobbyServos(**servos)
    rig.sim.head.from_measured = head.feedback
    return rig


def assert_rests(trace, after):
    late = trace.times > after
    assert trace.errors[late].max() < 1.5
    assert np.ptp(trace.offsets[late], axis=0).max() < 0.1


@pytest.mark.parametrize("bare", [True, False])
@pytest.mark.parametrize("name", HEADS)
def test_a_cheap_head_comes_to_rest_on_a_still_face(name, bare):
    rig = cheap(name, person(20 if bare else -20, up=4), bare=bare)
    assert_rests(rig.run(11), 9)
    assert rig.fault is None


def test_hobby_servos_still_pursue():
    trace = cheap("hobby", person(0, sway=15)).run(10)
    assert np.sqrt(np.mean(trace.errors[trace.times > 2] ** 2)) < 3.5


def test_a_head_that_sags_still_arrives_at_a_requested_point():
    rig = cheap("sagging", mode="idle")
    rig.run(0.5)
    rig.gaze.look_at(polar(20, 2, 10), 0.5)
    assert rig.run(3.4).joints[-1] == pytest.approx((20, 10), abs=1)


def test_the_simulator_has_these_servos_too():
    flaws = {"step_deg": 1, "dead_band_deg": 1, "backlash_deg": 1.5, "sag_deg": 2, "gain": 1.1}
    ours, theirs = Rig(head=BLIND, **flaws).sim.head, HobbyServos(**HOBBY)
    for second, goal in enumerate([(0.3, -0.2), (0.28, 0.1), (-0.4, 0.1)]):
        for head in (ours, theirs):
            head.move_to(goal)
            for tick in range(1, 101):
                head.advance(second + tick / 100)
        assert ours.at(second + 1) == pytest.approx(theirs.at(second + 1), abs=1e-3)


def zoomed(times):
    return 2 * math.degrees(math.atan(math.tan(math.radians(35)) / times))


@pytest.mark.parametrize(("zoom", "left"), [(2, 15), (3, -9)])
def test_a_zoomed_lens_is_measured_and_the_head_comes_to_rest(zoom, left):
    pytest.importorskip("skimage")
    world = SimSettings(hfov_deg=zoomed(zoom), first_bearing_deg=left, **{**SMALL, "rate": 30})
    simulator, attention = Simulator(world), Attention(Settings(mode="track"))
    agent = GazeAgent(simulator, attention)
    agent.see = lambda shot: attention.step(simulator.render(shot), shot.stamp) and []
    assert_rests(run(simulator, agent, 4), 3)
    assert attention.gaze.focal_length == pytest.approx(simulator.camera.fx, rel=0.08)


@pytest.mark.parametrize("zoom", [1, 2, 3])
def test_a_lone_face_is_enough_to_measure_the_lens(zoom):
    rig = Rig(person(10, 2.5), hfov_deg=zoomed(zoom))

    def see(shot):
        found = rig.agent.oracle.everything(shot)
        misplaced = [each._replace(z=each.z / zoom) for each in found.candidates]
        rig.gaze.observe(found._replace(candidates=misplaced), None, shot.stamp, rig.sim.time)
        return []

    rig.agent.see = see
    assert_rests(rig.run(5), 4)
    assert rig.gaze.attended.position == pytest.approx(polar(10, 2.5), abs=0.5)


def test_a_true_camera_model_ends_the_correction():
    rig = Rig(person(10, 2.5), hfov_deg=zoomed(2), bare=False)
    agent, wrong = rig.agent, Camera.from_hfov(1280, 720, 70)

    def see(shot):
        found = agent.oracle.search(shot, rig.gaze.plan(wrong, shot.stamp, rig.sim.time))
        misplaced = [each._replace(z=each.z / 2) for each in found.candidates]
        rig.gaze.observe(found._replace(candidates=misplaced), wrong, shot.stamp, rig.sim.time)
        return []

    agent.see = see
    rig.run(3)
    assert rig.gaze.focal_length == pytest.approx(rig.sim.camera.fx, rel=0.1)
    del agent.see
    assert_rests(rig.run(5), 4)
    assert rig.gaze.attended.position == pytest.approx(polar(10, 2.5), abs=0.4)


@pytest.mark.parametrize("bare", [True, False])
@pytest.mark.parametrize(
    "place",
    [{}, {"camera.position": (0.1, -0.2, -0.3), "camera.pitch_deg": 15, "camera.yaw_deg": 20}],
)
def test_a_camera_on_the_body_points_the_head_at_the_person(place, bare):
    head = Settings().updated({"camera.on_head": False, **place}).head
    rig = Rig(person(20, up=5), head=head, bare=bare)
    trace = rig.run(5)
    assert trace.joints[trace.times > 2] == pytest.approx(np.tile((20, 5.5), (180, 1)), abs=1.3)
    assert rig.fault is None and rig.sim.pose(5).rotation == rig.sim.pose(0).rotation


@pytest.mark.parametrize("bare", [True, False])
def test_frames_that_are_stamped_on_arrival_are_put_right_in_the_first_turn(bare):
    crowd = person(25), person(-20), person(0, 2.5)
    rig = Rig(*crowd, mode="social", bare=bare, camera_delay=0.12, stamp_offset=-0.12)
    rig.run(12)
    assert [event.event for event in rig.agent.events].count("arrived") == 3
    assert len(rig.gaze.people) == 3
    if not bare:
        assert rig.gaze.status(12).stamp_offset == pytest.approx(-0.12, abs=0.02)


def test_the_two_servo_example_looks_at_a_person_and_goes_home():
    pytest.importorskip("skimage")
    main = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "two_servos.py"))["main"]
    simulator = Simulator(SimSettings(first_bearing_deg=20, **SMALL), BLIND)
    simulator.head, shots, sent, errors = HobbyServos(**HOBBY), [], [(0.0, 0.0)], []

    def take():
        if simulator.time > 5:
            raise KeyboardInterrupt
        errors.append(math.degrees(simulator.errors()[0]))
        pixels = shots and simulator.render(shots.pop())
        return len(pixels) and SimpleNamespace(pixels=pixels, arrived=simulator.time)

    def send(*angles):
        sent.append(angles)
        simulator.head.move_to(angles)

    clock = SimpleNamespace(
        monotonic=lambda: simulator.time + 1e-9,
        sleep=lambda seconds: shots.extend(simulator.advance(simulator.time + 1e-9 + seconds)),
    )
    camera = SimpleNamespace(take=take, problem="", close=lambda: None)
    main.__globals__.update(time=clock, send=send, LiveCamera=lambda connect: camera)
    main.__globals__["SETTINGS"]["mode"] = "track"
    main()
    assert max(errors[-50:]) < 2 and sent[-1] == pytest.approx((0, 0), abs=1e-6)
    assert np.abs(np.diff(sent, axis=0)).max() <= 0.03
