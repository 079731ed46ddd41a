"""Heads, joint states and clocks that misbehave."""

import math

import numpy as np
import pytest
from gaze_rig import JOINTS, Rig, assert_within_limits, person

from lp_attention.gaze.settings import GazeSettings
from lp_attention.head.faults import Fault
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import Command
from lp_attention.sim.scene import Actor, polar


def hopping():
    return Actor(lambda t: polar(12 if t % 4 < 2 else -12, 1.5))


def overshoot(trace, after):
    return np.abs(trace.joints[trace.times > after, 0]).max() - 12


def test_without_joint_states_nothing_moves_and_the_joints_are_named():
    rig = Rig(person(20))
    rig.retell_joints(lambda pan, tilt, now: [(["elbow", JOINTS[0]], [1.0, pan], now)])
    assert not rig.run(3).commands
    assert "No joint states for head_tilt_joint" in rig.reason


def test_pursuit_stops_with_the_joint_states_and_resumes_with_them():
    rig = Rig(person(0, sway=15))
    rig.retell_joints(lambda pan, tilt, now: [] if 2.5 < now < 5 else [(JOINTS, (pan, tilt), now)])
    rig.run(4.9)
    assert not rig.commands_after(3.2)
    assert rig.fault is Fault.JOINT_STATES_STOPPED
    rig.run(7)
    assert rig.error < 2.5


def test_the_head_is_held_while_the_camera_is_silent():
    rig = Rig(person(0, sway=15))
    rig.run(2)
    see, rig.agent.see = rig.agent.see, lambda shot: []
    rig.run(7)
    assert not rig.commands_after(3.1)
    assert rig.fault is Fault.NO_CANDIDATES
    rig.agent.see = see
    rig.run(9)
    assert rig.error < 2.5


