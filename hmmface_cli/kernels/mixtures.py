"""The passes over points that a Gaussian mixture needs beside a matrix product."""

import math

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.kernels.jit import kernel, plain
from hmmface_cli.kernels.logarithms import DOUBLE, SINGLE, Series, log_add

NEGLIGIBLE_WEIGHT = 1e-14


def expand(points: Floats, *, full: bool) -> Floats:
    """(points, dimensions) to their monomials, in float32 if that holds the points."""
    dtype, dimensions = np.result_type(points, np.float32), points.shape[1]
    squares = dimensions * (dimensions + 1) // 2 if full else dimensions
    terms = np.empty((len(points), 1 + dimensions + squares), dtype)
    _expand(plain(points, dtype), full, terms)
    return terms


@kernel
def _expand(points: Floats, full: bool, terms: Floats) -> None:
    dimensions, one = np.uintp(points.shape[1]), np.uintp(1)
    for point in range(len(points)):
        terms[point, 0] = 1
        for i in range(dimensions):
            terms[point, one + i] = points[point, i]
            terms[point, one + dimensions + i] = points[point, i] * points[point, i]
        if full:
            term = one + dimensions
            for i in range(dimensions):
                for j in range(dimensions - i):
                    terms[point, term + j] = points[point, i] * points[point, i + j]
                term += dimensions - i


def log_sum(terms: Floats, out: Floats) -> None:
    """log Σ exp over the first axis, of two or more, into `out`. Both must be contiguous."""
    series = SINGLE if terms.dtype == np.float32 else DOUBLE
    _log_sum(terms.reshape(len(terms), -1), series, out.reshape(-1))


@kernel
def _log_sum(terms: Floats, series: Series, total: Floats) -> None:
    for cell in range(len(total)):
        total[cell] = log_add(terms[0, cell], terms[1, cell], series)
    for index in range(2, len(terms)):
        for cell in range(len(total)):
            total[cell] = log_add(total[cell], terms[index, cell], series)


def accumulate(
    monomials: Floats, coefficients: Floats, mixtures: Integers, weights: Floats
) -> Floats:
    """Sum weighted monomials for each component, sharing a point by the components' densities.

    Point i goes to the mixture `mixtures[i] + j` with `weights[i, j]`.

    monomials: (points, terms). coefficients and the result: (mixtures, components, terms).
    """
    sums = np.zeros(coefficients.shape)
    _accumulate(
        plain(monomials, monomials.dtype),
        plain(coefficients, monomials.dtype),
        plain(mixtures, np.intp),
        plain(weights),
        np.ones(coefficients.shape[1]),
        sums,
    )
    return sums


@kernel
def _accumulate(
    monomials: Floats,
    coefficients: Floats,
    mixtures: Integers,
    weights: Floats,
    shares: Floats,
    sums: Floats,
) -> None:
    components, terms = coefficients.shape[1:]
    for point in range(len(monomials)):
        for offset in range(weights.shape[1]):
            weight = weights[point, offset]
            if abs(weight) < NEGLIGIBLE_WEIGHT:
                continue
            mixture = np.uintp(mixtures[point] + offset)
            if components > 1:
                highest, total = -math.inf, 0.0
                for component in range(components):
                    density = monomials.dtype.type(0)
                    for term in range(terms):
                        density += coefficients[mixture, component, term] * monomials[point, term]
                    shares[component] = density
                    highest = max(highest, shares[component])
                for component in range(components):
                    shares[component] = math.exp(shares[component] - highest)
                    total += shares[component]
                weight /= total
            for component in range(components):
                share = weight * shares[component]
                if abs(share) >= NEGLIGIBLE_WEIGHT:
                    for term in range(terms):
                        sums[mixture, component, term] += share * monomials[point, term]
