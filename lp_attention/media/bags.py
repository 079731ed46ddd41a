"""Reading rosbag2 and ROS 1 bags, and writing rosbag2, without ROS."""

from __future__ import annotations

import heapq
import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from lp_attention.core.errors import InputError
from lp_attention.media.images import natural_order
from lp_attention.retina.encodings import refuse_depth

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO, JOINT_STATE = "sensor_msgs/msg/CameraInfo", "sensor_msgs/msg/JointState"
ODOMETRY, TF = "nav_msgs/msg/Odometry", "tf2_msgs/msg/TFMessage"
_RENAMED = {"tf/msg/tfMessage": TF}
# Some drivers give depth as mono16, so only the topic's name tells.
_DEPTH_NAME = re.compile(r"(?i)(^|[/_])(depth|disparity|compressedDepth)([/_]|$)")
_COLOUR_NAME = re.compile(r"(?i)(^|[/_])(colou?r|rgb)([/_]|$)")
_REPAIRS = {
    "end magic": " If its recording was cut short, `mcap recover` repairs it.",
    "not indexed": " If its recording was cut short, `rosbag reindex` repairs it.",
}
_OUR_PICTURES = re.compile(r"(^|/)(cortical|retinal|view)(/|$)")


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
    """An open bag: a rosbag2 folder, one .mcap or .db3 file, or a ROS 1 .bag. Use it in `with`."""

    def __init__(self, path: Path) -> None:
        self.path = path.parent if path.name == "metadata.yaml" else path
        self._ros1 = path.is_file() and path.name.lower().endswith((".bag", ".bag.active"))
        with _reading(f"{path}: the bag"), ExitStack() as stack:
            reader = rosbag1.Reader if self._ros1 else rosbag2.Reader
            self._readers: list[Any] = [stack.enter_context(reader(p)) for p in _parts(self.path)]
            self._stack = stack.pop_all()
        self.topics: dict[str, Topic] = {}
        """In the order in which the bag lists them."""
        for each in self._readers:
            for connection in each.connections:
                kind = _RENAMED.get(connection.msgtype, connection.msgtype)
                kind, count = self.topics.get(connection.topic, (kind, 0))
                self.topics[connection.topic] = Topic(kind, count + connection.msgcount)

    def __enter__(self) -> Bag:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def duration(self) -> float:
        """Seconds from the first message to the last."""
        first = min(reader.start_time for reader in self._readers)
        return max(0, max(reader.end_time for reader in self._readers) - first) / 1e9

    def of_type(self, *types: str) -> list[str]:
        """The topics of these types that have messages."""
        return [name for name, t in self.topics.items() if t.type in types and t.messages]

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The messages of the given topics, in the order in which they were recorded."""
        chosen = [(r, [c for c in r.connections if c.topic in topics]) for r in self._readers]
        streams = [reader.messages(connections) for reader, connections in chosen if connections]
        with _reading(f"{self.path}: the bag"):
            for connection, time_ns, data in heapq.merge(*streams, key=lambda item: item[1]):
                yield Record(connection.topic, self.topics[connection.topic].type, time_ns, data)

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
            return types.deserialize_cdr(data, record.type)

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
        # A "depth_camera" has a colour stream too, but "aligned_depth_to_color" is depth.
        for part in reversed(topic.split("/")):
            if _DEPTH_NAME.search(part) and not part.lower().endswith(("cam", "camera")):
                return False
            if _COLOUR_NAME.search(part):
                break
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
    """A new rosbag2 folder. Use it in `with`: however the block ends, the bag is left readable."""

    def __init__(self, path: Path, *, storage: str = "mcap") -> None:
        if path.exists() or path.is_symlink():
            raise InputError(f"{path} exists, and a bag is never overwritten. Choose a new name.")
        plugin = rosbag2.StoragePlugin[storage.upper()]
        # Humble reads no later version.
        self._writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        self._connections: dict[str, Any] = {}
        try:
            self._writer.open()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from error

    def __enter__(self) -> BagWriter:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()

    def write_cdr(self, topic: str, kind: str, time_ns: int, data: bytes | memoryview) -> None:
        """Add a serialised message of a type that `message_types` knows."""
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=message_types()
            )
        self._writer.write(self._connections[topic], time_ns, data)

    def write(self, topic: str, time_ns: int, message: Any) -> None:
        """Add a message that was made from `message_types().types`."""
        kind = message.__msgtype__
        self.write_cdr(topic, kind, time_ns, message_types().serialize_cdr(message, kind))


def _parts(path: Path) -> list[Path]:
    """What to open. A recorder that was killed leaves its files without their metadata.yaml."""
    if path.is_dir() and not (path / "metadata.yaml").exists():
        parts = [part for part in path.iterdir() if part.suffix in (".mcap", ".db3")]
        if not parts:
            raise InputError(f"{path}: not a bag. It has no metadata.yaml, .mcap or .db3 file.")
        return sorted(parts, key=natural_order)
    if not path.stat().st_size and path.is_file():
        raise InputError(f"{path}: the file is empty.")
    return [path]


@contextmanager
def _reading(subject: str) -> Iterator[None]:
    """Translate the errors of rosbags, and of the decompressors and database under it."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        cause = " ".join(cause.split()).rstrip(".")[:200]
        advice = next((text for sign, text in _REPAIRS.items() if sign in cause), "")
        raise InputError(f"{subject} cannot be read ({cause}).{advice}") from error


def _shared(first: str, second: str) -> int:
    """How many leading names two topics share."""
    pairs = list(zip(first.strip("/").split("/"), second.strip("/").split("/")))
    return next((index for index, (a, b) in enumerate(pairs) if a != b), len(pairs))


def _listed(images: list[str]) -> str:
    return f"Its image topics are {', '.join(images)}." if images else "It has no image topic."
