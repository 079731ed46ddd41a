import numpy as np
import pytest
from gaze_rig import JOINTS, assert_within_limits
from scipy.interpolate import CubicHermiteSpline

from lp_attention.detection.candidates import Candidate, Findings
from lp_attention.gaze.gaze import Gaze
from lp_attention.gaze.settings import MODES
from lp_attention.head.settings import HeadSettings
from lp_attention.head.trajectory import Limits, Path, State
from lp_attention.sim.head import SimulatedHead
from lp_attention.sim.settings import SimSettings

LIMITS = Limits(((-1.3, 1.3), (-0.6, 0.6)), 1.5, 10.0)


def saccade(goal, path=None, now=0.0):
    return (path or Path.resting((0.0, 0.0), 0.0)).towards(State(goal), now, LIMITS, 0.0)[0]


def test_a_saccade_has_the_minimum_jerk_shape_and_ends_on_its_goal():
    path = saccade((0.8, -0.2))
    s = np.linspace(0, 1, 50)
    times = s * (path.end - path.step) + path.step / 2
    shape = np.outer(10 * s**3 - 15 * s**4 + 6 * s**5, (0.8, -0.2))
    assert np.array([path.at(t).position for t in times]) == pytest.approx(shape, abs=0.015)
    assert path.at(path.end) == (pytest.approx((0.8, -0.2)), (0, 0))
    assert path.end < 1.1 * 1.875 * 0.8 / LIMITS.speed


@pytest.mark.parametrize("lag", [0, 0.08])
def test_a_quick_turn_is_straight_and_at_most_a_degree_too_long(lag):
    path, meets = Path.resting((0.0, 0.0), 0.0).quickest(
        (0.8, -0.2), 0.0, LIMITS, lag, np.radians(1)
    )
    pans, tilts = np.transpose(path.points)
    assert tilts == pytest.approx(-pans / 4) and pans[-1] == pytest.approx(0.8)
    assert np.degrees(pans.max() - 0.8) == pytest.approx(lag / 0.08, abs=1e-6)
    assert meets < 0.8 / 1.5 + 1.5 / 10 + 0.07 < LIMITS.duration(0.8)


def test_retargeting_in_flight_keeps_position_and_velocity():
    first = saccade((1.0, 0.0))
    second = saccade((-0.5, 0.3), first, now=0.413)
    assert first.at(0.413).velocity[0] > 0.5
    assert np.array(second.at(0.413)) == pytest.approx(np.array(first.at(0.413)))
    assert second.at(second.end).position == pytest.approx((-0.5, 0.3))


def test_braking_takes_no_longer_than_the_acceleration_needs():
    path = saccade((1.2, 0.0))
    speed = path.at(0.7).velocity[0]
    assert speed / 10 < path.stopped(0.7, LIMITS).end - 0.7 < speed / 10 + 0.06


def random_face(rng):
    numbers = [*rng.uniform(0, 700, 2), 80, 80, rng.uniform(0.5, 1), *rng.normal(0, 1, 2), 1.0]
    if rng.random() < 0.2:
        numbers[rng.integers(8)] = rng.choice([np.nan, np.inf, -np.inf, 0, -1, 1e30, 1e-30])
    u, v, width, height, score, x, y, z = map(float, numbers)
    return Candidate(u, v, width, height, score, x=x, y=y, z=z)


@pytest.mark.parametrize("seed", range(40))
def test_no_command_is_beyond_a_limit_whatever_is_detected(seed):
    rng = np.random.default_rng(seed)
    head = HeadSettings(
        pan_limits=tuple(np.sort(rng.uniform(-2, 2, 2)).tolist()),
        tilt_limits=tuple(np.sort(rng.uniform(-1, 1, 2)).tolist()),
        max_speed=float(np.exp(rng.uniform(-2, 2))),
        max_acceleration=float(np.exp(rng.uniform(-1, 4.5))),
        pan_sign=int(rng.choice([-1, 1])),
        waypoints=bool(seed % 5),
    )
    plant = SimulatedHead(
        SimSettings(lag=rng.uniform(0, 0.2), max_speed=9, max_acceleration=99), head
    )
    gaze, delay, faces = Gaze(head=head), rng.uniform(0, 0.5), []
    sent = 0
    for now in (100 + np.cumsum(rng.uniform(0.005, 0.05, 300))).tolist():
        plant.advance(now - 100)
        gaze.add_joints(JOINTS, plant.position, now, now)
        if rng.random() < 0.1:
            faces = [random_face(rng) for _ in range(rng.integers(4))]
        gaze.observe(Findings(faces), None, now - delay, now)
        if rng.random() < 0.02:
            gaze.mode = str(rng.choice(MODES))
        if rng.random() < 0.03:
            gaze.look_at(rng.normal(0, 1, 3), now)
        if command := gaze.command(now):
            assert_within_limits(command, head)
            first = [plant.position, command.positions[0]]
            join = CubicHermiteSpline([0, command.times[0]], first, [(0, 0), command.velocities[0]])
            assert np.abs(join(np.linspace(0, command.times[0]), 1)).max() <= head.max_speed * 1.001
            plant.follow(command)
            sent += 1
    assert sent


@pytest.mark.parametrize("speed", [0.1, 0.3, 1.5])
@pytest.mark.parametrize("goal", [-1.0, 1.2])
def test_a_head_that_is_sent_on_while_it_brakes_goes_straight_there(speed, goal):
    limits = Limits(((-1.3, 1.3), (-0.6, 0.6)), speed, 10.0)
    path, met = Path.resting((0.0, 0.0), 0.0).towards(State((0.8, 0.0)), 0.0, limits, 0.0)
    braking = path.stopped(met / 2, limits)
    for now in np.linspace(met / 2, braking.end, 7).tolist():
        onward, _ = braking.towards(State((goal, 0.0)), now, limits, 0.0)
        pans, stop = np.array(onward.points)[:, 0], braking.points[-1][0]
        assert np.abs(pans - goal).max() < max(abs(pans[0] - goal), abs(stop - goal)) + 0.06
        assert pans[-1] == pytest.approx(goal) and onward.end - now < 2 * limits.duration(1.5)
