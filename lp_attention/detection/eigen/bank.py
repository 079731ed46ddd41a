"""The multiple-model search: a model for each location, applied to cortical pixels in place."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Floats
from lp_attention.detection.eigen.layout import Family, families
from lp_attention.detection.eigen.locations import Cells, Location
from lp_attention.detection.eigen.pca_lrim import LocationModel, Moments
from lp_attention.detection.eigen.sheets import Sheets
from lp_attention.retina.cortex import OUTSIDE, Cortex
from lp_attention.retina.grid import Grid

MAX_PROPOSALS = 256
# Whatever LRIM accepts scores enough for the planner to have it verified.
_ACCEPTED, _SCORE_RANGE = 0.35, 0.6
_LENIENCY, _SIZE_PRIOR = 0.2, 0.5
"""What a photo's search adds to a rank, and adds for each e-fold of size. Large locations are few,
so each is likelier to hold the object; otherwise its own parts outrank it."""
_LEAST_VISIBLE = 0.6
_NOISE = 4.0  # Grey levels of contrast that mean nothing.


class Exemplars(NamedTuple):
    """What the models are prepared from: moments of flattened pictures of `shape`.

    `aspect` is the object's width over its height, and `variance_share` is θ_λ.
    """

    shape: tuple[int, int]
    aspect: float
    variance_share: float
    objects: Moments
    others: Moments

    def model_at(self, location: Location, retina: Cells) -> LocationModel:
        """Map the exemplars to a location, and learn its model from what they look like there."""
        mapping = location.mapping(retina, self.shape)
        objects = self.objects.mapped(mapping)
        return LocationModel.fit(objects, objects, self.others.mapped(mapping), self.variance_share)


class Bank:
    """The models of all locations of a grid."""

    def __init__(self, exemplars: Exemplars, grid: Grid) -> None:
        self._sheets = Sheets(grid)
        self.families = [
            FoldedFamily(family, exemplars) for family in families(self._sheets, exemplars.aspect)
        ]
        self._smallest = min(models.size for models in self.families)

    def search(self, cortex: Cortex) -> Floats:
        """The best of the locations that LRIM accepts: rows of x, y, width, height and a score.

        A photo's tiles have time for more verdicts, and also give the locations that come close.
        """
        look = cortex.look
        # Without a fovea, the rings are all that there is to search.
        rings = look.search_periphery or (look.search_fovea and not cortex.grid.fovea)
        found = [np.empty((0, 5))]
        if rings or look.search_fovea:
            sheets = self._sheets.read(cortex, rings=rings)
        for models in self.families:
            if rings if models.family.sheet.polar else look.search_fovea:
                margins, ranks = models.apply(sheets[models.family.sheet])
                if look.verify_proposals and not rings:
                    ranks += _LENIENCY + _SIZE_PRIOR * np.log(models.size / self._smallest)
                    margins = ranks
                accepted = np.nonzero((margins > 0) & (ranks > 0))
                found.append(np.column_stack([models.family.places[accepted], ranks[accepted]]))
        boxes = np.concatenate(found)
        if len(boxes) > MAX_PROPOSALS:
            boxes = boxes[np.argpartition(-boxes[:, 4], MAX_PROPOSALS)[:MAX_PROPOSALS]]
        boxes[:, 4] = _ACCEPTED + _SCORE_RANGE * np.tanh(boxes[:, 4])
        return boxes


class FoldedFamily:
    """A family's models, each folded into one row of a matrix over its cells."""

    def __init__(self, family: Family, exemplars: Exemplars) -> None:
        from scipy.sparse import csr_matrix

        self.family, self.size = family, float(np.sqrt(family.places[0, 0, 2:].prod()))
        locations = [Location.under(box, family.retina) for box in family.boxes]
        templates, shares, biases, contrasts = [], [], [], []
        for location in locations:
            model = exemplars.model_at(location, family.retina)
            weights, bias = model.fold()
            templates.append(weights * location.weights)
            biases.append(bias + OUTSIDE * templates[-1].sum())
            shares.append(location.weights**2 / np.sum(location.weights**2))
            contrasts.append(_typical_contrast(model, location.weights))
        cells = np.concatenate([location.cells for location in locations])
        starts = np.cumsum([0] + [len(location.cells) for location in locations])
        shape = len(locations), len(family.cells)
        self._templates, self._shares = (
            csr_matrix((np.concatenate(rows), cells, starts), shape, np.float32)
            for rows in (templates, shares)
        )
        columns = np.array([biases, contrasts, [t.sum() for t in templates]], np.float32)
        self._bias, self._contrast, self._template_sum = columns[..., None]

    def apply(self, sheet: Floats) -> tuple[Floats, Floats]:
        """Margins and ranks (models, shifts).

        The margin is LRIM's object output less its other one. It grows with contrast, so the rank
        is the margin that the same pattern would have at the exemplars' brightness and contrast.
        Cells outside the frame count as the mean of the location's other cells.
        """
        values = sheet.take(self.family.cells, axis=0, mode="clip")
        both = values.reshape(len(values), -1)
        weighted, averaged = self._templates @ both, self._shares @ both
        visible = np.maximum(averaged[:, 1::2], 1e-6)
        mean = averaged[:, ::2] / visible
        variance = self._shares @ np.square(values[..., 0]) / visible - mean**2
        pattern = weighted[:, ::2] - mean * weighted[:, 1::2]
        margins = pattern + mean * self._template_sum + self._bias
        ranks = pattern * self._contrast / np.sqrt(np.abs(variance) + _NOISE**2) + self._bias
        hidden = visible <= _LEAST_VISIBLE
        margins[hidden] = ranks[hidden] = -np.inf
        return margins, ranks


def _typical_contrast(model: LocationModel, weights: Floats) -> float:
    """The weighted deviation of grey levels within an exemplar, as this location resolves it."""
    flat = weights / np.linalg.norm(weights)
    kept = model.eigenvalues[: len(model.eigenvectors)]
    energy = model.mean @ model.mean + model.eigenvalues.sum()
    brightness = (model.mean @ flat) ** 2 + kept @ (model.eigenvectors @ flat) ** 2
    return float(np.sqrt(max(energy - brightness, 0) / (weights @ weights)))
