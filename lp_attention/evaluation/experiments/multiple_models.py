"""The experiments of Traver et al.: faces against non-faces, at several eccentricities."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from lp_attention.core.arrays import Floats, Indices, Pixels
from lp_attention.core.errors import InputError
from lp_attention.detection.eigen.locations import Cells, Extent, Location
from lp_attention.detection.eigen.pca_lrim import LocationModel, Moments, explained_variance
from lp_attention.evaluation.experiments.results import Results, Table
from lp_attention.media.images import ImageFolder
from lp_attention.retina.camera import Camera
from lp_attention.retina.grid import Grid
from lp_attention.retina.look import Look
from lp_attention.retina.sampling import SampledCortex
from lp_attention.training.examples import read_backgrounds, resized

GRID = Grid(rings=32, sectors=64, fovea=0, spots=0, exact=True)
PITCH = 128 / GRID.outer  # The rings fill a 256×256 image.
WIDTH, HEIGHT = 92, 112
ECCENTRICITIES = (0, 20, 40, 60, 80, 100)
SHARES = (0.9, 0.8, 0.7, 0.6, 0.5, 0.3)
SHARE = 0.7
_PEOPLE, _VIEWS, _PIECES = 40, 10, 600
_CURVE = (1, 2, 4, 10, 29)
_RASTER = (44, 36)  # The single model has about as many features as the central one of many.
_RATES = {"Faces": ".1%", "Non-faces": ".1%", "Total": ".1%", "Error": ".1%"}


class Split(NamedTuple):
    """Numbers of pictures, in the sizes of the paper's Table 1."""

    pca: Indices
    faces: Indices
    non_faces: Indices
    test_faces: Indices
    test_non_faces: Indices


