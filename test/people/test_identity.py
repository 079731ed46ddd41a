"""Who keeps which id, going by place, colours and heads."""

import math

import numpy as np
import pytest

from lp_attention.detection.candidates import Candidate, Findings, Kind
from lp_attention.gaze.gaze import Gaze
from lp_attention.people.appearance import Appearance
from lp_attention.people.face import Face
from lp_attention.retina.camera import Camera

CAMERA = Camera.from_hfov(1280, 720, 70)
DARK_IN_RED = bytes([20, 20, 25] + [90, 110, 150] * 3 + [40, 40, 180] * 2)
FAIR_IN_BLUE = bytes([110, 160, 190] + [150, 160, 215] * 3 + [170, 90, 40] * 2)
BACK_IN_RED = bytes([20, 20, 25] * 3 + [90, 110, 150] + [40, 40, 180] * 2)


def face(u, colours=DARK_IN_RED, yaw=0.0):
    return Candidate(u, 300, 55, 70, 0.99, head=0.99, yaw=yaw, colours=colours)


def back(u):
    return Candidate(u, 300, 55, 70, 0.01, head=0.95, colours=BACK_IN_RED)


def is_under(each, spot):
    return each.kind is Kind.VERIFIED and math.dist(each[:2], spot[:2]) < 35


def play(cast, seconds, gaze=None, every=6):
    """Each frame's people and faces. Of two at one place, the first of the cast is in front."""
    gaze, reports = gaze or Gaze(), []
    for frame in range(round(30 * seconds)):
        stamp, found = frame / 30, []
        shown = cast(stamp)
        shown = [c for i, c in enumerate(shown) if all(abs(c.u - o.u) > 35 for o in shown[:i])]
        look = gaze.plan(CAMERA, stamp)
        for spot in look.spots + look.followed:
            nothing = Candidate(spot.u, spot.v, spot.size, spot.size, 0.01)
            hit = next((each for each in shown if is_under(each, spot)), nothing)
            kind = Kind.VERIFIED if spot in look.spots else Kind.FOLLOWED
            found.append(hit._replace(tag=spot.tag, kind=kind))
        gaze.observe(Findings(found + shown * (frame % every == 0)), CAMERA, stamp)
        groups = gaze.in_view(CAMERA, stamp), gaze.faces(CAMERA, stamp)
        reports.append([{each.id: Face.of(each) for each in group} for group in groups])
    return reports


def test_someone_who_turns_away_keeps_the_id_and_is_no_face_meanwhile():
    reports = play(lambda t: [back(400) if 1 < t < 4 else face(400)], 5)
    assert all(list(people) == [1] for people, _ in reports)
    (people, faces), (_, again) = reports[100], reports[-1]
    assert not faces and not people[1].facing and abs(people[1].yaw) == math.pi
    assert again[1].facing


def test_someone_who_walks_in_backwards_is_a_person_and_a_still_vase_is_not():
    walking, still = play(lambda t: [back(100 + 150 * t)], 2), play(lambda t: [back(400)], 3)
    assert [len(group) for group in walking[-1]] == [1, 0]
    assert not any(people for people, _ in still)


def test_a_knee_below_a_face_is_no_second_person():
    reports = play(lambda t: [face(100 + 99 * t), back(140 + 99 * t)._replace(v=560)], 2)
    assert max(len(people) for people, _ in reports) == 1


@pytest.mark.parametrize(("yaw", "facing"), [(0.2, True), (-0.9, False)])
def test_a_face_faces_the_camera_only_while_it_points_there(yaw, facing):
    (seen,) = play(lambda t: [face(400, yaw=yaw)], 1)[-1][1].values()
    assert (seen.yaw, seen.facing) == (pytest.approx(yaw), facing)


@pytest.mark.parametrize(("second", "ids"), [(DARK_IN_RED, [1]), (FAIR_IN_BLUE, [2])])
def test_only_the_same_person_gets_the_id_of_one_who_has_just_gone(second, ids):
    reports = play(lambda t: [face(400)] if t < 1 else [face(400, second)] * (t > 2.3), 3)
    assert list(reports[-1][0]) == ids


def test_someone_who_went_away_facing_and_returns_backwards_is_known_by_the_clothes():
    reports = play(lambda t: [face(400)] if t < 1 else [back(400 + 90 * (t - 2))] * (t > 2), 3)
    assert list(reports[-1][0]) == [1]


@pytest.mark.parametrize("missed", [0.0, 0.6])
def test_someone_who_squats_again_and_again_keeps_the_id(missed):
    def cast(t):
        depth = (1 - math.cos(math.pi * t)) / 2
        return [face(400)._replace(v=150 + 300 * depth)] * (abs(depth - 0.5) >= missed / 2)

    assert {key for people, _ in play(cast, 8, every=3) for key in people} == {1}


def test_someone_else_who_is_there_after_a_second_without_frames_gets_a_new_id():
    gaze = Gaze()
    for stamp, colours in [
        (t / 30 + 2 * (t >= 30), FAIR_IN_BLUE if t >= 30 else DARK_IN_RED) for t in range(40)
    ]:
        gaze.observe(Findings([face(400, colours)]), CAMERA, stamp)
    assert [each.id for each in gaze.in_view(CAMERA, stamp)] == [2]


