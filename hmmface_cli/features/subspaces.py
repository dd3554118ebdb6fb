"""Linear subspaces of vectors, found without a large matrix of values × values."""

from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, stored
from hmmface_cli.core.indices import bounds_of

NEGLIGIBLE = 1e-9
"""A variance this far below the largest is rounding."""


@stored("subspace")
class Subspace(NamedTuple):
    """One subspace, or a stack of them with a mean of (subspaces, 1, values)."""

    mean: Floats
    """(values,)"""
    axes: Floats
    """(components, values)"""

    def project(self, vectors: Floats) -> Floats:
        """(vectors, values) to (vectors, components)."""
        return (vectors - self.mean) @ self.axes.mT

    def reconstruct(self, coordinates: Floats) -> Floats:
        """(vectors, components) to (vectors, values)."""
        return coordinates @ self.axes + self.mean


class Principal(NamedTuple):
    """Principal components, strongest first, as mixtures of the vectors themselves."""

    mean: Floats
    centred: Floats
    """(vectors, values)"""
    directions: Floats
    """(vectors, components), with orthonormal columns: the left singular vectors of `centred`."""
    lengths: Floats
    """(components,): its singular values."""

    @property
    def coordinates(self) -> Floats:
        """(vectors, components): where the vectors lie."""
        return self.directions * self.lengths

    def subspace(self, combinations: Floats | None = None) -> Subspace:
        """The subspace of the components, or of (components, axes) combinations of them."""
        mixtures = self.directions / self.lengths
        if combinations is not None:
            mixtures = mixtures @ combinations
        return Subspace(self.mean, mixtures.T.astype(np.float32) @ self.centred)


def principal_components(vectors: Floats, most: int | None = None) -> Principal:
    """The components of float32 (vectors, values), from the inner products of its shorter side."""
    mean = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = vectors - mean
    exact = centred - centred.mean(axis=0, dtype=np.float64)
    few_vectors = len(exact) <= exact.shape[1]
    energies, bases = np.linalg.eigh(exact @ exact.T if few_vectors else exact.T @ exact)
    kept = np.flatnonzero(energies > NEGLIGIBLE * energies[-1])[::-1][:most]
    lengths = np.sqrt(energies[kept])
    directions = bases[:, kept] if few_vectors else exact @ (bases[:, kept] / lengths)
    return Principal(mean, centred, directions, lengths)


def discriminants(coordinates: Floats, labels: Integers) -> Floats:
    """Fisher's directions, best first and of unit length, as (components, directions).

    `coordinates` are centred (vectors, components), and `labels` count from 0 in order.
    """
    counts = np.bincount(labels)
    means = np.add.reduceat(coordinates, bounds_of(counts)[:-1]) / counts[:, None]
    deviations = coordinates - means[labels]
    within = deviations.T @ deviations
    # With nothing to tell how a person varies, this leaves the principal components.
    within[np.diag_indices_from(within)] += NEGLIGIBLE * np.square(coordinates[:, 0]).sum()
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    between = (means * np.sqrt(counts)[:, None]) @ whitening
    directions = whitening @ np.linalg.svd(between, full_matrices=False).Vh[: len(counts) - 1].T
    unit: Floats = directions / np.linalg.norm(directions, axis=0)
    return unit
