"""No mix of faults makes any command break a limit. `python test_gate_property.py 10000` runs more.

Every command is judged. Only events that leave no trace are not staged, since no program could
react to them: a head that is moved unheard while its joints say nothing true, a lost command that
nothing can show, a stall that a step of the clock hides, and a driver that is back in a moment, in
the middle of a stream, with its joints about where they were expected.
"""

import math
import sys
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from controller_model import STARTS, Controller
from gaze_rig import JOINTS, KINDS

from lp_attention.head.head import Head
from lp_attention.head.steering import Aim

READINGS = "true", "true", "true", "slow", "stuck", "silent", "wrapped", "wild"
ENCODER_STEP = 0.003
"""Radians by which a stream that starts from the joints may miss the controller's setpoint."""


class Case:
    """One seeded run of a head, and all that happens to it."""

    def __init__(self, seed):
        self.random = random = Random(seed)
        kind = list(KINDS.values())[seed % len(KINDS)]
        self.settings = replace(kind, feedback=seed % 2 == 0, yield_time=random.choice([0.3, 1]))
        start = random.choice(STARTS if self.settings.feedback else STARTS[2:])
        self.head, self.plant = Head(self.settings), Controller(start, random.uniform(0, 0.2))
        self.plant.unread = ENCODER_STEP * self.settings.feedback
        self.period, self.has_steady_clock = random.choice([1 / 50, 1 / 60]), random.random() < 0.3
        self.clock, self.aim, self.log = 1000.0, None, []
        self.reading, self.reported = "true", (0.0, 0.0)
        self.to_lose, self.away_until = 0, 0.0
        self.requested = math.inf

    @property
    def now(self):
        return self.clock + self.plant.time

    @property
    def is_watched(self):
        """Whether the joint states show what the head does."""
        return self.settings.feedback and self.reading in ("true", "wrapped")

    def run(self, events=12):
        self.wait(0.4)
        for _ in range(events):
            event = self.random.choice(self.EVENTS)
            self.log.append((round(self.plant.time, 2), event.__name__, event(self)))
            self.wait(self.random.choice([0.02, 0.04, 0.1, 0.2, 0.3, 0.5, 0.7]))
        return self.plant.broken

    def wait(self, seconds):
        for _ in range(round(seconds / self.period)):
            self.plant.advance(self.period)
            self.report()
            self.head.steady_time = self.plant.time if self.has_steady_clock else None
            self.send(self.head.drive(self.aim, self.now))

    def report(self):
        reading, tick = self.reading, round(self.plant.time / self.period)
        if reading != "stuck":
            self.reported = tuple(self.plant.position.tolist())
        if reading == "silent" or (reading == "slow" and tick % 10) or self.is_away:
            return
        values = np.mod(self.reported, math.tau) if reading == "wrapped" else self.reported
        if reading == "wild" and not tick % 7:
            values = self.random.choice([math.nan, 1e9, values[0] + 1, values[0] - 1]), values[1]
        self.head.add_joints(JOINTS, values, self.now, self.now)

    @property
    def is_away(self):
        return self.plant.time < self.away_until

    def send(self, command):
        head, plant = self.head, self.plant
        if command and not self.is_away:
            lost, self.to_lose = self.to_lose > 0, max(self.to_lose - 1, 0)
            if self.settings.streamed:
                plant.stream(np.array(command.positions[0]))
            elif self.settings.takes_speeds:
                plant.goal(np.array(command.positions[-1]), head.speeds(command), lost=lost)
            else:
                plant.trajectory(*command, lost=lost)
        if not head.busy(self.now):
            # A movement that is under way is braked within the old limits.
            plant.speed = min(self.settings.max_speed, self.requested)
            plant.acceleration = self.settings.max_acceleration
            plant.low[0], plant.high[0] = self.settings.pan_limits

    def somewhere(self):
        return self.random.uniform(-1.2, 1.2), self.random.uniform(-0.55, 0.55)

    def new_target(self):
        (pan, tilt), rate = self.somewhere(), self.random.choice([0, 0, 0.3, -0.8])
        pan, began = pan * 1.3, self.plant.time

        def joints(ahead):
            return pan + rate * (self.plant.time - began + ahead), tilt

        self.aim = Aim(joints, quick=self.random.random() < 0.5)
        return round(pan, 2), rate

    def cancel(self):
        self.aim = None

    def lose_commands(self):
        if self.settings.streamed or self.to_lose:
            return None
        if self.is_watched:
            self.to_lose = count = self.random.randint(1, 3)
        elif self.aim is not None and self.head.busy(self.now) and not self.head.fault(self.now):
            self.to_lose, self.aim = (count := self.random.randint(1, 2)), None
        else:
            return None
        self.wait(0.6)
        self.to_lose = 0
        return count

    def change_readings(self):
        self.reading = self.random.choice(READINGS)
        return self.reading

    def stall(self):
        self.plant.advance(seconds := self.random.uniform(0.12, 0.8))
        return round(seconds, 2)

    def step_clock(self):
        step = self.random.choice([-1, 1]) * self.random.choice(
            [0.03, 0.1, 0.2, 0.3, 0.45, 0.6, 2, 3600]
        )
        self.clock += step
        return step

    def change_limits(self):
        speed, acceleration = self.random.uniform(0.3, 2.5), self.random.uniform(3, 25)
        reach = self.random.choice([1.3, 1.3, 0.7])
        self.settings = replace(
            self.settings,
            max_speed=speed,
            max_acceleration=acceleration,
            pan_limits=(-reach, reach),
        )
        self.head.configure(self.settings)
        self.loosen()
        return round(speed, 2), round(acceleration, 1), reach

    def request_speed(self):
        self.requested = self.random.choice([math.inf, math.inf, 0.02, 0.3])
        self.head.limit_speed(self.requested)
        self.loosen()
        return self.requested

    def loosen(self):
        plant, settings = self.plant, self.settings
        plant.speed = max(plant.speed, min(settings.max_speed, self.requested))
        plant.acceleration = max(plant.acceleration, settings.max_acceleration)
        plant.high[0] = max(plant.high[0], settings.pan_limits[1])
        plant.low[0] = -plant.high[0]

    def foreign_command(self):
        if self.settings.feedback and not self.is_watched:
            return None
        self.plant.hold(place := self.somewhere())
        self.head.give_way(self.now)
        self.head.assume(place)
        self.wait(1.0)
        return place

    def moved_unheard(self):
        # A head that is stopped short of its setpoint looks like one whose encoder sticks.
        if not self.is_watched or self.head.busy(self.now) or abs(self.plant.velocity).max() > 0.3:
            return None
        self.aim = None
        self.plant.hold(place := self.somewhere())
        self.wait(1.0)
        return place

    def driver_restart(self):
        if self.settings.feedback and not self.is_watched:
            return None
        hidden = self.settings.feedback and self.settings.streamed and abs(self.reported[0]) < 0.3
        seconds = 1.5 if hidden else self.random.choice([0.15, 0.4, 1.0])
        self.away_until = self.plant.time + seconds
        self.plant.restart()
        if not self.settings.feedback:
            self.head.connect(False)
        self.wait(seconds - 0.03)
        if not self.settings.feedback:
            self.away_until = 0.0
            self.head.assume_home()
            self.head.connect(True)
        self.wait(0.15)
        return seconds

    def lose_position(self):
        if self.settings.feedback:
            return
        self.plant.hold(self.somewhere())
        self.head.lose("A test says so.")
        self.wait(0.2)
        self.plant.restart()
        self.head.assume_home()

    def own_restart(self):
        """We are killed in any state. Without feedback, the last command was stored."""
        if self.settings.feedback and not self.is_watched:
            return None
        stored, left = self.head.setpoint, self.plant.time_left
        self.plant.advance(seconds := self.random.choice([0.15, 1.0]))
        self.head, self.requested = Head(self.settings), math.inf
        self.loosen()
        if not self.settings.feedback:
            self.head.assume(stored, max(left - seconds, 0.0))
        # It takes a few frames to find someone.
        aim, self.aim = self.aim, None
        self.wait(0.1)
        self.aim = aim
        self.wait(min(max(self.plant.time_left, 0), 3) + 3 * self.plant.lag)
        return seconds

    def retry(self):
        self.head.retry()

    EVENTS = (
        *[new_target] * 6, cancel, cancel, lose_commands, change_readings, change_readings, stall,
        step_clock, step_clock, change_limits, request_speed, foreign_command, moved_unheard,
        driver_restart, lose_position, own_restart, retry,
    )  # fmt: skip


@pytest.mark.parametrize("first", range(0, 56, 14))
def test_no_mix_of_faults_breaks_a_limit(first):
    cases = [Case(seed) for seed in range(first, first + 14)]
    assert not [(case.plant.broken, case.log) for case in cases if case.run()]
    assert sum(case.plant.commands > 0 for case in cases) > 10


@pytest.mark.parametrize(
    "seed", [570, 2698, 2988, 4266, 4836, 7468, 7946, 7970, 8551, 8760, 9234, 9880]
)
def test_rare_cases_break_no_limit(seed):
    """Such as a push that looks like an encoder's jump, or a start from beyond a limit."""
    assert not Case(seed).run()


if __name__ == "__main__":
    commands = failures = 0
    for seed in range(*map(int, sys.argv[1:])):
        case = Case(seed)
        if broken := case.run():
            kind = case.settings.command, case.settings.waypoints, case.settings.feedback
            print(seed, *kind, case.plant.start, broken[:2], flush=True)
        commands, failures = commands + case.plant.commands, failures + bool(broken)
    print(f"{failures} cases broke a limit, in {commands} commands")
