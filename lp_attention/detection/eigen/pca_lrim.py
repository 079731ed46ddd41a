"""One location's model: PCA, then linear regression of an indicator matrix (LRIM).

Sections 3 and 4 of Traver et al. Both steps need only the mean and covariance of each set of
images, and mapping an image to a location is linear. So moments are mapped in place of images.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Floats, Mask

_RIDGE = 1e-11


class Moments(NamedTuple):
    """A set of vectors: its size, its mean (p,), and a factor (r, p) of its covariance FᵀF."""

    size: float
    mean: Floats
    factor: Floats

    @classmethod
    def of(cls, samples: Floats, rank: int | None = None) -> Moments:
        """The moments of rows. With `rank`, only that many principal directions are kept."""
        mean = samples.mean(axis=0, dtype=float)
        factor = (samples - mean) / np.sqrt(len(samples))
        if rank is not None:
            variances, directions = principal_components(factor)
            factor = directions[:rank] * np.sqrt(variances[:rank, None])
        return cls(len(samples), mean, factor)

    def mapped(self, matrix: Floats) -> Moments:
        """The moments of `matrix @ x`. The matrix may be sparse."""
        return Moments(self.size, matrix @ self.mean, (matrix @ self.factor.T).T)


class LocationModel(NamedTuple):
    """Eigenvectors (k, m) around a mean (m,), and LRIM's coefficients B (k + 1, 2).

    `eigenvalues` has those beyond the cut too. B's first column is the object class.
    """

    mean: Floats
    eigenvectors: Floats
    eigenvalues: Floats
    coefficients: Floats

    @classmethod
    def fit(
        cls, training: Moments, objects: Moments, others: Moments, variance_share: float
    ) -> LocationModel:
        """PCA of `training`, cut at θ_λ = `variance_share`, then LRIM between the two classes."""
        eigenvalues, eigenvectors = principal_components(training.factor)
        kept = eigenvectors[: eigenvectors_needed(eigenvalues, variance_share)]
        classes = [
            Moments(c.size, kept @ (c.mean - training.mean), c.factor @ kept.T)
            for c in (objects, others)
        ]
        return cls(training.mean, kept, eigenvalues, lrim(classes))

    def outputs(self, features: Floats) -> Floats:
        """The fitted outputs [1 x]·B (N, 2) of feature vectors (N, m), with x their projections."""
        projections = (features - self.mean) @ self.eigenvectors.T
        return self.coefficients[0] + projections @ self.coefficients[1:]

    def accepts(self, features: Floats) -> Mask:
        """Where the object's output is the larger. There is no threshold to set."""
        return self.outputs(features).argmax(axis=1) == 0

    def fold(self) -> tuple[Floats, float]:
        """Weights w and bias b such that w·features + b is the difference of the two outputs."""
        difference = self.coefficients[:, 0] - self.coefficients[:, 1]
        weights = difference[1:] @ self.eigenvectors
        return weights, float(difference[0] - weights @ self.mean)


def principal_components(factor: Floats) -> tuple[Floats, Floats]:
    """The positive eigenvalues of FᵀF, largest first, and its unit eigenvectors as rows."""
    wide = factor.shape[0] < factor.shape[1]
    values, vectors = np.linalg.eigh(factor @ factor.T if wide else factor.T @ factor)
    positive = np.flatnonzero(values > max(1e-12 * values[-1], 0))[::-1]
    values, vectors = values[positive], vectors.T[positive]
    return values, (vectors / np.sqrt(values)[:, None]) @ factor if wide else vectors


def explained_variance(eigenvalues: Floats) -> Floats:
    """V(k)/V(n) for k = 1 … n."""
    return np.cumsum(eigenvalues) / eigenvalues.sum()


def eigenvectors_needed(eigenvalues: Floats, variance_share: float) -> int:
    """The smallest k with V(k)/V(n) ≥ θ_λ."""
    short = int(np.count_nonzero(explained_variance(eigenvalues) < variance_share))
    return min(short + 1, len(eigenvalues))


def lrim(classes: list[Moments]) -> Floats:
    """B = (XᵀX)⁻¹XᵀY, where X has a leading column of ones and Y marks each row's class."""
    means = np.array([np.append(1.0, c.mean) for c in classes])
    xty = means.T * [c.size for c in classes]
    xtx = xty @ means
    xtx[1:, 1:] += sum(c.size * c.factor.T @ c.factor for c in classes)
    # XᵀX is singular with fewer exemplars than features. On a unit diagonal, a vanishing ridge
    # then picks the shortest solution, and changes nothing otherwise.
    scale = np.sqrt(np.maximum(np.diag(xtx), _RIDGE * xtx.max()))[:, None]
    balanced = xtx / (scale * scale.T) + _RIDGE * np.eye(len(xtx))
    return np.linalg.solve(balanced, xty / scale) / scale
