"""Make log-densities safe to exponentiate."""

import math

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats
from hmmface_cli.kernels.jit import inline, kernel, plain

_UNDERFLOW = -700.0


def below_peaks(values: Floats) -> tuple[Floats, Floats, Booleans]:
    """(rows, states, ...) less the peak over the states, and those peaks, both in float64.

    Also where some state lies so far below the peak that its exponential will underflow.
    """
    table = plain(values, values.dtype).reshape(*values.shape[:2], -1)
    gaps, extremes = np.empty(table.shape), np.empty((2, len(table), table.shape[2]))
    _below_peaks(table, gaps, *extremes)
    peaks, deepest = extremes.reshape(2, len(values), *values.shape[2:])
    return gaps.reshape(values.shape), peaks, deepest < _UNDERFLOW


@kernel
def _below_peaks(table: Floats, gaps: Floats, peaks: Floats, deepest: Floats) -> None:
    rows, states, models = table.shape
    for row in range(rows):
        if models == 1:  # The longest loop goes innermost.
            high, low = -math.inf, math.inf
            for state in range(states):
                high, low = _widened(high, low, table[row, state, 0])
            peaks[row, 0], deepest[row, 0] = _peak_and_depth(high, low)
            for state in range(states):
                gaps[row, state, 0] = table[row, state, 0] - peaks[row, 0]
            continue
        highs, lows = peaks[row], deepest[row]
        for model in range(models):
            highs[model], lows[model] = -math.inf, math.inf
        for state in range(states):
            for model in range(models):
                value = table[row, state, model]
                highs[model], lows[model] = _widened(highs[model], lows[model], value)
        for model in range(models):
            highs[model], lows[model] = _peak_and_depth(highs[model], lows[model])
        for state in range(states):
            for model in range(models):
                gaps[row, state, model] = table[row, state, model] - highs[model]


@inline
def _widened(high: float, low: float, value: float) -> tuple[float, float]:
    return (high if high > value else value), (low if low < value else value)


@inline
def _peak_and_depth(high: float, low: float) -> tuple[float, float]:
    peak = high if high > -math.inf else 0.0  # So that a row of −∞ gives no NaN.
    return peak, low - peak
