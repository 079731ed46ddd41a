"""Which faces are found, how soon, and what else is taken for one."""

from __future__ import annotations

import itertools
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lp_attention.attention import Attention
from lp_attention.core.arrays import Floats, Pixels
from lp_attention.detection.photo import search_photo
from lp_attention.evaluation.detection.contestants import (
    Watcher,
    YuNet,
    boxes_of,
    glance_at,
    haar,
    timed,
    watch,
)
from lp_attention.evaluation.detection.footage import HD, RATE, Footage, paste
from lp_attention.evaluation.detection.scoring import Tally, Truth
from lp_attention.training.faces.labels import MATCH_IOU, overlaps, squares
from lp_attention.training.faces.teacher import Teacher

Table = dict[str, dict[str, Any]]
OURS = "lp_attention"
_BANDS = {"size": (24, 32, 48, 96), "turn": (0, 0.2, 0.6), "brightness": (0, 70, 110, 150)}
_SIZES = (14, 17, 20, 24, 28, 34, 40, 48, 57, 68, 80, 96, 114, 136, 160, 192)


def glance_recall(attention: Attention, footage: Footage, data: Path) -> Table:
    """One look at each photo. Faces count from 20 px and a quarter of their eccentricity."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    peer = YuNet(data / "peers", 320)
    for photo, faces in footage.photos():
        eccentricity = np.linalg.norm(faces[:, :2] - np.array(photo.shape[1::-1]) / 2, axis=1)
        truth = Truth(faces, faces[:, 2] >= np.maximum(20, eccentricity / 4))
        grey = cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)
        tallies[OURS].add(glance_at(attention.detector, photo), truth)
        tallies[f"{OURS}, grey"].add(glance_at(attention.detector, grey), truth)
        tallies["YuNet-320"].add(peer.detect(photo), truth)
    return {name: {"recall": tally.summary()["recall"]} for name, tally in tallies.items()}


def photo_recall(attention: Attention, footage: Footage, data: Path) -> Table:
    """The search of whole photos that `detect` makes. Every face of 24 px or more counts."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    times: dict[str, list[float]] = defaultdict(list)
    searches = {OURS: partial(glance_at, attention.detector, search=search_photo)}
    peers = {f"YuNet-{width}": YuNet(data / "peers", width).detect for width in (320, 640)}
    for photo, faces in footage.photos():
        for name, search in (searches | peers).items():
            found, spent = timed(partial(search, photo))
            tallies[name].add(found, Truth(faces, faces[:, 2] >= 24))
            times[name].append(spent)
    return {name: tallies[name].summary() | {"cpu_ms": np.mean(times[name])} for name in tallies}


def watch_recall(attention: Attention, footage: Footage, data: Path) -> Table:
    """Recall after a second of video, with the CPU of each frame, and recall by kind of face."""
    watchers: dict[str, Watcher] = {OURS: partial(watch, attention)}
    watchers |= {f"YuNet-{w}": YuNet(data / "peers", w) for w in (160, 320, 480, 640, 1280)}
    watchers |= {f"Haar-{w}": cascade for w in (320, 640) if (cascade := haar(w))}
    teacher = Teacher(data / "peers" / "yunet_n_320_320.onnx", 0.1)
    tallies: dict[str, Tally] = defaultdict(Tally)
    times: dict[str, list[float]] = defaultdict(list)
    traits = []
    for frames, truth in footage.clips():
        traits.append(_traits(teacher, frames[-1], truth.squares[truth.counted]))
        for name, watcher in watchers.items():
            found, spent = watcher(frames)
            tallies[name].add(found, truth)
            times[name] += spent
    table: Table = {
        name: tally.summary()
        | {"cpu_ms": np.mean(times[name]), "cpu_ms_p99": np.percentile(times[name], 99)}
        for name, tally in tallies.items()
    }
    for (trait, edges), values in zip(_BANDS.items(), np.concatenate(traits).T):
        for low, high in itertools.pairwise((*edges, np.inf)):
            band = (values >= low) & (values < high)
            recalls = {n: tallies[n].found[band].mean() for n in (OURS, "YuNet-320", "YuNet-640")}
            table[f"{trait} {low} to {high}"] = {"faces": int(band.sum()), **recalls}
    return table


