"""The settings of all nodes. Each node accepts them all, so that one file serves a whole launch."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from lp_attention.core.declare import Group, setting
from lp_attention.settings import Settings, TopicSettings, entries
from lp_attention.sim.settings import SimSettings

OWN_TOPICS = {name: entry.value for name, entry in entries(TopicSettings()).items()}
"""Overrides a profile's camera and its topics, which may reach out of any namespace."""
OWN_TOPICS["camera.source"] = ""


@dataclass(frozen=True)
class ViewSettings(Group):
    """How much the view node draws."""

    prefix: ClassVar[str] = "view."

    rate: float = setting(15.0, unit="Hz", at_least=1, at_most=60, doc="Most pictures a second.")
    width: int = setting(
        960, unit="px", at_least=160, at_most=4096, doc="Widest that `view/image` is drawn."
    )
    debug: bool = setting(
        False, doc="Also draw the fovea, spots, candidates and eyes in `view/image`."
    )
    panel_height: int = setting(
        270, unit="px", at_least=90, at_most=1080, doc="Height of each view in `view/panel`."
    )


@dataclass(frozen=True)
class BagSettings(Group):
    """What the bag player plays."""

    prefix: ClassVar[str] = "bag."

    path: str = setting("", doc="A rosbag2 folder, an .mcap or .db3 file, or a ROS 1 .bag.")
    topic: str = setting("", doc="The image topic. Empty takes the first camera.")
    rate: float = setting(1.0, at_least=0.01, at_most=100, doc="Speed, relative to the recording.")
    loop: bool = setting(False, doc="Start again at the end.")


@dataclass(frozen=True)
class RecordSettings(Group):
    """What the recorder writes."""

    prefix: ClassVar[str] = "record."

    path: str = setting("", doc="The folder of the new bag. It must not exist.")
    images: str = setting(
        "camera",
        choices=("camera", "cortical"),
        doc="Record the camera's frames, or only the far smaller cortical images.",
    )


@dataclass(frozen=True)
class NodeSettings(Settings):
    """The loop's settings, and those of the nodes around it."""

    managed: bool = setting(
        False, doc="Be a lifecycle node, which waits to be configured and activated."
    )
    sim: SimSettings = SimSettings()
    view: ViewSettings = ViewSettings()
    bag: BagSettings = BagSettings()
    record: RecordSettings = RecordSettings()


def widened(settings: Settings) -> NodeSettings:
    """The same settings, with the defaults of the nodes' own."""
    return NodeSettings(**vars(settings))


def changed_values(settings: NodeSettings) -> dict[str, Any]:
    """The values that are not the defaults, by dotted name, in the types that ROS takes."""
    usual = entries(NodeSettings())
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, (value, _) in entries(settings).items()
        if value != usual[name].value
    }
