"""The states of a template: a density of pixel values inside it, and one outside."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hmmface_cli.core.arrays import Booleans, Floats
from hmmface_cli.densities.estimation import fit_mixture, refine_mixture
from hmmface_cli.densities.mixtures import Mixtures, Polynomials, monomials

VARIANCE_FLOOR = 7.0
STRONGEST = 3.0
"""In nats: the most that one pixel of a face counts for, either way."""
MOST_SAMPLES = 1500
"""A region's density is estimated from an even sample of at most this many of its pixels."""


class Scorer:
    """Several mixtures of equally many components, ready to score many images."""

    def __init__(self, *densities: Mixtures) -> None:
        together = Mixtures(*map(np.array, zip(*densities, strict=True)))
        self._polynomials = Polynomials.of(together.coefficients(), np.float32)

    def __call__(self, pixels: Floats) -> Floats:
        """(rows, columns, channels) to log-densities: (mixtures, rows, columns)."""
        terms = monomials(pixels.reshape(-1, pixels.shape[2]), full=True)
        return self._polynomials.log_density(terms).T.reshape(-1, *pixels.shape[:2])


class Regions(NamedTuple):
    inside: Mixtures
    outside: Mixtures

    def log_ratios(self, pixels: Floats) -> Floats:
        """Return (rows, columns): log P(pixel | inside) − log P(pixel | outside)."""
        ratios: Floats = np.subtract(*Scorer(*self)(pixels))
        return ratios


def estimate_regions(
    pixels: Floats, inside: Booleans, outside: Booleans, start: Regions | int
) -> Regions:
    """The densities of two sets of pixels, from earlier ones or from a number of components."""
    starts = (start, start) if isinstance(start, int) else start
    return Regions(*map(density_of, (sample(pixels, inside), sample(pixels, outside)), starts))


def density_of(points: Floats, start: Mixtures | int) -> Mixtures:
    if isinstance(start, int):
        return fit_mixture(points, start, floor=VARIANCE_FLOOR, iterations=2)
    return refine_mixture(start, points, floor=VARIANCE_FLOOR)


def separation(ratios: Floats, inside: Booleans) -> float:
    """The symmetric Kullback-Leibler divergence between the regions, estimated from the pixels."""
    if inside.all() or not inside.any():
        return 0.0
    return float(ratios[inside].mean() - ratios[~inside].mean())


def least_like(density: Mixtures, pixels: Floats, inside: Booleans) -> Booleans:
    """The twentieth of the inside whose neighbourhoods least resemble the outside's `density`."""
    [fit] = Scorer(density)(pixels)
    reach = max(round(np.sqrt(inside.sum()) / 24), 1)
    # Too good a fit is as untypical of the outside as too poor a one.
    untypical = np.abs(_neighbourhood_sums(fit - fit[~inside].mean(), reach))
    least: Booleans = inside & (untypical >= np.quantile(untypical[inside], 0.95))
    return least


def sample(pixels: Floats, region: Booleans) -> Floats:
    """(points, channels). An empty region, as around a head that fills the frame, is any pixel."""
    indices = np.flatnonzero(region if region.any() else ~region)
    return pixels.reshape(-1, pixels.shape[2])[indices[:: len(indices) // MOST_SAMPLES + 1]]


def _neighbourhood_sums(values: Floats, reach: int) -> Floats:
    values = np.pad(values, reach)
    for axis in (0, 1):
        values = sliding_window_view(values, 2 * reach + 1, axis).sum(axis=-1)
    return values
