"""The files that make up a bag. Each is read by its index or, if that is lost, from its start."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import yaml
from rosbags import rosbag1, rosbag2

from lp_attention.core.errors import InputError
from lp_attention.media.bag_files import PART_SUFFIXES, is_ros1
from lp_attention.media.bag_recovery import open_database, scan, zstd
from lp_attention.media.images import natural_order

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_SPLIT_NUMBER = re.compile(r"_\d+$")
_BLOCK = 2**16


class Part(NamedTuple):
    """One open file."""

    topics: list[tuple[str, str, int]]
    """Name, type and number of messages."""
    start_ns: int
    end_ns: int
    read: Callable[[Collection[str]], Iterator[tuple[str, int, bytes]]]
    """Gives the topic, time and bytes of each message on some topics."""


def open_parts(path: Path, stack: ExitStack, damage: list[str]) -> list[Part]:
    """Open a bag's files until `stack` closes. A line for each damaged one goes to `damage`."""
    files, parts, first_error = _list_files(path, damage) if path.is_dir() else [path], [], None
    for file in files:
        plain, whole = _unpacked(file, stack)
        try:
            if not plain.stat().st_size:
                raise InputError(f"{file}: the file is empty.")
            part = _indexed(plain, stack)
        except FileNotFoundError:
            raise
        except Exception as error:
            part, whole, first_error = _scanned(plain), False, first_error or error
        if not whole:
            count = sum(messages for *_, messages in part.topics)
            damage.append(f"{file} is damaged or cut short. {count} whole messages are in it.")
        if part.topics:
            parts.append(part)
    if first_error and not parts:
        raise first_error
    return parts


def unpack_message(data: bytes) -> bytes:
    """A ROS 2 message, which may be compressed by itself. CDR never starts as zstd does."""
    return zstd.decompress(data) if data[:4] == _ZSTD_MAGIC else data


def _list_files(folder: Path, damage: list[str]) -> list[Path]:
    """A killed recorder leaves no metadata.yaml, so that serves only to leave out strangers."""
    found = [file for file in folder.iterdir() if file.name.endswith(PART_SUFFIXES)]
    # A file is deleted once its compressed copy is complete.
    files = {_part_name(file.name): file for file in sorted(found, reverse=True)}
    listed: list[str] = []
    with suppress(OSError, yaml.YAMLError, KeyError, TypeError):
        metadata = yaml.load((folder / "metadata.yaml").read_bytes(), yaml.BaseLoader)
        listed = list(
            map(_part_name, metadata["rosbag2_bagfile_information"]["relative_file_paths"])
        )
    if any(name in files for name in listed):
        damage += [f"{folder / name} is missing." for name in listed if name not in files]
        series = set(map(_series, listed))
        files = {name: file for name, file in files.items() if _series(name) in series}
    if not files:
        raise InputError(f"{folder}: not a bag. It has no .mcap or .db3 file.")
    return sorted(files.values(), key=natural_order)


def _part_name(name: str) -> str:
    return PurePath(name).name.removesuffix(".zstd")


def _series(name: str) -> str:
    return _SPLIT_NUMBER.sub("", PurePath(name).stem) + PurePath(name).suffix


def _unpacked(file: Path, stack: ExitStack) -> tuple[Path, bool]:
    """A file that is not compressed, and whether that is all of it."""
    if file.suffix != ".zstd":
        return file, True
    plain = Path(stack.enter_context(TemporaryDirectory()), file.stem)
    with zstd.open(file) as source, plain.open("wb") as target:
        try:
            while block := source.read1(_BLOCK):
                target.write(block)
        except (EOFError, zstd.ZstdError):
            return plain, False
    return plain, True


def _indexed(file: Path, stack: ExitStack) -> Part:
    if file.suffix == ".db3":
        return _database(file, stack)
    reader: Any = stack.enter_context((rosbag1 if is_ros1(file) else rosbag2).Reader(file))

    def read(topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        if connections := [each for each in reader.connections if each.topic in topics]:
            for connection, time_ns, data in reader.messages(connections):
                yield connection.topic, time_ns, data

    topics = [(each.topic, each.msgtype, each.msgcount) for each in reader.connections]
    return Part(topics, reader.start_time, reader.end_time, read)


def _database(file: Path, stack: ExitStack) -> Part:
    """rosbags would misread a path with # or %, and miss what is still in a write-ahead log."""
    database = stack.enter_context(open_database(file))
    counts = dict(database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
    rows = database.execute("SELECT id, name, type FROM topics ORDER BY id").fetchall()
    start, end = database.execute("SELECT min(timestamp), max(timestamp) FROM messages").fetchone()
    names = {number: name for number, name, _ in rows}

    def read(topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        chosen = [number for number, name in names.items() if name in topics]
        # The data is fetched apart, or a database with no index would sort it all.
        for row, topic, time_ns in database.execute(
            "SELECT id, topic_id, timestamp FROM messages "
            f"WHERE topic_id IN ({', '.join('?' * len(chosen))}) ORDER BY timestamp, id",
            chosen,
        ):
            (data,) = database.execute("SELECT data FROM messages WHERE id = ?", [row]).fetchone()
            yield names[topic], time_ns, data

    topics = [(name, kind, counts.get(number, 0)) for number, name, kind in rows]
    return Part(topics, start or 0, end or 0, read)


def _scanned(file: Path) -> Part:
    def read(topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        return ((topic, time_ns, data) for topic, _, time_ns, data in scan(file) if topic in topics)

    counts: dict[tuple[str, str], int] = {}
    start, end = sys.maxsize, 0
    for topic, kind, time_ns, _ in scan(file):
        counts[topic, kind] = counts.get((topic, kind), 0) + 1
        start, end = min(start, time_ns), max(end, time_ns)
    return Part([(*key, count) for key, count in counts.items()], start, end, read)
