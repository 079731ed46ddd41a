"""Tuning a process so that camera frames arrive whole and cost little to receive."""

from __future__ import annotations

import ctypes
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import ClassVar

SOCKET_BUFFER = 4 << 20
"""Bytes of UDP receive buffer that hold the burst of one large frame."""
_MOST_SOCKET_BUFFER = 32 << 20
_SEGMENT = 32 << 20
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_FAST_DDS_2 = ("humble", "iron", "jazzy")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE_SEGMENT = 16 << 20
"""Bytes of shared memory through which a camera can send 1080p frames with none overwritten."""
_DISCOVERY = 4.0
"""Seconds in which a running camera is discovered: it announces itself every three."""
_FACTORY = "_ZN8eprosima7fastdds3dds24DomainParticipantFactory"
_UNROUTABLE = ("humble", "iron")
"""Their Fast DDS may give one reader's UDP address a port that another process holds."""
_PROFILES = '<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">{}</profiles>'


class _Routes:
    """Fast DDS keeps its profiles for the life of the process, and so must we."""

    enabled, began = False, 0.0
    large: ClassVar[set[int]] = set()
    over_udp: ClassVar[set[str]] = set()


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
    routable = distro not in _UNROUTABLE and _profile_loader() is not None
    _Routes.enabled = routable and socket_buffer_limit() >= SOCKET_BUFFER
    _Routes.began = time.monotonic()
    path.write_text(_profile(sends_frames, old))
    os.environ[variable] = str(path)
    try:
        yield
    finally:
        del os.environ[variable]


def worth_waiting_for_camera() -> bool:
    """Whether discovery may yet show a camera whose frames could come through shared memory."""
    starting = _Routes.enabled and time.monotonic() - _Routes.began < _DISCOVERY
    return starting and bool(_large_segment_owners() - {os.getpid() & 0xFFFF})


def route_frames(topic: str, publisher_gids: Sequence[Sequence[int]]) -> bool:
    """Move a topic to UDP, unless shared memory is known to lose no frame. If so, subscribe again.

    A default Fast DDS camera writes each frame through a shared segment of 512 KB. It overruns
    that itself, and only its own profile can enlarge it. But it uses UDP for a reader that offers
    no shared-memory address, and there the reader chooses the buffer. That costs one more copy.
    """
    if not _Routes.enabled or topic in _Routes.over_udp or not (load := _profile_loader()):
        return False
    # A publisher's id holds the low bits of its process's.
    processes = {int.from_bytes(bytes(gid[4:6]), "little") for gid in publisher_gids}
    if not processes <= _Routes.large:
        _Routes.large = _large_segment_owners()
    if processes and processes <= _Routes.large:
        return False
    _Routes.over_udp.add(topic)
    reader = f"<unicastLocatorList>{_udp_locator()}</unicastLocatorList>"
    load(_PROFILES.format(f'<data_reader profile_name="{topic}">{reader}</data_reader>').encode())
    return True


def route_of(topic: str) -> str:
    """What `route_frames` has chosen for a topic, in words for the user."""
    if not _Routes.enabled:
        return "not chosen by topic"
    return "UDP" if topic in _Routes.over_udp else "shared memory"


def _large_segment_owners() -> set[int]:
    """The low bits of the process ids. Each process locks a file beside its segment."""
    inodes = set()
    for lock in Path("/dev/shm").glob("fast*_el"):
        with suppress(OSError):
            if lock.with_name(lock.name.removesuffix("_el")).stat().st_size >= _LARGE_SEGMENT:
                inodes.add(str(lock.stat().st_ino))
    with suppress(OSError):
        locks = re.findall(r" (\d+) \w+:\w+:(\d+) ", Path("/proc/locks").read_text())
        return {int(pid) & 0xFFFF for pid, inode in locks if inode in inodes}
    return set()


@cache
def _profile_loader() -> Callable[[bytes], None] | None:
    """DomainParticipantFactory::load_XML_profiles_string, which rclpy does not offer."""
    if os.environ.get("RMW_IMPLEMENTATION", "rmw_fastrtps_cpp") != "rmw_fastrtps_cpp":
        return None
    try:
        library = ctypes.CDLL("librmw_fastrtps_cpp.so")
        factory = library[f"{_FACTORY}12get_instanceEv"]
        load = library[f"{_FACTORY}24load_XML_profiles_stringEPKcm"]
    except (AttributeError, OSError):
        return None
    factory.restype = ctypes.c_void_p
    load.argtypes = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
    return lambda xml: load(factory(), xml, len(xml))


def _loopback_address() -> str:
    return "<address>127.0.0.1</address>" if os.environ.get("ROS_LOCALHOST_ONLY") == "1" else ""


def _udp_locator() -> str:
    return f"<locator><udpv4>{_loopback_address()}</udpv4></locator>"


def _profile(sends_frames: bool, old: bool) -> str:
    """Where `route_frames` cannot choose for each topic, all of them are received over UDP.

    A process that starts later often hears of us only at our next announcement, so those come
    every second and not every three. Heartbeats are quickened too: until the next, a lost
    message holds up all that follow it.
    """
    buffer = min(socket_buffer_limit(), _MOST_SOCKET_BUFFER)
    udp, locators, shared = "", "", ""
    if address := _loopback_address():
        udp = f"<interfaceWhiteList>{address}</interfaceWhiteList>"
    if buffer >= SOCKET_BUFFER:
        udp += f"<receiveBufferSize>{buffer}</receiveBufferSize>"
        if not _Routes.enabled:
            locators = f"<defaultUnicastLocatorList>{_udp_locator()}</defaultUnicastLocatorList>"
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
        <leaseAnnouncement><sec>1</sec><nanosec>0</nanosec></leaseAnnouncement>
      </discovery_config></builtin>
    </rtps>
  </participant>
  <{writer} profile_name="lp_attention_writer" is_default_profile="true">
    <times><{beat}><sec>0</sec><nanosec>200000000</nanosec></{beat}></times>
  </{writer}>
</profiles>
"""
