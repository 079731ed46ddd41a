"""Bags in each storage format, written with rosbags alone."""

import dataclasses
from types import SimpleNamespace

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

EPOCH = 1_700_000_000
_KINDS = {"encoding": "Image", "format": "CompressedImage", "k": "CameraInfo", "name": "JointState"}


def joint_state(**positions):
    values = np.array(list(positions.values()), float)
    return SimpleNamespace(
        name=list(positions), position=values, velocity=values[:0], effort=values[:0]
    )


def write_bag(path, entries, *, storage="mcap", compression=None):
    """Write entries of topic, seconds from `EPOCH`, fields, and optionally another stamp.

    `storage` is mcap, sqlite3 or ros1. In place of fields, bytes are written as a message.
    """
    ros1 = storage == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    if ros1:
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(
            path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()]
        )
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
    serialise, connections = store.serialize_ros1 if ros1 else store.serialize_cdr, {}
    with writer:
        for topic, seconds, fields, *stamp in entries:
            time_ns, data = EPOCH * 10**9 + round(seconds * 1e9), fields
            if not isinstance(fields, bytes):
                kind = next(f"sensor_msgs/msg/{k}" for f, k in _KINDS.items() if hasattr(fields, f))
                message = _message(store, kind, fields, round(stamp[0] * 1e9) if stamp else time_ns)
                data = serialise(message, kind)
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], time_ns, data)
    return path


def _message(store, kind, fields, stamp_ns):
    def make(kind, values):
        names = [field.name for field in dataclasses.fields(store.types[kind])]
        return store.types[kind](**{n: values[n.lower()] for n in names if n != "__msgtype__"})

    values = dict(vars(fields))
    stamp = store.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
    values["header"] = make(
        "std_msgs/msg/Header", {"seq": 7, "stamp": stamp, "frame_id": values.get("frame_id", "eye")}
    )
    if "data" in values:
        values["data"] = np.frombuffer(values["data"], np.uint8)
    if "roi" in values:
        roi = {**vars(fields.roi), "do_rectify": False}
        values["roi"] = make("sensor_msgs/msg/RegionOfInterest", roi)
    return make(kind, values)
