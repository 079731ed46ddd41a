"""Real video of moving people: who is reported in every frame, and under which id."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from scipy.optimize import linear_sum_assignment

from lp_attention.attention import Attention
from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.evaluation.detection.accuracy import OURS, Table
from lp_attention.evaluation.detection.contestants import YuNet, boxes_of, decoded_ahead, timed
from lp_attention.evaluation.detection.footage import Footage
from lp_attention.people.face import Face
from lp_attention.training.faces.labels import MATCH_IOU, TOUCH_IOU, overlaps, squares
from lp_attention.training.tables import read_table

_LEAST_OVERLAP = {"face": MATCH_IOU, "head": 0.2}
"""By kind of label. An `unsure` one counts neither way."""
_KINDS = (*_LEAST_OVERLAP, "unsure")
_COLUMNS = ("frame", "person", "x", "y", "width", "height")
_PEER_SCORE, _PEER_MEMORY = 0.6, 1.0


class Label(NamedTuple):
    """A row of a clip's CSV, with its box by the centre."""

    box: tuple[float, float, float, float]
    person: int
    kind: str


class Report(NamedTuple):
    """What a contestant says of one frame, and the milliseconds of CPU that it took."""

    faces: list[Face]
    people: list[Face]
    cpu_ms: float


class Follower(Protocol):
    """A contestant in one clip."""

    def __call__(self, frame: Pixels, stamp: float) -> Report: ...


@dataclass
class Score:
    """One contestant's counts, over one clip or over several."""

    counts: Counter[str] = field(default_factory=Counter)
    times: list[float] = field(default_factory=list)

    def row(self) -> dict[str, float]:
        """The figures of a results table."""
        n = self.counts
        return {
            "faces": n["faces found"] / max(n["face"], 1),
            "people": n["people found"] / max(n["face"] + n["head"], 1),
            "false": 100 * n["false"] / len(self.times),
            "ids": n["same id"] / max(n["people found"], 1),
            "cpu_ms": float(np.mean(self.times)),
            "cpu_ms_p99": float(np.percentile(self.times, 99)),
        }


class PeerFollower:
    """YuNet, with ids from the nearest box of the last second."""

    def __init__(self, peer: YuNet) -> None:
        self._peer, self._ids = peer, count(1)
        self._last: dict[int, tuple[Floats, float]] = {}

    def __call__(self, frame: Pixels, stamp: float) -> Report:
        boxes = self._peer.detect(frame)
        boxes, faces = boxes[boxes[:, 4] >= _PEER_SCORE], []
        free = {key: old for key, (old, seen) in self._last.items() if stamp - seen < _PEER_MEMORY}
        for (u, v, width, height, score), new in zip(boxes.tolist(), squares(boxes)):
            gaps = {k: np.hypot(*(old - new)[:2]) / max(old[2], new[2]) for k, old in free.items()}
            key = min((k for k in gaps if gaps[k] < 1), key=gaps.__getitem__, default=0)
            free.pop(key := key or next(self._ids), None)
            self._last[key] = new, stamp
            faces.append(Face(key, u - width / 2, v - height / 2, width, height, score))
        return Report(faces, faces, timed(partial(self._peer.run, frame))[1])


def real_video(attention: Attention, footage: Footage, data: Path) -> Table:
    """Every frame of the labelled clips in `footage`, in all and clip by clip."""

    def ours(frame: Pixels, stamp: float) -> Report:
        result, spent = timed(partial(attention.step, frame, stamp))
        return Report(result.faces, result.people, spent)

    peers = {f"YuNet-{width}": YuNet(data / "peers", width) for width in (320, 640)}
    totals: dict[str, Score] = defaultdict(Score)
    clips: Table = {}
    for path in sorted(p for p in (data / "footage").iterdir() if p.suffix != ".csv")[
        :: footage.every
    ]:
        attention.reset()
        followers: dict[str, Follower] = {OURS: ours}
        followers |= {name: PeerFollower(peer) for name, peer in peers.items()}
        frames = decoded_ahead(path)
        reports = [[each(frame, stamp) for each in followers.values()] for stamp, frame in frames]
        for name, column in zip(followers, zip(*reports)):
            score = score_clip(column, read_clip_labels(path.with_suffix(".csv")))
            totals[name].counts += score.counts
            totals[name].times += score.times
            clips[f"{path.stem}: {name}"] = score.row()
    return {name: total.row() for name, total in totals.items()} | clips


def score_clip(reports: Sequence[Report], labels: dict[int, list[Label]]) -> Score:
    """Compare each frame's report with its labels."""
    score, ids = Score(), Counter[tuple[int, int]]()
    # Heads are labelled only in clips that show one person at a time.
    crowd = any(sum(label.person > 0 for label in frame) > 1 for frame in labels.values())
    for index, (faces, people, spent) in enumerate(reports):
        here = labels.get(index, [])
        (on_faces, false), (on_people, stray) = _hits(faces, here), _hits(people, here)
        complete = not labels or (not crowd and any(each.kind in _LEAST_OVERLAP for each in here))
        score.counts.update(label.kind for label in here)
        score.counts["faces found"] += sum(label.kind == "face" for label, _ in on_faces)
        score.counts["people found"] += len(on_people)
        score.counts["false"] += stray if complete else false
        score.times.append(spent)
        ids.update((label.person, found.id) for label, found in on_people)
    persons, given = ({pair[side] for pair in ids} for side in (0, 1))
    table = np.array([[ids[person, each] for each in given] for person in persons], ndmin=2)
    score.counts["same id"] = int(table[linear_sum_assignment(table, maximize=True)].sum())
    return score


def _hits(found: list[Face], labels: list[Label]) -> tuple[list[tuple[Label, Face]], int]:
    """Labels with their reports, one to one, and how many reports touch no label."""
    if not found or not labels:
        return [], len(found)
    shared = overlaps(squares(boxes_of(found)), squares(np.array([each.box for each in labels])))
    pairs = [
        (labels[column], found[row])
        for row, column in zip(*linear_sum_assignment(shared, maximize=True))
        if shared[row, column] >= _LEAST_OVERLAP.get(labels[column].kind, np.inf)
    ]
    return pairs, int((shared.max(axis=1) < TOUCH_IOU).sum())


def read_clip_labels(path: Path) -> dict[int, list[Label]]:
    """A clip's labels, by frame."""
    labels = defaultdict(list)
    for kind, numbers, place in read_table(path, _COLUMNS, text="kind"):
        frame, person, x, y, width, height = numbers
        if kind.lower() not in _KINDS:
            raise InputError(f"{place}: kind must be one of {', '.join(_KINDS)}, not {kind!r}.")
        if min(frame, person) < 0 or frame % 1 or person % 1:
            raise InputError(f"{place}: frame and person must be whole numbers from 0.")
        if min(width, height) <= 0:
            raise InputError(f"{place}: a box needs a positive width and height.")
        box = x + width / 2, y + height / 2, width, height
        labels[int(frame)].append(Label(box, int(person), kind.lower()))
    return dict(labels)
