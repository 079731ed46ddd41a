"""The whole messages in a bag's file that has lost its end, and with it its index."""

from __future__ import annotations

import bz2
import io
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from lz4.frame import LZ4FrameDecompressor
from rosbags.rosbag1.reader import Header, ReaderError, RecordType, read_uint32
from rosbags.typesys.msg import normalize_msgtype

from lp_attention.media.bag_files import is_ros1

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

Found = tuple[str, str, int, bytes]
"""Topic, type, time in nanoseconds and bytes."""
_MCAP_MAGIC, _ROS1_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n"
_LARGEST_RECORD = 2**29
_MISSING_ROWS = 1000
"""After this many rows in a row that a database cannot give, it has ended."""
# Unlike the functions that decompress at once, these give what they can of a stream that is cut.
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}
_DAMAGE = (ReaderError, zstd.ZstdError, sqlite3.DatabaseError, struct.error, EOFError, KeyError,
           RuntimeError, ValueError)  # fmt: skip


def scan(path: Path) -> Iterator[Found]:
    """Each message in the order of the file, up to the damage."""
    with suppress(*_DAMAGE), path.open("rb") as file:
        if path.suffix == ".db3":
            yield from _scan_database(path)
        elif is_ros1(path):
            if file.readline(len(_ROS1_MAGIC)) == _ROS1_MAGIC:
                yield from _scan_ros1(file, {})
        elif file.read(len(_MCAP_MAGIC)) == _MCAP_MAGIC:
            yield from _scan_mcap(file, {}, {})


def open_database(path: Path) -> closing[sqlite3.Connection]:
    """An sqlite3 file, to read. Only one with a write-ahead log needs a writable folder."""
    log = path.with_name(path.name + "-wal")
    access = "mode=ro" if log.is_file() and log.stat().st_size else "immutable=1"
    return closing(sqlite3.connect(f"{path.resolve().as_uri()}?{access}", uri=True))


def _scan_database(path: Path) -> Iterator[Found]:
    with open_database(path) as database:
        # This also makes sqlite accept a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        last_found = 0
        for row in count(1):
            # One by one, since a cursor would lose the row before an error, and all after it.
            with suppress(sqlite3.DatabaseError, KeyError, TypeError):
                query = "SELECT topic_id, timestamp, data FROM messages WHERE id = ?"
                topic, time_ns, data = database.execute(query, [row]).fetchone()
                (name, kind), last_found = topics[topic], row
                yield name, kind, time_ns, data
            if row - last_found > _MISSING_ROWS:
                return


def _scan_mcap(file: BinaryIO, types: dict[int, str], channels: dict[int, Any]) -> Iterator[Found]:
    """mcap's own StreamReader would drop the last chunk, which may be all of a short bag."""
    from mcap.data_stream import ReadDataStream
    from mcap.exceptions import EndOfFile
    from mcap.opcode import Opcode
    from mcap.records import Channel, Chunk, Message, Schema

    with suppress(EndOfFile):
        while True:
            opcode, length = struct.unpack("<BQ", file.read(9).ljust(9, b"\0"))
            body = file.read(min(length, _LARGEST_RECORD))
            stream = ReadDataStream(io.BytesIO(body))
            if opcode == Opcode.CHUNK:
                chunk = Chunk.read(stream)
                yield from _scan_mcap(_unpacked(chunk.data, chunk.compression), types, channels)
            elif not opcode or len(body) < length:
                return
            elif opcode == Opcode.SCHEMA:
                schema = Schema.read(stream)
                types[schema.id] = schema.name
            elif opcode == Opcode.CHANNEL:
                channel = Channel.read(stream)
                channels[channel.id] = channel.topic, types.get(channel.schema_id, "")
            elif opcode == Opcode.MESSAGE:
                message = Message.read(stream, length)
                topic, kind = channels[message.channel_id]
                yield topic, kind, message.log_time, message.data


def _scan_ros1(file: BinaryIO, connections: dict[int, tuple[str, str]]) -> Iterator[Found]:
    with suppress(ReaderError):
        while True:
            header = Header.read(file)
            record = header.get_uint8("op")
            if record == RecordType.CONNECTION:
                kind = normalize_msgtype(Header.read(file).get_string("type"))
                connections[header.get_uint32("conn")] = header.get_string("topic"), kind
                continue
            length = read_uint32(file)
            # The length of a chunk is 0 until the chunk is complete.
            unfinished = record == RecordType.CHUNK and not length
            body = file.read(_LARGEST_RECORD if unfinished else min(length, _LARGEST_RECORD))
            if record == RecordType.CHUNK:
                yield from _scan_ros1(
                    _unpacked(body, header.get_string("compression")), connections
                )
            elif record == RecordType.MSGDATA and len(body) == length:
                topic, kind = connections[header.get_uint32("conn")]
                yield topic, kind, header.get_time("time"), body


def _unpacked(chunk: bytes, compression: str) -> BinaryIO:
    if compression in ("", "none"):
        return io.BytesIO(chunk)
    return io.BytesIO(_DECOMPRESSORS[compression]().decompress(chunk, _LARGEST_RECORD))
