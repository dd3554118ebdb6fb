"""Within-person covariance normalisation: shrink the ways in which one person's images differ."""

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.core.indices import runs_of
from hmmface_cli.features.subspaces import principal_components
from hmmface_cli.features.vectors import unit_length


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
