"""Scenes of several people: who gets the gaze?"""

from __future__ import annotations

import math

import numpy as np

from lp_attention.core.arrays import Mask
from lp_attention.evaluation.gaze.scenario import ONSET, Cast, Figures, Scenario
from lp_attention.sim.conversation import table_talk
from lp_attention.sim.loop import Trace
from lp_attention.sim.photos import cut_portrait
from lp_attention.sim.scene import Actor, Scene, standing

_ON_DEG = 6.0
_TALK_TIME, _REACTION = 45.0, 1.5
_FADED = 15.0
_RAISED, _DROPPED, _END = 45.0, 75.0, 95.0
"""When a bystander's priority is set to 3 and to 0, and when that scene ends."""
_HALF_VIEW_DEG = 21.5
_STANDS_UP = ONSET + 2.0


def _measure_talk(trace: Trace) -> Figures:
    times, on, talking = trace.times, trace.errors < _ON_DEG, trace.talking
    counted, delays = np.zeros_like(talking), []
    for tick, actor in np.argwhere(talking[1:] & ~talking[:-1]) + np.array([1, 0]):
        turn = (times >= times[tick]) & np.logical_and.accumulate(
            talking[:, actor] | (times < times[tick])
        )
        counted[:, actor] |= turn & (times >= times[tick] + _REACTION)
        if times[-1] > times[tick] + _REACTION:
            delays.append(times[turn & on[:, actor]].min(initial=math.inf) - times[tick])
    late = on[counted[:, 3], 3]
    return {
        "on_speaker_share": float(on[counted].mean()),
        "on_latecomer_share": float(late.mean()) if len(late) else math.nan,
        "to_speaker_s": float(np.median(delays)),
    }


def _poster(rng: np.random.Generator, cast: Cast) -> Scene:
    side = rng.choice([-1, 1])
    person, poster = (
        standing(way * rng.uniform(10, 25), rng.uniform(1.2, 2.2), rng.uniform(-5, 8))
        for way in (side, -side)
    )
    picture = cast[1]._replace(film=())
    return Scene([Actor(person, cast[0]), Actor(poster, picture, alive=False)])


def _measure_poster(trace: Trace) -> Figures:
    person, poster = (trace.errors[trace.times > _FADED] < _ON_DEG).mean(axis=0).tolist()
    return {"on_person_share": person, "on_poster_share": poster}


def _near_and_far(rng: np.random.Generator, cast: Cast) -> Scene:
    bearings = rng.permutation([-22, 0, 22]) + rng.uniform(-4, 4, 3)
    places = [standing(left, far, rng.uniform(-4, 6)) for left, far in zip(bearings, (1, 3, 3))]
    return Scene([Actor(place, portrait) for place, portrait in zip(places, cast)])


def _measure_shares(trace: Trace) -> Figures:
    times, on = trace.times, trace.errors < _ON_DEG
    plain, raised = times < _RAISED, (times >= _RAISED) & (times < _DROPPED)

    def longest_wait(looked: Mask) -> float:
        return float(np.diff([0.0, *times[plain & looked], _RAISED]).max())

    return {
        "on_near_share": float(on[plain, 0].mean()),
        "longest_wait_s": max(map(longest_wait, on.T)),
        "priority_3_gain": float(on[raised, 1].mean() / max(on[plain, 1].mean(), 1e-3)),
        "priority_0_share": float(on[times > _DROPPED + 1, 1].mean()),
    }


def _standing(rng: np.random.Generator, cast: Cast) -> Scene:
    """Someone comes to stand with their face above the view. In half the scenes, another sits."""
    alone, side = rng.random() < 0.5, int(rng.choice([-1, 1]))
    seat = standing(-5 * side, rng.uniform(1.2, 2))
    seated = Actor(seat, cut_portrait(*cast[1][:5]), present=lambda _: not alone)
    left = side * (rng.uniform(0, 25) if alone else rng.uniform(18, 22))
    # The face is 0.7 m above the camera, as before a desk.
    up = _HALF_VIEW_DEG + rng.uniform(5, 25)
    place = standing(left, 0.7 / math.sin(math.radians(up)), up)
    comes = ONSET if alone else _STANDS_UP
    return Scene([Actor(place, cast[0], present=lambda time: time >= comes), seated])


def _measure_standing(trace: Trace) -> Figures:
    since = trace.times[trace.present[:, 0]][0]
    looks = trace.frame_times[(trace.ids[:, 0] > 0)]
    on = trace.times[(trace.errors[:, 0] < _ON_DEG) & (trace.times > looks.min(initial=math.inf))]
    delay = float(on.min(initial=math.inf) - since)
    return {"on_face_s": delay, "within_5_s_share": float(delay < 5)}


COMPANY = {
    "conversation": Scenario(
        lambda rng, cast: table_talk(rng, cast, _TALK_TIME),
        _TALK_TIME,
        _measure_talk,
        mode="social",
        rate=15,
        cast="films",
    ),
    "poster": Scenario(_poster, 45.0, _measure_poster, mode="social", rate=15, cast="films"),
    "near": Scenario(
        _near_and_far,
        _END,
        _measure_shares,
        mode="social",
        rate=15,
        cast="films",
        priorities=((_RAISED, 1, 3.0), (_DROPPED, 1, 0.0)),
    ),
    "standing": Scenario(
        _standing,
        _STANDS_UP + 5.5,
        _measure_standing,
        mode="social",
        rate=15,
        cast="figures",
        tilt_limits=(-0.6, 0.9),
    ),
}
