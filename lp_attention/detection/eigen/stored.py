"""Reading the contents of a model file that may be damaged or foreign."""

from __future__ import annotations

from typing import NoReturn

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.core.errors import InputError
from lp_attention.detection.model_file import ModelFile

_MAX_SIDE = 64
_MAX_PIXELS = 1024


class Stored:
    """A model file of the expected kind, whose contents are checked as they are read."""

    def __init__(self, model: ModelFile, kind: str) -> None:
        if model.kind != kind:
            raise InputError(f"A model of kind {kind!r} is needed, not one of kind {model.kind!r}.")
        self._model = model

    def array(self, name: str, *shape: int | None, positive: bool = False) -> Floats:
        """An array as float32. None in `shape` takes any length from 1 to the limit."""
        array = self._model.arrays.get(name)
        if array is None or array.dtype.kind != "f":
            self._refuse(f"it has no array of real numbers named {name!r}")
        if array.ndim != len(shape) or not all(
            0 < found <= _MAX_PIXELS if wanted is None else found == wanted
            for found, wanted in zip(array.shape, shape)
        ):
            sides = " × ".join(f"1…{_MAX_PIXELS}" if n is None else str(n) for n in shape)
            self._refuse(f"{name!r} has shape {array.shape}, not {sides}")
        if not (np.abs(array) < 6e4).all() or (positive and array.min() < 1e-9):
            self._refuse(f"{name!r} holds numbers out of range")
        return array.astype(np.float32)

    def picture(self, name: str) -> Floats:
        """A small two-dimensional array."""
        picture = self.array(name, None, None)
        if picture.size > _MAX_PIXELS or max(picture.shape) > _MAX_SIDE:
            self._refuse(f"{name!r} has over {_MAX_PIXELS} pixels, or over {_MAX_SIDE} a side")
        return picture

    def number(self, name: str, least: float, most: float) -> float:
        """A number of the header."""
        value = self._model.info.get(name)
        if not isinstance(value, (int, float)) or not least <= value <= most:
            self._refuse(f"{name!r} must be a number from {least:g} to {most:g}")
        return float(value)

    def _refuse(self, cause: str) -> NoReturn:
        raise InputError(f"The {self._model.kind} model is damaged: {cause}. Train it again.")
