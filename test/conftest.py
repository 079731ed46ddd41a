"""What every test shares: one thread, and the data that lies beside some checkouts."""

import importlib
import os
from pathlib import Path

import pytest

from lp_attention.core.threads import use_one_thread

use_one_thread()

# Where these are meant to be installed, their tests must not skip unnoticed.
for name in os.environ.get("LP_ATTENTION_TEST_REQUIRES", "").split():
    importlib.import_module(name)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of data sets that are not ours to ship. A test that needs it skips without it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs ../shared/data")
    return folder


@pytest.fixture(scope="session")
def portrait():
    """NASA's portrait of Eileen Collins, in BGR and read-only: a 95 px face around (225, 120)."""
    image = pytest.importorskip("skimage.data").astronaut()[..., ::-1].copy()
    image.flags.writeable = False
    return image


@pytest.fixture(scope="session")
def wall_with(portrait):
    """Makes a plain 720p frame with the portrait's face at each of the given (u, v, size)."""
    import numpy as np

    from lp_attention.evaluation.detection.footage import paste

    cutout = np.pad(portrait, ((30, 0), (0, 0), (0, 0)), mode="edge")[2:287, 82:367]

    def make(*faces):
        frame = np.full((720, 1280, 3), (150, 160, 170), np.uint8)
        for face in faces:
            paste(frame, cutout, *face)
        return frame

    return make
