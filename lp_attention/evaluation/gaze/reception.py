"""A greeter among simulated visitors: is each greeted once, and is each departure reported?"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lp_attention.attention import Attention
from lp_attention.evaluation.gaze.trials import Props
from lp_attention.gaze.gaze import Gaze
from lp_attention.people.events import Event
from lp_attention.sim.loop import GazeAgent, run
from lp_attention.sim.scene import WALL_COUNT, Scene
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Simulator
from lp_attention.sim.visitors import Stay, plan_stays, visitors

_GREETING_TIME = 3.0
_AT_ONCE = 3
_LAST_WAIT = 16.0
_STEP = 0.1
_SAME_BEARING_DEG = 8.0


class Heard(NamedTuple):
    """An event, when it was reported, and for an arrival, the person's bearing in degrees."""

    event: Event
    time: float
    left_deg: float = math.nan


def reception(minutes: float, seed: int, props: Props | None) -> dict[str, float]:
    """The figures of one run with default settings, at 720p and 15 Hz. No props: the oracle."""
    rng, duration = np.random.default_rng(seed), 60 * minutes
    stays = plan_stays(rng, _AT_ONCE, duration - _LAST_WAIT)
    portraits, walls = (props or Props())[:2]
    cast = [portraits[index] for index in rng.permutation(len(portraits)).tolist()]
    scene = Scene(
        visitors(stays, cast), [walls[i] for i in rng.permutation(len(walls)).tolist()[:WALL_COUNT]]
    )
    simulator = Simulator(SimSettings(seed=seed, rate=15), scene=scene)
    agent = GazeAgent(simulator, Attention() if props else Gaze())
    return score(stays, *greet(simulator, agent, duration))


def greet(
    simulator: Simulator, agent: GazeAgent, duration: float
) -> tuple[list[Heard], dict[float, int]]:
    """Do as examples/greeter.py does. Also returns who had the gaze at each time."""
    heard, attended, gaze, release = [], {}, agent.gaze, math.inf
    while simulator.time < duration:
        run(simulator, agent, simulator.time + _STEP)
        now, events, agent.events = simulator.time, agent.events, []
        bearings = {
            p.id: math.degrees(math.atan2(p.position[1], p.position[0])) for p in gaze.people
        }
        heard += [Heard(event, now, bearings.get(event.id, math.nan)) for event in events]
        for event in events:
            if event.event == "arrived" and event.id in bearings:
                gaze.attend(event.id)
                release = now + _GREETING_TIME
        if now > release:
            gaze.attend(0)
            release = math.inf
        attended[now] = person.id if (person := gaze.attended) else 0
    return heard, attended


def score(
    stays: Sequence[Stay], heard: Sequence[Heard], attended: dict[float, int]
) -> dict[str, float]:
    """The share of visits with exactly one greeting, and the longest waits for `left`."""
    owners: dict[int, Stay] = {}
    for event, time, left_deg in (each for each in heard if each.event.event == "arrived"):
        for stay in stays:
            during = stay.span[0] <= time < stay.span[1] + 1
            if during and abs(left_deg - stay.left_deg) < _SAME_BEARING_DEG:
                owners[event.id] = stay
    arrivals = [each.event.id for each in heard if each.event.event == "arrived"]
    greetings = Counter(owners.get(key) for key in arrivals)
    left_at = {each.event.id: each.time for each in heard if each.event.event == "left"}
    delays: dict[bool, list[float]] = {True: [0.0], False: [0.0]}
    for key, stay in owners.items():
        end = stay.span[1]
        # The gaze must have been on them for long enough to have got there.
        watched = all(who == key for time, who in attended.items() if end - 1.5 < time < end)
        delays[watched].append(left_at.get(key, math.inf) - end)
    return {
        "visits": len(stays),
        "greeted_once_share": sum(greetings[stay] == 1 for stay in stays) / len(stays),
        "never_greeted": sum(not greetings[stay] for stay in stays),
        "greetings_of_nobody": greetings[None],
        "left_too_soon": sum(delay < 0 for both in delays.values() for delay in both),
        "attended_left_s": max(delays[True]),
        "bystander_left_s": max(delays[False]),
    }
