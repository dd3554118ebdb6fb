"""Gaussian mixtures, any number at once.

A Gaussian's log-density is a polynomial of second degree. So with each point expanded into its
monomials (1, x, x²), every density is one matrix product, and the sums of those same monomials
are all that re-estimation needs. Diagonal and full covariances differ only in the monomials.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from hmmface_cli.core.arrays import Floats, Integers, stored
from hmmface_cli.kernels.jit import aligned
from hmmface_cli.kernels.mixtures import expand, log_densities

_LOG_ZERO = -1e30  # A matrix product may turn −∞ into NaN.


@stored("mixtures")
class Mixtures(NamedTuple):
    """Mixtures along any leading axes. A single Gaussian is a mixture of one component."""

    weights: Floats
    """(..., components)"""
    means: Floats
    """(..., components, dimensions)"""
    covariances: Floats
    """(..., components, dimensions), or (..., components, dimensions, dimensions) if full."""

    @property
    def full(self) -> bool:
        return self.covariances.ndim > self.means.ndim

    @property
    def variances(self) -> Floats:
        return np.diagonal(self.covariances, 0, -2, -1) if self.full else self.covariances

    def log_density(self, points: Floats) -> Floats:
        """(points, dimensions) to (points, ...), in the points' precision."""
        polynomials = Polynomials.of(self.coefficients(), points.dtype)
        return polynomials.log_density(monomials(points, full=self.full))

    def coefficients(self) -> Floats:
        """(..., components, terms): each component's weighted log-density as a polynomial."""
        dimensions = self.means.shape[-1]
        if self.full:
            precisions = np.linalg.inv(self.covariances)
            linear = np.einsum("...ij,...j->...i", precisions, self.means)
            quadratic = upper_triangle(precisions * (np.eye(dimensions) / 2 - 1))
            log_determinant = np.linalg.slogdet(self.covariances)[1]
        else:
            linear = self.means / self.covariances
            quadratic = -0.5 / self.covariances
            log_determinant = np.add.reduce(np.log(self.covariances), -1)
        distance = np.vecdot(linear, self.means)
        constant = -0.5 * (dimensions * math.log(2 * math.pi) + log_determinant + distance)
        if self.weights.shape[-1] > 1:
            unused = np.full(self.weights.shape, _LOG_ZERO)
            constant += np.log(self.weights, out=unused, where=self.weights > 0)
        return np.concatenate([constant[..., None], linear, quadratic], axis=-1)

    def expected_monomials(self) -> Floats:
        """(..., components, terms): the mean monomials of points drawn from each component."""
        expected = monomials(self.means, full=self.full)
        spread = upper_triangle(self.covariances) if self.full else self.covariances
        expected[..., 1 + self.means.shape[-1] :] += spread
        return expected

    def check(self) -> None:
        """Raise `ValueError` unless the shapes agree and every component is a Gaussian."""
        weights, means, covariances = self
        shapes = means.shape, (*means.shape, *means.shape[-1:])
        agree = means.shape[:-1] == weights.shape and covariances.shape in shapes
        if not (agree and weights.ndim and means.size):
            raise ValueError("the shapes of weights, means and covariances do not agree")
        finite = all(part.dtype.kind == "f" and np.isfinite(part).all() for part in self)
        if not finite or (np.linalg.eigvalsh(covariances) if self.full else covariances).min() <= 0:
            raise ValueError("means must be finite and covariances positive definite")


class Polynomials(NamedTuple):
    """Mixtures laid out for matrix products."""

    matrices: Floats
    """(components, terms, mixtures)"""
    shape: tuple[int, ...]

    @staticmethod
    def of(coefficients: Floats, dtype: DTypeLike) -> "Polynomials":
        by_component = coefficients.reshape(-1, *coefficients.shape[-2:]).transpose(1, 2, 0)
        matrices = aligned(*by_component.shape, dtype=np.result_type(dtype, np.float32))
        matrices[:] = by_component
        return Polynomials(matrices, coefficients.shape[:-2])

    @staticmethod
    def each_of(coefficients: Floats, dtype: DTypeLike) -> list["Polynomials"]:
        """One for each group in (groups, mixtures, components, terms)."""
        groups = np.ascontiguousarray(coefficients.transpose(0, 2, 3, 1), dtype)
        return [Polynomials(matrices, coefficients.shape[1:2]) for matrices in groups]

    def log_density(
        self, terms: Floats, out: Floats | None = None, needed: Integers | None = None
    ) -> Floats:
        """Monomials, (points, terms), to (points, ...). See `log_densities` for `needed`."""
        out = np.empty((len(terms), self.matrices.shape[2]), terms.dtype) if out is None else out
        log_densities(terms, self.matrices, out, needed)
        return out.reshape(len(terms), *self.shape)


def monomials(points: Floats, *, full: bool) -> Floats:
    """(..., dimensions) to (..., terms): 1, each x, then each x² or each product of two."""
    flat = points.reshape(-1, points.shape[-1])
    return expand(flat, full=full).reshape(*points.shape[:-1], -1)


def upper_triangle(matrices: Floats) -> Floats:
    rows, columns = triangle_indices(matrices.shape[-1])
    return matrices[..., rows, columns]


triangle_indices = cache(np.triu_indices)
