"""The first paper's whole system: only the head brings the scene under the models."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from lp_attention.attention import Attention
from lp_attention.core.errors import InputError
from lp_attention.evaluation.experiments.results import Results, Table
from lp_attention.media.images import ImageFolder
from lp_attention.settings import Settings
from lp_attention.sim import loop
from lp_attention.sim.scene import Actor, Portrait, Scene, standing
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Simulator
from lp_attention.training.eye_data import read_portraits, shipped_split

SECONDS, CENTRED_DEG = 15, 3.0
_DISTANCE, _FACES = 0.6, 2
_ORL_BOX = (46, 63, 75, 98)
_CAMERA = SimSettings(width=640, height=480, rate=15)


def run(data: Path, splits: int) -> Results:
    """Each face starts out of view, 50° to 70° to one side, before a plain wall."""
    studio = [Portrait(face, *_ORL_BOX) for _, face in ImageFolder(data / "orl").read()]
    if not studio:
        raise InputError(f"{data / 'orl'}: the folder holds no faces.")
    web = [portrait.on_a_card() for portrait in shipped_split(read_portraits(data / "eyes"))[1]]
    attention, values = Attention(Settings.load("paper")), np.empty((splits, 2, 2))
    for seed, row in np.ndindex(splits, 2):
        rng, faces = np.random.default_rng(seed), (studio, web)[row]
        cards = [faces[index] for index in rng.choice(len(faces), _FACES)]
        bearings = rng.uniform(50, 70, _FACES) * rng.choice([-1, 1], _FACES)
        times = [time_to_centre(attention, *pair) for pair in zip(cards, bearings)]
        values[seed, row] = np.isfinite(times).mean(), np.minimum(times, SECONDS).mean()
    table = Table(
        f"A face held within {CENTRED_DEG:g}° for a second",
        "Faces",
        ["frontal (orl)", "any pose (eyes)"],
        {f"Within {SECONDS} s": ".0%", f"Mean time, a miss as {SECONDS} s": ".1f"},
        values,
    )
    return Results({"head": table})


def time_to_centre(attention: Attention, portrait: Portrait, left_deg: float) -> float:
    """Seconds until the head has held a reported face for a second; infinite if it never does."""
    scene = Scene([Actor(standing(left_deg, _DISTANCE), portrait)])
    simulator, trace = Simulator(_CAMERA, scene=scene), loop.Trace()
    attention.reset()
    agent = loop.GazeAgent(simulator, attention)
    for time in np.arange(1, SECONDS + 0.1, 0.25).tolist():
        loop.run(simulator, agent, time, trace)
        if trace.errors[trace.times > time - 1].max() < CENTRED_DEG and trace.ids[-1, 0]:
            return time
    return math.inf
