"""Running one scenario with one controller, among people and rooms that were not trained on."""

from __future__ import annotations

from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lp_attention.attention import Attention
from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.evaluation.gaze.baseline import Proportional, oracle_finder, yunet_finder
from lp_attention.evaluation.gaze.films import cut_films
from lp_attention.evaluation.gaze.scenario import Scenario
from lp_attention.gaze.gaze import Gaze
from lp_attention.head.settings import HeadSettings
from lp_attention.media.images import ImageFolder, read_image
from lp_attention.settings import Settings
from lp_attention.sim.loop import GazeAgent, Trace, matching_head, run
from lp_attention.sim.photos import cut_portrait, load_portraits, load_walls
from lp_attention.sim.scene import BLANK, WALL_COUNT, Portrait
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Simulator
from lp_attention.training.faces.labels import is_held_out_room, read_labels
from lp_attention.training.faces.teacher import SURE_SCORE, BodyTeacher, Teacher

GAINS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0, 1.2, 1.5)
_SMALLEST_PORTRAIT = 80
_CAST = 4
_TO_THE_HIPS = 5.0
"""Face sizes below the face."""


class Props(NamedTuple):
    """The portraits and walls from which each scene draws."""

    portraits: Sequence[Portrait] = (BLANK,)
    walls: Sequence[Pixels] = ()
    films: Sequence[Portrait] = ()
    figures: Sequence[Portrait] = ()
    """Moving portraits, and whole people. Where there are none, the portraits stand in."""

    @classmethod
    def shipped(cls) -> Props:
        """Those of the demo."""
        return cls(load_portraits("", _CAST, 0), load_walls("", 0))

    @classmethod
    def held_out(cls, data: Path, yunet: Teacher, casts: Container[str] = ()) -> Props:
        """People of `scenes/dev` and unseen `rooms`, with the further `casts` that are named."""
        portraits = _stand_alone(data, yunet)
        rooms = [read_image(p) for p in ImageFolder(data / "rooms").paths if is_held_out_room(p)]
        if not portraits or not rooms:
            raise InputError(f"{data} has no large face in scenes/dev, or no held-out room.")
        films = cut_films(data / "footage") if "films" in casts else []
        bodies = BodyTeacher(data / "peers" / "yolox_nano.onnx") if "figures" in casts else None
        figures = _stand_alone(data, yunet, bodies) if bodies else []
        return cls(portraits, rooms, films, figures)


def _stand_alone(data: Path, yunet: Teacher, bodies: BodyTeacher | None = None) -> list[Portrait]:
    """The large faces that have no neighbour and show both eyes, or with `bodies`, who stand."""
    portraits, whole = [], bodies is not None
    for path, boxes in read_labels(data / "scenes" / "dev").items():
        box = boxes[boxes[:, 2].argmax()]
        size = np.sqrt(box[2] * box[3])
        company = (np.abs(boxes[:, :2] - box[:2]) < 2.5 * size + boxes[:, 2:] / 2).all(axis=1)
        if whole:
            company |= (abs(boxes[:, 0] - box[0]) < 3 * size) & (boxes[:, 1] > box[1])
        if size < _SMALLEST_PORTRAIT / (1 + whole) or company.sum() > 1:
            continue
        photo = read_image(path)
        portrait = cut_portrait(photo, *box.tolist())
        found, landmarks = yunet.label_with_landmarks(portrait.picture, 240)
        if len(found) != 1 or found[0, 4] <= SURE_SCORE:
            continue
        eyes = landmarks[0, :2]
        if np.ptp(eyes[:, 0]) <= 0.3 * portrait.width:
            continue
        if bodies is None:
            portraits.append(portrait._replace(eyes=tuple(eyes.mean(axis=0).tolist())))
        elif any(
            abs(u - box[0]) < size
            and width < 4.5 * size
            and v - height / 2 < box[1] < v + height / 2 - _TO_THE_HIPS * size
            for u, v, width, height, _ in bodies.label(photo)[0]
        ):
            portraits.append(cut_portrait(photo, *box.tolist(), whole=True))
    return portraits


def stage(scenario: Scenario, seed: int, props: Props) -> Simulator:
    """The simulator for one seeded scene."""
    rng = np.random.default_rng(seed)
    people = getattr(props, scenario.cast) or props.portraits
    cast = np.resize(rng.permutation(len(people)), _CAST).tolist()
    walls = [
        props.walls[index] for index in rng.permutation(len(props.walls)).tolist()[:WALL_COUNT]
    ]
    scene = scenario.stage(rng, [people[index] for index in cast])
    settings = SimSettings(seed=seed, camera_delay=scenario.camera_delay, rate=scenario.rate)
    return Simulator(
        settings, HeadSettings(tilt_limits=scenario.tilt_limits), scene=replace(scene, walls=walls)
    )


def run_ours(scenario: Scenario, seed: int, props: Props | None = None) -> Trace:
    """The whole loop on rendered frames, or with no props, gaze behind the oracle."""
    simulator = stage(scenario, seed, props or Props())
    head = replace(matching_head(simulator), tilt_limits=scenario.tilt_limits)
    if props is None:
        agent = GazeAgent(simulator, Gaze(head=head, mode=scenario.mode))
    else:
        agent = GazeAgent(simulator, Attention(Settings(mode=scenario.mode, head=head)))
    trace = Trace()
    for time, actor, weight in scenario.priorities:
        ids = run(simulator, agent, time, trace).ids[:, actor]
        # Someone who was never found, or has left, can be given no priority.
        with suppress(InputError, IndexError):
            agent.gaze.set_priority(int(ids[ids > 0][-1]), weight)
    return run(simulator, agent, scenario.duration, trace)


def run_baseline(
    scenario: Scenario, seed: int, gain: float, seen: tuple[Props, Teacher] | None = None
) -> Trace:
    """The proportional controller behind YuNet, or behind the oracle."""
    simulator = stage(scenario, seed, seen[0] if seen else Props())
    find = yunet_finder(simulator, seen[1]) if seen else oracle_finder(simulator)
    return run(simulator, Proportional(simulator, find, gain), scenario.duration)


@cache
def best_gain(scenario: Scenario) -> float:
    """The gain that makes a scenario's first figure least, behind the oracle."""

    def cost(gain: float) -> float:
        runs = [scenario.measure(run_baseline(scenario, seed, gain)) for seed in range(3)]
        return sum(next(iter(figures.values())) for figures in runs)

    return min(GAINS, key=cost)
