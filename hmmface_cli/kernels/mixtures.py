"""The passes over points that Gaussian mixtures need."""

import math
from typing import Any

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.core.indices import chunks
from hmmface_cli.kernels.jit import aligned, inline, kernel, plain
from hmmface_cli.kernels.logarithms import DOUBLE, SINGLE, Series, log_add

NEGLIGIBLE_WEIGHT = 1e-14

_MANY_MIXTURES = 384
_DENSITIES_AT_ONCE = 1 << 18
_CACHE_BYTES = 1 << 20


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


def log_densities(terms: Floats, matrices: Floats, out: Floats, needed: Integers | None) -> None:
    """Write log Σ exp of (points, terms) @ (components, terms, mixtures) to (points, mixtures).

    With few terms and many mixtures BLAS spends its time on copying, and may not know the
    processor's widest vectors. A loop that keeps 4 × 4 numbers in registers is then faster.

    needed: (points, 2), each point's range of mixtures. The others may be given −∞.
    """
    components, _, mixtures = matrices.shape
    if len(terms) >= 4 and mixtures >= _MANY_MIXTURES and matrices.nbytes <= _CACHE_BYTES:
        sums = aligned(4, mixtures, dtype=terms.dtype)
        needed = np.tile([0, mixtures], (len(terms), 1)) if needed is None else needed
        _log_densities(terms, matrices, plain(needed, np.intp), _series(terms), sums, out)
    elif components == 1:
        np.matmul(terms, matrices[0], out=out)
    else:
        for chunk in chunks(len(terms), _DENSITIES_AT_ONCE // (components * mixtures)):
            log_sum(terms[chunk] @ matrices, out[chunk])


@kernel
def _log_densities(
    terms: Floats, matrices: Floats, needed: Integers, series: Series, sums: Floats, out: Floats
) -> None:
    (components, count, mixtures), last = matrices.shape, matrices.shape[1] - 1
    for block in range(0, len(terms), 4):
        p = min(block, len(terms) - 4)  # The last block overlaps the one before.
        lowest, highest = mixtures, 0
        for point in range(p, p + 4):
            lowest, highest = min(lowest, needed[point, 0]), max(highest, needed[point, 1])
        # Whole vectors are faster than a remainder.
        first, end = np.uintp(lowest // 32 * 32), np.uintp(min(-(-highest // 32) * 32, mixtures))
        for point in range(p, p + 4):
            for m in range(first):
                out[point, m] = -math.inf
            for m in range(end, np.uintp(mixtures)):
                out[point, m] = -math.inf
        for component in range(components):
            matrix = matrices[component]
            for m in range(first, end):  # The first term is 1.
                sums[0, m] = sums[1, m] = sums[2, m] = sums[3, m] = matrix[0, m]
            for i in range(1, count, 4):
                j, k, n = min(i + 1, last), min(i + 2, last), min(i + 3, last)
                a, b = _four(terms, p, i), _four(terms, p + 1, i)
                c, d = _four(terms, p + 2, i), _four(terms, p + 3, i)
                for m in range(first, end):
                    w = matrix[i, m], matrix[j, m], matrix[k, m], matrix[n, m]
                    sums[0, m] = _plus_dot(sums[0, m], a, w)
                    sums[1, m] = _plus_dot(sums[1, m], b, w)
                    sums[2, m] = _plus_dot(sums[2, m], c, w)
                    sums[3, m] = _plus_dot(sums[3, m], d, w)
            for point in range(4):
                total, part = out[p + point], sums[point]
                for m in range(first, end):
                    total[m] = log_add(total[m], part[m], series) if component else part[m]


@inline
def _four(terms: Floats, row: int, first: int) -> tuple[Any, ...]:
    """Return four numbers of a row, with zeros past its end."""
    left, zero = terms.shape[1] - first, terms.dtype.type(0)
    return (
        terms[row, first],
        terms[row, first + 1] if left > 1 else zero,
        terms[row, first + 2] if left > 2 else zero,
        terms[row, first + 3] if left > 3 else zero,
    )


@inline
def _plus_dot(total: Any, x: tuple[Any, ...], y: tuple[Any, ...]) -> Any:
    return total + x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3]


def log_sum(terms: Floats, out: Floats) -> None:
    """log Σ exp over the first axis, of two or more, into `out`. Both must be contiguous."""
    _log_sum(terms.reshape(len(terms), -1), _series(terms), out.reshape(-1))


def _series(values: Floats) -> Series:
    return SINGLE if values.dtype == np.float32 else DOUBLE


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
