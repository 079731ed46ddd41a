"""Choosing for each camera whether its frames come through shared memory or over UDP.

A default Fast DDS camera overruns its own shared segment, so `fastdds.xml` has everything sent over
UDP. From a camera with a large segment that is a needless copy: 0.7 ms a frame at 720p. ROS has no
way to learn a publisher's segment or to choose a reader's transport, so this module asks the kernel
and Fast DDS. Unless `enable` finds that both work, the profile stays as it is.
"""

from __future__ import annotations

import ctypes
import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from lp_attention.ros.runtime.release import is_tested

_LARGE_SEGMENT = 16 << 20
"""Bytes of shared memory through which a camera can send 1080p frames with none overwritten."""
_DISCOVERY = 4.0
"""Seconds in which a running camera is discovered: it announces itself every three."""
_FACTORY = "_ZN8eprosima7fastdds3dds24DomainParticipantFactory"
_UDP_READER = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
<data_reader profile_name="{}"><unicastLocatorList><locator><udpv4/></locator></unicastLocatorList>
</data_reader></profiles>"""
_LOCKS = Path("/proc/locks")


class Routes:
    """Fast DDS keeps its profiles for the life of the process, so there is one of these."""

    def __init__(self) -> None:
        self._load: Callable[[bytes], int] | None = None
        self._began = 0.0
        self._large: set[int] = set()
        self._over_udp: set[str] = set()

    def enable(self) -> bool:
        """Check that routes can be chosen here, and choose them from now on if so."""
        if self._load is None and is_tested() and os.access(_LOCKS, os.R_OK):
            load = _profile_loader()
            if load and load(_UDP_READER.format("lp_attention_check").encode()) == 0:
                self._load, self._began = load, time.monotonic()
        return self._load is not None

    def worth_waiting_for_camera(self) -> bool:
        """Whether discovery may yet show a camera whose frames could come through shared memory."""
        starting = self._load is not None and time.monotonic() - self._began < _DISCOVERY
        return starting and bool(_large_segment_owners() - {os.getpid() & 0xFFFF})

    def move_to_udp(self, topic: str, publisher_gids: Sequence[Sequence[int]]) -> bool:
        """Do so unless shared memory is known to lose no frame. If it is moved, subscribe again."""
        if self._load is None or topic in self._over_udp:
            return False
        # A publisher's id holds the low bits of its process's.
        processes = {int.from_bytes(bytes(gid[4:6]), "little") for gid in publisher_gids}
        if not processes <= self._large:
            self._large = _large_segment_owners()
        if processes and processes <= self._large:
            return False
        self._over_udp.add(topic)
        self._load(_UDP_READER.format(topic).encode())
        return True

    def describe(self, topic: str) -> str:
        """A topic's route, in words for the user."""
        if self._load is None:
            return "not chosen by topic"
        return "UDP" if topic in self._over_udp else "shared memory"


ROUTES = Routes()


def _large_segment_owners() -> set[int]:
    """The low bits of the process ids. Each process locks a file beside its segment."""
    inodes = set()
    for lock in Path("/dev/shm").glob("fast*_el"):
        with suppress(OSError):
            if lock.with_name(lock.name.removesuffix("_el")).stat().st_size >= _LARGE_SEGMENT:
                inodes.add(str(lock.stat().st_ino))
    with suppress(OSError):
        locks = re.findall(r" (\d+) \w+:\w+:(\d+) ", _LOCKS.read_text())
        return {int(pid) & 0xFFFF for pid, inode in locks if inode in inodes}
    return set()


def _profile_loader() -> Callable[[bytes], int] | None:
    """DomainParticipantFactory::load_XML_profiles_string, which rclpy does not offer."""
    try:
        library = ctypes.CDLL("librmw_fastrtps_cpp.so")
        factory = library[f"{_FACTORY}12get_instanceEv"]
        load = library[f"{_FACTORY}24load_XML_profiles_stringEPKcm"]
    except (AttributeError, OSError):
        return None
    factory.restype = ctypes.c_void_p
    load.argtypes = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
    return lambda xml: load(factory(), xml, len(xml))
