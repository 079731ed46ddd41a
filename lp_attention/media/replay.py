"""A bag as one stream of frames, with whatever it says of the camera and the head."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from lp_attention.core.errors import InputError
from lp_attention.media.one_camera import OneCamera
from lp_attention.media.video import DEFAULT_RATE, Note
from lp_attention.retina.calibration import Calibration
from lp_attention.retina.camera import Camera
from lp_attention.retina.encodings import Decoder, Frame, refuse_tiny
from lp_attention.settings import Settings, TopicSettings, camera_on_topic

if TYPE_CHECKING:
    from lp_attention.media.bags import Bag

_JOINT_MESSAGES_SEARCHED = 2000


class Picture(NamedTuple):
    """A frame. `stamp_ns` is its own stamp, and `time_ns` is when it was recorded."""

    frame: Frame
    camera: Camera
    stamp_ns: int
    time_ns: int
    frame_id: str = "camera"


class Joints(NamedTuple):
    """A JointState, as `Gaze.add_joints` takes it."""

    names: list[str]
    positions: list[float]
    stamp: float
    now: float


class Odometry(NamedTuple):
    """The base's pose in the plane, as `Gaze.add_odometry` takes it."""

    x: float
    y: float
    yaw: float
    stamp: float
    now: float


class Silence(NamedTuple):
    """A live source's word, now and then, that no frame has come by `now`."""

    now: float


class BagTopics(NamedTuple):
    """The topics of a bag that the loop reads. Those that it lacks are empty."""

    camera: str
    info: str
    joints: str
    odometry: str


class Replay(NamedTuple):
    """A source's events in order, its frames a second, and its frames in all or 0."""

    events: Iterator[Picture | Joints | Odometry | Silence]
    rate: float
    length: int
    live: bool = False


def replay_bag(bag: Bag, settings: Settings, note: Note, wanted: str = "") -> Replay:
    """`wanted` names the camera in a bag that has several."""
    for line in bag.damage:
        note(line)
    topics = choose_topics(bag, settings, note, wanted)
    calibration = Calibration(camera_on_topic(settings.camera, topics.camera))
    # The calibration holds from the first frame, even if it was recorded later.
    for message in islice(_messages(bag, topics.info), 1):
        calibration.update(message)
    length = bag.topics[topics.camera].messages
    rate = (length - 1) / bag.duration if length > 1 and bag.duration else DEFAULT_RATE
    return Replay(_bag_events(bag, topics, calibration, note), min(max(rate, 1.0), 120.0), length)


def _bag_events(
    bag: Bag, topics: BagTopics, calibration: Calibration, note: Note
) -> Iterator[Picture | Joints | Odometry]:
    camera, info, joints, _ = topics
    # A camera that starts with 16UC1 is taken only if the user has named it.
    decoder = Decoder("" if camera in bag.cameras() else camera)
    frames, skipped, first_error = 0, 0, ""
    cameras, clash = OneCamera(), ""
    for record in bag.records(topics):
        try:
            message = bag.decode(record)
            frame = None
            if record.topic == camera:
                if not cameras.admits(message, record.time_ns / 1e9):
                    continue
                clash = clash or cameras.clash(record.time_ns / 1e9)
                frame = decoder.decode(message)
                refuse_tiny(*frame.pixels.shape[1::-1])
        except InputError as error:
            skipped, first_error = (skipped + 1, first_error or f"{record.topic}: {error}")
            continue
        header = message.header
        stamp_ns = header.stamp.sec * 10**9 + header.stamp.nanosec
        times = stamp_ns / 1e9, record.time_ns / 1e9
        if frame is not None:
            frames += 1
            model = calibration.camera(*frame.pixels.shape[1::-1])
            yield Picture(frame, model, stamp_ns or record.time_ns, record.time_ns, header.frame_id)
        elif record.topic == info:
            if not cameras.describes_another(header):
                calibration.update(message)
        elif record.topic == joints:
            yield Joints(message.name, message.position.tolist(), *times)
        else:
            place, turn = message.pose.pose.position, message.pose.pose.orientation
            yield Odometry(place.x, place.y, yaw_of(turn), *times)
    if not frames:
        raise InputError(first_error or f"{bag.path}: {camera} has no messages.")
    if clash:
        note(f"{camera}: {clash}")
    if skipped:
        note(f"skipped {skipped} unreadable messages. The first was on {first_error}")
    if info and calibration.source != "camera_info":
        note(f"the camera model is from {calibration.source}.")


def yaw_of(turn: Any) -> float:
    """The heading of a quaternion, in radians."""
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def choose_topics(bag: Bag, settings: Settings, note: Note, wanted: str = "") -> BagTopics:
    """The `wanted` camera or else the first, and what goes with it.

    A profile's topics are preferred where the bag has them. It may come from another robot.
    """
    from lp_attention.media.bags import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, ODOMETRY

    names, usual = settings.topics, TopicSettings()
    if not wanted and names.image != usual.image:
        known = bag.of_type(IMAGE, COMPRESSED_IMAGE)
        wanted = _named(known, names.image) or _named(known, names.image + "/compressed")
    camera, others = bag.choose_camera(wanted)
    if others:
        note(f"taking {camera}. The bag also has {', '.join(others)}, which can be chosen instead.")
    info = bag.info_topic(camera) or ""
    if names.camera_info != usual.camera_info:
        info = _named(bag.of_type(CAMERA_INFO), names.camera_info) or info
    joints = joint_topic(bag, settings, note)
    # Without the head's angles, the base's turning says nothing of where the camera points.
    return BagTopics(camera, info, joints, _named(bag.of_type(ODOMETRY), "odom") if joints else "")


def joint_topic(bag: Bag, settings: Settings, note: Note) -> str:
    """The topic that reports the head's joints, or nothing."""
    from lp_attention.media.bags import JOINT_STATE

    head, seen = settings.head, set()
    # Some heads are commanded with JointState messages too.
    topics = [t for t in bag.of_type(JOINT_STATE) if "cmd" not in t and "command" not in t]
    preferred = _named(topics, settings.topics.joint_states)
    for topic in sorted(topics, key=lambda topic: topic != preferred):
        for message in islice(_messages(bag, topic), _JOINT_MESSAGES_SEARCHED):
            seen.update(message.name)
            if head.pan_joint in message.name or head.tilt_joint in message.name:
                return topic
    if seen:
        note(
            f"the camera is taken to be fixed: the bag's joints are {', '.join(sorted(seen))}. "
            "If two of them carry it, set head.pan_joint and head.tilt_joint."
        )
    return ""


def _messages(bag: Bag, topic: str) -> Iterator[Any]:
    """A topic's messages up to the first that cannot be read."""
    with suppress(InputError):
        yield from map(bag.decode, bag.records([topic]))


def _named(topics: list[str], name: str) -> str:
    """The topic of this name, in any namespace, or nothing."""
    found = [topic for topic in topics if f"/{topic}".endswith("/" + name.strip("/"))]
    return min(found, key=len, default="")
