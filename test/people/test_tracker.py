"""What a fixed camera reports."""

import numpy as np
import pytest

from lp_attention.detection.candidates import Candidate, Eyes, Findings, Kind
from lp_attention.gaze.gaze import Gaze
from lp_attention.retina.camera import Camera

CAMERA = Camera.from_hfov(1280, 720, 70)


def watch(faces_at, frames, *, stamp=lambda frame: frame / 30, gaze=None):
    """Each frame's report, from a verifier that finds the nearest of the (u, v) under a spot."""
    gaze, reports, rng = gaze or Gaze(), [], np.random.default_rng(0)
    for frame in range(frames):
        faces = [np.array(face) + rng.normal(0, 1, 2) for face in faces_at(frame / 30)]
        found = []
        look = gaze.plan(CAMERA, stamp(frame))
        for spot in look.spots + look.followed:
            (u, v, size, tag), kind = spot, Kind.VERIFIED if spot in look.spots else Kind.FOLLOWED
            near = min(faces, key=lambda face: np.hypot(*(face - (u, v))), default=(1e9, 0))
            hit = np.hypot(near[0] - u, near[1] - v) < 30
            verdict = (*near.tolist(), 55, 70, 0.99) if hit else (u, v, size, size, 0.01)
            found.append(Candidate(*verdict, kind, tag))
        if frame % 6 == 0:
            found += [Candidate(*face.tolist(), 55, 70, 0.99) for face in faces]
        now, before = set(faces_at(frame / 30)), set(faces_at((frame - 2) / 30))
        found += [Candidate(*place, 70, 70, 0, Kind.MOTION) for place in now ^ before]
        gaze.observe(Findings(found), CAMERA, stamp(frame))
        reports.append({face.id: (face.u, face.v) for face in gaze.faces(CAMERA, stamp(frame))})
    return reports


def test_every_face_is_reported_in_every_frame_with_one_id():
    places = [(100 + 120 * column, 100 + 130 * row) for column in range(10) for row in range(5)]
    for report in watch(lambda t: places, 90):
        assert sorted(report) == list(range(1, 51))
    assert np.array([report[key] for key in sorted(report)]) == pytest.approx(
        np.array(places), abs=4
    )


def test_moving_faces_are_reported_without_lag():
    def faces(t):
        return [(200 + 250 * t, 200), (640 + 200 * np.sin(2 * t), 500)]

    for frame, report in list(enumerate(watch(faces, 90)))[15:]:
        assert np.array([report[1], report[2]]) == pytest.approx(
            np.array(faces(frame / 30)), abs=18
        )


def test_a_face_that_vanishes_is_dropped_within_four_frames():
    reports = watch(lambda t: [(400, 300)] * (t < 1), 45)
    assert reports[29]
    assert not any(reports[33:])


def test_a_walker_keeps_the_id_behind_a_pillar():
    reports = watch(lambda t: [(200 + 150 * t, 300)] * (not 1 < t < 2), 80)
    assert not any(reports[35:60])
    assert list(reports[-1]) == [1]


def test_people_who_cross_keep_their_ids():
    def faces(t):
        walker = 400 + 160 * t, 300
        return [walker] + [(640, 305)] * (abs(walker[0] - 640) > 40)

    reports = watch(faces, 90)
    assert reports[-1] == {
        1: pytest.approx(faces(89 / 30)[0], abs=6),
        2: pytest.approx((640, 305), abs=6),
    }


def test_the_next_person_in_the_same_place_gets_a_new_id():
    reports = watch(lambda t: [(400, 300)] * (not 1 < t < 8), 250)
    assert list(reports[-1]) == [2]


def test_stamps_that_never_advance_still_give_a_moving_face():
    reports = watch(lambda t: [(200 + 100 * t, 300)], 60, stamp=lambda frame: 0.0)
    assert reports[-1] == {1: pytest.approx((200 + 100 * 59 / 30, 300), abs=4)}


def test_reset_forgets_everyone():
    gaze = Gaze()
    assert watch(lambda t: [(400, 300)], 5, gaze=gaze)[-1]
    gaze.reset()
    assert not gaze.people
    assert not gaze.faces(CAMERA, 0.2)


def test_the_target_is_between_the_eyes():
    gaze, eyes = Gaze(), Eyes((590, 330), (630, 332), 0.0)
    for frame in range(3):
        face = Candidate(620, 360, 100, 120, 0.99, eyes=eyes)
        gaze.observe(Findings([face]), CAMERA, frame / 30)
    assert CAMERA.pixels(gaze.pose.see(gaze.target))[0] == pytest.approx((610, 331), abs=0.5)
    assert gaze.faces(CAMERA, 2 / 30)[0].eyes.left == pytest.approx(eyes.left, abs=0.5)


def test_an_ear_is_not_taken_for_a_second_face():
    gaze = Gaze()
    found = [Candidate(600, 300, 160, 200, 0.999), Candidate(660, 310, 30, 40, 0.98)]
    for frame in range(5):
        gaze.observe(Findings(found), CAMERA, frame / 30)
    assert [round(face.width) for face in gaze.faces(CAMERA, 4 / 30)] == [160]


@pytest.mark.parametrize("tagged", [True, False])
def test_a_face_cut_by_the_edge_keeps_its_id_and_its_range(tagged):
    gaze, whole = Gaze(), Candidate(30, 300, 110, 140, 0.99)
    for frame in range(40):
        spots = gaze.plan(CAMERA, frame / 30).spots
        face = Candidate(25, 300, 45, 55, 0.95) if 20 <= frame < 25 else whole
        found = face._replace(tag=spots[0].tag if spots and tagged else 0)
        gaze.observe(Findings([found]), CAMERA, frame / 30)
        assert [person.id for person in gaze.people] == [1]
        assert gaze.expect(CAMERA, frame / 30)[0].width == pytest.approx(110, rel=0.1)
