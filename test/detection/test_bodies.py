from pathlib import Path

import cv2
import numpy as np
import pytest

from lp_attention.detection.detector import Detector, DetectorSettings
from lp_attention.retina.grid import SURROUND_SHAPE, Grid

RELEASED = Path(__file__).parents[1] / "released"


def find(frame, model="faces"):
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    surround = cv2.resize(grey, SURROUND_SHAPE[::-1], interpolation=cv2.INTER_AREA)
    return Detector(DetectorSettings(model=str(model)), Grid()).models.find_bodies(surround)


def standing(u, v, width):
    """A drawn person in shirt and trousers before a wall, with a face of 80 px at (u, v)."""
    frame = np.full((480, width, 3), 190, np.uint8)
    skin, shirt, trousers = (120, 140, 180), (110, 70, 60), (40, 35, 30)
    for colour, thickness, points in (
        (skin, 76, [(0, -12), (0, 12)]),
        (skin, 40, [(0, 30), (0, 80)]),
        (trousers, 76, [(38, 340), (46, 700)]),
        (skin, 30, [(108, 250), (104, 390)]),
        (shirt, 90, [(30, 115), (30, 300)]),
        (shirt, 44, [(20, 88), (88, 110), (108, 250)]),
    ):
        for side in (-1, 1):
            line = np.array(points) * (side, 1) + (u, v)
            cv2.polylines(frame, [line], False, colour, thickness)
    return frame


@pytest.mark.parametrize("width", [640, 854])
@pytest.mark.parametrize(("u", "v"), [(200, -70), (450, -70)])
def test_a_torso_says_that_its_face_is_above_the_frame(u, v, width):
    x, y, _, _, score = find(standing(u, v, width))[0]
    assert score > 0.3
    assert x * width == pytest.approx(u, abs=40)
    assert y < 0


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_plain_frame_has_no_bodies(level):
    assert find(np.full((480, 640, 3), level, np.uint8)) == []


@pytest.mark.parametrize("name", ["faces", "faces_with_heads", "faces_eigen"])
def test_model_files_without_a_body_model_find_none(name):
    assert find(standing(300, -70, 640), RELEASED / f"{name}.npz") == []
