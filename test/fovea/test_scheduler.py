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
    return look.search_fovea + look.search_periphery + sum(window.wide for window in look.windows)


def work(look):
    windows = sum(not window.wide for window in look.windows)
    following = len(look.spots) + TUNING.match_cost * len(look.followed)
    return following + TUNING.tile_cost * searches(look) + TUNING.window_cost * windows


def test_every_moving_face_is_measured_often_and_the_search_goes_on():
    planned = looks(4, count=8, changes=[(1100, 550, 100, 300)])[45:]
    for start in range(0, len(planned) - 8, 8):
        tags = {s.tag for look in planned[start : start + 8] for s in look.spots + look.followed}
        assert len(tags - {0}) == 8
    assert sum(map(searches, planned)) >= 5
    assert sum(len(look.windows) for look in planned) >= 8


@pytest.mark.parametrize("ceiling", [4, 8, 16])
def test_work_grows_with_the_crowd_up_to_the_ceiling(ceiling):
    empty, few, many = (
        np.mean([work(look) for look in looks(6, count, max_work=ceiling)[90:]])
        for count in (0, 2, 50)
    )
    assert empty < 0.3 and empty < few < many <= ceiling + TUNING.tile_cost / 90


def test_a_slow_camera_has_its_frame_searched_nearly_as_soon():
    def seconds_for_the_first_scan(rate):
        done = np.cumsum([searches(look) for look in looks(3, rate=rate)])
        return np.argmax(done >= 20) / rate

    assert 0 < seconds_for_the_first_scan(5) <= 0.4 + seconds_for_the_first_scan(30)


def test_the_rings_are_a_regular_job_also_while_much_else_is_due():
    assert sum(look.search_periphery for look in looks(20, count=20, rate=15)[15:]) >= 3


def test_a_window_goes_to_the_top_of_a_moving_body():
    planned = looks(1, changes=[(900, 380, 120, 400)])
    (window,) = {window for look in planned for window in look.windows if not window.wide}
    head = Candidate(900, 205, 45, 45, 0)
    assert max(abs(window.u - head.u), abs(window.v - head.v)) < 18 * window.pitch
    assert 7 < head.size / window.pitch < 16


def test_a_window_goes_to_where_the_head_of_a_body_should_be():
    gaze, windows = Gaze(), []
    for frame in range(30):
        look = gaze.plan(CAMERA, frame / 30)
        found = [Candidate(300, 200, 50, 50, 0.9, Kind.BODY)] * look.find_bodies
        gaze.observe(Findings(found, (0, 0)), CAMERA, frame / 30)
        windows += [window[:2] for window in look.windows if not window.wide]
    assert windows == [(300, 200)] and not gaze.people


def test_the_place_where_someone_came_in_is_searched_for_the_next():
    def searches_there(arrives):
        gaze, count = Gaze(), 0
        for frame in range(150):
            look = gaze.plan(CAMERA, frame / 30)
            found = [Candidate(200, 150, 36, 46, 0.99)] * (arrives and frame == 60)
            found += [Candidate(200, 150, 36, 46, 0.99, tag=spot.tag) for spot in look.spots]
            gaze.observe(Findings(found, (0, 0)), CAMERA, frame / 30)
            tiles = [look] * look.search_fovea + list(look.windows)
            count += (frame > 60) * sum(math.dist(tile[:2], (200, 150)) < 200 for tile in tiles)
        return count

    assert searches_there(True) >= searches_there(False) + 2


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
