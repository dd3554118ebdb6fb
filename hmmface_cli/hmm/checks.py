"""Callers' sequences and parameters, checked before any kernel sees them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from hmmface_cli.core.arrays import Floats
from hmmface_cli.core.errors import InputError
from hmmface_cli.densities.mixtures import Mixtures
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import MAX_SYMBOLS

_LARGEST_VALUE = 1e100


def checked_sequences(sequences: Iterable[ArrayLike], *, vectors: bool) -> Sequences:
    """Symbols, (observations,), or float64 vectors, (observations, dimensions).

    Whole numbers in one column are symbols, unless `vectors` are expected.
    """
    try:
        data = Sequences.joining([np.asarray(sequence) for sequence in sequences])
    except (TypeError, ValueError) as error:
        raise InputError(
            "sequences: expected a list of one or more, each of (steps,) or (steps, dimensions)"
        ) from error
    values = data.observations
    if not data.lengths.all():
        raise InputError(f"sequences: number {data.lengths.argmin()} is empty")
    if values.dtype.kind not in "biuf" or values.ndim > 2 or not values.size:
        raise InputError("sequences: each step must be a number or a vector of numbers")
    if not vectors and values.dtype.kind != "f" and values.size == len(values):
        if not 0 <= values.min() <= values.max() < MAX_SYMBOLS:
            raise InputError(f"sequences: symbols must be from 0 to {MAX_SYMBOLS - 1:,}")
        return data._replace(observations=values.ravel())
    if not -_LARGEST_VALUE < float(values.min()) <= float(values.max()) < _LARGEST_VALUE:
        raise InputError("sequences: a value is NaN, infinite or beyond 1e100")
    return data._replace(observations=values.reshape(len(values), -1).astype(float, copy=False))


def checked_distributions(name: str, values: ArrayLike, axes: int) -> Floats:
    """Probabilities that sum to 1 along the last axis."""
    array = np.array(values, float)
    if array.ndim != axes or not array.size:
        raise InputError(f"{name}: expected {axes} axes, the first for models")
    if not ((array >= 0).all() and np.allclose(array.sum(axis=-1), 1)):
        raise InputError(f"{name}: expected probabilities that sum to 1 along the last axis")
    return array


def checked_mixtures(mixtures: Mixtures) -> Mixtures:
    """Mixtures with leading axes (models, states)."""
    weights = checked_distributions("weights", mixtures.weights, 3)
    means, covariances = np.array(mixtures.means, float), np.array(mixtures.covariances, float)
    shapes = means.shape, (*means.shape, *means.shape[-1:])
    if means.shape[:-1] != weights.shape or covariances.shape not in shapes:
        raise InputError("mixtures: the shapes of weights, means and covariances do not agree")
    mixtures = Mixtures(weights, means, covariances)
    finite = np.isfinite(means).all() and np.isfinite(covariances).all()
    if not finite or (np.linalg.eigvalsh(covariances) if mixtures.full else covariances).min() <= 0:
        raise InputError("mixtures: means must be finite and covariances positive definite")
    return mixtures
