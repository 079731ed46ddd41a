import math

import numpy as np
import pytest
from scipy.signal import correlate

from lp_attention.detection.learned import bank, verifier
from lp_attention.detection.learned.network import Layer, Network, Scratch, as_matrix
from lp_attention.detection.learned.steering import steering


def random_layers(rng, shapes, channels):
    taps = [side**2 for side, _ in shapes] + [1]
    return [
        Layer(rng.normal(0, (count * a) ** -0.5, (count, a, b)), rng.normal(0, 0.3, b))
        for count, a, b in zip(taps, channels, channels[1:])
    ]


def convolve_plainly(x, layers, shapes, wrap=False):
    for (kernel, bias), (side, stride) in zip(layers, shapes):
        pad = (0, 0) if side == stride else (0, 2) if side == 4 else (1, 1)
        x = np.pad(x, ((0, 0), pad, (0, 0)), mode="wrap" if wrap else "constant")
        x = np.pad(x, (pad, (0, 0), (0, 0)))
        filters = np.moveaxis(kernel.reshape(side, side, *kernel.shape[1:]), -1, 0)
        x = np.dstack([correlate(x, f, "valid") for f in filters])[::stride, ::stride]
        x = np.maximum(x + bias, 0)
    return x @ layers[-1].kernel[0] + layers[-1].bias


@pytest.mark.parametrize(
    ("shapes", "sizes", "wedges"),
    [
        (verifier.SHAPES, [(32, 32)] * 2, 0),
        (verifier.CONTEXT_SHAPES, [(24, 24)], 0),
        (bank.SHAPES, [(24, 24), (12, 12)], 0),
        (bank.SHAPES, [(16, 32), (8, 16)], 4),
        (bank.SHAPES, [(96, 96)], 0),
        (bank.SHAPES, [(80, 192)], 24),
    ],
)
def test_gathers_and_matrix_products_equal_plain_convolution(shapes, sizes, wedges):
    rng = np.random.default_rng(0)
    layers = random_layers(rng, shapes, [3] + [5] * len(shapes) + [4])
    matrices = [*map(as_matrix, layers[:-1]), as_matrix(layers[-1], last=True)]
    network = Network(sizes, shapes, matrices, Scratch(), wedges=wedges)
    pictures = [rng.integers(0, 256, (*size, 3), np.uint8) for size in sizes]
    for index, picture in enumerate(pictures):
        network.load(index, (picture - np.float32(100)) / 50)
    outputs = network.run()
    for picture, rows in zip(pictures, network.locations):
        expected = convolve_plainly((picture - 100.0) / 50, layers, shapes, wrap=wedges > 0)
        assert outputs[rows] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("side", [3, 4])
def test_folding_onto_a_turned_or_mirrored_lattice_turns_or_mirrors_the_kernel(side):
    knots = np.random.default_rng(0).normal(size=steering(side, 0.0).shape[1])
    upright = (steering(side, 0.0) @ knots).reshape(side, side)
    turned = (steering(side, math.pi / 2) @ knots).reshape(side, side)
    mirrored = (steering(side, 0.0, mirrored=True) @ knots).reshape(side, side)
    assert turned == pytest.approx(np.rot90(upright))
    assert mirrored == pytest.approx(upright[::-1])
    assert steering(side, 0.3).sum(axis=1) == pytest.approx(1)
