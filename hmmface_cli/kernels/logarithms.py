"""Probabilities that are held as logarithms: add them, and make them safe to exponentiate.

numba's `exp` and `log` keep a loop scalar. The polynomials of `log_add` let it be vectorised.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats
from hmmface_cli.kernels.jit import inline, kernel, plain

_SQUARINGS = 6


class Series(NamedTuple):
    """The constants of `log_add` in one precision. Coefficients start at the highest power."""

    widest_gap: Any
    two: Any
    exponential: tuple[Any, ...]
    logarithm: tuple[Any, ...]


def _series(dtype: Any, exponential_terms: int, logarithm_terms: int) -> Series:
    step = -(0.5**_SQUARINGS)
    return Series(
        widest_gap=dtype(40),
        two=dtype(2),
        exponential=tuple(dtype(step**n / math.factorial(n)) for n in range(exponential_terms))[
            ::-1
        ],
        logarithm=tuple(dtype(2 / (2 * n + 1)) for n in range(logarithm_terms))[::-1],
    )


DOUBLE = _series(np.float64, 8, 12)
SINGLE = _series(np.float32, 4, 5)


@inline
def log_add(a: Any, b: Any, series: Series) -> Any:
    """log(exp(a) + exp(b)), within 1e-12 with `DOUBLE` and 1e-5 with `SINGLE`."""
    gap = abs(a - b)
    gap = gap if gap < series.widest_gap else series.widest_gap  # Two −∞ give a gap of NaN.
    ratio = _polynomial(series.exponential, gap)  # exp(−gap / 64)
    for _ in range(_SQUARINGS):
        ratio *= ratio
    z = ratio / (series.two + ratio)  # log(1 + ratio) = 2 atanh(z)
    return (a if a > b else b) + z * _polynomial(series.logarithm, z * z)


@inline
def _polynomial(coefficients: tuple[Any, ...], x: Any) -> Any:
    value = coefficients[0]
    for coefficient in coefficients[1:]:
        value = value * x + coefficient
    return value


def below_peaks(values: Floats) -> tuple[Floats, Floats]:
    """Return (rows, states, ...) less the peak over the states, and those peaks, in float64."""
    table = plain(values, values.dtype).reshape(*values.shape[:2], -1)
    gaps, peaks = np.empty(table.shape), np.empty((len(table), table.shape[2]))
    _below_peaks(table, gaps, peaks)
    return gaps.reshape(values.shape), peaks.reshape(len(values), *values.shape[2:])


@kernel
def _below_peaks(table: Floats, gaps: Floats, peaks: Floats) -> None:
    rows, states, models = table.shape
    lowest = -1e300  # A peak of −∞ would give gaps of NaN.
    for row in range(rows):
        if models == 1:  # The longest loop goes innermost.
            peak = lowest
            for state in range(states):
                peak = max(peak, table[row, state, 0])
            for state in range(states):
                gaps[row, state, 0] = table[row, state, 0] - peak
            peaks[row, 0] = peak
            continue
        for model in range(models):
            peaks[row, model] = lowest
        for state in range(states):
            for model in range(models):
                peaks[row, model] = max(peaks[row, model], table[row, state, model])
        for state in range(states):
            for model in range(models):
                gaps[row, state, model] = table[row, state, model] - peaks[row, model]
