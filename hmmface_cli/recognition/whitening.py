"""A metric for each state: what its textures share counts once, and steady states count more.

Shifts are (images, super-states, states, values), and a metric is one matrix for each state,
(super-states, states, values, values). Every estimate is pooled with the neighbouring states',
so that a handful of images is enough.
"""

import numpy as np

from hmmface_cli.arrays import Floats, Integers
from hmmface_cli.imaging.lighting import blurred
from hmmface_cli.recognition.nuisance import deviations

NEIGHBOURHOOD = 1.0
"""The width of the Gaussian that pools estimates, in states."""

RIDGE = 0.1
"""Added to each variance, as a share of their mean."""

_ROUNDING = 1e-12


def whitening(shifts: Floats) -> Floats:
    """The inverse square root of each state's scatter, up to one factor for them all."""
    by_state = np.moveaxis(shifts, 0, -2)
    scatter = _with_neighbours(np.moveaxis(by_state.mT @ by_state, (0, 1), (2, 3)))
    variances, axes = np.linalg.eigh(np.moveaxis(scatter, (2, 3), (0, 1)))
    metric: Floats = (axes / np.sqrt(_relative(variances))[..., None, :]) @ axes.mT
    return metric


def steadiness(shifts: Floats, labels: Integers) -> Floats:
    """(super-states, states): how little of a state's scatter lies within people, about 1.

    It is low where a wall, a moving mouth or a shadow is, and 1 if nobody has two images.
    """
    within, total = (
        _with_neighbours(np.einsum("iabv,iabv->ab", part, part))
        for part in (deviations(shifts, labels), shifts)
    )
    return 1 / _relative(within / (total + _ROUNDING))


def transformed(shifts: Floats, metric: Floats) -> Floats:
    result = np.empty_like(shifts)
    np.matmul(np.moveaxis(shifts, 0, -2), metric, out=np.moveaxis(result, 0, -2))
    return result


def _with_neighbours(estimates: Floats) -> Floats:
    return blurred(estimates, NEIGHBOURHOOD)


def _relative(variances: Floats) -> Floats:
    """As shares of their mean, and never near 0."""
    shares: Floats = (variances + _ROUNDING) / (variances.mean() + _ROUNDING)
    return (shares + RIDGE) / (1 + RIDGE)
