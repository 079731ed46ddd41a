"""Tuning a process so that camera frames arrive whole and cost little to receive."""

from __future__ import annotations

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SOCKET_BUFFER = 4 << 20
"""Bytes of UDP receive buffer that hold the burst of one large frame."""
_MOST_SOCKET_BUFFER = 32 << 20
_SEGMENT = 32 << 20
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_FAST_DDS_2 = ("humble", "iron", "jazzy")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Stop glibc from mapping and faulting in fresh pages for every copy of every frame."""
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
    """Give Fast DDS a profile for the nodes made in this block, unless the user has one."""
    if (
        sys.platform != "linux"
        or any(map(os.environ.get, (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")))
        or any(Path(name).exists() for name in _PROFILE_FILES)
    ):
        yield
        return
    # Fast DDS 3 renamed the variable and some tags, and complains of the old ones.
    distro = os.environ.get("ROS_DISTRO")
    old = distro in _FAST_DDS_2 if distro else Path(sys.prefix, "share", "fastrtps").is_dir()
    variable = _PROFILE_VARIABLES[0 if old else 1]
    path = folder / "fastdds.xml"
    path.write_text(_profile(sends_frames, old))
    os.environ[variable] = str(path)
    try:
        yield
    finally:
        del os.environ[variable]


def _profile(sends_frames: bool, old: bool) -> str:
    """A default Fast DDS camera writes each frame through a shared segment of 512 KB.

    It overruns that itself, and only its own profile can enlarge it. But it uses UDP for a reader
    that offers no shared-memory address, and there the reader chooses the buffer.

    A process that starts later often hears of us only at our next announcement, so those come
    twice a second and not every three. Heartbeats are quickened too: until the next, a lost
    message holds up all that follow it.
    """
    buffer = min(socket_buffer_limit(), _MOST_SOCKET_BUFFER)
    udp, address, locators, shared = "", "", "", ""
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1":
        address = "<address>127.0.0.1</address>"
        udp = f"<interfaceWhiteList>{address}</interfaceWhiteList>"
    if buffer >= SOCKET_BUFFER:
        udp += f"<receiveBufferSize>{buffer}</receiveBufferSize>"
        locator = f"<locator><udpv4>{address}</udpv4></locator>"
        locators = f"<defaultUnicastLocatorList>{locator}</defaultUnicastLocatorList>"
    # The segment is filled at once, and a container's /dev/shm may hold only 64 MB.
    with suppress(OSError):
        if sends_frames and shutil.disk_usage("/dev/shm").free > 4 * _SEGMENT:
            shared = f"<segment_size>{_SEGMENT}</segment_size>"
    writer, beat = ("publisher", "heartbeatPeriod") if old else ("data_writer", "heartbeat_period")
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shared</transport_id><type>SHM</type>{shared}
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id><type>UDPv4</type>
      <maxInitialPeersRange>32</maxInitialPeersRange>{udp}
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="lp_attention" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>shared</transport_id><transport_id>udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>{locators}
      <builtin><discovery_config>
        <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
      </discovery_config></builtin>
    </rtps>
  </participant>
  <{writer} profile_name="lp_attention_writer" is_default_profile="true">
    <times><{beat}><sec>0</sec><nanosec>200000000</nanosec></{beat}></times>
  </{writer}>
</profiles>
"""
