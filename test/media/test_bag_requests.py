"""Requests in a bag, in frames that only its /tf_static places."""

import math
from types import SimpleNamespace as Fields

import pytest

from lp_attention import InputError
from lp_attention.gaze.gaze import Gaze
from lp_attention.media.bag_requests import BagRequests


def header(frame, seconds=0):
    return Fields(frame_id=frame, stamp=Fields(sec=0, nanosec=round(seconds * 1e9)))


def turn(yaw):
    return Fields(x=0, y=0, z=math.sin(yaw / 2), w=math.cos(yaw / 2))


@pytest.fixture
def requests():
    def fixed(child, x, yaw):
        move = Fields(translation=Fields(x=x, y=0, z=0), rotation=turn(yaw))
        return Fields(header=header("torso"), child_frame_id=child, transform=move)

    made = BagRequests("neck")
    made.add_fixed_frames(Fields(transforms=[fixed("neck", 1, 0), fixed("ears", 0, math.pi / 2)]))
    return made


def test_a_voice_is_turned_into_the_base_frame(requests):
    heard, voice = [], Fields(header=header("ears", 0.5), pose=Fields(orientation=turn(-1.0)))
    requests.apply(
        "voice", voice, 0.6, Fields(head=Gaze().head, hear=lambda *each: heard.append(each))
    )
    assert heard == [pytest.approx((math.pi / 2 - 1, 0.5))]


def test_a_point_is_moved_into_the_base_frame_or_refused(requests):
    gaze, point = Gaze(), Fields(header=header("ears"), point=Fields(x=1, y=-3, z=0))
    requests.apply("look_at", point, 1.0, gaze)
    assert gaze.target == pytest.approx((2, 1, 0))
    point.header = header("map")
    with pytest.raises(InputError, match="'map' is fixed to neither"):
        requests.apply("look_at", point, 1.0, gaze)
