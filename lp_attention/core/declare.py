"""Declaring a setting once, with its unit, range and description."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, TypeVar

from lp_attention.core.errors import InputError

T = TypeVar("T")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_LITERAL = re.compile(r"-?[0-9]+(\.[0-9]*)?|true|false", re.IGNORECASE)


@dataclass(frozen=True)
class Declaration:
    """What a setting means and which values it takes. Its type is that of its default."""

    default: Any
    doc: str
    unit: str = ""
    above: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    choices: tuple[Any, ...] = ()

    @property
    def allowed(self) -> str:
        """The valid values in words, or nothing if any value of the type will do."""
        if self.choices:
            return "one of " + ", ".join(map(str, self.choices))
        bounds = {"above": self.above, "at least": self.at_least, "at most": self.at_most}
        return " and ".join(f"{word} {x:g}" for word, x in bounds.items() if x is not None)

    def check(self, name: str, value: Any) -> Any:
        """Return `value` in the declared type, or raise an error that names the setting."""
        if value is None:
            raise InputError(f"{name} has no value. Give it one, or leave it out.")
        if not isinstance(self.default, tuple):
            return self._check_item(name, value, type(self.default))
        if not isinstance(value, (list, tuple)) or len(value) != len(self.default):
            raise InputError(f"{name} must be a list of {len(self.default)}, not {value!r}.")
        return tuple(self._check_item(name, item, type(self.default[0])) for item in value)

    def _check_item(self, name: str, value: Any, kind: Any) -> Any:
        if isinstance(value, (int, float)) and not isinstance(value, bool):
            if not math.isfinite(value):
                raise InputError(f"{name} must be finite, not {value!r}.")
            if kind is float or (kind is int and value == int(value)):
                value = kind(value)
        if type(value) is not kind:
            wanted = self.allowed if self.choices else f"{_KINDS[kind]}, {self.allowed}".strip(", ")
            quoted = kind is not str and isinstance(value, str) and _LITERAL.fullmatch(value)
            advice = " Leave out the quotes." if quoted else ""
            raise InputError(f"{name} must be {wanted}, not {value!r}.{advice}")
        if (
            (self.choices and value not in self.choices)
            or (self.above is not None and value <= self.above)
            or (self.at_least is not None and value < self.at_least)
            or (self.at_most is not None and value > self.at_most)
        ):
            raise InputError(f"{name} must be {self.allowed}, not {value!r}.")
        return value


def setting(
    default: T,
    *,
    doc: str,
    unit: str = "",
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
    choices: tuple[T, ...] = (),
) -> T:
    """A field of a `Group`."""
    declaration = Declaration(default, doc, unit, above, at_least, at_most, choices)
    return field(default=default, metadata={"declaration": declaration})


@dataclass(frozen=True)
class Group:
    """Settings that share a prefix, such as `head.`. They are checked on construction."""

    prefix: ClassVar[str] = ""

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        """The group's own settings by field name, without the prefix."""
        return {f.name: f.metadata["declaration"] for f in fields(cls) if f.metadata}

    def __post_init__(self) -> None:
        for name, declaration in self.declarations().items():
            value = declaration.check(self.prefix + name, getattr(self, name))
            object.__setattr__(self, name, value)
