"""Robust contrast-invariant eigendetection, after Chennubhotla, Jepson and Midgley.

Patches T are rows of N grey levels, and every function takes a batch of them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lp_attention.core.arrays import Floats, Mask
from lp_attention.core.errors import InputError
from lp_attention.detection.eigen.pca_lrim import principal_components

SIGMA_MIN = 2.0
"""σ_min: the left-over deviation, in grey levels, that pixel noise alone gives."""
OUTLIER_GUESS = 0.1
"""The π₀ that the EM step starts from."""
_GREY_LEVELS = 256
_OUTLIER_COST = 4.0  # An outlier counts in S_oos as a pixel that is two deviations off.
_LOW_MEAN = 0.25  # Training patches with m under this share of the median are trimmed,
_LARGE_LEFT_OVER = 2.5  # and those with √L over this multiple of s(m).


class ContrastModel(NamedTuple):
    """Section 3: the unit mean image M, and the slope `a` of √L against m."""

    mean_image: Floats
    slope: float

    @classmethod
    def fit(cls, patches: Floats) -> ContrastModel:
        """Find M, then the least-squares line through the origin."""
        mean = patches.mean(axis=0, dtype=float)
        mean -= mean.mean()
        if np.abs(mean).max() < 1e-3:
            raise InputError("The examples have no pattern in common: their mean image is flat.")
        mean /= np.linalg.norm(mean)
        m, left_over = cls(mean, 0.0).decompose(patches)
        return cls(mean, float(np.sqrt(left_over) @ m / (m @ m)))

    def decompose(self, patches: Floats) -> tuple[Floats, Floats]:
        """The mean coefficient m, and the left-over variance L."""
        m = patches @ self.mean_image
        return m, np.mean(self.left_over(patches, m) ** 2, axis=1)

    def left_over(self, patches: Floats, m: Floats) -> Floats:
        """T − dD − mM."""
        return patches - patches.mean(axis=1, keepdims=True) - m[:, None] * self.mean_image

    def scale(self, m: Floats) -> Floats:
        """s(m) = √(σ_min² + a²m²)."""
        return np.sqrt(SIGMA_MIN**2 + (self.slope * m) ** 2)

    def typical(self, patches: Floats) -> Mask:
        """The patches that trimming keeps."""
        m, left_over = self.decompose(patches)
        low = _LOW_MEAN * max(float(np.median(m)), 0)
        return (m > low) & (np.sqrt(left_over) < _LARGE_LEFT_OVER * self.scale(m))


class Fit(NamedTuple):
    """Patches expanded as T = dD + mM + s(m)·(Σ c_j B_j + e)."""

    expansion: Floats
    """d, m and s(m)·c_j in grey levels, (patches, n + 2)."""
    residual: Floats
    """s(m)·e in grey levels, (patches, N)."""
    scale: Floats
    """s(m)."""
    s_wis: Floats
    s_oos: Floats

    @property
    def m(self) -> Floats:
        """The coefficient of the mean image."""
        return self.expansion[:, 1]

    @property
    def ratio(self) -> Floats:
        """s(m)·√S_oos / m, which contrast does not change. Infinite where m is not positive."""
        spread = self.scale * np.sqrt(self.s_oos)
        return np.where(self.m > 0, spread / np.maximum(self.m, 1e-9), np.inf)

    def accepts(self, threshold: float, m_min: float) -> Mask:
        """Section 5: enough of the mean image, and below a line through the origin."""
        return (self.m > m_min) & (self.ratio < threshold)


class RobustFit(NamedTuple):
    """The weighted refit, and each pixel's inlier ownership τ (patches, N)."""

    fit: Fit
    ownership: Floats

    @property
    def outlier_share(self) -> Floats:
        """π₀ = 1 − mean(τ)."""
        return 1 - self.ownership.mean(axis=1)


