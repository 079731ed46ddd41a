"""Keeping the numerical libraries on one thread, where our small arrays run fastest."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any


def use_one_thread() -> None:
    """Call this before numpy is imported: BLAS reads its limit when it loads.

    Idle BLAS and OpenCV workers spin, which costs a core each. The user's own limits are kept.
    """
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    # This too is read at import. OpenCV would warn at every attempt to reach a camera.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")
    import cv2

    if "OPENCV_FOR_THREADS_NUM" not in os.environ:
        cv2.setNumThreads(1)


class OneBlasThread:
    """Holds BLAS to one thread within a block, in a program whose start is not ours.

    On a busy machine its workers wait for each other a whole time slice at every small product,
    which makes a frame a hundred times as slow.
    """

    def __init__(self) -> None:
        self._libraries: list[Any] = []
        self._before: list[int] = []
        # rosdep has no key for threadpoolctl. There the nodes rely on `use_one_thread`.
        with suppress(ImportError):
            from threadpoolctl import ThreadpoolController

            libraries = ThreadpoolController().select(user_api="blas").lib_controllers
            self._libraries = [library for library in libraries if library.num_threads > 1]

    def __enter__(self) -> None:
        self._before = [library.num_threads for library in self._libraries]
        for library in self._libraries:
            library.set_num_threads(1)

    def __exit__(self, *_: object) -> None:
        for library, count in zip(self._libraries, self._before):
            library.set_num_threads(count)
