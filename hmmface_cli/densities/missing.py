"""Gaussian mixtures of points in which some values are missing (NaN), and marginalised out."""

from collections.abc import Iterator

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats, Integers
from hmmface_cli.densities.mixtures import Mixtures, upper_triangle


def log_density(mixtures: Mixtures, points: Floats) -> Floats:
    """Return the log-density of the values that are present: (points, ...)."""
    densities: Floats = np.logaddexp.reduce(_log_components(mixtures, points), axis=-1)
    return densities


def expected_sums(mixtures: Mixtures, points: Floats, weights: Floats) -> Floats:
    """Return (..., components, terms) sums of monomials, with expected values in the gaps.

    weights: (points, ...), what each point counts for in each mixture.
    """
    parts = _log_components(mixtures, points)
    shares = weights[..., None] * np.exp(parts - np.logaddexp.reduce(parts, -1, keepdims=True))
    shares, (means, covariances) = shares.reshape(len(points), -1), _components(mixtures)
    if not mixtures.full:
        values, gaps = np.nan_to_num(points), shares.T @ np.isnan(points)
        firsts = shares.T @ values + gaps * means
        seconds = shares.T @ values**2 + gaps * (means**2 + covariances)
        sums = np.column_stack([shares.sum(axis=0), firsts, seconds])
        return sums.reshape(*mixtures.weights.shape, -1)

    count, dimensions = means.shape
    moments = np.zeros((count, 1 + dimensions, 1 + dimensions))
    for chosen, present in _patterns(points):
        # Given the rest, a point is an affine function of it, plus noise in the gaps alone.
        cross = covariances[:, present]
        slopes = np.linalg.solve(cross[:, :, present], cross).mT
        affine = np.zeros((count, 1 + dimensions, 1 + present.sum()))
        affine[:, 0, 0], affine[:, 1:, 1:] = 1, slopes
        affine[:, 1:, 0] = means - np.einsum("kij,kj->ki", slopes, means[:, present])
        given = np.column_stack([np.ones(len(chosen)), points[chosen][:, present]])
        products = np.stack([(given.T * share) @ given for share in shares[chosen].T])
        moments += affine @ products @ affine.mT
        moments[:, 1:, 1:] += products[:, :1, :1] * (covariances - slopes @ cross)
    return upper_triangle(moments).reshape(*mixtures.weights.shape, -1)


def _log_components(mixtures: Mixtures, points: Floats) -> Floats:
    """Return (points, ..., components) weighted log-densities."""
    means, covariances = _components(mixtures)
    if mixtures.full:
        densities = np.zeros((len(points), len(means)))
        for chosen, present in _patterns(points):
            if present.any():
                marginal = means[:, None, present], covariances[:, None, present][..., present]
                gaussians = Mixtures(np.ones((len(means), 1)), *marginal)
                densities[chosen] = gaussians.log_density(points[chosen][:, present])
    else:
        values, constants = np.nan_to_num(points), np.log(2 * np.pi * covariances)
        densities = values @ (means / covariances).T - values**2 @ (0.5 / covariances).T
        densities -= ~np.isnan(points) @ (constants + means**2 / covariances).T / 2
    with np.errstate(divide="ignore"):
        return densities.reshape(len(points), *mixtures.weights.shape) + np.log(mixtures.weights)


def _components(mixtures: Mixtures) -> tuple[Floats, Floats]:
    """Return the means and covariances with all components along one axis."""
    weights, means, covariances = mixtures
    shape = covariances.shape[weights.ndim :]
    return means.reshape(weights.size, -1), covariances.reshape(weights.size, *shape)


def _patterns(points: Floats) -> Iterator[tuple[Integers, Booleans]]:
    """Yield the points that have the same dimensions present, and those dimensions."""
    present = ~np.isnan(points)
    order = np.lexsort(present.T)
    changes = np.flatnonzero((present[order[1:]] != present[order[:-1]]).any(axis=1))
    for chosen in np.split(order, changes + 1):
        yield chosen, present[chosen[0]]
