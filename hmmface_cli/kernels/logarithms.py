"""Add probabilities that are held as logarithms.

numba's `exp` and `log` keep a loop scalar. These polynomials let it be vectorised.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hmmface_cli.kernels.jit import inline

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
