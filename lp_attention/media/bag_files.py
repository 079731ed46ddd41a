"""Telling bags by their names, which needs none of the packages that read them."""

from __future__ import annotations

from pathlib import Path

PART_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_ROS1_SUFFIXES = (".bag", ".bag.active")


def is_ros1(path: Path) -> bool:
    """Whether a path is named as a ROS 1 bag."""
    return path.name.lower().endswith(_ROS1_SUFFIXES) and not path.is_dir()


def is_bag(path: Path) -> bool:
    """Whether a path is named as a bag or one of its files, or is a folder with such files."""
    files = path.iterdir() if path.is_dir() else [path]
    return is_ros1(path) or any(
        file.name.endswith((*PART_SUFFIXES, "metadata.yaml")) for file in files
    )
