"""A scenario of real video, played on a screen before the simulated head."""

from __future__ import annotations

import math
from bisect import bisect_right
from itertools import takewhile
from pathlib import Path

import numpy as np

from lp_attention.core.errors import InputError
from lp_attention.core.geometry import Vector
from lp_attention.detection.learned import FACE_SIZE
from lp_attention.evaluation.detection.contestants import decoded_ahead
from lp_attention.evaluation.detection.video import read_clip_labels
from lp_attention.evaluation.gaze.scenario import ONSET, Figures, Scenario
from lp_attention.evaluation.gaze.scenarios import id_changes
from lp_attention.sim.loop import Trace
from lp_attention.sim.scene import Actor, Portrait, Scene, Screen

_SCREEN_DEG = 90.0
"""Wider than the camera's view, so that the head must turn."""
_LONGEST = 15.0
"""Seconds of the clip that are played."""
_ON_PERSON_DEG = 5.0


def footage_scenario(path: Path) -> Scenario:
    """Follow the one person of a clip, who is labelled in the CSV beside it.

    Its first frame stands until the onset. Between labels, the person is taken to move evenly.
    """
    times, frames = zip(*takewhile(lambda each: each[0] < _LONGEST, decoded_ahead(path)))
    rows = [
        (times[index], *label.box)
        for index, labels in sorted(read_clip_labels(path.with_suffix(".csv")).items())
        for label in labels
        if label.person == 1 and index < len(times)
    ]
    if not rows:
        raise InputError(f"{path.with_suffix('.csv')} has no label of person 1.")
    labelled, us, vs, widths, heights = np.transpose(rows)
    height, width = frames[0].shape[:2]
    box = float(np.median(widths)), float(np.median(heights))
    scale = FACE_SIZE / math.sqrt(box[0] * box[1])
    distance = width / 2 * scale / math.tan(math.radians(_SCREEN_DEG / 2))
    pictures = [Portrait(frame, width / 2, height / 2, *box) for frame in frames]

    def place(time: float) -> Vector:
        u, v = (float(np.interp(time - ONSET, labelled, values)) for values in (us, vs))
        return distance, (width / 2 - u) * scale, (height / 2 - v) * scale

    def picture(time: float) -> Portrait:
        return pictures[max(bisect_right(times, time - ONSET) - 1, 0)]

    # The actor is only the truth: it is in the picture already.
    person = Actor(place, pictures[0], drawn=False)
    scene = Scene([person], screens=[Screen((distance, 0.0, 0.0), picture)])
    return Scenario(lambda rng, cast: scene, ONSET + labelled[-1], _measure, ("appear", "sway"))


def _measure(trace: Trace) -> Figures:
    errors = trace.errors[trace.times > ONSET, 0]
    return {
        "error_median_deg": float(np.median(errors)),
        "on_person_share": float((errors < _ON_PERSON_DEG).mean()),
        "id_changes": id_changes(trace.ids[:, 0]),
    }
