"""How two views of the same things are related, for many patches at once.

Each view is float32 (patches, pairs, values). `regularization` is added to each variance of a
patch, as a share of their sum.
"""

from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats
from hmmface_cli.features.subspaces import Subspace

UNCORRELATED = 1e-4
"""A weaker correlation is rounding, and its directions are arbitrary."""


class Canonical(NamedTuple):
    first: Subspace
    second: Subspace
    correlations: Floats
    """(patches, components), strongest first."""


def canonical_correlation(
    first: Floats, second: Floats, *, regularization: float, components: int
) -> Canonical:
    """The directions in which two views agree best, each with unit regularised scatter."""
    one, other = _whitening(first, regularization), _whitening(second, regularization)
    agreement = one.project(first).mT @ other.project(second)
    left, correlations, right = np.linalg.svd(agreement, full_matrices=False)
    real = correlations[..., None] > UNCORRELATED
    return Canonical(
        Subspace(one.mean, (left.mT * real)[:, :components] @ one.axes),
        Subspace(other.mean, (right * real)[:, :components] @ other.axes),
        correlations[:, :components],
    )


def eigentransformation(
    source: Floats, target: Floats, *, regularization: float
) -> tuple[Subspace, Subspace]:
    """Tang and Wang's map, as a subspace to project on and another to reconstruct from.

    A new source is approximated by a mixture of the known sources, and the same mixture of their
    targets is its synthesis. Weak eigenvectors are not cut off but faded out by regularisation,
    which makes the map a ridge regression, and so they need never be computed.
    """
    onto, mean = _whitening(source, regularization), target.mean(axis=1, keepdims=True)
    return onto, Subspace(mean, onto.project(source).mT @ (target - mean))


def _whitening(view: Floats, regularization: float) -> Subspace:
    """Axes along which the view's regularised scatter is the identity."""
    mean = view.mean(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
    centred, span = view - mean, None
    if view.shape[1] < view.shape[2]:  # Within the span of the pairs, no matrix is values × values.
        span, triangle = np.linalg.qr(centred.mT)
        centred = triangle.mT
    scatter = centred.mT @ centred
    total = np.linalg.trace(scatter)[:, None, None]
    scatter += np.where(total > 0, regularization * total, 1) * np.eye(scatter.shape[1])
    axes = np.linalg.inv(np.linalg.cholesky(scatter))
    return Subspace(mean, axes if span is None else axes @ span.mT)
