"""How supervectors are weighed before they are compared.

First comes a metric for each state: what its textures share counts once, and steady states count
more. Then within-person covariance normalisation shrinks the ways in which one person's images
differ. Shifts are (images, super-states, states, values), and a metric is one matrix for each
state, (super-states, states, values, values).
"""

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.core.indices import runs_of
from hmmface_cli.features.subspaces import principal_components
from hmmface_cli.features.vectors import unit_length
from hmmface_cli.preprocessing.lighting import blurred

NEIGHBOURHOOD = 1.0
"""The width of the Gaussian that pools estimates, in states."""

RIDGE = 0.1
"""Added to each variance, as a share of their mean."""

_ROUNDING = 1e-12


def whitening(shifts: Floats, people: int) -> Floats:
    """With many people, the inverse square root of each state's scatter, times a constant."""
    by_state = np.moveaxis(shifts, 0, -2)
    variances, axes = np.linalg.eigh(_pooled(by_state.mT @ by_state))
    scales = _relative(variances) ** (-trust(people) / 2)
    metric: Floats = (axes * scales[..., None, :]) @ axes.mT
    return metric


def steadiness(shifts: Floats, labels: Integers) -> Floats:
    """(super-states, states): how little of a state's scatter lies within people, about 1.

    It is low where a wall, a moving mouth or a shadow is, and 1 unless people have several images.
    """
    people = int(np.count_nonzero(np.bincount(labels) > 1))
    within, total = (
        _pooled(np.einsum("iabv,iabv->ab", part, part))
        for part in (deviations(shifts, labels), shifts)
    )
    return _relative(within / (total + _ROUNDING)) ** -trust(people)


def transformed(shifts: Floats, metric: Floats) -> Floats:
    result = np.empty_like(shifts)
    np.matmul(np.moveaxis(shifts, 0, -2), metric, out=np.moveaxis(result, 0, -2))
    return result


def trust(people: int) -> float:
    """From 0 to 1. A metric learnt from a very few people whitens away their own features."""
    return max(people - 1, 0) / (people + 2)


def _pooled(estimates: Floats) -> Floats:
    """(super-states, states, ...), each averaged with its neighbours."""
    nearby = blurred(np.moveaxis(estimates, (0, 1), (-2, -1)), NEIGHBOURHOOD)
    return np.moveaxis(nearby, (-2, -1), (0, 1))


def _relative(variances: Floats) -> Floats:
    """As shares of their mean, and never near 0."""
    shares: Floats = (variances + _ROUNDING) / (variances.mean() + _ROUNDING)
    return (shares + RIDGE) / (1 + RIDGE)


def person_means(vectors: Floats, labels: Integers) -> Floats:
    """(people, values), for labels that count from 0 in order."""
    return np.array([vectors[run].mean(axis=0) for run in runs_of(labels)])


def deviations(vectors: Floats, labels: Integers) -> Floats:
    """From each person's mean, for the people who have several images."""
    repeated = np.bincount(labels)[labels] > 1
    differences: Floats = (vectors - person_means(vectors, labels)[labels])[repeated]
    return differences


def nuisance_axes(vectors: Floats, labels: Integers, *, most: int, ridge: float) -> Floats:
    """(axes, values) for `suppressed`, which then whitens by the scatter plus `ridge`."""
    within = deviations(vectors, labels)
    if not (most and len(within)):
        return np.empty((0, vectors.shape[1]), np.float32)
    principal = principal_components(within, most)
    removed = 1 - np.sqrt(ridge / (ridge + principal.lengths**2))
    return principal.subspace(np.diag(np.sqrt(removed))).axes


def suppressed(vectors: Floats, axes: Floats) -> Floats:
    """What remains of (vectors, values), at unit length."""
    return unit_length(vectors - (vectors @ axes.T) @ axes)
