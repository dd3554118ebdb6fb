"""What many people teach about comparing two faces: which differences count, and for how much."""

from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, stored
from hmmface_cli.features.subspaces import Subspace
from hmmface_cli.recognizers.adapted.metric import deviations, person_means

WITHIN_SHARE = 0.1
"""Of the scatter within people, taken to lie between them too: few people span few directions."""


def leading_components(vectors: Floats, count: int) -> Subspace:
    """Return about the first principal components of (vectors, values), by subspace iteration."""
    mean = vectors.mean(axis=0)
    centred = vectors - mean
    shape = vectors.shape[1], min(count * 3 // 2, vectors.shape[1])
    basis = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(2):
        basis = np.linalg.qr(centred.T @ (centred @ basis)).Q
    coordinates = centred @ basis
    directions = np.linalg.eigh(coordinates.T @ coordinates).eigenvectors[:, -count:]
    return Subspace(mean, directions.T @ basis.T)


def discriminant_space(
    vectors: Floats, labels: Integers, dimensions: int, ridge: float
) -> Subspace:
    """Return the axes of probabilistic LDA, scaled up by how well they tell people apart.

    In them, one person's faces scatter alike in every direction. `labels` count from 0 in order.
    """
    means, spread = person_means(vectors, labels), deviations(vectors, labels)
    mean = means.mean(axis=0)
    within = (spread.T @ spread).astype(float) / max(len(vectors) - len(means), 1)
    between = ((means - mean).T @ (means - mean)).astype(float) / len(means)
    typical = within.diagonal().mean() or between.diagonal().mean() or 1
    within[np.diag_indices_from(within)] += ridge * typical
    whitening = np.linalg.inv(np.linalg.cholesky(within))
    ratios, axes = np.linalg.eigh(whitening @ between @ whitening.T)
    ratios, axes = ratios[-dimensions:] + WITHIN_SHARE, axes[:, -dimensions:]
    scaled = (axes * (ratios / (1 + ratios)) ** 0.75).T @ whitening
    return Subspace(mean, scaled.astype(np.float32))


@stored("wild-embeddings")
class Embeddings(NamedTuple):
    """Faces or people, ready to be compared."""

    vectors: Floats
    """(faces, dimensions), of unit length."""
    crowding: Floats
    """(faces,): the mean cosine with the nearest people of the background."""

    @staticmethod
    def among(vectors: Floats, cohort: Floats, neighbours: int) -> "Embeddings":
        """The nearest of all is passed over, since it may be the same person."""
        nearest = np.sort(vectors @ cohort.T)[:, -neighbours - 1 : -1]
        return Embeddings(vectors, nearest.sum(axis=1) / max(neighbours, 1))

    def scores(self, others: "Embeddings") -> Floats:
        """Return (faces, others): cosines, lowered for faces that resemble many people."""
        return self.vectors @ others.vectors.T - (self.crowding[:, None] + others.crowding) / 2
