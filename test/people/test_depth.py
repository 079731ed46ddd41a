import math

import numpy as np
import pytest

from lp_attention import Attention

WRONG = {
    "float millimetres": np.float32(1600),
    "saturated": np.uint16(65535),
    "nearly saturated": np.uint16(65000),
    "whole metres": np.uint16(2),
    "centimetres": np.uint16(160),
    "tenths of millimetres": np.uint16(16000),
    "float decimetres": np.float32(16),
    "infinite": np.float32(math.inf),
    "negative": np.float32(-1.6),
    "zero": np.uint16(0),
}


@pytest.mark.parametrize("value", WRONG.values(), ids=WRONG)
def test_depth_that_cannot_be_right_is_named_and_people_stay(wall_with, value):
    attention, frame, depth = Attention(), wall_with((640, 360, 100)), np.full((90, 160), value)
    with pytest.warns(UserWarning, match="depth .* is ignored"):
        results = [attention.step(frame, index / 30, depth=depth) for index in range(15)]
    assert len(results[-1].faces) == 1
    assert attention.gaze.people[0].position[0] == pytest.approx(1.6, abs=0.3)
