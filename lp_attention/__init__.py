"""Find faces with a log-polar retina, and turn a robot head to look at them."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lp_attention.attention import Attention, Result
    from lp_attention.core.errors import InputError
    from lp_attention.people.face import Face
    from lp_attention.retina.camera import Camera
    from lp_attention.settings import Settings

__all__ = ["Attention", "Camera", "Face", "InputError", "Result", "Settings"]
_HOMES = {
    "Camera": "retina.camera",
    "Face": "people.face",
    "InputError": "core.errors",
    "Settings": "settings",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a command can limit BLAS's threads before numpy loads.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'attention')}"), name)
