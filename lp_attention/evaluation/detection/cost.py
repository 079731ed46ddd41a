"""CPU for each frame under different loads, and the cost of starting."""

from __future__ import annotations

import itertools
import subprocess
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from lp_attention.attention import Attention
from lp_attention.core.arrays import Pixels
from lp_attention.evaluation.detection.accuracy import OURS, Table
from lp_attention.evaluation.detection.contestants import YuNet, timed, watch
from lp_attention.evaluation.detection.footage import HD, RATE, Footage, paste
from lp_attention.sim.settings import SimSettings
from lp_attention.sim.simulator import Simulator

_START = """
import time; start = time.perf_counter()
import numpy, lp_attention
attention, frame = lp_attention.Attention(), numpy.zeros((720, 1280, 3), numpy.uint8)
attention.step(frame, 0.0); seconds = time.perf_counter() - start
for index in range(300): attention.step(frame, index / 30)
print(seconds, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def loads(attention: Attention, footage: Footage, data: Path) -> Table:
    """Milliseconds a frame by resolution, in a still room, in a crowd and on a moving head.

    The ratios are to YuNet-320 on 720p frames, which is timed between the loads.
    """
    peer, reference = YuNet(data / "peers", 320), list(footage.filmed([footage.room(0)] * 12))
    table: Table = {}

    def add(name: str, runs: Iterable[list[float]]) -> None:
        ours, theirs = [], []
        for times in runs:
            ours += times
            theirs += peer.cost(reference)
        mean, p99 = np.mean(ours), np.percentile(ours, 99)
        table[name] = {
            "cpu_ms": mean,
            "cpu_ms_p99": p99,
            "mean_ratio": mean / np.mean(theirs),
            "p99_ratio": p99 / np.percentile(theirs, 99),
        }

    for size in ((640, 480), HD, (1920, 1080), (3840, 2160)):
        clips = itertools.islice(footage.clips(size), 12)
        add("{}×{}".format(*size), (watch(attention, frames)[1] for frames, _ in clips))
    add(
        "still room",
        (watch(attention, footage.filmed([footage.room(i)] * 90))[1] for i in range(8)),
    )
    cutouts = list(itertools.islice(footage.cutouts(), 50))
    for count in (1, 50):
        add(f"crowd of {count}", [watch(attention, _crowd(footage, cutouts, count))[1]])
    add("moving head", (_moving_head(seed) for seed in range(3)))
    return table


def start_up(attention: Attention, footage: Footage, data: Path) -> Table:
    """Seconds from import to the first result in a new process, and its peak memory."""
    seconds, kilobytes = map(float, subprocess.check_output([sys.executable, "-c", _START]).split())
    return {OURS: {"first_result_s": seconds, "peak_mb": kilobytes / 1024}}


def _crowd(footage: Footage, cutouts: list[Pixels], count: int) -> list[Pixels]:
    """Five seconds of faces that each sway in their own time."""
    room, phases = footage.room(0), footage.rng.uniform(0, 2 * np.pi, count)

    def view(seconds: float) -> Pixels:
        scene = room.copy()
        for index, (cutout, phase) in enumerate(zip(itertools.cycle(cutouts), phases)):
            row, column = divmod(index, 10)
            u = 64 + 128 * column + 8 * np.sin(2 * seconds + phase)
            paste(scene, cutout, u, 72 + 144 * row, 38)
        return scene

    # Drawn beforehand, as the clips are: drawing fifty faces would empty the caches, and one not.
    return list(footage.filmed(view(index / RATE) for index in range(5 * RATE)))


def _moving_head(seed: int) -> list[float]:
    """Ten seconds of sharing gaze among three people. Head commands are part of the cost."""
    simulator = Simulator(SimSettings(seed=seed, width=HD[0], height=HD[1]))
    attention, times = Attention(camera=simulator.camera), []
    head = attention.settings.head

    def step(frame: Pixels, stamp: float, now: float) -> None:
        attention.step(frame, stamp, now=now)
        if command := attention.gaze.command(now):
            simulator.head.follow(command)

    for now in (np.arange(10 * RATE) / RATE).tolist():
        shots = simulator.advance(now)
        attention.gaze.add_joints([head.pan_joint, head.tilt_joint], simulator.head.position, now)
        for shot in shots:
            times.append(timed(partial(step, simulator.render(shot), shot.stamp, now))[1])
    return times
