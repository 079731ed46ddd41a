"""Which topics of a bag the loop reads."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from lp_attention.core.errors import InputError
from lp_attention.media.bag_requests import REQUEST_TYPES
from lp_attention.media.bags import (
    CAMERA_INFO,
    COMPRESSED_IMAGE,
    IMAGE,
    JOINT_STATE,
    ODOMETRY,
    Bag,
)
from lp_attention.media.video import Note
from lp_attention.retina.encodings import depth_pixels, is_depth_topic
from lp_attention.settings import Settings, TopicSettings

_JOINT_MESSAGES_SEARCHED = 2000


class BagTopics(NamedTuple):
    """The names in the bag. Those that it lacks are empty."""

    camera: str
    info: str
    joints: str
    odometry: str
    depth: str
    requests: dict[str, str]
    """Which of `REQUEST_TYPES` each further topic is."""


def choose_topics(bag: Bag, settings: Settings, note: Note, wanted: str = "") -> BagTopics:
    """The `wanted` camera or else the first, and what goes with it.

    A profile's topics are preferred where the bag has them. It may come from another robot.
    """
    names, usual = settings.topics, TopicSettings()
    if not wanted and names.image != usual.image:
        known = bag.of_type(IMAGE, COMPRESSED_IMAGE)
        wanted = named(known, names.image) or named(known, names.image + "/compressed")
    camera, others = bag.choose_camera(wanted)
    if others:
        note(f"taking {camera}. The bag also has {', '.join(others)}, which can be chosen instead.")
    info = bag.info_topic(camera) or ""
    if names.camera_info != usual.camera_info:
        info = named(bag.of_type(CAMERA_INFO), names.camera_info) or info
    return topics_beside(bag, settings, note, camera, info)


def topics_beside(bag: Bag, settings: Settings, note: Note, camera: str, info: str) -> BagTopics:
    """What goes with a topic of frames or of cortical images."""
    joints, bases = _joint_topic(bag, settings, note), bag.of_type(ODOMETRY)
    odometry = bases[0] if len(bases) == 1 else named(bases, "odom")
    requests = {
        topic: name
        for name, kind in REQUEST_TYPES.items()
        if (topic := named(bag.of_type(kind), name))
    }
    depth = _depth_topic(bag, settings, camera)
    # Without the head's angles, the base's turning says nothing of where the camera points.
    return BagTopics(camera, info, joints, odometry if joints else "", depth, requests)


def messages(bag: Bag, topic: str) -> Iterator[Any]:
    """A topic's messages up to the first that cannot be read."""
    with suppress(InputError):
        yield from map(bag.decode, bag.records([topic]))


def named(topics: list[str], name: str) -> str:
    """The topic of this name, in any namespace, or nothing."""
    found = [topic for topic in topics if f"/{topic}".endswith("/" + name.strip("/"))]
    return min(found, key=len, default="")


def _joint_topic(bag: Bag, settings: Settings, note: Note) -> str:
    head, seen = settings.head, set()
    # Some heads are commanded with JointState messages too.
    topics = [t for t in bag.of_type(JOINT_STATE) if "cmd" not in t and "command" not in t]
    preferred = named(topics, settings.topics.joint_states)
    for topic in sorted(topics, key=lambda topic: topic != preferred):
        for message in islice(messages(bag, topic), _JOINT_MESSAGES_SEARCHED):
            seen.update(message.name)
            if head.pan_joint in message.name or head.tilt_joint in message.name:
                return topic
    if seen:
        note(
            f"the camera is taken to be fixed: the bag's joints are {', '.join(sorted(seen))}. "
            "If two of them carry it, set head.pan_joint and head.tilt_joint."
        )
    return ""


def _depth_topic(bag: Bag, settings: Settings, camera: str) -> str:
    """The one that `topics.depth` names, or else one that is in the camera's own frame."""
    images = [topic for topic in bag.of_type(IMAGE) if topic != camera]
    if chosen := named(images, settings.topics.depth):
        return chosen
    for topic in filter(is_depth_topic, images):
        for picture, depth in islice(zip(messages(bag, camera), messages(bag, topic)), 1):
            if picture.header.frame_id and picture.header.frame_id == depth.header.frame_id:
                with suppress(InputError):
                    depth_pixels(depth)
                    return topic
    return ""
