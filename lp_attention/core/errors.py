"""The one error that users are meant to see."""

import math
from numbers import Real

from lp_attention.core.secrets import scrubbed


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message names the cause, in one line.

    Messages quote what was typed, and a camera's address can be typed anywhere. So its password
    is hidden here, for all of them.
    """

    def __init__(self, message: str) -> None:
        super().__init__(scrubbed(message))


def checked_number(value: object, name: str, least: float = -math.inf) -> float:
    """The value as a float, or an `InputError` that starts with `name`."""
    if isinstance(value, bool) or not (isinstance(value, Real) and -1e15 < value < 1e15):  # type: ignore[operator]
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    if value < least:
        raise InputError(f"{name} must be at least {least:g}, not {value}.")
    return float(value)
