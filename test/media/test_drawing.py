import numpy as np
import pytest

from lp_attention.detection.candidates import Candidate, Eyes, Kind
from lp_attention.media import drawing
from lp_attention.media.steady import SteadyBoxes
from lp_attention.people.face import Face
from lp_attention.retina.camera import Camera
from lp_attention.retina.encodings import Frame
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import glance
from lp_attention.retina.sampling import SampledCortex


def scene(pixels, rgb=False):
    camera = Camera.from_hfov(pixels.shape[1], pixels.shape[0], 70)
    return Frame(pixels, rgb), SampledCortex(
        pixels, Grid(), camera, glance(camera, Grid()), rgb=rgb
    )


@pytest.mark.parametrize("width", [640, 320])
def test_each_thing_is_drawn_in_its_place_and_colour_on_a_copy(width):
    pixels = np.zeros((480, 640, 3), np.uint8)
    candidates = [Candidate(100, 100, 40, 40, 0.1, Kind.PROPOSED), Candidate(200, 100, 40, 40, 0.1)]
    faces = [Face(1, 400, 60, 80, 80, 0.9), Face(2, 500, 300, 80, 80, 0.9)]
    view = drawing.draw_view(*scene(pixels), candidates, faces, attended=2, width=width)
    expected = {
        (80, 100): drawing.PROPOSED,
        (220, 100): drawing.REJECTED,
        (400, 120): drawing.FACE,
        (540, 380): drawing.ATTENDED,
        (320, 240): drawing.FOVEA,
    }
    assert {
        (u, v): tuple(view[v * width // 640, u * width // 640]) for u, v in expected
    } == expected
    assert not pixels.any()


def test_the_ownership_map_is_shown_in_the_corner():
    ownership = np.hstack([np.ones((10, 20)), np.zeros((10, 20))])
    face = Face(1, 400, 60, 80, 80, 0.9, Eyes((420, 90), (460, 90), 0.5, ownership))
    view = drawing.draw_view(*scene(np.full((480, 640), 90, np.uint8)), faces=[face])
    assert list(map(tuple, view[-5, [40, 120, 200]])) == [
        drawing.OWNED,
        drawing.REJECTED,
        (90,) * 3,
    ]
    assert view[90, [420, 460]].min() == 255


def test_the_panel_shows_the_frames_colour_in_all_three_views():
    panel = drawing.draw_panel(
        *scene(np.full((360, 640, 4), (200, 50, 0, 255), np.uint8), rgb=True)
    )
    columns = [100, 560, panel.shape[1] - 240]
    assert panel[40, columns].tolist() == [[0, 50, 200]] * 3


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2)])
def test_odd_frames_and_far_candidates_can_be_drawn(shape):
    far = Candidate(-1e9, 1e12, 1e15, 1, 0.9, eyes=Eyes((1e9, 0), (0, 0), 0, np.ones((4, 8))))
    assert drawing.draw_panel(*scene(np.zeros(shape, np.uint8)), [far], height=20).shape[0] == 40


def test_the_default_picture_marks_only_people_and_in_proportion_to_its_size():
    shares = []
    for scale in (1, 6):
        frame = Frame(np.zeros((480 * scale, 640 * scale, 3), np.uint8))
        face = Face(1, *(scale * side for side in (400, 60, 80, 80)), 0.9)
        marked = drawing.draw_people(frame, [face]).any(axis=2)
        assert not marked[150 * scale :].any() and not marked[:, : 390 * scale].any()
        shares.append(marked.mean())
    assert shares[1] == pytest.approx(shares[0], rel=0.3)


def test_a_box_is_steady_on_a_still_face_and_keeps_up_with_a_moving_one():
    random, steady, shown = np.random.default_rng(0), SteadyBoxes(), []
    for index in range(90):
        box = np.array([100 + 8 * max(0, index - 59), 100, 80, 80]) + random.normal(0, 2, 4)
        shown.append(steady.update([Face(1, *box, 0.9)], index / 30)[0][1:5])
    assert np.diff(shown[:60], axis=0).std() < 0.8
    assert shown[-1][0] == pytest.approx(340, abs=8)


def test_someone_who_is_turned_away_gets_only_corners():
    people = [Face(1, 100, 100, 80, 80, 0.9), Face(2, 300, 100, 80, 80, 0.9, facing=False)]
    picture = drawing.draw_people(Frame(np.zeros((480, 640), np.uint8)), people, attended=2)
    bottom = [tuple(picture[180, u]) for u in (100, 140, 300, 340)]
    assert bottom == [drawing.FACE, drawing.FACE, drawing.ATTENDED, (0, 0, 0)]
