"""How the work is shared, with a detector that knows the truth."""

import math

import numpy as np
import pytest

from lp_attention.detection.candidates import Candidate, Findings, Kind
from lp_attention.fovea.tuning import TUNING
from lp_attention.gaze.gaze import Gaze
from lp_attention.gaze.settings import GazeSettings
from lp_attention.retina.camera import Camera

CAMERA = Camera.from_hfov(1280, 720, 70)


def looks(seconds, count=0, changes=(), rate=30, **settings):
    """The looks at `count` circling faces, all of which are reported in the first frame."""
    gaze, planned = Gaze(settings=GazeSettings(**settings)), []
    for frame in range(round(seconds * rate)):
        stamp = frame / rate
        x, y = 25 * math.sin(3 * stamp), 25 * math.cos(3 * stamp)
        faces = [(80 + 120 * (i % 10) + x, 70 + 130 * (i // 10) + y) for i in range(count)]
        look = gaze.plan(CAMERA, stamp)
        found = [Candidate(*place, 36, 46, 0.99) for place in faces if not frame]
        for spot in look.spots + look.followed:
            place = min(faces, key=lambda place: math.dist(place, spot[:2]))
            kind = Kind.VERIFIED if spot in look.spots else Kind.FOLLOWED
            found.append(Candidate(*place, 36, 46, 0.99, kind, spot.tag))
        found += [Candidate(*box, 0, Kind.MOTION) for box in changes]
        gaze.observe(Findings(found, (0, 0)), CAMERA, stamp)
        planned.append(look)
    return planned


def searches(look):
    return look.search_fovea + sum(window.wide for window in look.windows)


def work(look):
    windows = sum(not window.wide for window in look.windows)
    following = len(look.spots) + TUNING.follow_cost * len(look.followed)
    searching = TUNING.fovea_cost * searches(look) + TUNING.rings_cost * look.search_periphery
    return following + searching + TUNING.window_cost * windows


def test_every_moving_face_is_measured_in_every_frame_and_the_search_goes_on():
    planned = looks(4, count=8, changes=[(1100, 550, 100, 300)])[45:]
    assert np.mean([len(look.spots + look.followed) for look in planned]) > 7.7
    assert sum(map(searches, planned)) >= 5
    assert sum(len(look.windows) for look in planned) >= 8


@pytest.mark.parametrize("ceiling", [4, 8, 16])
def test_work_grows_with_the_crowd_up_to_the_ceiling(ceiling):
    empty, few, many = (
        np.mean([work(look) for look in looks(4, count, max_work=ceiling)[60:]])
        for count in (0, 3, 50)
    )
    assert empty < 0.7 and empty < few < many <= ceiling


def test_a_slow_camera_has_its_frame_searched_nearly_as_soon():
    def seconds_for_the_coarse_scan(rate):
        done = np.cumsum([searches(look) for look in looks(3, rate=rate)])
        return np.argmax(done > TUNING.coarse_tiles) / rate

    assert 0 < seconds_for_the_coarse_scan(5) <= 0.6 + seconds_for_the_coarse_scan(30)


def test_a_window_goes_to_the_top_of_a_moving_body_and_not_to_its_legs():
    body, legs = (900, 300, 120, 240), (890, 560, 90, 200)
    (window,) = {window for look in looks(1, changes=[legs, body]) for window in look.windows}
    head = Candidate(900, 205, 45, 45, 0)
    assert max(abs(window.u - head.u), abs(window.v - head.v)) < 18 * window.pitch
    assert 7 < head.size / window.pitch < 16


def test_a_door_is_watched_for_the_next_person_while_the_last_is_still_near():
    gaze, windows = Gaze(), []
    for frame in range(40):
        stamp, u = frame / 30, 300 + 3 * frame
        look = gaze.plan(CAMERA, stamp)
        found = [Candidate(u, 200, 36, 46, 0.99)] * (frame == 0)
        found += [Candidate(u, 200, 36, 46, 0.99, tag=s.tag) for s in look.spots + look.followed]
        found.append(Candidate(u / 2 + 150, 330, u - 240, 320, 0, Kind.MOTION))
        gaze.observe(Findings(found, (0, 0)), CAMERA, stamp)
        windows += look.windows
    assert sum(math.dist(window[:2], (300, 200)) < 20 for window in windows) >= 5


def test_the_attended_face_has_a_verdict_whenever_its_eyes_are_sought():
    gaze, sought = Gaze(), 0
    for frame in range(150):
        look = gaze.plan(CAMERA, frame / 30)
        found = [Candidate(600, 300, 90, 110, 0.99)] * (frame == 0)
        found += [Candidate(600, 300, 90, 110, 0.99, tag=spot.tag) for spot in look.spots]
        gaze.observe(Findings(found, (0, 0)), CAMERA, frame / 30)
        assert look.spots or not look.find_eyes
        sought += look.find_eyes
    assert sought >= 7