@pytest.mark.parametrize("compared_every", [1, 2])
def test_the_picture_carries_people_along_when_the_camera_is_jerked(compared_every):
    gaze, last = Gaze(), 0.0
    for frame in range(30):
        moved, compared = 140.0 * (frame >= 20), frame % compared_every == 0
        found = [face(400 + moved), face(540 + moved)] * compared
        shift, last = (moved - last, 0.0), moved if compared else last
        gaze.observe(Findings(found, shift if compared else None, compared), CAMERA, frame / 30)
    places = {each.id: each.u for each in gaze.in_view(CAMERA, 29 / 30)}
    assert places == pytest.approx({1: 540, 2: 680}, abs=10)


def test_a_still_head_is_someone_only_if_it_has_a_body():
    body = Candidate(400, 310, 60, 60, 0.95, Kind.BODY)
    assert list(play(lambda t: [back(400), body._replace(u=440)], 1)[-1][0]) == [1]
    assert not play(lambda t: [body], 1)[-1][0]


def test_two_who_meet_and_both_turn_back_keep_their_ids():
    def cast(t):
        apart = 150 * abs(t - 1.5)
        return [face(640 - apart), face(640 + apart, FAIR_IN_BLUE)]

    reports = play(cast, 3)
    first, last = (sorted(people, key=lambda k: people[k].x) for people, _ in reports[::89])
    assert first == last == [1, 2]


def test_the_next_through_a_door_is_not_the_one_who_has_walked_past_the_camera():
    def cast(t):
        near = face(700 + 500 * t)._replace(width=150, height=190)
        return [near] * (near.u < 1280) + [face(1100)._replace(width=62, height=80)] * (t > 3)

    reports = play(cast, 3.5)
    assert (list(reports[15][0]), list(reports[-1][0])) == ([1], [2])


@pytest.mark.parametrize(("step", "ids"), [(300, [1]), (-560, [2])])
def test_a_walker_is_expected_ahead_and_not_far_behind(step, ids):
    reports = play(lambda t: [face(450 + 200 * t)] if t < 1 else [face(650 + step)] * (t > 1.7), 2)
    assert list(reports[-1][0]) == ids


def test_a_face_takes_the_id_of_its_middle_which_was_found_first():
    middle = face(440)._replace(width=22, height=26, score=0.94, head=0.0)
    whole = face(400)._replace(width=120, height=150)
    reports = play(lambda t: [middle] + [whole] * (t > 0.5), 1.5)
    assert [list(reports[i][0]) for i in (12, -1)] == [[1], [1]]
    assert reports[-1][0][1].width > 100


def test_a_first_verdict_with_spoilt_colours_does_not_make_a_stranger_of_someone_who_is_back():
    def cast(t):
        again = face(450, FAIR_IN_BLUE if t < 3.01 else DARK_IN_RED)
        return [face(400)] if t < 1 else [again] * (t > 2.99)

    assert {key for people, _ in play(cast, 3.5) for key in people} == {1}


def test_a_doubtful_pattern_beside_the_place_of_someone_who_has_gone_is_not_them():
    pattern = face(560)._replace(score=0.6, head=0.6)
    reports = play(lambda t: [face(400)] if t < 1 else [pattern] * (t > 2), 4)
    assert not any(1 in people for people, _ in reports[45:])


def test_a_doubtful_head_where_someone_was_lost_is_not_them():
    def cast(t):
        curtain = back(400)._replace(head=0.28 if t < 1.3 else 0.6, colours=DARK_IN_RED)
        return [face(220 + 180 * t) if t < 1 else curtain]

    reports = play(cast, 3, every=99)
    assert not any(people for people, _ in reports[42:])


@pytest.mark.parametrize("u", [20, 400])
def test_a_newcomer_who_walks_on_unnoticed_by_the_motion_sensor_leaves_no_box_behind(u):
    def cast(t):
        return [face(1000, FAIR_IN_BLUE)] + [face(u + 120 * max(t - 1.04, 0))] * (t >= 1)

    for frame, (people, _) in enumerate(play(cast, 2, every=30)[30:], 30):
        assert abs(people[2].x + people[2].width / 2 - cast(frame / 30)[1].u) < 15


def test_a_box_keeps_up_with_a_face_that_comes_nearer():
    def cast(t):
        width = 150 / (3.2 - 1.2 * t)
        return [face(400 + 100 * t)._replace(width=width, height=1.27 * width)]

    assert play(cast, 2)[-1][0][1].width > 0.85 * cast(59 / 30)[0].width


def test_a_box_is_not_carried_on_once_its_face_is_gone():
    reports = play(lambda t: [face(100 + 300 * t)] * (t < 1), 2)
    assert reports[29][0] and not any(people for people, _ in reports[33:])


def test_asking_about_another_time_changes_nothing():
    asked, left_alone = Gaze(), Gaze()
    for gaze in (asked, left_alone):
        play(lambda t: [face(900 + 300 * t)], 1, gaze)
    assert not asked.expect(CAMERA, 3.0)
    boxes = [[each[:4] for each in gaze.faces(CAMERA, 29 / 30)] for gaze in (asked, left_alone)]
    assert boxes[0] == boxes[1] != []


def test_a_change_of_exposure_and_a_chest_below_the_frame_are_no_other_colours():
    appearance, dimmer = Appearance(), bytes(np.uint8(np.array(list(DARK_IN_RED)) * 0.85))
    assert appearance.misfit(face(0)) is None
    appearance.add(face(0), 0.0)
    assert appearance.misfit(face(0, dimmer)) < 0.5
    assert appearance.misfit(face(0, DARK_IN_RED[:12] + bytes(6))) == 0
    assert appearance.misfit(face(0, FAIR_IN_BLUE)) > 2
