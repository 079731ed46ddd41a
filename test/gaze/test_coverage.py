import numpy as np
import pytest

from lp_attention.gaze.coverage import Coverage
from lp_attention.retina.camera import Camera


@pytest.mark.parametrize("size", [(1280, 720), (640, 480), (720, 1280), (3840, 1080), (100, 60)])
@pytest.mark.parametrize("tiles", [6, 9, 16])
def test_a_scan_shows_every_pixel_within_its_number_of_tiles(size, tiles):
    scan = Coverage(Camera.from_hfov(*size, 70), 96, tiles, stale=3.0, stamp=0.0)
    seen, half = np.zeros(size, bool), 48 * scan.pitch
    for _ in range(tiles):
        u, v, _ = scan.neediest(0.0)
        scan.search(u, v, 0.0)
        seen[tuple(slice(max(0, round(c - half)), round(c + half)) for c in (u, v))] = True
    assert seen.all()
