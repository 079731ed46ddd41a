"""What leaves `Head`, whatever happens around it."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from gaze_rig import JOINTS, KINDS, Rig, assert_within_limits, join_peaks, person

from lp_attention.core.errors import InputError
from lp_attention.gaze.settings import MODES, GazeSettings
from lp_attention.head.faults import Fault
from lp_attention.head.head import Head
from lp_attention.head.settings import HeadSettings
from lp_attention.head.steering import Aim
from lp_attention.sim.scene import polar

STEP = 0.03


def change(rig, **values):
    rig.gaze.configure(replace(rig.gaze.head.settings, **values), GazeSettings())


def test_a_new_speed_limit_changes_nothing_else():
    rig = Rig(person(20, sway=5), head=HeadSettings("position_array", feedback=False))
    rig.run(2)
    change(rig, max_speed=0.4)
    trace = rig.run(4)
    times, setpoints = rig.setpoints()
    assert np.abs(np.diff(setpoints[times > 1.9], axis=0)).max() <= 0.4 / 60
    assert set(trace.ids[trace.frame_times > 1, 0]) <= {0, 1} and rig.error < 2


@pytest.mark.parametrize("forget", [lambda rig: change(rig, max_speed=1), lambda r: r.gaze.reset()])
def test_stops_and_yields_outlast_a_new_setting_and_a_reset(forget):
    reversed_head, yielding = Rig(person(15), real=HeadSettings(pan_sign=-1)), Rig(person(15))
    yielding.gaze.head.give_way(0.0)
    for rig, fault in ((reversed_head, Fault.PAN_REVERSED), (yielding, Fault.YIELDING)):
        rig.run(2)
        forget(rig)
        rig.run(4.5)
        assert rig.fault is fault and not rig.commands_after(2)


def test_the_kind_of_head_cannot_be_changed_while_running():
    with pytest.raises(InputError, match=r"head\.command"):
        Head().configure(HeadSettings("action"))


def test_a_stream_ramps_up_from_rest_after_a_stall():
    head, aim = Head(HeadSettings("position_array", feedback=False)), Aim(lambda _: (1.2, 0.0))
    times = np.r_[np.arange(0, 0.7, 0.02), np.arange(1.0, 3.0, 0.02)]
    pans = np.array([c.positions[0][0] for t in times if (c := head.drive(aim, t))])
    steps, stall = np.diff(pans), int((times < 0.9).sum()) - 1
    assert steps[stall - 1] > 0.02 and steps[stall] == 0 and pans[-1] == pytest.approx(1.2)
    assert np.abs(np.diff(steps[stall:])).max() <= 10 * 0.02**2


def test_late_ticks_delay_a_stream_and_never_lengthen_a_step():
    head, aim = Head(HeadSettings("position_array", feedback=False)), Aim(lambda _: (1.2, 0.0))
    times = np.cumsum(np.random.default_rng(0).uniform(0.005, 0.1, 150))
    pans = np.array([c.positions[0][0] for t in times if (c := head.drive(aim, t))])
    assert np.abs(np.diff(pans)).max() <= STEP and pans[-1] == pytest.approx(1.2)


@pytest.mark.parametrize(("lag", "velocity_feedback"), [(0.08, True), (0.3, True), (0.16, False)])
def test_pursuit_is_within_2_degrees_and_every_join_within_the_limits(lag, velocity_feedback):
    rig = Rig(person(0, sway=20), lag=lag, velocity_feedback=velocity_feedback)
    plant = rig.sim.head

    def send(command):
        assert_within_limits(command, HeadSettings())
        for velocity in (plant.velocity, (0, 0)):
            speed, acceleration = join_peaks(plant.position, velocity, command)
            assert speed <= 1.5 and acceleration <= 10
        plant.follow(command)

    rig.agent.send = send
    trace = rig.run(14)
    assert np.sqrt(np.mean(trace.errors[trace.times > 2] ** 2)) < 2


@pytest.mark.parametrize("kind", ["trajectory", "goal and speed"])
@pytest.mark.parametrize(("lost", "hears_joints"), [(0, True), (1, True), (3, True), (2, False)])
def test_a_brake_is_repeated_until_the_head_stops(kind, lost, hears_joints):
    rig = Rig(mode="idle", head=replace(KINDS[kind], max_speed=0.5, joint_timeout=0.1))
    rig.run(0.1)
    rig.gaze.look_at(polar(70, 2), 0.1)
    rig.run(1)
    send, count = rig.agent.send, itertools.count()
    rig.agent.send = lambda command: send(command) if next(count) >= lost else None
    if hears_joints:
        rig.gaze.cancel_request()
    else:
        rig.agent.feel = lambda: None
    trace = rig.run(6)
    assert trace.joints[-1, 0] < 45 and not rig.commands_after(2.5)
    assert len(rig.commands_after(1)) == lost + 1


class Mischief:
    """Faults and settings that come and go at random, and the check of each command."""

    def __init__(self, rig, rng):
        self.rig, self.rng, self.plant = rig, rng, rig.sim.head
        self.reading, self.frozen, self.losing, self.stalled = "true", None, False, 0.0
        self.allowed, self.loosest_until = rig.gaze.head.settings, 0.0
        self.stream, self.last_joints = [], self.plant.position
        agent = rig.agent
        see, act, self.deliver = agent.see, agent.act, agent.send
        agent.see = lambda shot: see(shot._replace(pose=self.frozen or shot.pose))
        agent.act = lambda: act() if rig.sim.time >= self.stalled else None
        agent.send = self.send
        rig.retell_joints(self.tell)

    def tell(self, pan, tilt, now):
        if self.reading != "stuck":
            self.last_joints = pan, tilt
        slow = self.reading == "slow" and round(now * 60) % 15
        values = (
            np.mod(self.last_joints, 2 * np.pi) if self.reading == "wrapped" else self.last_joints
        )
        return [] if slow or self.reading == "silent" else [(JOINTS, values, now)]

    def strike(self):
        rig, rng, now = self.rig, self.rng, self.rig.sim.time
        kind = rng.integers(8)
        if kind == 0:
            self.reading = rng.choice(["true", "true", "slow", "stuck", "silent", "wrapped"])
        elif kind == 1:
            self.frozen = None if self.frozen else rig.sim.pose(now)
        elif kind == 2:
            self.losing = not self.losing and not rig.gaze.head.settings.streamed
        elif kind == 3:
            self.stalled = now + rng.uniform(0.15, 0.6)
        elif kind == 4:
            rig.gaze.mode = str(rng.choice(MODES))
        elif kind == 5:
            rig.gaze.look_at(polar(rng.uniform(-100, 100), 2, rng.uniform(-40, 40)), now)
        elif kind == 6:
            rig.gaze.reset()
        else:
            speed, acceleration = rng.uniform(0.3, 2.5), rng.uniform(3, 25)
            change(rig, max_speed=speed, max_acceleration=acceleration)
            # A movement that is under way is braked within the old limits.
            self.allowed = replace(
                self.allowed,
                max_speed=max(self.allowed.max_speed, speed),
                max_acceleration=max(self.allowed.max_acceleration, acceleration),
            )
            self.loosest_until = now + 2.0

    def send(self, command):
        head, now = self.rig.gaze.head, self.rig.sim.time
        limits = self.allowed = self.allowed if now < self.loosest_until else head.settings
        assert_within_limits(command, limits)
        if limits.streamed:
            self.check_step(now, np.array(command.positions[0]), limits)
        elif limits.takes_speeds:
            assert 0 < min(head.speeds(command)) <= max(head.speeds(command)) <= limits.max_speed
        elif limits.feedback and self.reading in ("true", "wrapped") and head.body.heard == now:
            speed, acceleration = join_peaks(self.plant.position, (0, 0), command)
            assert speed <= limits.max_speed and acceleration <= limits.max_acceleration
        if not self.losing:
            self.deliver(command)

    def check_step(self, now, setpoint, limits):
        then, last, velocity = self.stream[-1] if self.stream else (-1, (0, 0), 0)
        step = setpoint - last
        assert np.abs(step).max() <= limits.max_speed * 0.02
        if now - then > 0.1:
            # After a rest or a stall, it starts from where the head is.
            self.stream.append((now, setpoint, None))
            return
        assert np.abs(step * 60).max() <= limits.max_speed
        # The first step's own speed is not known, and may be all that one tick allows.
        change, ticks = (step * 60, 2) if velocity is None else (step * 60 - velocity, 1)
        assert np.abs(change).max() * 60 <= limits.max_acceleration * ticks
        self.stream.append((now, setpoint, step * 60))


@pytest.mark.parametrize("seed", range(14))
def test_no_mix_of_faults_and_settings_breaks_a_limit(seed):
    rng = np.random.default_rng(seed)
    head = replace(list(KINDS.values())[seed % len(KINDS)], feedback=seed % 4 != 3)
    rig = Rig(person(20, sway=15), person(-35), mode="social", head=head, lag=rng.uniform(0, 0.2))
    mischief = Mischief(rig, rng)
    rig.run(0.5)
    for time in 0.5 + np.cumsum(rng.uniform(0.05, 0.6, 30)):
        mischief.strike()
        rig.run(time)
    assert rig.trace.commands
