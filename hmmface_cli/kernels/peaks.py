"""Make log-densities safe to exponentiate."""

import numpy as np

from hmmface_cli.arrays import Floats
from hmmface_cli.kernels.jit import by_precision, inline, plain

_LOWEST = -1e300  # The peak of a row of −∞, which so stays −∞ and not NaN.


def below_peaks(values: Floats) -> tuple[Floats, Floats]:
    """(rows, states, ...) less the peak over the states, and those peaks, both in float64."""
    table = plain(values, values.dtype).reshape(*values.shape[:2], -1)
    gaps, peaks = np.empty(table.shape), np.empty((len(table), table.shape[2]))
    _below_peaks[table.dtype](table, gaps, peaks)
    peaks[peaks == _LOWEST] = 0
    return gaps.reshape(values.shape), peaks.reshape(len(values), *values.shape[2:])


@by_precision
def _below_peaks(table: Floats, gaps: Floats, peaks: Floats) -> None:
    rows, states, models = table.shape
    for row in range(rows):
        if models == 1:  # The longest loop goes innermost.
            peak = _LOWEST
            for state in range(states):
                peak = _higher(peak, table[row, state, 0])
            peaks[row, 0] = peak
            for state in range(states):
                gaps[row, state, 0] = table[row, state, 0] - peak
            continue
        for model in range(models):
            peaks[row, model] = _LOWEST
        for state in range(states):
            for model in range(models):
                peaks[row, model] = _higher(peaks[row, model], table[row, state, model])
        for state in range(states):
            for model in range(models):
                gaps[row, state, model] = table[row, state, model] - peaks[row, model]


@inline
def _higher(a: float, b: float) -> float:
    return a if a > b else b
