"""Estimate Gaussian mixtures from sums of monomials, or straight from points."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Floats, Integers, map_trees
from hmmface_cli.densities.kmeans import kmeans, nearest
from hmmface_cli.densities.mixtures import Mixtures, monomials, triangle_indices
from hmmface_cli.kernels.mixtures import accumulate

LEAST_COUNT = 1e-6
"""A component with a smaller count than this is left as it was."""


def estimate(
    sums: Floats,
    previous: Mixtures,
    *,
    floor: Floats | float,
    tied: tuple[int, ...] = (),
    fixed: Collection[str] = (),
) -> Mixtures:
    """The likeliest mixtures for some sums of monomials, (..., components, terms).

    No variance, in any direction, falls below `floor`, a number or one for each dimension.
    Components share one covariance along the `tied` axes of the weights, counted from 0.
    The `fixed` fields stay as they were.
    """
    dimensions, full = previous.means.shape[-1], previous.full
    counts = sums[..., 0]
    averages = sums / np.maximum(sums[..., :1], LEAST_COUNT)
    means, squares = averages[..., 1 : 1 + dimensions], averages[..., 1 + dimensions :]
    covariances = (_symmetric(squares, dimensions) if full else squares) - _square(means, full)
    if "means" in fixed:  # The spread is then about the old means.
        covariances += _square(means - previous.means, full)
    seen = counts > LEAST_COUNT
    has_spread: Any = seen
    if tied:
        sizes = _along(np.where(seen, counts, 0), covariances)
        pooled = np.maximum(sizes.sum(tied, keepdims=True), LEAST_COUNT)
        shared = (sizes * covariances).sum(tied, keepdims=True) / pooled
        covariances = np.broadcast_to(shared, covariances.shape)
        has_spread = seen.any(tied, keepdims=True)
    total = np.add.reduce(counts, -1, keepdims=True)
    weights = counts / np.maximum(total, LEAST_COUNT)
    estimated = Mixtures(weights, means.copy(), _floored(covariances, floor, full=full))
    if np.count_nonzero(seen) < seen.size:
        estimated = Mixtures(
            np.where(total > LEAST_COUNT, weights, previous.weights),
            np.where(seen[..., None], means, previous.means),
            np.where(_along(has_spread, covariances), estimated.covariances, previous.covariances),
        )
    kept = {field: getattr(previous, field) for field in fixed if field in Mixtures._fields}
    return estimated._replace(**kept) if kept else estimated


def standard(shape: tuple[int, ...], dimensions: int, *, full: bool) -> Mixtures:
    """Standard normal components, with weights of `shape`: (..., components)."""
    covariance = np.eye(dimensions) if full else np.ones(dimensions)
    return Mixtures(
        np.full(shape, 1 / shape[-1]),
        np.zeros((*shape, dimensions)),
        np.tile(covariance, (*shape, *[1] * covariance.ndim)),
    )


def split(gaussians: Mixtures, components: int) -> Mixtures:
    """Spread each one-component mixture into several, on a circle in its two widest dimensions."""
    if components == 1:
        return gaussians
    axis, variances = gaussians.weights.ndim - 1, gaussians.variances
    copies = map_trees(lambda array: np.repeat(array, components, axis), gaussians)
    ranks = (-variances).argsort(-1, kind="stable").argsort(-1)
    # The quarter step keeps components apart even in a single dimension.
    angles = 2 * np.pi * (np.arange(components)[:, None] + 0.25) / components
    offsets = (ranks == 0) * np.cos(angles) + (ranks == 1) * np.sin(angles)
    means = copies.means + offsets * np.sqrt(variances)
    return Mixtures(copies.weights / components, means, copies.covariances)


def fit_mixture(
    points: Floats, components: int, *, floor: float, full: bool = True, iterations: int = 5
) -> Mixtures:
    """One mixture for (points, dimensions), started by k-means."""
    terms = monomials(points, full=full)
    clusters = nearest(points, kmeans(points, components, iterations=3))
    sums = group_sums(terms, clusters, components)
    start = estimate(sums, standard((components,), points.shape[1], full=full), floor=floor)
    return refine_mixture(start, points, floor=floor, iterations=iterations)


def refine_mixture(
    mixture: Mixtures,
    points: Floats,
    *,
    floor: float,
    weights: Floats | None = None,
    iterations: int = 1,
) -> Mixtures:
    """One mixture after some steps of expectation-maximisation on weighted points."""
    terms = monomials(points, full=mixture.full)
    owners = np.zeros(len(points), np.intp)
    column = np.ones((len(points), 1)) if weights is None else weights[:, None]
    for _ in range(iterations):
        sums = accumulate(terms, mixture.coefficients()[None], owners, column)
        mixture = estimate(sums[0], mixture, floor=floor)
    return mixture


def group_sums(terms: Floats, groups: Integers, count: int) -> Floats:
    """(count, terms): the sum of the rows of `terms` in each group."""
    single = np.zeros((count, 1, terms.shape[1]))
    return accumulate(terms, single, groups, np.ones((len(terms), 1)))[:, 0]


def _floored(covariances: Floats, floor: Floats | float, *, full: bool) -> Floats:
    """The likeliest covariances that respect the floor, so that EM still never goes down."""
    if not full:
        return np.maximum(covariances, floor)
    scale = np.sqrt(floor) * np.ones(covariances.shape[-1])
    unit = np.outer(scale, scale)
    values, vectors = np.linalg.eigh(covariances / unit)
    floored: Floats = (vectors * np.maximum(values, 1)[..., None, :]) @ vectors.mT * unit
    return floored


def _square(vectors: Floats, full: bool) -> Floats:
    return vectors[..., :, None] * vectors[..., None, :] if full else vectors * vectors


def _symmetric(triangles: Floats, dimensions: int) -> Floats:
    matrices = np.empty((*triangles.shape[:-1], dimensions, dimensions))
    rows, columns = triangle_indices(dimensions)
    matrices[..., rows, columns] = matrices[..., columns, rows] = triangles
    return matrices


def _along(values: NDArray[Any], array: Floats) -> NDArray[Any]:
    """`values` with enough trailing axes to broadcast against `array`."""
    return values.reshape(values.shape + (1,) * (array.ndim - values.ndim))
