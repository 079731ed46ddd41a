"""Tuning a process so that camera frames arrive whole and cost little to receive."""

from __future__ import annotations

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from rclpy.utilities import get_rmw_implementation_identifier

from lp_attention.ros.runtime.release import KILTED, release
from lp_attention.ros.runtime.routes import ROUTES

PROFILE = Path(__file__).with_name("fastdds.xml")
SOCKET_BUFFER = 4 << 20
"""Bytes of UDP receive buffer that hold the burst of one large frame."""
_MOST_SOCKET_BUFFER = 32 << 20
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Stop glibc from mapping and faulting in fresh pages for every copy of every frame.

    mallopt(3) is its documented interface for that. Other C libraries are left as they are.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)


def socket_buffer_limit() -> int:
    """The largest receive buffer that the kernel grants, or 0 where that is unknown."""
    with suppress(OSError):
        return int(Path("/proc/sys/net/core/rmem_max").read_text())
    return 0


@contextmanager
def large_frame_profile(folder: Path, *, sends_frames: bool) -> Iterator[None]:
    """Give Fast DDS our profile for the nodes made in this block, unless the user has one."""
    if (
        sys.platform != "linux"
        or get_rmw_implementation_identifier() != "rmw_fastrtps_cpp"
        or any(map(os.environ.get, (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")))
        or any(Path(name).exists() for name in _PROFILE_FILES)
    ):
        yield
        return
    path, variable = folder / PROFILE.name, _PROFILE_VARIABLES[release() >= KILTED]
    path.write_bytes(ElementTree.tostring(_fitted_profile(sends_frames)))
    os.environ[variable] = str(path)
    try:
        yield
    finally:
        del os.environ[variable]


def _fitted_profile(sends_frames: bool) -> Any:
    profile: Any = ElementTree.parse(PROFILE).getroot()
    for element in profile.iter():
        element.tag = element.tag.rpartition("}")[2]
    shared, udp = profile.iter("transport_descriptor")
    participant, writer = profile.find("participant/rtps"), profile.find("publisher")
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1":
        for parent in ElementTree.SubElement(udp, "interfaceWhiteList"), *profile.iter("udpv4"):
            ElementTree.SubElement(parent, "address").text = "127.0.0.1"
    buffer = udp.find("receiveBufferSize")
    buffer.text = str(min(socket_buffer_limit(), _MOST_SOCKET_BUFFER))
    if small_buffer := int(buffer.text) < SOCKET_BUFFER:
        udp.remove(buffer)
    if small_buffer or ROUTES.enable():
        participant.remove(participant.find("defaultUnicastLocatorList"))
    # The segment is filled at once, and a container's /dev/shm may hold only 64 MB.
    segment = shared.find("segment_size")
    free = shutil.disk_usage("/dev/shm").free if Path("/dev/shm").is_dir() else 0
    if not sends_frames or free < 4 * int(segment.text):
        shared.remove(segment)
    if release() >= KILTED:
        # Fast DDS 3 renamed these, and refuses the old names.
        writer.tag, writer.find("times/heartbeatPeriod").tag = "data_writer", "heartbeat_period"
    return profile