def empty_rooms(attention: Attention, footage: Footage, data: Path) -> Table:
    """In how many of 100 rooms someone is confirmed at any moment of three seconds."""
    count, fooled = min(100, len(footage.rooms)), 0
    for index in range(count):
        attention.reset()
        frames = footage.filmed([footage.room(index)] * 3 * RATE)
        fooled += any(attention.step(f, i / RATE).people for i, f in enumerate(frames))
    return {OURS: {"rooms": count, "with_someone": fooled}}


def time_to_confirm(attention: Attention, footage: Footage, data: Path) -> Table:
    """Seconds from a face's appearance, anywhere in a room that has been watched for a while."""
    table: Table = {}
    cutouts = list(itertools.islice(footage.cutouts(), 60))
    for size in (64, 24):
        waits = []
        for index, cutout in enumerate(cutouts):
            room, lead = footage.room(index), int(footage.rng.integers(RATE, 2 * RATE))
            u, v = footage.rng.uniform(size, np.array(HD) - size)
            paste(scene := room.copy(), cutout, u, v, size)
            attention.reset()
            for i, frame in enumerate(footage.filmed([room] * lead + [scene] * 3 * RATE)):
                if (
                    _holds(boxes_of(attention.step(frame, i / RATE).faces), u, v, size)
                    and i >= lead
                ):
                    waits.append((i - lead + 1) / RATE)
                    break
        found = {"found": len(waits) / len(cutouts)}
        table[f"{size} px"] = found | {
            "median_s": np.median(waits),
            "p90_s": np.percentile(waits, 90),
        }
    return table


def smallest_face(attention: Attention, footage: Footage, data: Path) -> Table:
    """For places in a 720p frame, the least size at which one look finds half of the faces."""
    cutouts = list(itertools.islice(footage.cutouts(), 16))
    rooms = [footage.room(index) for index in range(len(cutouts))]

    def share_found(u: float, v: float, size: float) -> float:
        hits = 0
        for room, cutout in zip(rooms, cutouts):
            paste(scene := room.copy(), cutout, u, v, size)
            found = glance_at(attention.detector, scene)
            hits += _holds(found[found[:, 4] > 0.5], u, v, size)
        return hits / len(cutouts)

    table: Table = {}
    for v, u in itertools.product(range(120, HD[1], 120), range(160, HD[0] - 120, 120)):
        eccentricity = float(np.hypot(u - HD[0] / 2, v - HD[1] / 2))
        sizes = (size for size in _SIZES if size > eccentricity / 9)
        least = next((size for size in sizes if share_found(u, v, size) >= 0.5), np.nan)
        table[f"{u}, {v}"] = {"u": u, "v": v, "eccentricity": eccentricity, "size": least}
    return table


def _holds(found: Floats, u: float, v: float, size: float) -> bool:
    return bool((overlaps(squares(found), np.array([[u, v, size]])) >= MATCH_IOU).any())


def _traits(teacher: Teacher, frame: Pixels, faces: Floats) -> Floats:
    """Each face's size, turn and grey level.

    Turn is the nose's offset from between the eyes, in eye distances, by the teacher's landmarks.
    It is NaN where the teacher finds no face.
    """
    rows = []
    for u, v, size in faces:
        crop = cv2.getRectSubPix(frame, (round(2 * size),) * 2, (u, v))
        boxes, landmarks = teacher.label_with_landmarks(crop, 128)
        ious, turn = overlaps(squares(boxes), np.array([[size] * 3]))[:, 0], np.nan
        if ious.max(initial=0) >= MATCH_IOU:
            left, right, nose = landmarks[ious.argmax(), :3]
            turn = abs((nose - (left + right) / 2) @ (right - left)) / np.sum((right - left) ** 2)
        middle = cv2.getRectSubPix(frame, (round(size / 2),) * 2, (u, v))
        rows.append((size, turn, cv2.cvtColor(middle, cv2.COLOR_BGR2GRAY).mean()))
    return np.array(rows)
