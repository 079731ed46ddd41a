"""Rewriting parameters on the command line into forms that ROS reads as they were meant.

ROS refuses [0, 0.5] for mixing types, and a file without its two heading lines, and its errors
for a damaged file fill a screen. In a namespace it ignores a section under a bare node name.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from lp_attention.core.errors import InputError
from lp_attention.core.secrets import without_secrets
from lp_attention.profiles import EVERY_NODE, find_profile, parse_yaml, read_sections

_NAMESPACE = re.compile(r"__ns:=(.*)")
SOURCE = "camera.source"
_ADDRESSES: dict[str, str] = {}
"""Each camera address that was withheld, by what ROS was given in its place."""
_ALL_IN_ONE = "live"
"""An executable and no node, but the name that its users know."""


def normalised(arguments: Sequence[str], folder: Path) -> list[str]:
    """The same arguments, with each parameter file replaced by a clean copy in `folder`.

    What is given later for every node also overrides what an earlier file says of one node.
    """
    words = list(arguments)
    namespace = next((found[1] for found in map(_NAMESPACE.fullmatch, words) if found), "")
    overridden: set[str] = set()
    for index, (flag, word) in reversed(list(enumerate(pairwise(arguments), 1))):
        if flag == "--params-file":
            sections = _by_full_name(read_sections(find_profile(word)), namespace.rstrip("/"))
            document = {
                node: {"ros__parameters": kept}
                for node, values in sections.items()
                if (
                    kept := {
                        name: _withheld(name, x)
                        for name, x in values.items()
                        if name not in overridden
                    }
                )
            }
            overridden.update(sections[EVERY_NODE])
            words[index] = str(folder / f"{index}.yaml")
            Path(words[index]).write_text(_as_yaml(document), "utf-8", "surrogateescape")
        elif flag in ("-p", "--param"):
            name, _, value = word.partition(":=")
            overridden.add(name)
            if name.rpartition(":")[2] == SOURCE and without_secrets(value) != value:
                address = value[1:-1] if value[0] == value[-1] in "'\"" else value
                words[index] = f"{name}:={_as_yaml(_withheld(SOURCE, address))}"
            with suppress(InputError):
                if name != SOURCE and value.lstrip().startswith("["):
                    words[index] = f"{name}:={_as_yaml(parse_yaml(value))}"
    return words


def with_password(source: Any) -> Any:
    """The value of `camera.source` as the user gave it."""
    return _ADDRESSES.get(source, source) if isinstance(source, str) else source


def _withheld(name: str, value: Any) -> Any:
    """ROS is never given a password: it would announce it on /parameter_events."""
    if name != SOURCE or not isinstance(value, str) or (shown := without_secrets(value)) == value:
        return value
    while _ADDRESSES.setdefault(shown, value) != value:
        shown += "*"
    return shown


def _by_full_name(sections: dict[str, dict[str, Any]], namespace: str) -> dict[str, dict[str, Any]]:
    """The section for every node comes first, and a full name outranks a bare one."""
    named: dict[str, dict[str, Any]] = {EVERY_NODE: {}}
    for node in sorted(
        sections, key=lambda node: (node != EVERY_NODE, "/" in node.removeprefix("/**/"))
    ):
        # Humble's rclpy knows no other wildcard than the one for every node.
        bare = node.removeprefix("/**/")
        if bare == _ALL_IN_ONE:
            full = EVERY_NODE
        else:
            full = node if "/" in bare or "*" in bare else f"{namespace}/{bare}"
        named.setdefault(full, {}).update(sections[node])
    return named


def _as_yaml(value: Any) -> str:
    # JSON is YAML with all its text quoted, so that ROS reads no name as a number.
    return json.dumps(_uniform(value), ensure_ascii=False, default=str)


def _uniform(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _uniform(inner) for key, inner in value.items()}
    if isinstance(value, list) and {type(item) for item in value} == {int, float}:
        return [float(item) for item in value]
    return value
