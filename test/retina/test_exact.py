import math

import numpy as np
import pytest

from lp_attention.retina.camera import Camera
from lp_attention.retina.cortex import OUTSIDE
from lp_attention.retina.exact import exact_rings
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look
from lp_attention.retina.sampling import SampledCortex

GRID = Grid(rings=16, sectors=32, fovea=0, spots=0)


def rings_of(frame, look, roll=0.0):
    camera = Camera.from_hfov(frame.shape[1], frame.shape[0], 70, roll=roll)
    return exact_rings(frame, SampledCortex(frame, GRID, camera, look))


def brute_force(frame, look, roll, count=160):
    """Average the pixels under a dense lattice of points in each cell, weighted by their area."""
    step = 2 * math.pi / GRID.sectors
    within = (np.arange(count) + 0.5) / count
    padded = np.pad(np.atleast_3d(frame), ((1, 1), (1, 1), (0, 0)), constant_values=OUTSIDE)
    means = np.empty((GRID.rings, GRID.sectors, padded.shape[2]))
    for ring, sector in np.ndindex(GRID.rings, GRID.sectors):
        radius = look.pitch / step * np.exp((ring + within[:, None]) * step)
        angle = (sector + within[None, :]) * step + roll
        u = np.clip(np.floor(look.u + radius * np.cos(angle)), -1, frame.shape[1]).astype(int)
        v = np.clip(np.floor(look.v + radius * np.sin(angle)), -1, frame.shape[0]).astype(int)
        means[ring, sector] = np.average(padded[v + 1, u + 1].mean(1), 0, radius.ravel() ** 2)
    return means.reshape(GRID.rings, GRID.sectors, *frame.shape[2:])


@pytest.mark.parametrize(
    ("shape", "look", "roll"),
    [
        ((120, 120), Look(60, 60, 0.5), 0.0),
        ((90, 140, 3), Look(101.3, 20.8, 0.9), 0.4),
        ((60, 80, 4), Look(-15.5, 70.2, 1.0), 0.0),
    ],
)
def test_exact_rings_agree_with_a_brute_force_area_average(shape, look, roll):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    error = rings_of(noise, look, roll) - brute_force(noise, look, roll)
    assert np.abs(error).max() < 1.2
    assert np.sqrt(np.mean(error**2)) < 0.33  # Rounding to grey levels alone gives 0.29.


def test_a_fine_checkerboard_does_not_alias():
    board = (np.indices((600, 600)).sum(0) % 2 * 200).astype(np.uint8)
    assert np.abs(rings_of(board, Look(300, 300, 2.4))[8:].astype(int) - 100).max() <= 1


def test_cells_beyond_the_frame_are_outside():
    rings = rings_of(np.full((40, 40), 7, np.uint8), Look(20, 20, 1.0))
    assert (rings[:6] == 7).all()
    assert (rings[9:] == OUTSIDE).all()
