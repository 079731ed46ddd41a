import numpy as np
import pytest

from lp_attention.fovea.coverage import Coverage
from lp_attention.fovea.search import Search
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid


@pytest.mark.parametrize("size", [(1280, 720), (640, 480), (720, 1280), (3840, 1080), (100, 60)])
@pytest.mark.parametrize("tiles", [6, 9, 16])
def test_a_scan_shows_every_pixel_within_its_number_of_tiles(size, tiles):
    scan = Coverage(Camera.from_hfov(*size, 70), 96, tiles, stale=3.0, stamp=0.0)
    seen, half = np.zeros(size, bool), 48 * scan.pitch
    for _ in range(tiles):
        u, v = scan.neediest(0.0)
        scan.search(u, v, 0.0)
        seen[tuple(slice(max(0, round(c - half)), round(c + half)) for c in (u, v))] = True
    assert seen.all()


def test_rare_searches_amid_constant_upheaval_still_reach_every_tile():
    search, tiles = Search(Camera.from_hfov(1280, 720, 70), Grid(), 0.0), set()
    for index in range(14):
        search.upheaval = True
        look = search.next_look(None, 0.3 * index, leisure=False)
        if look and look.pitch < 5:
            tiles.add((look.u // 427, look.v // 360))
    assert len(tiles) == 6
