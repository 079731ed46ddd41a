"""Each way in which a command once broke a limit, judged by a controller that is not ours."""

import math
from random import Random

import numpy as np
import pytest
from controller_model import STARTS, Controller
from gaze_rig import JOINTS, KINDS, Rig, person

from lp_attention.gaze.gaze import Gaze
from lp_attention.gaze.settings import GazeSettings
from lp_attention.head.clock import Tick
from lp_attention.head.faults import Fault
from lp_attention.head.gate import Gate
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import Command, Limits

TICK = 0.02
STREAMS = "position_array", "float64", "joint_state"


class Bench:
    """`Gaze` in front of the model. Its clock is the true time plus `clock`."""

    def __init__(self, kind, start="setpoint", lag=0.08, **settings):
        self.gaze = Gaze(head=HeadSettings(kind, **settings), mode="idle")
        self.head, self.plant = self.gaze.head, Controller(start, lag)
        self.clock, self.reporting, self.listening, self.to_lose = 100.0, True, True, 0
        self.run(0.3)

    @property
    def now(self):
        return self.clock + self.plant.time

    @property
    def pan(self):
        return self.plant.position[0]

    def look(self, pan):
        self.gaze.look_at((math.cos(pan), math.sin(pan), 0.0), self.now)

    def run(self, seconds):
        for _ in range(round(seconds / TICK)):
            self.plant.advance(TICK)
            if self.reporting:
                self.gaze.add_joints(JOINTS, self.plant.position.tolist(), self.now)
            if not (command := self.gaze.command(self.now)) or not self.listening:
                continue
            if self.head.settings.streamed:
                self.plant.stream(np.array(command.positions[0]))
            else:
                self.plant.trajectory(*command, lost=self.to_lose > 0)
                self.to_lose -= 1
        assert not self.plant.broken

    def expect_to_reach(self, pan):
        self.look(pan)
        self.run(2.8)
        assert self.pan == pytest.approx(pan, abs=0.01)


def moving(kind, seconds=0.6, **options):
    bench = Bench(kind, **options)
    bench.expect_to_reach(-1.2)
    bench.look(1.2)
    bench.run(seconds)
    return bench


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("lost", [0, 2])
def test_a_brake_and_its_repeats_are_safe_when_joint_states_stop(start, lost):
    bench = moving("trajectory", 0.3, start=start)
    bench.reporting, bench.to_lose, sent = False, lost, bench.plant.commands
    bench.run(4)
    assert bench.plant.commands - sent == 3 and bench.pan < 0.3


@pytest.mark.parametrize("start", STARTS[2:])
@pytest.mark.parametrize("seconds", [0.04, 0.5, 1.4, 2.6])
def test_a_cancel_without_feedback_is_within_the_limits(start, seconds):
    bench = moving("trajectory", seconds, start=start, feedback=False)
    bench.gaze.cancel_request()
    there = bench.plant.setpoint()[0][0]
    bench.run(2)
    assert bench.pan == pytest.approx(there, abs=0.17)


@pytest.mark.parametrize("speed", [0.1, 1.5])
def test_a_lost_brake_is_made_good_promptly(speed):
    bench = moving("trajectory", 0, start="measured")
    bench.gaze.configure(HeadSettings(max_speed=speed), GazeSettings())
    bench.run(2 / speed**0.5 - 0.6)
    bench.gaze.cancel_request()
    bench.to_lose, there = 1, bench.pan
    bench.run(1.5)
    assert bench.pan == pytest.approx(there, abs=0.5 * speed) and not bench.head.busy(bench.now)


@pytest.mark.parametrize("kind", STREAMS[:2])
@pytest.mark.parametrize("feedback", [True, False])
@pytest.mark.parametrize("step", [-0.1, -0.45, -3, 0.06, 0.3, 2, 3600])
def test_a_step_of_the_clock_causes_none_in_a_stream(kind, feedback, step):
    bench = moving(kind, feedback=feedback)
    bench.clock += step
    bench.run(0.5)
    bench.expect_to_reach(0.2)


@pytest.mark.parametrize("start", STARTS[2:])
@pytest.mark.parametrize("step", [-3600, -0.3, 0.05, 0.4, 2, 3600])
def test_a_new_target_after_a_jump_of_the_clock_is_joined_safely(start, step):
    bench = moving("trajectory", start=start, feedback=False)
    bench.clock += step
    bench.run(0.04)
    bench.look(-0.9)
    bench.run(3)
    bench.expect_to_reach(-0.9)


@pytest.mark.parametrize("kind", [*STREAMS, "trajectory"])
def test_a_head_that_is_lost_gets_nothing_until_it_is_said_to_be_home(kind):
    bench = moving(kind, feedback=False)
    bench.plant.hold((0.9, 0.3))
    bench.head.lose("It was moved.")
    sent = bench.plant.commands
    bench.gaze.mode = "track"
    bench.gaze.home(bench.now)
    bench.run(1)
    status = bench.gaze.status(bench.now)
    assert bench.plant.commands == sent and status.fault is Fault.POSITION_UNKNOWN
    assert "It was moved." in status.reason and "assume_home" in status.reason
    bench.plant.restart()
    bench.gaze.assume_home()
    bench.expect_to_reach(0.5)


