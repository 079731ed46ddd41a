"""Profiles: YAML files of settings, such as those that describe a head."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from lp_attention.core.errors import InputError
from lp_attention.core.files import replacing

FORMAT_KEY, FORMAT_VERSION = "profile_format", 1
MAX_BYTES = 2**20
EVERY_NODE = "/**"
_MODEL_KEY = "detector.model"
_PARAMETERS = "ros__parameters"


class _Loader(yaml.SafeLoader):
    """Reads 1e-3 as a number, as ROS does, and refuses aliases, which ROS cannot read either."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # type: ignore[no-untyped-call]
            mark = self.peek_event().start_mark  # type: ignore[no-untyped-call]
            raise yaml.MarkedYAMLError(problem="aliases are not supported", problem_mark=mark)
        return super().compose_node(parent, index)


class _Section(tuple[tuple[Any, Any], ...]):
    """A mapping's pairs, with any repeated key still in them."""


class _Dumper(yaml.SafeDumper):
    """Quotes the text that `_Loader` would read as a number."""


_FLOAT = re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
yaml.add_implicit_resolver("tag:yaml.org,2002:float", _FLOAT, "-+.0123456789", _Loader, _Dumper)
_Loader.add_constructor(
    "tag:yaml.org,2002:map", lambda loader, node: _Section(loader.construct_pairs(node, deep=True))
)
# launch_ros writes lists with this tag.
_Loader.yaml_constructors["tag:yaml.org,2002:python/tuple"] = _Loader.construct_yaml_seq


def share_folder() -> Path:
    """The folder that holds config/ and launch/, in a checkout or wherever we are installed."""
    here = Path(__file__).resolve()
    for folder in (here.parents[1], *(up / "share" / "lp_attention" for up in here.parents)):
        if (folder / "package.xml").is_file():
            return folder
    raise InputError("lp_attention's share folder is missing. Install the package again.")


def shipped_profiles() -> dict[str, Path]:
    """The profiles that come with the package, by name."""
    return {path.stem: path for path in sorted((share_folder() / "config").rglob("*.yaml"))}


def find_profile(name: str | Path) -> Path:
    """The path of a profile that is given by its path, or by name if it comes with the package."""
    path = Path(name).expanduser()
    if path.exists() and not path.is_dir():
        return path
    shipped = shipped_profiles()
    if str(name) not in shipped:
        raise InputError(f"{name}: no such profile. Give a file, or one of {', '.join(shipped)}.")
    return shipped[str(name)]


def read_profile(path: Path) -> dict[str, Any]:
    """The values in a profile by dotted name, not yet checked against their declarations.

    Names may be nested or dotted. The sections of a ROS parameter file are merged.
    """
    sections = read_sections(path)
    with _reading(path):
        pairs = (pair for section in sections.values() for pair in section.items())
        # Each node may have its own clock.
        values = _unique(pair for pair in pairs if pair[0] != "use_sim_time")
    values.pop(FORMAT_KEY, None)
    return values


def read_sections(path: Path) -> dict[str, dict[str, Any]]:
    """A profile's values by dotted name, under the names of the nodes that they are for.

    A model file that is named relative to the profile gets its full path.
    """
    with _reading(path):
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"profiles hold at most {MAX_BYTES >> 20} MB.")
        document = parse_yaml(data)
        if not isinstance(document, _Section):
            raise InputError("a profile holds lines such as 'head.max_speed: 1.0'.")
        pairs: dict[str, list[tuple[str, Any]]] = {}
        for node, name, value in _flatten(document, EVERY_NODE, ()):
            if name == _MODEL_KEY and isinstance(value, str) and (path.parent / value).is_file():
                value = str((path.parent / value).absolute())
            if name == FORMAT_KEY and str(value) != str(FORMAT_VERSION):
                raise InputError(
                    f"profile format {value!r} is unknown to this release, "
                    f"which reads format {FORMAT_VERSION}. Upgrade lp_attention."
                )
            pairs.setdefault(node, []).append((name, value))
        return {node: _unique(each) for node, each in pairs.items()}


def write_profile(path: Path, values: Mapping[str, Any], comment: str = "") -> None:
    """Write values by dotted name as a profile, which is also a ROS parameter file."""
    # JSON turns tuples into lists and numpy's floats into plain ones, with none shared.
    parameters = json.loads(json.dumps({FORMAT_KEY: FORMAT_VERSION, **values}))
    document = {EVERY_NODE: {_PARAMETERS: parameters}}
    body = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
    heading = "".join(f"# {line}\n" for line in comment.splitlines())
    try:
        with replacing(path) as draft:
            draft.write_text(heading + body, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def parse_yaml(text: str | bytes) -> Any:
    """A YAML value, from text or from bytes in UTF-8 or UTF-16."""
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{line}not valid YAML ({error.problem}).{_advice(error)}") from error
    except yaml.reader.ReaderError as error:
        raise InputError(f"not UTF-8 text at byte {error.position}. Save it as UTF-8.") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"not valid YAML ({error}).") from error


def _advice(error: yaml.MarkedYAMLError) -> str:
    """Name a typing mistake that YAML's own message hides, or reports on a later line."""
    if "\\t" in str(error.problem):
        return " Indent with spaces."
    mark = error.problem_mark
    lines = (mark.buffer or "").splitlines()[: mark.line + 1] if mark else []
    for number, line in enumerate(lines, 1):
        if "\N{NO-BREAK SPACE}" in line.partition("#")[0]:
            return f" Line {number} has a no-break space. Type a plain one in its place."
        if re.match(r"\s*[\w.]+:\S", line):
            return f" Line {number} needs a space after its colon."
    return ""


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in pairs:
        if name in values and values[name] != value:
            # A camera's URL may hold a password.
            shown = (
                "" if "://" in f"{values[name]}{value}" else f", as {values[name]!r} and {value!r}"
            )
            raise InputError(f"{name} is given twice{shown}.")
        values[name] = value
    return values


def _flatten(
    section: _Section, node: str, names: tuple[str, ...]
) -> Iterator[tuple[str, str, Any]]:
    """Each value with its node and its dotted name. What precedes ros__parameters is the node."""
    for key, value in section:
        if key == _PARAMETERS:
            if isinstance(value, _Section):
                yield from _flatten(value, "/".join(names).replace("//", "/") or node, ())
        elif isinstance(value, _Section):
            yield from _flatten(value, node, (*names, str(key)))
        else:
            yield node, ".".join((*names, str(key))), value
