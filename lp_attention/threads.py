"""Keeping the numerical libraries on one thread, where our small arrays run fastest."""

from __future__ import annotations

import os


def use_one_thread() -> None:
    """Call this before numpy is imported: BLAS reads its limit when it loads.

    Idle BLAS and OpenCV workers spin, which costs a core each. The user's own limits are kept.
    """
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    import cv2

    if "OPENCV_FOR_THREADS_NUM" not in os.environ:
        cv2.setNumThreads(1)
