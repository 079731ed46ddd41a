"""The JSON notes that travel beside cortical images, candidates and the fovea.

Bags keep them, so each has a `format` number. A reader ignores keys that it does not know: the
number rises only when an old reader would misread the note.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from lp_attention.core.errors import InputError
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look, Spot, Window

FORMAT = 1
MAX_LENGTH = 16384
_GRID = ("rings", "sectors", "fovea", "spots", "exact")
_CAMERA = ("width", "height", "fx", "fy", "cx", "cy", "lens", "distortion", "roll")
_FLAGS = tuple(name for name, x in Look._field_defaults.items() if isinstance(x, bool))
_FARTHEST = 1e6


class Sampling(NamedTuple):
    """`cortical/info`: how the cortical image with this stamp, in nanoseconds, was sampled."""

    stamp_ns: int
    grid: Grid
    camera: Camera
    look: Look

    def text(self) -> str:
        grid = {name: getattr(self.grid, name) for name in _GRID}
        camera, look = _camera_fields(self.camera), self.look._asdict()
        return _text(self.stamp_ns, grid=grid, camera=camera, look=look)

    @classmethod
    def read(cls, text: str) -> Sampling:
        with _reading(text) as note:
            grid = _grid(*(note["grid"][name] for name in _GRID))
            return cls(int(note["stamp_ns"]), grid, _read_camera(note), _read_look(note))


class Context(NamedTuple):
    """`candidates/info`: the camera of the candidates with this stamp, and the picture's shift."""

    stamp_ns: int
    camera: Camera
    shift: tuple[float, float] | None
    compared: bool = True

    def text(self) -> str:
        return _text(
            self.stamp_ns,
            camera=_camera_fields(self.camera),
            shift=self.shift,
            compared=self.compared,
        )

    @classmethod
    def read(cls, text: str) -> Context:
        with _reading(text) as note:
            shift = note["shift"] and (_number(note["shift"][0]), _number(note["shift"][1]))
            return cls(
                int(note["stamp_ns"]),
                _read_camera(note),
                shift or None,
                bool(note.get("compared", True)),
            )


class Plan(NamedTuple):
    """`fovea/plan`: the look for the frame after the one with this stamp, which has `size`."""

    stamp_ns: int
    size: tuple[int, int]
    look: Look

    def text(self) -> str:
        return _text(self.stamp_ns, size=self.size, look=self.look._asdict())

    @classmethod
    def read(cls, text: str) -> Plan:
        with _reading(text) as note:
            width, height = map(int, note["size"])
            return cls(int(note["stamp_ns"]), (width, height), _read_look(note))


def _text(stamp_ns: int, **parts: Any) -> str:
    note = {"format": FORMAT, "stamp_ns": stamp_ns, **parts}
    return json.dumps(note, separators=(",", ":"), default=lambda scalar: scalar.item())


@contextmanager
def _reading(text: str) -> Iterator[Any]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"the note is longer than {MAX_LENGTH} characters.")
    try:
        note = json.loads(text)
        if note["format"] != FORMAT:
            raise InputError(
                f"format {note['format']!r} is unknown to this release, which reads format "
                f"{FORMAT}. Upgrade lp_attention."
            )
        yield note
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"the note is damaged ({type(error).__name__}: {error}).") from error


def _camera_fields(camera: Camera) -> dict[str, Any]:
    return {name: getattr(camera, name) for name in (*_CAMERA, "mirrored")}


def _read_camera(note: Any) -> Camera:
    width, height, *pinhole, lens, distortion, roll = (note["camera"][name] for name in _CAMERA)
    lens_model = str(lens), tuple(map(_number, distortion))
    mounting = _number(roll), bool(note["camera"].get("mirrored"))
    return _camera(int(width), int(height), *map(_number, pinhole), *lens_model, *mounting)


def _read_look(note: Any) -> Look:
    fields = note["look"]
    windows = tuple(
        Window(_number(u), _number(v), _number(pitch), bool(wide))
        for u, v, pitch, wide, *_ in fields.get("windows", ())
    )
    tracks = {name: _read_spots(fields.get(name, ())) for name in ("followed", "resting")}
    flags = {name: bool(fields[name]) for name in _FLAGS if name in fields}
    flags["watched"] = int(fields.get("watched", 0))  # type: ignore[assignment]
    u, v, pitch = (_number(fields[name]) for name in ("u", "v", "pitch"))
    return Look(u, v, pitch, _read_spots(fields["spots"]), windows=windows, **tracks, **flags)  # type: ignore[arg-type]


def _read_spots(rows: Any) -> tuple[Spot, ...]:
    return tuple(
        Spot(_number(u), _number(v), _number(size), int(tag) % 2**32)
        for u, v, size, tag, *_ in rows
    )


def _number(value: Any) -> float:
    if not abs(value) < _FARTHEST:
        raise ValueError(f"{value} is out of range")
    return float(value)


# The same object for the same values: both keep tables, and others cache by them.
_grid = lru_cache(maxsize=4)(Grid)
_camera = lru_cache(maxsize=4)(Camera)
