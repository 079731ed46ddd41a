import math

import cv2
import numpy as np
import pytest

from lp_attention import Attention, Camera, InputError


@pytest.fixture
def attention():
    return Attention()


def play(attention, frames, start=0):
    return [attention.step(frame, i / 30) for i, frame in enumerate(frames, start)]


def centre(face):
    return face.x + face.width / 2, face.y + face.height / 2


def test_small_faces_in_the_corners_are_all_found_within_a_second(attention, wall_with):
    places = [(60, 50), (1220, 60), (70, 660), (1200, 670)]
    faces = play(attention, [wall_with(*((u, v, 26) for u, v in places))] * 30)[-1].faces
    assert len({face.id for face in faces}) == len(faces) == 4
    assert all(min(math.dist(centre(face), place) for face in faces) < 6 for place in places)


def test_a_change_draws_the_fovea(attention, wall_with):
    results = play(attention, [wall_with()] * 40 + [wall_with((1150, 620, 30))] * 6)
    assert not any(result.faces for result in results[:40])
    # The change is seen within two frames, and the next can be aimed at it.
    looks = [result.cortex.look for result in results[41:45]]
    aims = [aim for look in looks for aim in look.windows]
    assert min(math.dist((aim.u, aim.v), (1150, 620)) for aim in aims) < 60
    assert len(results[-1].faces) == 1


def test_moving_faces_are_followed_at_frame_rate_with_their_ids(attention, wall_with):
    paths = [((200 + 6 * i, 200, 50), (1000 - 4 * i, 500 + i, 70)) for i in range(70)]
    results = play(attention, (wall_with(*faces) for faces in paths))
    for result, truth in zip(results[30:], paths[30:]):
        found = sorted(result.faces, key=lambda face: face.y)
        assert np.array([centre(f) for f in found]) == pytest.approx(np.array(truth)[:, :2], abs=12)
    assert len({face.id for result in results for face in result.faces}) == 2


def test_a_face_that_leaves_is_no_longer_reported(attention, wall_with):
    results = play(attention, [wall_with((400, 300, 60), (900, 300, 60))] * 30 + [wall_with()] * 10)
    assert (len(results[29].faces), len(results[-1].faces)) == (2, 0)


def test_a_still_empty_view_is_mostly_left_alone(attention, wall_with):
    looks = [result.cortex.look for result in play(attention, [wall_with()] * 1200)[60:]]
    searched = [look for look in looks if look.search_fovea]
    assert len(searched) < len(looks) / 10
    assert np.ptp([look.u for look in searched]) > 800


def test_a_crowd_takes_turns_and_is_all_found(attention, wall_with):
    crowd = [(100 + 150 * (i % 8), 100 + 170 * (i // 8), 36) for i in range(32)]
    results = play(attention, [wall_with(*crowd)] * 120)
    assert len(results[-1].faces) == 32
    turns = [{spot.tag for spot in result.cortex.look.spots} - {0} for result in results[60:]]
    assert max(map(len, turns)) < 32 <= len(set().union(*turns))


def test_reset_forgets_and_a_rerun_repeats_itself(attention, wall_with):
    frames = [wall_with((300, 300, 40))] * 25
    first = [[face[1:6] for face in result.faces] for result in play(attention, frames)]
    attention.reset()
    assert not attention.gaze.people
    again = [[face[1:6] for face in result.faces] for result in play(attention, frames)]
    assert first == again and first[-1]


def test_the_resolution_and_the_colour_may_change_while_running(attention, wall_with):
    frame = wall_with((400, 300, 100))
    small = cv2.cvtColor(cv2.resize(frame, (640, 360)), cv2.COLOR_BGR2GRAY)
    results = play(attention, [frame] * 25 + [small] * 5)
    (before,), (after,) = results[24].faces, results[-1].faces
    assert after.id == before.id
    assert centre(after) == pytest.approx((200, 150), abs=8)


def test_bad_input_is_named_and_loses_nothing(attention, wall_with):
    frame = wall_with((400, 300, 100))
    (before,) = play(attention, [frame] * 25)[-1].faces
    with pytest.raises(InputError, match="stamp"):
        attention.step(frame, math.nan)
    with pytest.raises(InputError, match="empty"):
        attention.step(frame[:0], 1.0)
    with pytest.raises(InputError, match="640×480"):
        attention.step(frame, 1.0, camera=Camera.from_hfov(640, 480, 70))
    assert [face.id for face in play(attention, [frame], 25)[0].faces] == [before.id]


def test_blas_is_held_to_one_thread_only_while_a_step_runs(portrait, monkeypatch):
    threadpoolctl = pytest.importorskip("threadpoolctl")
    with threadpoolctl.threadpool_limits(2, "blas"):
        attention = Attention()
    search, during = attention.detector.search, []

    def most_threads():
        pools = threadpoolctl.threadpool_info()
        return max((pool["num_threads"] for pool in pools if pool["user_api"] == "blas"), default=1)

    def watched(cortex):
        during.append(most_threads())
        return search(cortex)

    monkeypatch.setattr(attention.detector, "search", watched)
    with threadpoolctl.threadpool_limits(2, "blas"):
        before = most_threads()
        attention.step(portrait, 0.0)
        assert (during, most_threads()) == ([1], before)


def test_a_channel_reversed_view_gives_what_its_copy_gives(attention, portrait):
    view = portrait[..., ::-1].copy()[..., ::-1]
    seen, copied = attention.step(view, 0.0), Attention().step(view.copy(), 0.0)
    assert np.array_equal(seen.cortex.pack(), copied.cortex.pack())
    assert seen.findings.candidates and seen.findings.candidates == copied.findings.candidates
