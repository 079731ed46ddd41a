import numpy as np
import pytest

from lp_attention.detection.candidates import Candidate
from lp_attention.fovea.tiles import RINGS, Tiles
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid


def searched(size=(1280, 720)):
    """Tiles that have all been searched at time 0, and where each lay."""
    tiles = Tiles(Camera.from_hfov(*size, 70), Grid(), 0.0)
    return tiles, [tiles.take(index, 0.0) for index in range(len(tiles.needs(0.0)))]


@pytest.mark.parametrize("size", [(1280, 720), (640, 480), (720, 1280), (3840, 1080), (100, 60)])
def test_each_scale_of_tiles_shows_nearly_every_pixel(size):
    windows = searched(size)[1][RINGS + 1 :]
    assert windows
    for pitch in {window.pitch for window in windows}:
        seen, half = np.zeros(size, bool), 48 * pitch
        for u, v, *_ in (window for window in windows if window.pitch == pitch):
            seen[tuple(slice(max(0, round(c - half)), round(c + half)) for c in (u, v))] = True
        assert seen.mean() > 0.9


def test_a_turn_makes_due_what_it_brings_into_view_and_not_the_rest():
    tiles, windows = searched()
    tiles.slide(330, 0)
    due = [window for window, need in zip(windows, tiles.needs(0.0)) if need >= 1]
    assert len(due) >= 3 and max(window.u for window in due) < 400


def test_change_everywhere_costs_no_more_than_its_rate():
    tiles, count = searched((1920, 1080))[0], 0
    for time in np.arange(1, 300) / 15:
        tiles.note_change(Candidate(960, 540, 1920, 3000, 0), 1.0)
        for index in np.flatnonzero(np.array(tiles.needs(time)) >= 1):
            count += bool(tiles.take(index, time))
    assert 3 < count / 20 < 8


def test_others_are_sought_at_the_height_and_scale_of_someone_known():
    tiles, windows = searched((1920, 1080))
    tiles.note_people([(Candidate(900, 200, 30, 36, 1), 3.3)], 0)
    best = [windows[index] for index in np.argsort(tiles.needs(1.0))[-5:]]
    assert all(abs(each.v - 200) < 170 and each.pitch < 4 for each in best)
    assert any(abs(each.u - 900) < 170 for each in best)


@pytest.mark.parametrize("size", [(640, 480), (1280, 720), (1920, 1080)])
def test_after_a_turn_in_small_steps_every_scale_is_unseen_where_the_view_is_new(size):
    tiles, windows = searched(size)
    for _ in range(2):
        assert tiles.slide(-size[0] / 4, 0)
    for _ in range(4):
        tiles.slide(-size[0] / 5, 0)
    needs = [need for need, window in zip(tiles.needs(0), windows) if window.u > size[0] / 2]
    assert min(needs) >= 1
