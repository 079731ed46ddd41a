"""Joint states that are slow, stuck, wrapped or in the wrong unit."""

import math

import numpy as np
import pytest
from gaze_rig import JOINTS, KINDS, Rig, person

from lp_attention.head.faults import Fault
from lp_attention.head.settings import HeadSettings
from lp_attention.sim.scene import Actor, polar


@pytest.mark.parametrize("kind", ["trajectory", "position_array", "goal and speed"])
@pytest.mark.parametrize(("rate", "lag"), [(3, 0.08), (5, 0.2), (8, 0.02)])
def test_slow_joint_states_settle_within_2_degrees(kind, rate, lag):
    rig = Rig(person(25, up=6), head=KINDS[kind], lag=lag, bare=rate != 5)
    due = round(60 / rate)
    rig.retell_joints(lambda *q: [(JOINTS, q[:2], q[2])] * (round(q[2] * 60) % due == 1))
    trace = rig.run(5)
    assert trace.errors[trace.times > 3].max() < 2
    assert rig.fault is None


@pytest.mark.parametrize("kind", ["trajectory", "position_array"])
@pytest.mark.parametrize("stuck", [(True, True), (True, False)])
def test_stuck_joint_states_cause_no_step_and_end_in_a_stop(kind, stuck):
    rig = Rig(person(30, up=8, sway=2), head=KINDS[kind])
    rig.retell_joints(lambda *q: [(JOINTS, np.where(stuck, 0.0, q[:2]), q[2])])
    rig.run(17)
    assert rig.fault is Fault.GAVE_UP and not rig.commands_after(15)
    if kind == "position_array":
        assert np.abs(np.diff(rig.setpoints()[1], axis=0)).max() <= 0.03
    del rig.agent.feel
    rig.gaze.mode = "track"
    rig.run(26)
    assert rig.fault is None and rig.error < 2.5


def test_an_encoder_that_drops_to_zero_causes_no_step():
    rig = Rig(person(30, sway=3), head=KINDS["position_array"])
    rig.run(2)
    rig.retell_joints(lambda pan, tilt, now: [(JOINTS, (0.0, 0.0), now)])
    rig.run(7)
    assert np.abs(np.diff(rig.setpoints()[1], axis=0)).max() <= 0.03


def circling():
    return Actor(lambda t: polar(150 + 20 * t, 2))


@pytest.mark.parametrize("wrap", [lambda q: q, lambda q: math.remainder(q, math.tau)])
def test_a_head_that_turns_all_round_follows_past_180_degrees_the_short_way(wrap):
    rig = Rig(circling(), head=HeadSettings(pan_limits=(-math.tau, math.tau)), start=(2.6, 0.0))
    rig.retell_joints(lambda pan, tilt, now: [(JOINTS, (wrap(pan), tilt), now)])
    trace = rig.run(4)
    assert trace.errors[trace.times > 1.5].max() < 3 and trace.joints[-1, 0] > 220


def test_a_head_that_cannot_turn_further_goes_round_the_other_way():
    rig = Rig(circling(), head=HeadSettings(pan_limits=(-3.2, 3.2), max_speed=3), start=(2.6, 0.0))
    assert rig.run(6).joints[-1, 0] < 0


def test_encoders_that_count_from_0_to_a_full_turn_work():
    rig = Rig(person(0, sway=15), start=(-0.1, -0.05))
    rig.retell_joints(lambda pan, tilt, now: [(JOINTS, (pan % math.tau, tilt % math.tau), now)])
    trace = rig.run(6)
    assert trace.errors[trace.times > 1.5].max() < 3 and rig.fault is None


@pytest.mark.parametrize("kind", ["trajectory", "position_array"])
@pytest.mark.parametrize("start", [0.0, 0.3])
def test_joint_states_in_degrees_are_named(kind, start):
    rig = Rig(person(25), head=KINDS[kind], start=(start, 0.0))
    rig.retell_joints(lambda *q: [(JOINTS, np.degrees(q[:2]), q[2])])
    trace = rig.run(9)
    assert rig.fault is Fault.NOT_RADIANS and "degrees" in rig.reason and "_joint" in rig.reason
    assert not rig.commands_after(2) and np.abs(trace.joints).max() < 30
