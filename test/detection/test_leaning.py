import cv2
import numpy as np
import pytest

from lp_attention import Attention


@pytest.mark.parametrize("roll", [-90, 45, 90])
def test_someone_who_lies_down_is_held_under_one_id(wall_with, roll):
    attention, upright, ids = Attention(), wall_with((640, 300, 56)), []
    for frame, angle in enumerate(roll * np.clip(np.arange(100) / 30 - 0.5, 0, 1)):
        turning = cv2.getRotationMatrix2D((640, 440), angle, 1)
        picture = cv2.warpAffine(upright, turning, (1280, 720), borderMode=cv2.BORDER_REPLICATE)
        ids.append([person.id for person in attention.step(picture, frame / 30).people])
    assert ids[50:] == [[1]] * 50
