"""Rewriting parameters on the command line into forms that ROS can parse.

ROS refuses [0, 0.5] for mixing types, and a file without its two heading lines, and its errors
for a damaged file fill a screen.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from lp_attention.core.errors import InputError
from lp_attention.profiles import MAX_BYTES, find_profile, parse_yaml, read_profile


def normalised(arguments: Sequence[str], folder: Path) -> list[str]:
    """The same arguments, with each parameter file replaced by a clean copy in `folder`."""
    words = list(arguments)
    for index, (flag, word) in enumerate(pairwise(arguments), 1):
        if flag == "--params-file":
            words[index] = str(_clean_copy(find_profile(word), folder / f"{index}.yaml"))
        elif flag in ("-p", "--param"):
            name, _, value = word.partition(":=")
            with suppress(InputError):
                if value.lstrip().startswith("["):
                    words[index] = f"{name}:={_as_yaml(parse_yaml(value))}"
    return words


def _clean_copy(path: Path, copy: Path) -> Path:
    document = None
    with suppress(InputError, OSError), path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
        # launch_ros writes lists with this tag, which only ROS's own parser ignores.
        if b"!!python/tuple" in data:
            return path
        document = parse_yaml(data) if len(data) <= MAX_BYTES else None
    if not _has_sections(document):
        # A plain profile is for every node. The reader also says what is wrong with a damaged one.
        document = {"/**": {"ros__parameters": read_profile(path)}}
    copy.write_text(_as_yaml(document), encoding="utf-8")
    return copy


def _has_sections(value: Any) -> bool:
    return isinstance(value, tuple) and any(
        key == "ros__parameters" or _has_sections(inner) for key, inner in value
    )


def _as_yaml(value: Any) -> str:
    # JSON is YAML with all its text quoted, so that ROS reads no name as a number.
    return json.dumps(_uniform(value), ensure_ascii=False, default=str)


def _uniform(value: Any) -> Any:
    """The profile reader gives a mapping as a tuple of pairs."""
    if isinstance(value, (tuple, dict)):
        return {str(key): _uniform(inner) for key, inner in dict(value).items()}
    if isinstance(value, list) and {type(item) for item in value} == {int, float}:
        return [float(item) for item in value]
    return value
