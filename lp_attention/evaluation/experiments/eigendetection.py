"""The experiments of Chennubhotla et al.: eyes against the corners of natural images."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Pixels
from lp_attention.core.errors import InputError
from lp_attention.detection.eigen.robust import Eigenspace, Fit
from lp_attention.evaluation.experiments.results import Results, Table
from lp_attention.media.images import ImageFolder
from lp_attention.training.examples import read_backgrounds
from lp_attention.training.eye_data import Portrait, read_portraits, split_by_photo

SHAPE, EYE_DISTANCE, NON_EYES = (25, 20), 40, 3839
BASES = (0, 5, 20)
FALSE_RATE = 0.06
M_MIN = math.sqrt(SHAPE[0] * SHAPE[1])  # m·M then has a deviation of one grey level.
_COVER = 10  # A square of this side hides a fifth of a patch.
_COVERS = ("square of a room", "black or white square", "square of noise", "stripes", "none")
_FITS = ("Least squares", "Robust", "Robust, coarse start")
_FALSE_RATES = np.linspace(0, 0.3, 61)


def run(data: Path, splits: int) -> Results:
    """Train on the eyes of half the photos, and test on the rest."""
    portraits = read_portraits(data / "eyes")
    corners = _corners(read_backgrounds(ImageFolder(data / "rooms"), data / "rooms"), data)
    detection, occlusion, curves, contrast = [], [], [], []
    for seed in range(splits):
        rng = np.random.default_rng(seed)
        training, eyes = map(_eye_patches, split_by_photo(portraits, 0.5, rng))
        non_eyes = rng.choice(corners, min(NON_EYES, len(corners)), replace=False)
        spaces = [Eigenspace.train(training, n) for n in BASES]
        fits = [(space.fit(eyes), space.fit(non_eyes)) for space in spaces]
        curves.append([detection_rate(*pair, _FALSE_RATES) for pair in fits])
        detection.append(
            [
                [
                    *detection_rate(*pair, np.array([0.01, FALSE_RATE, 0.2])),
                    _changed(s, eyes, non_eyes),
                ]
                for s, pair in zip(spaces, fits)
            ]
        )
        covered = _covered(eyes, non_eyes, rng)
        occlusion.append(_compare_fits(spaces[-1].compact(), eyes, covered, non_eyes))
        model = spaces[0].contrast
        m, left_over = model.decompose(training)
        relative = np.sqrt(left_over) / model.scale(m)
        kept = model.typical(training)
        correlations = [np.corrcoef(m[kept], y[kept])[0, 1] for y in (np.sqrt(left_over), relative)]
        contrast.append([[model.slope, *correlations, 1 - kept.mean()]])

    at = "Detected at {:.0%} false".format
    tables = {
        "contrast": Table(
            "The contrast model",
            "Patches",
            ["training eyes"],
            {"Slope a": ".4f", "Correlation of m with √L": ".2f", "With √L / s(m)": ".2f"}
            | {"Trimmed": ".1%"},
            np.array(contrast),
        ),
        "detection": Table(
            "Eyes against corners",
            "n",
            list(map(str, BASES)),
            {at(rate): ".1%" for rate in (0.01, FALSE_RATE, 0.2)}
            | {"Changed at half contrast": ".2%"},
            np.array(detection),
        ),
        "occluded_fit": Table(
            f"A fifth of each eye covered, n = {BASES[-1]}: RMS error of the fit in grey levels",
            "Cover",
            _COVERS,
            dict.fromkeys(_FITS, ".1f"),
            np.array(occlusion)[:, 0],
        ),
        "occluded_detection": Table(
            f"The same eyes, detected at {FALSE_RATE:.0%} false targets",
            "Cover",
            _COVERS,
            dict.fromkeys(_FITS, ".1%"),
            np.array(occlusion)[:, 1],
        ),
    }
    mean_curves = np.mean(curves, axis=0)
    return Results(
        tables, lambda figure: _draw(figure, spaces, eyes, covered[1], non_eyes, mean_curves)
    )


def detection_rate(eyes: Fit, non_eyes: Fit, false_rates: Floats) -> Floats:
    """The share of eyes accepted at the thresholds that accept those shares of non-eyes."""
    thresholds = _thresholds(non_eyes, false_rates, M_MIN)
    return np.array([eyes.accepts(threshold, M_MIN).mean() for threshold in thresholds])


def _thresholds(non_eyes: Fit, false_rates: Floats, m_min: float) -> Floats:
    ratios = np.sort(np.where(non_eyes.m > m_min, non_eyes.ratio, np.inf))
    return ratios[(false_rates * len(ratios)).astype(int)]


def _eye_patches(portraits: list[Portrait]) -> Floats:
    """Both eyes of each face, the right one mirrored."""
    patches = [
        portrait.aligned(eye, SHAPE, EYE_DISTANCE)[:, ::direction].ravel()
        for portrait in portraits
        for eye, direction in zip(portrait.eyes, (1, -1))
    ]
    return np.array(patches, float)


def _corners(rooms: list[Pixels], data: Path) -> Floats:
    """Patches around Shi–Tomasi corners: about three times as many as a split takes."""
    patches, (rows, columns) = [], SHAPE
    for room in rooms:
        inner = room[rows // 2 : -rows, columns // 2 : -columns]
        found = cv2.goodFeaturesToTrack(inner, 3 * NON_EYES // len(rooms), 0.01, columns)
        for x, y in [] if found is None else found.reshape(-1, 2).astype(int):
            patches.append(room[y : y + rows, x : x + columns].ravel())
    if len(patches) < 100:
        raise InputError(f"{data / 'rooms'}: the photos have too few corners. Add more of them.")
    return np.array(patches, float)


def _changed(space: Eigenspace, eyes: Floats, non_eyes: Floats) -> float:
    """The share of decisions, with m_min = 0, that change in 8-bit patches of half the contrast."""
    threshold = float(_thresholds(space.fit(non_eyes), np.array([FALSE_RATE]), 0)[0])
    patches = np.concatenate([eyes, non_eyes])
    halved = np.rint((patches + patches.mean(axis=1, keepdims=True)) / 2)
    before, after = (space.fit(batch).accepts(threshold, 0) for batch in (patches, halved))
    return float(np.mean(before != after))


def _covered(eyes: Floats, non_eyes: Floats, rng: np.random.Generator) -> list[Floats]:
    """The eyes under each of `_COVERS`."""
    count = len(eyes)
    corners = rng.integers(0, np.subtract(SHAPE, _COVER - 1), (count, 2))
    offsets = np.indices(SHAPE).reshape(2, -1) - corners[..., None]
    square = ((offsets >= 0) & (offsets < _COVER)).all(axis=1)
    columns = rng.permuted(np.tile(np.arange(SHAPE[1]), (count, 1)), axis=1) < SHAPE[1] // 5
    extreme = 255 * rng.integers(0, 2, (count, 1))
    return [
        np.where(square, rng.choice(non_eyes, count), eyes),
        np.where(square, extreme, eyes),
        np.where(square, rng.integers(0, 256, eyes.shape), eyes),
        np.where(np.tile(columns, SHAPE[0]), extreme, eyes),
        eyes,
    ]


def _compare_fits(
    space: Eigenspace, eyes: Floats, covered: list[Floats], non_eyes: Floats
) -> Floats:
    """Each fit's distance from that of the bare eye, and its detection rate: (2, covers, fits)."""

    def fits(patches: Floats) -> list[Fit]:
        patches = patches.astype(np.float32)
        robust = [space.robust_fit(patches, coarse_start=coarse).fit for coarse in (False, True)]
        return [space.fit(patches), *robust]

    bare, others, rows = space.fit(eyes).expansion, fits(non_eyes), []
    for found in map(fits, covered):
        errors = [np.linalg.norm(fit.expansion - bare, axis=1).mean() for fit in found]
        rates = [detection_rate(*pair, np.array([FALSE_RATE]))[0] for pair in zip(found, others)]
        rows.append([np.array(errors) / math.sqrt(eyes.shape[1]), rates])
    return np.array(rows).swapaxes(0, 1)


