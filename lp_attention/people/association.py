"""Which of a frame's candidates are which of the faces that were expected in it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lp_attention.detection.boxes import lies_in
from lp_attention.detection.candidates import Candidate
from lp_attention.people.view import View

if TYPE_CHECKING:
    from lp_attention.people.memory import Expected

_SAME_PLACE = 0.55
"""Centres closer than this many face sizes are those of one face."""
_SAME_SIZE = 1.8


def overlapping(candidate: Candidate, faces: Iterable[Expected]) -> list[Expected]:
    """The faces whose boxes touch the candidate's."""
    u, v, width, height = candidate[:4]
    return [
        face
        for face in faces
        if 2 * abs(face.u - u) < face.width + width and 2 * abs(face.v - v) < face.height + height
    ]


def is_same(candidate: Candidate, face: Expected) -> bool:
    """Whether a candidate has a face's place and size."""
    return _offset(candidate, face) < _SAME_PLACE


def is_part(candidate: Candidate, face: Expected) -> bool:
    """Whether a candidate is the ear or chin of a surer face that is in sight."""
    return (
        face.width > _SAME_SIZE * candidate.width
        and face.evidence.confirmed
        and face.seen >= face.checked
        and face.evidence.score > candidate.score
        and lies_in(candidate[:4], face[2:6])
    )


def pair_up(
    candidates: Sequence[Candidate], faces: Iterable[Expected], view: View, *, roaming: bool
) -> dict[int, int]:
    """The tag for each candidate's index, nearest pairs first, and the lately seen before others.

    With `roaming`, a face that is not at its place is known to have left it, and is sought further.
    """
    pairs = []
    for face in faces:
        unseen = view.time - face.seen
        gate = _SAME_PLACE + min(view.doubt, 0.1) * view.camera.fx / face.width
        gate += 6 * min(unseen, 0.15) * roaming
        reach = gate * max(face.width, face.height) * _SAME_SIZE
        handicap = 0.3 * (not face.id) + 3 * min(unseen, 0.2)
        for index, candidate in enumerate(candidates):
            if abs(face.u - candidate.u) < reach and (gap := _offset(candidate, face)) < gate:
                pairs.append((gap + handicap, index, face.tag))
    tags: dict[int, int] = {}
    for _, index, tag in sorted(pairs):
        if index not in tags and tag not in tags.values():
            tags[index] = tag
    return tags


def _offset(candidate: Candidate, face: Expected) -> float:
    """How many face sizes apart two boxes are; infinite if their sizes do not agree."""
    one, other = math.sqrt(face.width * face.height), candidate.size
    if one > _SAME_SIZE * other or other > _SAME_SIZE * one:
        return math.inf
    return math.hypot(face.u - candidate.u, face.v - candidate.v) / max(one, other)