def wild(pan, tilt, now):
    tick = round(now * 60)
    bad = [math.nan, 1e9, -1.2, math.inf, 0.0][tick // 13 % 5]
    return [(JOINTS, (pan if tick % 13 else bad, tilt), now), (JOINTS, (0.5,), now), ((), (), now)]


MESSAGES = {
    "reordered": lambda pan, tilt, now: [([JOINTS[1], "wheel", JOINTS[0]], [tilt, 99, pan], now)],
    "split": lambda pan, tilt, now: [(JOINTS[:1], [pan], now), (JOINTS[1:], [tilt], now)],
    "wild": wild,
    "unstamped": lambda pan, tilt, now: [(JOINTS, (pan, tilt), 0.0)],
    "hours ahead": lambda pan, tilt, now: [(JOINTS, (pan, tilt), now + 7200)],
    "a second behind": lambda pan, tilt, now: [(JOINTS, (pan, tilt), now - 1.001)],
    "10 Hz": lambda pan, tilt, now: [] if round(now * 60) % 6 else [(JOINTS, (pan, tilt), now)],
}


@pytest.mark.parametrize("kind", MESSAGES)
def test_odd_joint_states_do_no_harm(kind):
    rig = Rig(person(25, up=8))
    rig.retell_joints(MESSAGES[kind])
    trace = rig.run(4)
    assert trace.errors[trace.times > (3 if "behind" in kind else 1.2)].max() < 2
    assert rig.gaze.status(4).ok


@pytest.mark.parametrize("bare", [True, False])
@pytest.mark.parametrize("early", [0.6, 1.0, -0.08, 3 * 3600, -3 * 3600])
def test_wrong_stamps_are_corrected_within_a_few_saccades(early, bare):
    rig = Rig(hopping(), stamp_offset=early, bare=bare)
    trace = rig.run(11.9)
    assert overshoot(trace, 6) < 1.5
    assert rig.error < 2
    if abs(early) < 2:
        assert rig.gaze.status(12).stamp_offset == pytest.approx(early, abs=0.02)


@pytest.mark.parametrize("stamp", [lambda s: 0.0, lambda s: s + 0.02 * (-1) ** round(s * 30)])
def test_stamps_that_are_zero_or_out_of_order_do_little_harm(stamp):
    rig = Rig(hopping())
    see = rig.agent.see
    rig.agent.see = lambda shot: see(shot._replace(stamp=stamp(shot.stamp)))
    assert overshoot(rig.run(9.9), 4) < 3
    assert rig.error < 2


def test_a_known_offset_can_be_fixed():
    gaze = GazeSettings(stamp_offset=0.6, estimate_offset=False)
    rig = Rig(hopping(), stamp_offset=0.6, gaze=gaze)
    assert overshoot(rig.run(4), 0) < 1


def test_time_that_starts_again_forgets_the_old_scene():
    rig, again = Rig(person(20)), Rig(person(-20))
    rig.run(3)
    again.gaze = again.agent.gaze = rig.gaze
    again.run(1.5)
    assert again.error < 2
    assert [p.id for p in rig.gaze.people] == [2]


def test_a_paused_clock_sends_nothing_more():
    rig = Rig(person(0, sway=20))
    rig.run(1)
    assert not any(rig.gaze.command(rig.sim.time) for _ in range(100))


@pytest.mark.parametrize("bare", [True, False])
@pytest.mark.parametrize("joint", ["pan", "tilt"])
def test_a_head_whose_picture_goes_the_wrong_way_is_stopped(joint, bare):
    rig = Rig(person(15, up=10), real=HeadSettings(**{f"{joint}_sign": -1}), bare=bare)
    rig.run(8)
    assert f"wrong way for the {joint} joint" in rig.reason
    assert not rig.commands_after(1.5)


def test_a_head_that_does_not_follow_is_reported_until_it_does():
    rig = Rig(person(25))
    send, rig.agent.send = rig.agent.send, lambda command: None
    rig.run(4)
    assert rig.fault is Fault.NOT_FOLLOWING
    assert len(rig.trace.commands) < 8
    rig.agent.send = send
    rig.run(7)
    assert rig.gaze.status(7).ok
    assert rig.error < 2


@pytest.mark.parametrize("sway", [0, 8])
def test_a_head_that_someone_else_moves_is_left_alone_for_a_while(sway):
    rig = Rig(person(10, sway=sway))
    rig.run(2)
    for tick in range(121, 150):
        rig.sim.head.move_to((-0.2, 0.0))
        rig.run(tick / 60)
    rig.run(6.5)
    assert rig.fault is Fault.YIELDING
    assert not rig.commands_after(2.5)
    rig.run(9.5)
    assert rig.error < 2


def test_a_head_that_is_slower_than_its_settings_is_not_taken_for_someone_elses():
    rig, reasons = Rig(person(15), person(-15), mode="social", max_speed=0.5, lag=0.2), set()
    for second in range(1, 20):
        rig.run(second)
        reasons.add(rig.gaze.status(second).ok)
    assert reasons == {True}


def test_limits_can_be_narrowed_while_running():
    rig = Rig(person(30))
    rig.run(1.5)
    rig.gaze.head.narrow_limits(pan=(-0.2, 0.3), tilt=(-5, 5), max_speed=0.5)
    rig.run(12)
    assert rig.commands_after(1.5)
    for command in rig.commands_after(1.5):
        assert_within_limits(command, HeadSettings(pan_limits=(-0.2, 0.3), max_speed=0.5))


def test_a_head_that_starts_outside_its_limits_comes_back_gently():
    rig = Rig(person(80), start=(1.7, 0.0))
    trace = rig.run(1.5)
    for command in rig.commands_after(0):
        assert_within_limits(command, HeadSettings())
    assert np.abs(np.diff(np.radians(trace.joints[:, 0]))).max() * 60 < 1.5
    assert rig.sim.head.position[0] == pytest.approx(1.3, abs=0.01)


def test_a_servo_without_feedback_follows_by_an_explicit_setting():
    rig = Rig(person(20, sway=10), head=HeadSettings(feedback=False), lag=0.12)
    rig.agent.feel = lambda: None
    trace = rig.run(8)
    assert np.sqrt(np.mean(trace.errors[trace.times > 2] ** 2)) < 2


def test_command_none_attends_but_moves_nothing():
    rig = Rig(person(20), head=HeadSettings(command="none"))
    rig.gaze.home(0.0)
    assert not rig.run(5).commands
    assert rig.gaze.attended.position == pytest.approx(polar(20, 1.5), abs=0.15)


DRIVERS = {
    "lines": lambda head, c: head.follow(c._replace(velocities=[])),
    "straight to the last point": lambda head, c: head.move_to(c.positions[-1]),
    "one goal and a speed": lambda head, c: head.follow(Command(c.times, c.positions, [])),
}


@pytest.mark.parametrize("driver", DRIVERS)
def test_pursuit_adapts_to_how_a_driver_reads_commands(driver):
    slow = driver == "one goal and a speed"
    head = HeadSettings(waypoints=False, command_rate=4) if slow else HeadSettings()
    rig = Rig(person(0, sway=20), head=head, rate=15)
    rig.agent.send = lambda command: DRIVERS[driver](rig.sim.head, command)
    trace = rig.run(10)
    assert np.sqrt(np.mean(trace.errors[trace.times > 2] ** 2)) < 2
    assert np.diff([time for time, _ in trace.commands]).min() > 1 / head.command_rate - 1e-5


def test_odometry_that_is_reset_does_not_move_the_people():
    rig = Rig(person(10))
    feel = rig.agent.feel

    def jumping():
        now = rig.sim.time
        rig.gaze.add_joints(JOINTS, rig.sim.head.position, now, now)
        rig.gaze.add_odometry(40.0, -7.0, 3.0, now, now)

    for rig.agent.feel, until in ((feel, 1.5), (jumping, 3)):
        trace = rig.run(until)
    assert trace.errors[trace.times > 1].max() < 1.5


@pytest.mark.parametrize("silence", [0.0, 1.5])
def test_tracking_is_soon_back_after_the_heads_driver_restarts(silence):
    rig = Rig(person(25))
    rig.run(2)
    rig.sim.head.position = (0.0, 0.0)
    rig.sim.head.move_to((0.0, 0.0))
    rig.retell_joints(lambda pan, tilt, now: [(JOINTS, (pan, tilt), now)] * (now > 2 + silence))
    rig.run(3.5 + silence)
    assert rig.error < 2
    assert rig.gaze.status(rig.sim.time).ok


@pytest.mark.parametrize("silence", [0.35, 0.8])
def test_a_gap_in_the_joint_states_during_a_saccade_is_no_jump(silence):
    rig = Rig(person(28))
    while not rig.trace.commands:
        rig.run(rig.sim.time + 0.02)
    began, (known,) = rig.sim.time, rig.gaze.people
    agent = rig.agent
    agent.see, agent.feel = (lambda shot: []), (lambda: None)
    rig.run(began + silence)
    del agent.see, agent.feel
    rig.run(3)
    assert [each.id for each in rig.gaze.people] == [known.id]
    assert rig.error < 2


def test_joint_states_that_queue_up_are_not_taken_for_a_slow_clock():
    rig, queue = Rig(person(25), camera_delay=0.25), []

    def backlog(pan, tilt, now):
        queue.append((JOINTS, (pan, tilt), now))
        return [queue.pop(0) for _ in range(min(len(queue), 2 * (now > 1)))]

    rig.retell_joints(backlog)
    trace = rig.run(4)
    assert set(trace.ids[:, 0]) <= {0, 1}
    assert rig.error < 2


@pytest.mark.parametrize("silence", [0.35, 0.9, 1.5])
@pytest.mark.parametrize("left", [10, 25])
def test_a_head_whose_driver_restarts_elsewhere_is_not_jerked_and_tracks_again(silence, left):
    rig = Rig(person(left, sway=6))
    rig.run(2)
    agent, head = rig.agent, rig.sim.head
    agent.see, agent.feel, agent.send = (lambda shot: []), (lambda: None), (lambda command: None)
    head.position = 0.0, 0.0
    head.move_to(head.position)
    rig.run(2 + silence)
    del agent.see, agent.feel
    speeds = []

    def send(command):
        speeds.append(abs(command.positions[0][0] - head.position[0]) / command.times[0])
        head.follow(command)

    agent.send = send
    rig.run(4 + silence)
    assert rig.error < 3
    assert max(speeds) <= HeadSettings().max_speed