def draw_split(rng: np.random.Generator, rooms_of_pieces: Indices) -> Split:
    """Pictures are numbered: faces by person, the same upside down, then pieces of rooms.

    Half the test faces are new views of the 26 training people, and half are of other people.
    A quarter of the non-faces are upside-down faces. No photo serves both training and test.
    """
    count = _PEOPLE * _VIEWS
    faces = rng.permuted(np.arange(count).reshape(_PEOPLE, _VIEWS), axis=1)
    faces = faces[rng.permutation(_PEOPLE)]

    def some(pool: Indices, number: int) -> Indices:
        return rng.choice(pool.ravel(), number, replace=False)

    pca = faces[:26, :5].ravel()
    test = np.concatenate([some(faces[:26, 5:], 60), some(faces[26:], 60)])
    rooms = np.unique(rooms_of_pieces)
    trained = np.isin(rooms_of_pieces, some(rooms, len(rooms) // 3))
    pieces = 2 * count + np.arange(len(rooms_of_pieces))
    non_faces = np.concatenate([some(pieces[trained], 48), count + some(pca, 16)])
    test_non_faces = np.concatenate([some(pieces[~trained], 142), count + some(test, 48)])
    return Split(pca, some(pca, 64), non_faces, test, test_non_faces)


def run(data: Path, splits: int) -> Results:
    """Fit and test a model for each split, eccentricity and θ_λ."""
    pictures, rooms_of_pieces = _pictures(data)
    drawn = [draw_split(np.random.default_rng(seed), rooms_of_pieces) for seed in range(splits)]
    retina = Cells.log_polar(GRID.inner, GRID.rings, GRID.sectors)
    flat = Location.under(Extent(0, 0, *_RASTER[::-1]), Cells.uniform(*_RASTER))
    canonical = np.array([resized(picture, *_RASTER[::-1]).ravel() for picture in pictures])
    single = [_fit(flat.features(canonical), split, SHARE) for split in drawn]

    curves, by_eccentricity = [], []
    for eccentricity in ECCENTRICITIES:
        box = Extent(eccentricity / PITCH, 0, WIDTH / PITCH, HEIGHT / PITCH)
        location = Location.under(box, retina)
        cortical = np.array([_map(picture, eccentricity) for picture in pictures], np.float32)

        def in_place(image: Floats, location: Location = location) -> Floats:
            return location.features(image.ravel())

        features = np.array(list(map(in_place, cortical)))
        multiple = [_fit(features, split, SHARE) for split in drawn]
        curves.append([explained_variance(model.eigenvalues)[:60] for model in multiple])
        for models, read in ((multiple, in_place), (single, _warper(box, flat))):
            seen, cost = np.array(list(map(read, cortical))), _cost(models[0], read, cortical)
            by_eccentricity.append(
                [[seen.shape[1], *_test(m, seen, s), cost] for m, s in zip(models, drawn)]
            )
        if not eccentricity:
            by_share = [[_test(_fit(features, s, t), features, s) for t in SHARES] for s in drawn]

    variance: Floats = np.swapaxes(curves, 0, 1)
    tables = {
        "variance": Table(
            "Share of variance that k eigenvectors explain",
            "ρ (px)",
            list(map(str, ECCENTRICITIES)),
            {f"k = {k}": ".3f" for k in _CURVE},
            variance[..., np.array(_CURVE) - 1],
        ),
        "share": Table(
            "Recognition at the centre against θ_λ",
            "θ_λ",
            list(map(str, SHARES)),
            {"k": ".1f", **_RATES},
            np.array(by_share),
        ),
        "eccentricity": Table(
            f"Recognition against eccentricity at θ_λ = {SHARE}, and a single model's",
            "ρ (px), models",
            [f"{rho}, {kind}" for rho in ECCENTRICITIES for kind in ("multiple", "single")],
            {"Features": ".0f", "k": ".1f", **_RATES, "µs a location": ".1f"},
            np.swapaxes(by_eccentricity, 0, 1),
        ),
    }
    return Results(tables, lambda figure: _draw(figure, variance.mean(axis=0), tables))


def _pictures(data: Path) -> tuple[list[Pixels], Indices]:
    people: dict[Path, list[Pixels]] = {}
    for path, face in ImageFolder(data / "orl").read(grey=True):
        people.setdefault(path.parent, []).append(resized(face, WIDTH, HEIGHT))
    if [len(views) for views in people.values()] != [_VIEWS] * _PEOPLE:
        raise InputError(f"{data / 'orl'}: expected {_PEOPLE} folders of {_VIEWS} faces each.")
    faces = [face for views in people.values() for face in views]
    rooms = read_backgrounds(ImageFolder(data / "rooms"), data / "rooms")
    rng, pieces, sources = np.random.default_rng(0), [], np.arange(_PIECES) % len(rooms)
    for room in (rooms[source] for source in sources):
        scale = rng.uniform(0.2, 0.6) * min(room.shape[0] / HEIGHT, room.shape[1] / WIDTH)
        height, width = round(HEIGHT * scale), round(WIDTH * scale)
        top, left = rng.integers(0, np.subtract(room.shape, (height, width)))
        pieces.append(resized(room[top : top + height, left : left + width], WIDTH, HEIGHT))
    return faces + [cv2.flip(face, -1) for face in faces] + pieces, sources


def _map(picture: Pixels, eccentricity: float) -> Pixels:
    """The cortical image of a picture that lies to the right of the retina's centre."""
    look = Look(WIDTH / 2 - eccentricity, HEIGHT / 2, PITCH)
    return SampledCortex(picture, GRID, Camera.from_hfov(WIDTH, HEIGHT, 30), look).rings


def _warper(box: Extent, flat: Location) -> Callable[[Floats], Floats]:
    """The single model's features: cortical pixels resampled to one raster, by a stored map."""
    x, y = (Cells.uniform(*_RASTER).middles / _RASTER[::-1] * box[2:] + box[:2]).T
    ring, sector = GRID.from_plane(x, y)
    rows = np.clip(ring - 0.5, 0, GRID.rings - 1)
    points = np.dstack([sector - 0.5, rows]).reshape(*_RASTER, 2).astype(np.float32)

    def warp(image: Floats) -> Floats:
        raster = cv2.remap(image, points, None, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)  # type: ignore[call-overload]
        return raster.ravel() * flat.weights

    return warp


def _fit(features: Floats, split: Split, share: float) -> LocationModel:
    pca, faces, non_faces = (Moments.of(features[numbers]) for numbers in split[:3])
    return LocationModel.fit(pca, faces, non_faces, share)


def _test(model: LocationModel, features: Floats, split: Split) -> list[float]:
    """k, the rates of faces, non-faces and both, and the error."""
    faces = model.accepts(features[split.test_faces])
    others = ~model.accepts(features[split.test_non_faces])
    total = np.append(faces, others).mean()
    return [len(model.eigenvectors), faces.mean(), others.mean(), total, 1 - total]


def _cost(model: LocationModel, read: Callable[[Floats], Floats], images: Floats) -> float:
    """Microseconds of CPU to read one location of a cortical image and apply the folded model."""
    weights, _ = model.fold()
    started = time.process_time()
    for image in images:
        weights.dot(read(image))
    return 1e6 * (time.process_time() - started) / len(images)


def _draw(figure: Any, variance: Floats, tables: dict[str, Table]) -> None:
    figure.set_size_inches(12, 3.6)
    left, middle, right = figure.subplots(1, 3)
    for eccentricity, curve in zip(ECCENTRICITIES, variance):
        left.plot(np.arange(len(curve)) + 1, curve, label=f"ρ = {eccentricity} px")
    left.set(xlabel="eigenvectors k", ylabel="V(k) / V(n)", title="Variance by eccentricity")
    for name in ("Faces", "Non-faces", "Total"):
        middle.plot(SHARES, tables["share"].column(name), "o-", label=name)
        right.plot(ECCENTRICITIES, tables["eccentricity"].column(name)[::2], "o-", label=name)
    single = tables["eccentricity"].column("Total")[1::2]
    right.plot(ECCENTRICITIES, single, "k--", label="Total, single model")
    middle.set(xlabel="θ_λ", ylabel="recognition rate", title="At the centre", ylim=(0.5, 1))
    right.set(xlabel="eccentricity ρ (px)", title=f"At θ_λ = {SHARE}", ylim=(0.5, 1))
    for axes in (left, middle, right):
        axes.legend(loc="lower right")
