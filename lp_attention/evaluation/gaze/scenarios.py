"""Named scenes for the gaze controller, and what is measured in each."""

from __future__ import annotations

import math

import numpy as np

from lp_attention.core.arrays import Floats, Indices
from lp_attention.core.geometry import Planar
from lp_attention.evaluation.gaze.company import COMPANY
from lp_attention.evaluation.gaze.scenario import ONSET, Cast, Figures, Scenario
from lp_attention.head.settings import HeadSettings
from lp_attention.sim.loop import TICK, Trace
from lp_attention.sim.scene import Actor, Scene, polar, standing

_LOOKED_AT_DEG, _LOOK_TIME = 4.0, 0.25
_TURN_RATE, _TURN_RAMP = 0.5, 0.5
_DWELL_FRAMES = 30
_WALK_TIME = 5.0
_HIDDEN = 2.0, 3.0


def _appear(rng: np.random.Generator, cast: Cast) -> Scene:
    up, onset = rng.uniform(-8, 8), ONSET - 1e-6
    left = math.degrees(math.acos(math.cos(math.radians(25)) / math.cos(math.radians(up))))
    place = standing(left * rng.choice([-1, 1]), 1.5, up)
    return Scene([Actor(place, cast[0], present=lambda time: time >= onset)])


def _measure_step(trace: Trace) -> Figures:
    times, offsets, errors = trace.times, trace.offsets[:, 0], trace.errors[:, 0]
    last, settled = np.flatnonzero(errors > 2)[-1], math.inf
    if last + 1 < len(times):
        crossing = times[last] + TICK * (errors[last] - 2) / (errors[last] - errors[last + 1])
        # The face appears just as a frame is taken. On average it would wait half a frame for one.
        settled = float(crossing) - ONSET + 0.5 / 30
    way, rest = offsets[0] / errors[0], offsets[times > times[-1] - 0.5].mean(axis=0)
    beyond = (rest - offsets[times > ONSET]) @ way
    return {
        "settling_s": settled,
        "overshoot_deg": max(0.0, float(beyond.max())),
        "late_swing_deg": float(np.ptp(trace.joints[times > ONSET + 1.5], axis=0).max()),
    }


def _near_the_middle(rng: np.random.Generator, cast: Cast) -> Scene:
    place = standing(rng.uniform(-10, 10), rng.uniform(1.2, 2.5), rng.uniform(-5, 5))
    return Scene([Actor(place, cast[0])])


def _measure_rest(trace: Trace) -> Figures:
    joints = trace.joints[trace.times > 2]
    return {
        "head_rms_deg": _rms(np.linalg.norm(joints - joints.mean(axis=0), axis=1)),
        "commands": sum(time > 2 for time, _ in trace.commands),
        "error_deg": _rms(trace.errors[trace.times > 2, 0]),
    }


def _sway(rng: np.random.Generator, cast: Cast) -> Scene:
    sway = 20.0 * rng.choice([-1, 1])
    place = standing(rng.uniform(-5, 5), 1.5, rng.uniform(-5, 5), sway_deg=sway)
    return Scene([Actor(lambda time: place(max(time - ONSET, 0.0)), cast[0])])


def _measure_pursuit(trace: Trace) -> Figures:
    return {"error_rms_deg": _rms(trace.errors[trace.times > ONSET, 0])}


def _walk(rng: np.random.Generator, cast: Cast) -> Scene:
    start, end = (np.array(polar(rng.uniform(-15, 15), distance)) for distance in (1.0, 6.0))
    height = rng.uniform(-0.1, 0.2)

    def place(time: float) -> tuple[float, float, float]:
        share = min(max(time - ONSET, 0.0) / _WALK_TIME, 1.0)
        x, y, _ = (start + share * (end - start)).tolist()
        return x, y, height + 0.015 * math.sin(9 * math.tau * share)

    return Scene([Actor(place, cast[0])])


def _measure_hold(trace: Trace) -> Figures:
    ids = trace.ids[trace.frame_times > ONSET, 0]
    return {"held_share": float((ids > 0).mean()), "id_changes": id_changes(ids)}


def _three(rng: np.random.Generator, cast: Cast) -> Scene:
    bearings = rng.uniform(8, 25), rng.uniform(-25, -8), rng.uniform(62, 72) * rng.choice([-1, 1])
    places = [standing(left, rng.uniform(1.3, 2.5), rng.uniform(-5, 8)) for left in bearings]
    return Scene([Actor(place, portrait) for place, portrait in zip(places, cast)])