def test_a_slow_trajectory_of_another_node_is_waited_for():
    bench = Bench("trajectory", feedback=False, yield_time=0)
    bench.plant.trajectory([3.0], [(-1.0, 0.0)], [(0.0, 0.0)])
    bench.head.assume((-1.0, 0.0), 3.0)
    bench.look(1.0)
    bench.run(3)
    assert bench.plant.commands == 1
    bench.expect_to_reach(0.3)


def test_home_stays_within_limits_that_leave_it_out():
    bench = Bench("position_array", feedback=False)
    bench.expect_to_reach(0.8)
    bench.head.narrow_limits(pan=(0.3, 1.0))
    bench.plant.low[0] = 0.3
    bench.gaze.home(bench.now)
    bench.run(2)
    assert bench.pan == pytest.approx(0.301, abs=0.001)


@pytest.mark.parametrize("away", [0.2, 0.25, 0.3, 0.45, 2.0])
def test_a_driver_that_missed_part_of_a_stream_gets_no_step(away):
    bench = moving("position_array", 1.0)
    bench.reporting = bench.listening = False
    bench.run(away)
    bench.reporting = bench.listening = True
    bench.run(0.5)
    bench.expect_to_reach(0.5)


def test_a_driver_that_restarts_as_a_stream_sets_off_from_home_gets_no_step():
    bench = Bench("position_array")
    bench.look(1.2)
    bench.reporting = bench.listening = False
    bench.run(1.5)
    bench.reporting = bench.listening = True
    bench.expect_to_reach(0.5)


@pytest.mark.parametrize("start", STARTS)
def test_a_new_run_waits_for_the_movement_of_one_that_was_killed(start):
    bench = moving("trajectory", start=start, lag=0.18, yield_time=0)
    bench.gaze = Gaze(head=bench.head.settings, mode="idle")
    bench.head = bench.gaze.head
    bench.run(0.06)
    bench.look(0.0)
    bench.run(3)
    bench.expect_to_reach(0.0)


def test_a_stream_does_not_run_far_ahead_of_a_head_that_ignores_it():
    bench = Bench("position_array")
    bench.listening = False
    bench.look(1.2)
    for _ in range(40):
        bench.run(0.1)
        assert bench.head.setpoint[0] < 0.31


@pytest.mark.parametrize("kind", ["trajectory", "position_array"])
def test_a_very_slow_request_does_not_slow_what_follows(kind):
    bench = Bench(kind)
    request = bench.gaze.request_for((1.0, math.radians(1), 0.0), bench.now)
    bench.gaze.start(request, bench.now, request.speed_for(2.0, bench.now))
    bench.run(1.0)
    assert math.degrees(bench.pan) == pytest.approx(0.45, abs=0.15)
    bench.look(0.5)
    bench.run(1.1)
    assert bench.pan == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("kind", ["trajectory", "position_array"])
def test_pursuit_is_as_good_after_a_very_slow_request(kind):
    def error(duration):
        rig = Rig(person(0, sway=20, present=lambda time: time > 3), head=HeadSettings(kind))
        rig.run(0.3)
        request = rig.gaze.request_for((1.0, math.radians(1), 0.0), 0.3)
        rig.gaze.start(request, 0.3, request.speed_for(duration, 0.3))
        rig.run(2.5)
        rig.gaze.cancel_request()
        trace = rig.run(8)
        return trace.errors[trace.times > 4.5].mean()

    assert error(2.0) < min(error(0.01) + 0.3, 1.5)


@pytest.mark.parametrize("kind", KINDS)
def test_the_gate_alone_makes_any_wish_safe(kind):
    random, settings = Random(0), KINDS[kind]
    gate, plant = Gate(settings), Controller("setpoint")
    gate.rest_at((0.0, 0.0))
    limits, place = Limits(((-1.3, 1.3), (-0.6, 0.6)), 1.5, 10.0), (0.0, 0.0)
    for tick in range(400):
        plant.advance(TICK)
        gate.advance(Tick(TICK, TICK, TICK, TICK))
        if not tick % 50:
            place = random.uniform(-3, 3), random.choice([-1.0, 0.2, 1.0])
        wild = random.uniform(-3, 3), random.uniform(-3, 3)
        wish = Command([0.1, random.uniform(0, 0.5)], [wild, place], [wild, (0.0, 0.0)])
        if command := gate.admit(wish, [], limits, insist=True):
            if settings.streamed:
                plant.stream(np.array(command.positions[0]))
            elif settings.takes_speeds:
                assert limits.clip(command.positions[0]) == command.positions[0]
            else:
                plant.trajectory(*command)
    assert not plant.broken and (plant.commands > 100 or settings.takes_speeds)
    gate.advance(Tick(TICK, TICK, TICK, TICK))
    assert gate.admit(Command([1.0], [(math.nan, 0.0)], [(0.0, 0.0)]), [], limits) is None
