"""How two views of the same things are related. Each view is (pairs, values)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmface_cli.arrays import Floats
from hmmface_cli.features.subspaces import Principal, Subspace, principal_components


class Canonical(NamedTuple):
    first: Subspace
    second: Subspace
    correlations: Floats


def canonical_correlation(
    first: Floats, second: Floats, *, regularization: float, components: int
) -> Canonical:
    """The directions in which two views agree best, each with unit regularised scatter."""
    one, other = principal_components(first), principal_components(second)
    scales, other_scales = _whitening(one, regularization), _whitening(other, regularization)
    agreement = (one.coordinates * scales).T @ (other.coordinates * other_scales)
    left, correlations, right = np.linalg.svd(agreement, full_matrices=False)
    return Canonical(
        one.subspace(scales[:, None] * left[:, :components]),
        other.subspace(other_scales[:, None] * right[:components].T),
        correlations[:components],
    )


def eigentransformation(
    source: Floats, target: Floats, *, regularization: float, components: int
) -> tuple[Subspace, Subspace]:
    """Tang and Wang's map, as a subspace to project on and another to reconstruct from.

    A new source is approximated by a mixture of the known sources, and the same mixture of
    their targets is its synthesis. Regularisation fades the weak components out.
    """
    principal = principal_components(source, components)
    mixtures = principal.coordinates * _whitening(principal, regularization) ** 2
    mean = target.mean(axis=0)
    return principal.subspace(), Subspace(mean, mixtures.T.astype(np.float32) @ (target - mean))


def stacked(subspaces: Sequence[Subspace]) -> Subspace:
    """One subspace for each patch as a stack, with zeros for the axes that a patch lacks."""
    means = np.stack([subspace.mean for subspace in subspaces])[:, None]
    most = max(1, *(len(subspace.axes) for subspace in subspaces))
    axes = np.zeros((len(subspaces), most, means.shape[-1]), np.float32)
    for padded, subspace in zip(axes, subspaces, strict=True):
        padded[: len(subspace.axes)] = subspace.axes
    return Subspace(means, axes)


def _whitening(principal: Principal, regularization: float) -> Floats:
    energies = principal.lengths**2
    scales: Floats = 1 / np.sqrt(energies + regularization * energies.sum())
    return scales