def _measure_turns(trace: Trace) -> Figures:
    times, span = trace.times, round(_LOOK_TIME / TICK)
    firsts, gaps = [], []
    for near in (trace.errors < _LOOKED_AT_DEG).T:
        looked = times[: 1 - span][np.convolve(near, np.ones(span), "valid") == span]
        firsts.append(looked[0] if len(looked) else math.inf)
        gaps.append(np.diff([0.0, *looked, times[-1]]).max())
    changes = sum(map(id_changes, trace.ids.T))
    return {
        "all_looked_at_s": max(firsts),
        "longest_ignored_s": max(gaps),
        "id_changes_a_minute": changes * 60 / times[-1],
    }


def _turning_base(rng: np.random.Generator, cast: Cast) -> Scene:
    side = rng.choice([-1, 1])

    def base(time: float) -> Planar:
        since = max(time - 1.5, 0.0)
        ramp = min(since, _TURN_RAMP)
        return 0.0, 0.0, side * _TURN_RATE * (ramp * ramp / 2 / _TURN_RAMP + since - ramp)

    place = standing(side * rng.uniform(10, 25), rng.uniform(1.2, 2.5), rng.uniform(-5, 5))
    return Scene([Actor(place, cast[0])], base=base)


def _measure_turning(trace: Trace) -> Figures:
    reach = math.degrees(HeadSettings().pan_limits[1])
    bearing = trace.bearings[:, 0]
    in_reach = (np.maximum.accumulate(np.abs(bearing)) < reach) & (trace.times > 1.5)
    return {
        "worst_error_deg": float(trace.errors[in_reach, 0].max(initial=0.0)),
        "id_changes": id_changes(trace.ids[:, 0]),
    }


def _hide(rng: np.random.Generator, cast: Cast) -> Scene:
    actor = _near_the_middle(rng, cast).actors[0]
    return Scene([Actor(actor.place, cast[0], hidden=lambda t: _HIDDEN[0] <= t < _HIDDEN[1])])


def _measure_return(trace: Trace) -> Figures:
    ids, times = trace.ids[:, 0], trace.frame_times
    before, after = ids[times < _HIDDEN[0]], ids[times >= _HIDDEN[1]]
    return {"same_id": float(before.any() and after.any() and not id_changes(ids))}


def _measure_search(trace: Trace) -> Figures:
    """Which directions within the joints' ranges were in a frame while the head stood still."""
    head, joints = HeadSettings(), np.radians(trace.joints)
    still = np.abs(np.diff(joints, axis=0)).max(axis=1) < 0.1 * TICK
    left, up = np.meshgrid(np.linspace(*head.pan_limits, 53), np.linspace(*head.tilt_limits, 25))
    seen = np.zeros(left.shape, bool)
    across = math.tan(math.radians(35))
    for pan, tilt in np.unique(joints[1:][still].round(2), axis=0):
        ahead, aside = np.cos(up) * np.cos(left - pan), np.cos(up) * np.sin(left - pan)
        depth = ahead * math.cos(tilt) + np.sin(up) * math.sin(tilt)
        above = np.sin(up) * math.cos(tilt) - ahead * math.sin(tilt)
        seen |= (np.abs(aside) < across * depth) & (np.abs(above) < across * 9 / 16 * depth)
    on_false = np.convolve(trace.false_faces < _LOOKED_AT_DEG, np.ones(_DWELL_FRAMES), "valid")
    return {
        "seen_share": float(seen.mean()),
        "no_false_dwell": float(on_false.max() < _DWELL_FRAMES),
        "no_false_report": float(np.isinf(trace.false_faces).all()),
    }


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def id_changes(ids: Indices) -> int:
    """How often the id on one person changed."""
    return int(np.count_nonzero(np.diff(ids[ids > 0])))


SCENARIOS = {
    "appear": Scenario(_appear, ONSET + 2.5, _measure_step, ("appear",)),
    "appear_prompt": Scenario(_appear, ONSET + 2.5, _measure_step, ("appear_prompt",), 1 / 30),
    "appear_late": Scenario(_appear, ONSET + 3.5, _measure_step, ("appear_late",), 0.25),
    "still": Scenario(_near_the_middle, 32.0, _measure_rest, ("appear",)),
    "sway": Scenario(_sway, ONSET + 12.0, _measure_pursuit, ("appear", "sway")),
    "walk": Scenario(_walk, ONSET + _WALK_TIME + 0.5, _measure_hold, ("appear",)),
    "three": Scenario(_three, 20.0, _measure_turns, mode="social"),
    "turning_base": Scenario(_turning_base, 5.5, _measure_turning, ("appear", "turning_base")),
    "hidden": Scenario(_hide, 4.5, _measure_return),
    "empty": Scenario(lambda rng, cast: Scene(), 60.0, _measure_search, mode="social"),
    **COMPANY,
}
