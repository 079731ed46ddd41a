"""The reference page, written from the declarations that the nodes are built from."""

# ruff: noqa: E501

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from lp_attention.ros.interface import ADJUSTABLE, NODES, among
from lp_attention.ros.settings import NodeSettings
from lp_attention.settings import entries
from lp_attention.wire import clouds, metadata

_INTRODUCTION = """\
# Nodes, topics and parameters

`lp_attention reference` writes this page from the declarations in the code.

Run a node with `ros2 run lp_attention NAME`, or with no workspace, `python -m lp_attention.ros NAME`.
`live` runs logpolar, detector and gaze_controller in one process. There they call each other
directly and ignore `cortical/image`, `candidates` and `fovea` from outside, but still publish them.

- Topics are relative, and whatever derives from a frame keeps its stamp.
- Publishers are reliable. Subscriptions match their publishers, but gaze reads `joint_states` and `odom` best-effort.
- Only the newest frame is processed.
- Every node publishes `/diagnostics` once a second: rates, latency, drops and the reason for any
  silence. Drops are judged from the gaps between stamps.
- Every node but sim_head and calibrate obeys `attention/paused`.
- With `managed`, logpolar, detector and gaze_controller are lifecycle nodes.
- Ctrl-C and SIGTERM end every visit, brake the head, and exit with status 0.
"""
_FIELDS = {
    "x y z": "Metres. In `candidates`, the optical frame, with the range judged from the size.",
    "u v": "The centre, in camera pixels from the frame's top-left corner.",
    "size": "The side of the square with the box's area, in pixels.",
    "width height": "The box, in pixels.",
    "score": "0 to 1. For a verified candidate, the probability of a face.",
    "kind": ", ".join(f"{index} {kind.value}" for index, kind in enumerate(clouds.KINDS))
    + ". A proposal scores at most 0.25. A followed or resting track repeats its last score.",
    "tag": "The track that this is the verdict on, or 0.",
    "head": "The probability of a head that is seen from any side; 0 from a model that knows none.",
    "yaw pitch": "Radians from the camera to where the face points: to the picture's right, and up.",
    "change": "How much a watched face has moved, relative to a still picture; 0 if not measured.",
    "facing": "1 if the face points at the camera.",
    " ".join(clouds.COLOURS): "0xRRGGBB of six bands from the hair down to the chest; 0 if unseen.",
    "has_eyes": "1 if the next five fields are set.",
    "left_eye_u left_eye_v right_eye_u right_eye_v": "Left and right as the upright picture shows them.",
    "occluded": "The share of the eyes' pixels that their model does not explain.",
    "id": "The person. It lasts through saccades, short occlusions and time out of view.",
    "attended": "1 for the person who has the gaze.",
    "speaking": "1 while the voice is theirs.",
    "in_view": "1 while the camera sees the person.",
    "unseen": "Seconds since last seen; 100,000 for a direction that never was.",
}
_CLOUDS = {
    "candidates": clouds.CANDIDATE,
    "faces": clouds.FACE,
    "in_view": clouds.FACE,
    "people": clouds.PERSON,
    "explored": clouds.DIRECTION,
}
_FORMATS = f"""\
[Another detector](behaviour.md#another-detector) needs only `x y z u v size score`; each point then counts
as verified. Points with NaN are skipped, and a cloud may hold {clouds.MAX_POINTS} points.

## Metadata

`cortical/info`, `candidates/info` and `fovea/plan` each hold one JSON object, with `format`
({metadata.FORMAT}) and the `stamp_ns` of their frame. Readers ignore keys that they do not know.

| Key | In | Holds |
|---|---|---|
| `grid` | `cortical/info` | The `retina.` settings. |
| `camera` | both `info` topics | Size, focal lengths, centre, lens, distortion, roll in radians, and whether it is mirrored. |
| `look` | `cortical/info`, `fovea/plan` | The fovea's `u`, `v` and `pitch`, `spots`, `followed` and `resting` as `[u, v, size, tag]`, `windows` as `[u, v, pitch, wide]`, and what to search. |
| `shift` | `candidates/info` | Pixels by which the whole picture moved since the last frame, or null. |
| `size` | `fovea/plan` | The width and height of the frames that the plan is for. |

## Parameters

Every node accepts all of these, so that one file serves a whole launch. It declares those that it
uses, and refuses to start on an unknown name or a bad value. An integer is taken for a float.
Those marked * can be set while running; the others are read-only.
"""


def reference() -> str:
    """The page, in Markdown."""
    parts = [_INTRODUCTION, *_nodes(), "## Point clouds\n", _fields(), _FORMATS]
    return "\n".join([*parts, _table(("Name", "Default", "Values", "Meaning"), _parameters())])


def _nodes() -> Iterator[str]:
    """Each topic is described once, under the first node that has it."""
    described: set[str] = set()
    for node in NODES:
        names = _listed(f"{name}{'*' * name.endswith('.')}" for name in node.parameters)
        lines, rows = [f"Parameters: {names}."], []
        roles = {"in": node.subscribes, "out": node.publishes, "service": node.services}
        for role, topics in roles.items():
            if known := [t.name for t in topics if t.name in described]:
                lines.append(f"{role.capitalize()}, as above: {_listed(known)}.")
            rows += [
                (f"`{t.name}`", role, t.type.replace("/msg/", "/"), t.doc + " Latched." * t.latched)
                for t in topics
                if t.name not in described
            ]
            described.update(t.name for t in topics)
        table = _table(("Name", "", "Type", "Meaning"), rows) if rows else ""
        parts = f"## {node.name}\n", f"{node.doc}\n", table, "".join(f"- {x}\n" for x in lines)
        yield "\n".join(filter(None, parts))


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _fields() -> str:
    rows = []
    for names, meaning in _FIELDS.items():
        first = names.split()[0]
        layouts = {topic: each for topic, each in _CLOUDS.items() if first in each.names}
        kind = next(iter(layouts.values()))[first].name
        rows.append((f"`{names}`", kind, _listed(layouts), meaning))
    return _table(("Fields", "Type", "In", "Meaning"), rows)


def _parameters() -> Iterator[Sequence[str]]:
    adjustable = sum(ADJUSTABLE.values(), ())
    for name, (value, declaration) in entries(NodeSettings()).items():
        label = f"`{name}`" + " *" * among(name, adjustable)
        default = f"`{_as_typed(value)}` {declaration.unit}".strip()
        allowed = re.sub(r"at least (\S+) and at most", r"\1 to", declaration.allowed)
        yield label, default, allowed.removeprefix("one of "), declaration.doc


def _as_typed(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(list(value) if isinstance(value, tuple) else value) or '""'


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in (heading, *rows)]
    return "".join([lines[0], "|---" * len(heading) + "|\n", *lines[1:]])
