"""Which release of ROS this is."""

from __future__ import annotations

from functools import cache
from importlib.metadata import PackageNotFoundError, version

JAZZY, KILTED = 7, 9


@cache
def release() -> int:
    """rclpy's major version, which rises with each release of ROS; 0 if it is not known."""
    try:
        return int(version("rclpy").partition(".")[0])
    except (PackageNotFoundError, ValueError):
        return 0


def is_tested() -> bool:
    """Whether the tests have run on it. Elsewhere the nodes take no shortcut past rclpy."""
    return release() in (JAZZY, KILTED)
