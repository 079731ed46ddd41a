"""Every setting of the package, under the dotted names that parameters and profiles use."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

from lp_attention.core.declare import Declaration, Group, setting
from lp_attention.core.errors import InputError
from lp_attention.detection.detector import DetectorSettings
from lp_attention.gaze.settings import GazeSettings, ModeSettings
from lp_attention.head.settings import HeadSettings
from lp_attention.retina.calibration import CameraSettings
from lp_attention.retina.grid import Grid

G = TypeVar("G", bound=Group)
_READ_BY_ROS = ("use_sim_time", "qos_overrides.")


@dataclass(frozen=True)
class TopicSettings(Group):
    """The names of a robot's topics, so that its profile can hold them. Remapping works too."""

    prefix: ClassVar[str] = "topics."

    image: str = setting("image_raw", doc="The camera's images.")
    camera_info: str = setting("camera_info", doc="The camera's calibration.")
    joint_states: str = setting("joint_states", doc="The head's joint states.")
    command: str = setting("", doc="Head commands. Empty means the usual name for `head.command`.")


@dataclass(frozen=True)
class Settings(ModeSettings):
    """The settings of the whole loop."""

    retina: Grid = Grid()
    detector: DetectorSettings = DetectorSettings()
    gaze: GazeSettings = GazeSettings()
    head: HeadSettings = HeadSettings()
    camera: CameraSettings = CameraSettings()
    topics: TopicSettings = TopicSettings()
    profile_format: int = setting(1, choices=(1,), doc="The version of the profile format.")
    image_transport: str = setting(
        "raw", choices=("raw", "compressed"), doc="Read image_raw, or image_raw/compressed."
    )

    def updated(self, values: Mapping[str, Any]) -> Settings:
        """A copy with the given values, by dotted name: `{"head.max_speed": 1}`."""
        return updated(self, values)

    @classmethod
    def load(cls, profile: str | Path) -> Settings:
        """The defaults with a profile's values. It is a file, or the name of a shipped one."""
        return with_profile(cls(), profile)


class Entry(NamedTuple):
    """A setting's present value, and what it may be."""

    value: Any
    declaration: Declaration


def entries(group: Group) -> dict[str, Entry]:
    """The settings of a group and of the groups within it, by dotted name."""
    found = {
        group.prefix + name: Entry(getattr(group, name), declaration)
        for name, declaration in group.declarations().items()
    }
    for _, inner in _inner_groups(group):
        found.update(entries(inner))
    return found


def updated(group: G, values: Mapping[str, Any]) -> G:
    """A copy of a group with the given values, by dotted name. All of them are checked."""
    known = list(entries(group))
    for name in values:
        if name not in known:
            raise InputError(_unknown(name, known))
    return _replaced(group, values)


def with_profile(group: G, profile: str | Path) -> G:
    """A copy of a group with a profile's values. A model file may be named relative to it."""
    # PyYAML takes longer to import than a frame takes to search.
    from lp_attention.profiles import find_profile, read_profile

    path = find_profile(profile)
    values = {
        name: x for name, x in read_profile(path).items() if not name.startswith(_READ_BY_ROS)
    }
    model = values.get("detector.model")
    if isinstance(model, str) and (path.parent / model).is_file():
        values["detector.model"] = str(path.parent / model)
    try:
        return updated(group, values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _inner_groups(group: Group) -> Iterator[tuple[str, Group]]:
    for field in fields(group):
        value = getattr(group, field.name)
        if isinstance(value, Group):
            yield field.name, value


def _replaced(group: G, values: Mapping[str, Any]) -> G:
    changes = {name: _replaced(inner, values) for name, inner in _inner_groups(group)}
    for name in group.declarations():
        if group.prefix + name in values:
            changes[name] = values[group.prefix + name]
    return replace(group, **changes)


def _unknown(name: str, known: list[str]) -> str:
    """Name the closest setting, and the valid ones at the same level."""
    close = [each for each in known if each.endswith("." + name)]
    close += difflib.get_close_matches(name, known, n=1, cutoff=0.7)
    guess = f" Did you mean {close[0]}?" if close else ""
    section = name.partition(".")[0] + "."
    choices = [each for each in known if each.startswith(section)] or sorted(
        {each.partition(".")[0] + (".*" if "." in each else "") for each in known}
    )
    return f"{name!r} is not a setting.{guess} The choices are {', '.join(choices)}."
