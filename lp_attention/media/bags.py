"""Reading rosbag2 and ROS 1 bags, and writing rosbag2, without ROS."""

from __future__ import annotations

import heapq
import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from rosbags import rosbag2
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.typesys import Stores, get_typestore

from lp_attention.core.errors import InputError
from lp_attention.media.bag_files import is_ros1
from lp_attention.media.bag_parts import Part, open_parts, unpack_message
from lp_attention.retina.encodings import is_depth_topic, refuse_depth

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO, JOINT_STATE = "sensor_msgs/msg/CameraInfo", "sensor_msgs/msg/JointState"
ODOMETRY, TF = "nav_msgs/msg/Odometry", "tf2_msgs/msg/TFMessage"
_RENAMED = {"tf/msg/tfMessage": TF}
_OUR_PICTURES = re.compile(r"(^|/)(cortical|retinal|view)(/|$)")
_LATCHED = Qos(
    QosHistory.KEEP_LAST, 100, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL,
    QosTime(0, 0), QosTime(0, 0), QosLiveliness.AUTOMATIC, QosTime(0, 0), False,
)  # fmt: skip


class Topic(NamedTuple):
    """A topic's type, by its ROS 2 name, and how many messages the bag has of it."""

    type: str
    messages: int


class Record(NamedTuple):
    """One message, with the time at which it was recorded, in nanoseconds."""

    topic: str
    type: str
    time_ns: int
    data: bytes
    """As the bag holds it. `Bag.cdr` and `Bag.decode` make it usable."""


@lru_cache(maxsize=1)
def message_types() -> Any:
    """The rosbags type store. The standard types that we read are the same in every release."""
    return get_typestore(Stores.ROS2_JAZZY)


class Bag:
    """An open bag: a rosbag2 folder, one .mcap or .db3 file, or a ROS 1 .bag. Use it in `with`.

    A file that was cut short gives every whole message, and is named in `damage`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.parent if path.name == "metadata.yaml" else path
        self._ros1 = is_ros1(path)
        self.damage: list[str] = []
        """A line for each file that is damaged or missing."""
        with _reading(f"{path}: the bag"), ExitStack() as stack:
            self._parts = open_parts(self.path, stack, self.damage)
            self._stack = stack.pop_all()
        self.topics: dict[str, Topic] = {}
        """In the order in which the bag lists them."""
        for part in self._parts:
            for name, kind, count in part.topics:
                known = self.topics.get(name, Topic(_RENAMED.get(kind, kind), 0))
                self.topics[name] = Topic(known.type, known.messages + count)

    def __enter__(self) -> Bag:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def duration(self) -> float:
        """Seconds from the first message to the last."""
        parts = [part for part in self._parts if part.end_ns]
        first = min((part.start_ns for part in parts), default=0)
        return (max((part.end_ns for part in parts), default=0) - first) / 1e9

    def of_type(self, *types: str) -> list[str]:
        """The topics of these types that have messages."""
        return [name for name, t in self.topics.items() if t.type in types and t.messages]

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The messages of the given topics, in the order in which they were recorded."""

        def read(part: Part) -> Iterator[tuple[str, int, bytes]]:
            # With this in front, no file takes memory before its time has come.
            yield "", part.start_ns, b""
            yield from part.read(topics)

        with _reading(f"{self.path}: the bag"):
            for topic, time_ns, data in heapq.merge(*map(read, self._parts), key=itemgetter(1)):
                if topic:
                    data = data if self._ros1 else unpack_message(data)
                    yield Record(topic, self.topics[topic].type, time_ns, data)

    def cdr(self, record: Record) -> bytes:
        """The message as ROS 2 serialises it, which a publisher takes as it is."""
        if not self._ros1:
            return bytes(record.data)
        with _reading("the message"):
            return bytes(message_types().ros1_to_cdr(record.data, record.type))

    def decode(self, record: Record) -> Any:
        """The message as an object with ROS 2's field names, and numpy arrays for sequences."""
        types, data = message_types(), record.data
        with _reading("the message"):
            if self._ros1:
                data = types.ros1_to_cdr(data, record.type)
            if bytes(data[:2]) not in (b"\0\0", b"\0\1"):
                raise ValueError("it is not CDR")
            # `deserialize_cdr` would refuse the spare bytes with which rclpy ends some messages.
            kind = types.get_msgdef(record.type)
            read = kind.deserialize_cdr_le if data[1] else kind.deserialize_cdr_be
            return read(data[4:], 0, kind.cls, types)[0]

    def cameras(self) -> list[str]:
        """The image topics, but for depth images and the pictures that this package publishes."""
        images = self.of_type(IMAGE, COMPRESSED_IMAGE)
        return [name for name in images if not _OUR_PICTURES.search(name) and self._is_camera(name)]

    def choose_camera(self, wanted: str | None = None) -> tuple[str, list[str]]:
        """The wanted image topic or else the first camera, and the other cameras."""
        images = self.of_type(IMAGE, COMPRESSED_IMAGE)
        if wanted:
            names = {name.strip("/"): name for name in images}
            chosen = names.get(wanted.strip("/")) or names.get(wanted.strip("/") + "/compressed")
            if chosen is None:
                raise InputError(f"{self.path}: {wanted} has no images. {_listed(images)}")
            return chosen, [name for name in self.cameras() if name != chosen]
        cameras = self.cameras()
        if not cameras:
            raise InputError(f"{self.path}: no colour or mono camera topic. {_listed(images)}")
        return cameras[0], cameras[1:]

    def info_topic(self, camera: str) -> str | None:
        """The CameraInfo topic that belongs to a camera topic: the nearest by name."""
        images = self.of_type(IMAGE, COMPRESSED_IMAGE)
        for info in sorted(self.of_type(CAMERA_INFO), key=lambda name: -_shared(name, camera)):
            # One that lies nearer to another image topic describes that one.
            if _shared(info, camera) == max(_shared(info, name) for name in images):
                return info
        return None

    def _is_camera(self, topic: str) -> bool:
        if is_depth_topic(topic):
            return False
        try:
            first = self.decode(next(self.records([topic])))
        except (InputError, StopIteration):
            return True
        try:
            refuse_depth(first)
        except InputError:
            return False
        return True


