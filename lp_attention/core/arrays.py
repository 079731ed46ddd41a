"""Names for the array types that the package passes around."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    # OpenCV's annotations promise no dtype, so the names carry the meaning instead.
    Pixels = NDArray[Any]
    Floats = NDArray[Any]
    Indices = NDArray[Any]
    Mask = NDArray[Any]
else:
    Pixels = Floats = Indices = Mask = np.ndarray
