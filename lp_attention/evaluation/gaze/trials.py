"""Running one scenario with one controller, among people and rooms that were not trained on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lp_attention.attention import Attention
from lp_attention.core.arrays import Pixels
from lp_attention.core.errors import InputError
from lp_attention.evaluation.gaze.baseline import Proportional, oracle_finder, yunet_finder
from lp_attention.evaluation.gaze.scenarios import Scenario
from lp_attention.gaze.gaze import Gaze
from lp_attention.media.images import ImageFolder, read_image
from lp_attention.settings import Settings
from lp_attention.sim.loop import GazeAgent, Trace, matching_head, run
from lp_attention.sim.photos import cut_portrait, load_portraits, load_walls
from lp_attention.sim.scene import BLANK, WALL_COUNT, Portrait
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Simulator
from lp_attention.training.faces.labels import is_held_out_room, read_labels
from lp_attention.training.faces.teacher import SURE_SCORE, Teacher

GAINS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0, 1.2, 1.5)
_SMALLEST_PORTRAIT = 80
_CAST = 3


class Props(NamedTuple):
    """The portraits and walls from which each scene draws."""

    portraits: Sequence[Portrait] = (BLANK,)
    walls: Sequence[Pixels] = ()

    @classmethod
    def shipped(cls) -> Props:
        """Those of the demo."""
        return cls(load_portraits("", _CAST, 0), load_walls("", 0))

    @classmethod
    def held_out(cls, data: Path, yunet: Teacher) -> Props:
        """Large faces of `scenes/dev` that stand alone and show both eyes, and unseen `rooms`."""
        portraits = []
        for path, boxes in read_labels(data / "scenes" / "dev").items():
            box = boxes[boxes[:, 2].argmax()]
            size = np.sqrt(box[2] * box[3])
            company = (np.abs(boxes[:, :2] - box[:2]) < 2.5 * size + boxes[:, 2:] / 2).all(axis=1)
            if size < _SMALLEST_PORTRAIT or company.sum() > 1:
                continue
            portrait = cut_portrait(read_image(path), *box.tolist())
            found, landmarks = yunet.label_with_landmarks(portrait.picture, 240)
            if len(found) == 1 and found[0, 4] > SURE_SCORE:
                eyes = landmarks[0, :2]
                if np.ptp(eyes[:, 0]) > 0.3 * portrait.width:
                    portraits.append(portrait._replace(eyes=tuple(eyes.mean(axis=0).tolist())))
        rooms = [read_image(p) for p in ImageFolder(data / "rooms").paths if is_held_out_room(p)]
        if not portraits or not rooms:
            raise InputError(f"{data} has no large face in scenes/dev, or no held-out room.")
        return cls(portraits, rooms)


def stage(scenario: Scenario, seed: int, props: Props) -> Simulator:
    """The simulator for one seeded scene."""
    rng = np.random.default_rng(seed)
    cast = np.resize(rng.permutation(len(props.portraits)), _CAST).tolist()
    walls = [props.walls[index] for index in rng.permutation(len(props.walls))[:WALL_COUNT]]
    scene = scenario.stage(rng, [props.portraits[index] for index in cast])
    settings = SimSettings(seed=seed, camera_delay=scenario.camera_delay)
    return Simulator(settings, scene=replace(scene, walls=walls))


def run_ours(scenario: Scenario, seed: int, props: Props | None = None) -> Trace:
    """The whole loop on rendered frames, or with no props, gaze behind the oracle."""
    simulator = stage(scenario, seed, props or Props())
    head = matching_head(simulator)
    if props is None:
        agent = GazeAgent(simulator, Gaze(head=head, mode=scenario.mode))
    else:
        agent = GazeAgent(simulator, Attention(Settings(mode=scenario.mode, head=head)))
    return run(simulator, agent, scenario.duration)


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
