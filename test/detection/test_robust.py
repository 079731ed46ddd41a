"""Patches are drawn from the paper's own generative model, so the truth is known."""

import numpy as np
import pytest

from lp_attention.core.errors import InputError
from lp_attention.detection.eigen.robust import SIGMA_MIN, Eigenspace

PIXELS = 200
_RANDOM = np.random.default_rng(0).normal(size=(PIXELS, 5))
_, MEAN, *BASES = np.linalg.qr(np.column_stack([np.ones(PIXELS), _RANDOM]))[0].T
DEVIATIONS = np.array([0.3, 0.2, 0.15, 0.1])
NOISE = np.linspace(0.004, 0.012, PIXELS)


def draw(count, seed):
    """Patches, their m, and the same without noise."""
    rng = np.random.default_rng(seed)
    m = rng.uniform(150, 600, (count, 1))
    pattern = MEAN + rng.normal(size=(count, 4)) * DEVIATIONS @ BASES
    clean = rng.uniform(90, 160, (count, 1)) + m * pattern
    return clean + m * NOISE * rng.normal(size=(count, PIXELS)), m[:, 0], clean


@pytest.fixture(scope="module")
def space():
    return Eigenspace.train(draw(3000, 1)[0], 4)


def test_training_recovers_the_mean_the_slope_the_bases_and_each_pixels_variance(space):
    slope = np.sqrt((DEVIATIONS @ DEVIATIONS + NOISE @ NOISE) / PIXELS)
    assert space.contrast.mean_image @ MEAN > 0.999
    assert space.contrast.slope == pytest.approx(slope, rel=0.1)
    assert np.abs(np.sum(space.bases * BASES, axis=1)).min() > 0.98
    assert space.deviations * space.contrast.slope == pytest.approx(DEVIATIONS, rel=0.1)
    assert np.sqrt(space.residual_variance) * space.contrast.slope == pytest.approx(NOISE, rel=0.15)


def test_statistics_of_new_patches_have_the_size_that_their_definitions_give(space):
    patches, m, _ = draw(1000, 2)
    fit = space.fit(patches)
    assert fit.m == pytest.approx(m, rel=0.05)
    assert fit.s_wis.mean() == pytest.approx(4, rel=0.1)
    assert fit.s_oos.mean() == pytest.approx(1, rel=0.05)


def test_trimming_keeps_reversed_and_wild_patches_out_of_the_bases():
    patches = draw(1000, 3)[0]
    patches[:20] = 255 - patches[:20]
    patches[20:40, :50] += 150
    space = Eigenspace.train(patches, 4)
    assert not space.contrast.typical(patches)[:40].any()
    assert np.abs(np.sum(space.bases * BASES, axis=1)).min() > 0.95


def test_the_decision_ignores_brightness_and_contrast_but_not_reversal(space):
    patches = draw(200, 4)[0]
    others = np.random.default_rng(5).normal(128, 30, patches.shape)
    fit = space.fit(patches)
    assert space.fit(0.1 * patches + 40).ratio == pytest.approx(fit.ratio)
    threshold = 1.4 * space.contrast.slope
    assert fit.accepts(threshold, 50).all()
    assert not space.fit(0.05 * patches).accepts(threshold, 50).any()
    assert not space.fit(np.vstack([255 - patches, others])).accepts(threshold, 0).any()


def test_the_batched_robust_fit_is_the_papers_formula_patch_by_patch(space):
    patches = draw(5, 6)[0]
    patches[:, 30:45] += 40
    robust = space.robust_fit(patches)
    images, deviation = space.images.T, np.sqrt(space.residual_variance)
    for patch, ownership, expansion in zip(patches, robust.ownership, robust.fit.expansion):
        plain = np.linalg.lstsq(images, patch, rcond=None)[0]
        scale = np.hypot(SIGMA_MIN, space.contrast.slope * plain[1])
        oos = (patch - images @ plain) / scale / deviation
        normal, uniform = np.exp(-(oos**2) / 2) / np.sqrt(2 * np.pi), scale * deviation.mean() / 256
        share = 1 - np.mean(0.9 * normal / (0.9 * normal + 0.1 * uniform))
        tau = (1 - share) * normal / ((1 - share) * normal + share * uniform)
        root = np.sqrt(tau)
        refit = np.linalg.lstsq(images * root[:, None], patch * root, rcond=None)[0]
        assert ownership == pytest.approx(tau, abs=1e-6)
        assert expansion == pytest.approx(refit, abs=0.3)


@pytest.mark.parametrize("coarse_start", [False, True])
def test_with_a_fifth_covered_the_robust_fit_beats_least_squares_and_maps_the_cover(
    space, coarse_start
):
    patches, _, clean = draw(200, 7)
    patches[:, :40] = np.random.default_rng(8).uniform(0, 255, (200, 40))
    robust = space.robust_fit(patches, coarse_start=coarse_start)
    plain, refit = (
        np.linalg.norm(patches - fit.residual - clean, axis=1)
        for fit in (space.fit(patches), robust.fit)
    )
    assert np.median(refit) < 0.7 * np.median(plain)
    assert robust.ownership[:, :40].mean() < 0.2 < 0.5 < robust.ownership[:, 40:].mean()


def test_flat_patches_are_rejected_with_finite_statistics(space):
    robust = space.robust_fit(np.full((2, PIXELS), 77.0), coarse_start=True)
    assert not robust.fit.accepts(1e3, 1).any()
    assert np.isfinite(robust.fit.s_oos).all()
    with pytest.raises(InputError, match="no pattern"):
        Eigenspace.train(np.full((30, PIXELS), 77.0), 4)
