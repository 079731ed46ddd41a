"""The points of the PointCloud2 topics. Messages may come from rclpy or from a bag."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from lp_attention.core.errors import InputError
from lp_attention.detection.candidates import BANDS, Candidate, Eyes, Kind
from lp_attention.gaze.reports import Person
from lp_attention.people.face import Face

MAX_POINTS = 4096
KINDS = (Kind.VERIFIED, Kind.PROPOSED, Kind.MOTION, Kind.FOLLOWED, Kind.RESTING, Kind.BODY)
"""The values of the `kind` field, from 0."""

# PointField's datatypes, from 1.
_DATATYPES = ("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8")
_FIXED = ("x", "y", "z", "u", "v", "size", "score")
_EYES = ("left_eye_u", "left_eye_v", "right_eye_u", "right_eye_v", "occluded")
COLOURS = tuple(f"colour_{band}" for band in range(BANDS))
_FARTHEST = 1e6


def _layout(floats: tuple[str, ...], counts: tuple[str, ...] = (), *later: str) -> Any:
    """Floats, counts, and then more floats, so that no field ever moves when one is added."""
    parts = (floats, "<f4"), (counts, "<u4"), (later, "<f4")
    return np.dtype([(name, kind) for names, kind in parts for name in names])


CANDIDATE = _layout(
    (*_FIXED, "width", "height", *_EYES),
    ("has_eyes", "kind", "tag", *COLOURS),
    *("head", "yaw", "pitch", "change"),
)
_FACE_FLOATS = (*_FIXED[3:], "width", "height", *_EYES)
FACE = _layout(_FACE_FLOATS, ("has_eyes", "id", "attended", "facing"), "yaw", "pitch")
FACE = np.dtype([*FACE.descr, ("speaking", "<u4")])
PERSON = _layout(
    ("x", "y", "z", "score", "unseen"), ("id", "in_view", "attended", "facing", "speaking")
)
DIRECTION = _layout(("x", "y", "z", "unseen"))


def point_fields(layout: Any) -> list[tuple[str, int, int]]:
    """The name, offset and datatype of each PointField of a layout."""
    return [
        (name, offset, _DATATYPES.index(kind.str[1:]) + 1)
        for name, (kind, offset) in layout.fields.items()
    ]


def candidate_points(candidates: Iterable[Candidate]) -> Any:
    """An array of `CANDIDATE`."""
    rows = [
        (c.x, c.y, c.z, c.u, c.v, c.size, c.score, c.width, c.height, *_eye_fields(c.eyes),
         KINDS.index(c.kind), c.tag, *_colour_fields(c.colours), c.head, c.yaw, c.pitch,
         c.change)
        for c in candidates
    ]  # fmt: skip
    return np.array(rows, CANDIDATE)


def face_points(faces: Iterable[Face], attended: int) -> Any:
    """An array of `FACE`."""
    rows = [
        (f.x + f.width / 2, f.y + f.height / 2, math.sqrt(f.width * f.height), f.score,
         f.width, f.height, *_eye_fields(f.eyes), f.id, f.id == attended, f.facing, f.yaw,
         f.pitch, f.speaking)
        for f in faces
    ]  # fmt: skip
    return np.array(rows, FACE)


def person_points(people: Iterable[Person], attended: int) -> Any:
    """An array of `PERSON`."""
    rows = [
        (*p.position, p.score, p.unseen, p.id, p.in_view, p.id == attended, p.facing, p.speaking)
        for p in people
    ]
    return np.array(rows, PERSON)


def read_candidates(cloud: Any) -> list[Candidate]:
    """The candidates of a cloud that has at least the seven fixed fields.

    With only those, each point is a verified square. Points that no detector could mean are
    left out: clouds mark invalid points with NaN.
    """
    found = []
    for point in read_points(cloud, _FIXED):
        size, kind = point["size"], point.get("kind", 0)
        width, height = point.get("width", size), point.get("height", size)
        if min(width, height) >= 1 and 0 <= point["score"] <= 1 and kind in range(len(KINDS)):
            box = point["u"], point["v"], width, height, point["score"]
            place = point["x"], point["y"], point["z"]
            tag = max(0, int(point.get("tag", 0)))
            candidate = Candidate(*box, KINDS[int(kind)], tag, *place, _read_eyes(point))
            head, (yaw, pitch) = min(max(point.get("head", 0.0), 0.0), 1.0), _read_pose(point)
            colours = _read_colours(point)
            candidate = candidate._replace(change=point.get("change", 0.0))
            found.append(candidate._replace(head=head, yaw=yaw, pitch=pitch, colours=colours))
    return found


def read_faces(cloud: Any) -> tuple[list[Face], int]:
    """The faces of a cloud of `FACE`, and the id of the attended one or 0."""
    points = read_points(cloud, (*_FACE_FLOATS, "id", "attended"))
    faces = [
        Face(int(p["id"]), p["u"] - p["width"] / 2, p["v"] - p["height"] / 2,
             p["width"], p["height"], p["score"], _read_eyes(p), bool(p.get("facing", 1)),
             *_read_pose(p), bool(p.get("speaking")))
        for p in points
    ]  # fmt: skip
    return faces, next((int(p["id"]) for p in points if p["attended"]), 0)


def read_points(cloud: Any, required: tuple[str, ...]) -> list[dict[str, Any]]:
    """The points by field name, less those with a required field that is not a sane number."""
    count, step = cloud.width * cloud.height, cloud.point_step
    if not count:
        return []
    if count > MAX_POINTS:
        raise InputError(f"{count} points are above the limit of {MAX_POINTS}.")
    fields = {f.name: f for f in cloud.fields if 1 <= f.datatype <= len(_DATATYPES)}
    if missing := [name for name in required if name not in fields]:
        raise InputError(f"the cloud lacks the fields {', '.join(missing)}.")
    order = ">" if cloud.is_bigendian else "<"
    layout = {
        "names": list(fields),
        "formats": [order + _DATATYPES[f.datatype - 1] for f in fields.values()],
        "offsets": [f.offset for f in fields.values()],
        "itemsize": step,
    }
    shape, strides = (cloud.height, cloud.width), (max(cloud.row_step, cloud.width * step), step)
    try:
        if not len(cloud.data):
            raise ValueError("there is no data")
        rows = np.ndarray(shape, layout, cloud.data, strides=strides)  # type: ignore[arg-type, call-overload]
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{len(cloud.data)} bytes do not hold {count} points with the cloud's fields."
        ) from error
    # Nearly always every number is sane, which numpy sees far sooner than Python.
    limits = np.array(
        [_FARTHEST if _DATATYPES[f.datatype - 1][0] == "f" else 2**32 for f in fields.values()]
    )
    values = rows.ravel().tolist()
    if (np.abs(np.array(values, float)) < limits).all():
        return [dict(zip(fields, row)) for row in values]
    points = (
        {name: x for name, x, limit in zip(fields, row, limits.tolist()) if abs(x) < limit}
        for row in values
    )
    return [point for point in points if all(name in point for name in required)]


def _eye_fields(eyes: Eyes | None) -> tuple[float, ...]:
    return (0, 0, 0, 0, 0, 0) if eyes is None else (*eyes.left, *eyes.right, eyes.occluded, 1)


def _colour_fields(colours: bytes) -> list[int]:
    """0xRRGGBB for each band."""
    return [int.from_bytes(colours[3 * band : 3 * band + 3], "little") for band in range(BANDS)]


def _read_colours(point: dict[str, Any]) -> bytes:
    bands = [int(point.get(name, 0)) % 2**24 for name in COLOURS]
    return b"".join(band.to_bytes(3, "little") for band in bands) if any(bands) else b""


def _read_pose(point: dict[str, Any]) -> tuple[float, float]:
    return point.get("yaw", 0.0), point.get("pitch", 0.0)


def _read_eyes(point: dict[str, Any]) -> Eyes | None:
    if not point.get("has_eyes") or not all(name in point for name in _EYES):
        return None
    left_u, left_v, right_u, right_v, occluded = (point[name] for name in _EYES)
    return Eyes((left_u, left_v), (right_u, right_v), occluded)
