import math

import cv2
import numpy as np
import pytest

from lp_attention.core.errors import InputError
from lp_attention.detection.detector import Detector, DetectorSettings
from lp_attention.detection.learned.verifier import Verifier
from lp_attention.detection.model_file import SHIPPED, read_model
from lp_attention.detection.photo import search_photo
from lp_attention.detection.verdicts import Aim, judge
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look, Spot
from lp_attention.retina.sampling import SampledCortex


@pytest.fixture(scope="module")
def detector():
    return Detector(DetectorSettings(), Grid())


def verdict_on(detector, frame):
    """With a spot that is aimed a little beside a face of 48 px in the middle."""
    camera = Camera.from_hfov(1280, 720, 70)
    read = SampledCortex(frame, detector.grid, camera, Look(0, 0, 1)).patch
    aim = Aim.read(Spot(646, 355, 48), camera, read)
    return judge(detector.models, camera, [aim], mirror=False)[0]


def test_a_face_is_found_with_red_and_blue_swapped(detector, wall_with):
    assert verdict_on(detector, wall_with((640, 360, 48))[..., ::-1].copy()).score > 0.9


@pytest.mark.parametrize("roll", [-45, 45])
def test_a_leaning_head_is_found_and_placed(detector, wall_with, roll):
    turning = cv2.getRotationMatrix2D((640, 360), roll, 1)
    found = verdict_on(detector, cv2.warpAffine(wall_with((640, 360, 48)), turning, (1280, 720)))
    assert found.head > 0.9
    assert math.dist(found[:2], (640, 360)) < 8


def test_a_cat_is_no_face(detector):
    cat = pytest.importorskip("skimage.data").chelsea()[..., ::-1].copy()
    found = search_photo(detector, cat, Camera.from_hfov(cat.shape[1], cat.shape[0], 70))
    assert max((each.score for each in found), default=0) < 0.5


@pytest.mark.parametrize("white", [[2.0], [2.0, 0.0], [[2.0, 24.0]], 2.0])
def test_a_model_with_a_senseless_exposure_is_refused(white):
    arrays = read_model(SHIPPED / "faces.npz").arrays | {"white": np.array(white)}
    with pytest.raises(InputError, match="white"):
        Verifier(arrays)
