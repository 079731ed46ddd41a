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

from lp_attention.errors import InputError
from lp_attention.profiles import find_profile, parse_yaml, read_profile


def normalised(arguments: Sequence[str], folder: Path) -> list[str]:
    """The same arguments, with each parameter file replaced by a clean copy in `folder`."""
    words = list(arguments)
    for index, (flag, word) in enumerate(pairwise(arguments), 1):
        if flag == "--params-file":
            copy = folder / f"parameters_{index}.yaml"
            copy.write_text(_parameter_file(find_profile(word)), encoding="utf-8")
            words[index] = str(copy)
        elif flag in ("-p", "--param"):
            name, _, value = word.partition(":=")
            with suppress(InputError):
                if value.lstrip().startswith("["):
                    words[index] = f"{name}:={_as_yaml(parse_yaml(value))}"
    return words


def _parameter_file(path: Path) -> str:
    with suppress(InputError, OSError):
        if path.stat().st_size < 2**20 and _has_sections(document := parse_yaml(path.read_bytes())):
            return _as_yaml(document)
    # A plain profile is for every node. The reader also says what is wrong with a damaged one.
    return _as_yaml({"/**": {"ros__parameters": read_profile(path)}})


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