@dataclass(frozen=True)
class Eigenspace:
    """Section 4: n bases B_j (n, N), their deviations σ_j, and the residual variance V_n (N,)."""

    contrast: ContrastModel
    bases: Floats
    deviations: Floats
    residual_variance: Floats

    @classmethod
    def train(cls, patches: Floats, n: int) -> Eigenspace:
        """Model the contrast, trim, rescale, and keep up to `n` principal components."""
        contrast = ContrastModel.fit(patches)
        kept = patches[contrast.typical(patches)]
        if len(kept) < 2:
            raise InputError("The examples have no pattern in common: too few resemble their mean.")
        m = kept @ contrast.mean_image
        rescaled = contrast.left_over(kept, m) / contrast.scale(m)[:, None]
        variances, bases = principal_components(rescaled / math.sqrt(len(kept)))
        residual_variance = np.maximum(variances[n:] @ bases[n:] ** 2, 1e-4)
        return cls(contrast, bases[:n], np.sqrt(variances[:n]), residual_variance)

    def compact(self) -> Eigenspace:
        """The same in single precision, as model files hold it."""
        mean, *arrays = (
            array.astype(np.float32)
            for array in (
                self.contrast.mean_image,
                self.bases,
                self.deviations,
                self.residual_variance,
            )
        )
        return Eigenspace(ContrastModel(mean, self.contrast.slope), *arrays)

    @cached_property
    def images(self) -> Floats:
        """D, M and the bases, which are orthonormal: (n + 2, N)."""
        mean = self.contrast.mean_image
        constant = np.full_like(mean, 1 / math.sqrt(len(mean)))
        return np.vstack([constant, mean, self.bases])

    def fit(self, patches: Floats) -> Fit:
        """The least-squares expansion and its statistics."""
        return self._statistics(patches, patches @ self.images.T, None)

    def robust_fit(self, patches: Floats, *, coarse_start: bool = False) -> RobustFit:
        """Section 6: one EM step on the outlier mixture, then least squares weighted by τ.

        The bases can absorb a solid cover before the mixture sees it. With `coarse_start`, which
        is not in the paper, a step on the residual of D and M alone comes first.
        """
        fit = self.fit(patches)
        if coarse_start:
            left_over = self.contrast.left_over(patches, fit.m)
            fit = self._refit(patches, fit, ownership(left_over, fit.scale, self._total_variance))
        inliers = ownership(fit.residual, fit.scale, self.residual_variance)
        return RobustFit(self._refit(patches, fit, inliers), inliers)

    @cached_property
    def _total_variance(self) -> Floats:
        """V_0."""
        return self.residual_variance + self.deviations**2 @ self.bases**2

    @cached_property
    def _ridge(self) -> Floats:
        return 1e-3 * np.eye(len(self.images), dtype=self.images.dtype)

    def _refit(self, patches: Floats, fit: Fit, inliers: Floats) -> Fit:
        """Outliers bend d and m as well, so those are refitted with the coefficients."""
        weighted = inliers[:, None] * self.images
        # Solving for the change keeps the old fit where no pixel is an inlier.
        gram, pull = weighted @ self.images.T + self._ridge, weighted @ fit.residual[..., None]
        expansion = fit.expansion + np.linalg.solve(gram, pull)[..., 0]
        return self._statistics(patches, expansion, inliers)

    def _statistics(self, patches: Floats, expansion: Floats, inliers: Floats | None) -> Fit:
        residual = patches - expansion @ self.images
        scale = self.contrast.scale(expansion[:, 1])
        squares = residual * residual if inliers is None else residual * residual * inliers
        s_oos = squares @ (1 / self.residual_variance) / (residual.shape[1] * scale**2)
        if inliers is not None:
            # If outliers cost nothing, any patch passes by disowning what does not fit.
            s_oos += _OUTLIER_COST * (1 - inliers.mean(axis=1))
        s_wis = expansion[:, 2:] ** 2 @ self.deviations**-2 / scale**2
        return Fit(expansion, residual, scale, s_wis, s_oos)


def ownership(residual: Floats, scale: Floats, variance: Floats) -> Floats:
    """τ under the mixture (1 − π₀)·N(0, 1) + π₀·U, after one update of π₀ from its guess."""
    squares = (residual / scale[:, None]) ** 2 / variance
    normal = np.exp(-0.5 * np.minimum(squares, 100)) / math.sqrt(2 * math.pi)
    uniform = scale[:, None] * (float(np.sqrt(variance).mean()) / _GREY_LEVELS)

    def expected(outlier_share: Floats | float) -> Floats:
        inlier = (1 - outlier_share) * normal
        return inlier / (inlier + (outlier_share * uniform + 1e-30))

    return expected(1 - expected(OUTLIER_GUESS).mean(axis=1, keepdims=True))