def _draw(
    figure: Any,
    spaces: list[Eigenspace],
    eyes: Floats,
    covered: Floats,
    non_eyes: Floats,
    curves: Floats,
) -> None:
    figure.set_size_inches(12, 7)
    (linear, rescaled, clouds), (separated, roc, maps) = figure.subplots(2, 3)
    model, space = spaces[0].contrast, spaces[-1]
    m, left_over = model.decompose(eyes)
    line = np.linspace(0, m.max())
    linear.plot(m, np.sqrt(left_over), "g.", line, model.scale(line), "r", markersize=2)
    linear.set(xlabel="m", ylabel="√L", title="Left-over deviation of eyes, and s(m)")
    rescaled.plot(m, np.sqrt(left_over) / model.scale(m), "g.", markersize=2)
    rescaled.set(xlabel="m", ylabel="√L / s(m)", title="After rescaling", ylim=(0, 4))
    for axes, shown in ((clouds, spaces[0]), (separated, space)):
        for patches, style, label in ((non_eyes, "r.", "non-eyes"), (eyes, "g.", "eyes")):
            fit = shown.fit(patches)
            axes.plot(fit.m, fit.scale * np.sqrt(fit.s_oos), style, markersize=1.5, label=label)
        axes.set(xlabel="m", ylabel="s(m)·√S_oos", title=f"n = {len(shown.bases)}")
        axes.legend(markerscale=6)
    for n, curve in zip(BASES, curves):
        roc.plot(_FALSE_RATES, curve, label=f"n = {n}")
    roc.set(xlabel="false target rate", ylabel="detection rate", title="ROC", ylim=(0.4, 1))
    roc.legend()
    robust = space.robust_fit(covered[:16:2], coarse_start=True)
    rows = [covered[:16:2], 255 * robust.ownership, covered[:16:2] - robust.fit.residual]
    mosaic = np.vstack([np.hstack(list(row.reshape(-1, *SHAPE))) for row in rows])
    maps.imshow(mosaic, cmap="gray", vmin=0, vmax=255)
    maps.set(title="Covered eyes, ownership τ, fit from a coarse start", xticks=[], yticks=[])
