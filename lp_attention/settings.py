"""Every setting of the package, under the dotted names that parameters and profiles use."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

from lp_attention.core.declare import Declaration, Group, setting
from lp_attention.core.errors import InputError
from lp_attention.core.secrets import without_secrets
from lp_attention.detection.detector import DetectorSettings
from lp_attention.gaze.settings import GazeSettings, ModeSettings
from lp_attention.head.settings import HeadSettings
from lp_attention.retina.calibration import CameraSettings
from lp_attention.retina.grid import Grid

G = TypeVar("G", bound=Group)
READ_BY_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides.")
_NODE_GROUPS = ("sim.", "view.", "bag.", "record.", "managed")
"""Settings that only the nodes have. Elsewhere, a profile may hold them to no effect."""


@dataclass(frozen=True)
class TopicSettings(Group):
    """The names of a robot's topics, so that its profile can hold them. Remapping works too."""

    prefix: ClassVar[str] = "topics."

    image: str = setting("image_raw", doc="The camera's images.")
    camera_info: str = setting("camera_info", doc="The camera's calibration.")
    joint_states: str = setting("joint_states", doc="The head's joint states.")
    command: str = setting(
        "",
        doc="Head commands. Empty means the usual name for `head.command`. "
        "`float64` takes two: `PAN_TOPIC, TILT_TOPIC`.",
    )
    depth: str = setting(
        "depth/image_rect", doc="A depth image that is registered to the camera's. Optional."
    )


@dataclass(frozen=True, repr=False)
class SourceSettings(Group):
    """A camera that is opened directly, with no driver node."""

    prefix: ClassVar[str] = "camera."

    source: str = setting(
        "",
        doc="Open this camera in place of the image topic: a number, a device or a stream's URL. "
        "A video or a folder of frames is played in a loop.",
    )
    width: int = setting(640, unit="px", at_least=1, at_most=8192, doc="Width to ask a webcam for.")
    height: int = setting(
        480, unit="px", at_least=1, at_most=8192, doc="Height to ask a webcam for."
    )
    rate: float = setting(
        30.0,
        unit="Hz",
        at_least=0.1,
        at_most=1000,
        doc="Frames a second to ask a webcam for, and those of a folder of frames.",
    )
    frame_id: str = setting(
        "head_camera_optical_frame", doc="The optical frame of `camera.source`."
    )

    def __post_init__(self) -> None:
        # YAML and ROS read a camera's number as a number.
        if isinstance(vars(self)["source"], int):
            object.__setattr__(self, "source", str(self.source))
        super().__post_init__()

    def __repr__(self) -> str:
        return f"SourceSettings({ {**vars(self), 'source': without_secrets(self.source)} })"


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
    source: SourceSettings = SourceSettings()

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
    known, values = entries(group), read_profile(path)
    foreign = [prefix for prefix in _NODE_GROUPS if not any(n.startswith(prefix) for n in known)]
    values = {n: x for n, x in values.items() if not n.startswith((*READ_BY_ROS, *foreign))}
    try:
        return updated(group, values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def camera_on_topic(camera: CameraSettings, topic: str) -> CameraSettings:
    """The settings for a camera's topic. By ROS's convention, `image_rect` is undistorted."""
    return replace(camera, rectified=camera.rectified or "image_rect" in topic)


def _inner_groups(group: Group) -> Iterator[tuple[str, Group]]:
    for field in fields(group):
        value = getattr(group, field.name)
        if isinstance(value, Group):
            yield field.name, value


def _replaced(group: G, values: Mapping[str, Any]) -> G:
    changes: dict[str, Any] = {
        name: _replaced(inner, values) for name, inner in _inner_groups(group)
    }
    for name in group.declarations():
        if group.prefix + name in values:
            changes[name] = values[group.prefix + name]
    if isinstance(group, HeadSettings):
        return replace(group, **changes, stated=group.stated.union(changes))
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