class BagWriter:
    """A new mcap bag. Use it in `with`: however the block ends, the bag is left readable."""

    def __init__(self, path: Path) -> None:
        if path.exists() or path.is_symlink():
            raise InputError(f"{path} exists, and a bag is never overwritten. Choose a new name.")
        # Humble reads no later version.
        self._writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP)
        self._connections: dict[str, Any] = {}
        self._path = path
        with self._writing():
            self._writer.open()

    def __enter__(self) -> BagWriter:
        return self

    def __exit__(self, *_: object) -> None:
        with self._writing():
            self._writer.close()

    def flush(self) -> None:
        """Hand the system all that was written, so that it outlasts this process being killed."""
        storage: Any = self._writer.storage
        with self._writing():
            if storage.chunk.msgs:
                storage.close_chunk()
            storage.bio.flush()

    def write_cdr(
        self,
        topic: str,
        kind: str,
        time_ns: int,
        data: bytes | memoryview,
        *,
        latched: bool = False,
    ) -> None:
        """Add a serialised message of a type that `message_types` knows."""
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=message_types(), offered_qos_profiles=[_LATCHED] * latched
            )
        with self._writing():
            self._writer.write(self._connections[topic], time_ns, data)

    def write(self, topic: str, time_ns: int, message: Any) -> None:
        """Add a message that was made from `message_types().types`."""
        kind = message.__msgtype__
        self.write_cdr(topic, kind, time_ns, message_types().serialize_cdr(message, kind))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror}.") from error


@contextmanager
def _reading(subject: str) -> Iterator[None]:
    """Translate the errors of rosbags, and of the decompressors and database under it."""
    try:
        yield
    except (InputError, ModuleNotFoundError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        cause = " ".join(cause.split()).rstrip(".")[:200]
        raise InputError(f"{subject} cannot be read ({cause}).") from error


def _shared(first: str, second: str) -> int:
    """How many leading names two topics share."""
    pairs = list(zip(first.strip("/").split("/"), second.strip("/").split("/")))
    return next((index for index, (a, b) in enumerate(pairs) if a != b), len(pairs))


def _listed(images: list[str]) -> str:
    return f"Its image topics are {', '.join(images)}." if images else "It has no image topic."
