"""Sum and search a map of log-likelihood ratios under a deformable template.

A template is its `parameters` (left, top, right, bottom and perhaps the y of its waist) and a
`profile`: its half-width, from 0 to 1, at even steps from the top through the waist to the bottom.
Pixel (row, column) covers the unit square whose top left corner is there.
"""

import numpy as np

from hmmface_cli.core.arrays import Floats
from hmmface_cli.kernels.jit import inline, kernel

MOST_MOVES = 1000


@inline
def _span(parameters: Floats, profile: Floats, row: int) -> tuple[float, float, float]:
    """Where the template begins and ends in a row, and the share of the row's height it has."""
    left, top, right, bottom = parameters[0], parameters[1], parameters[2], parameters[3]
    waist = parameters[4] if len(parameters) > 4 else (top + bottom) / 2
    upper, lower = max(top, row), min(bottom, row + 1)
    offset = (upper + lower) / 2 - waist
    height = offset / max(waist - top if offset < 0 else bottom - waist, 1e-9)
    step = int((min(max(height, -1.0), 1.0) + 1) / 2 * (len(profile) - 1) + 0.5)
    middle, reach = (left + right) / 2, (right - left) / 2 * profile[step]
    return middle - reach, middle + reach, lower - upper


@inline
def _sum_up_to(sums: Floats, row: int, x: float) -> float:
    columns = sums.shape[1] - 1
    x = min(max(x, 0.0), columns)
    column = min(int(x), columns - 1)
    total: float = sums[row, column] + (x - column) * (sums[row, column + 1] - sums[row, column])
    return total


@inline
def _enclosed(sums: Floats, parameters: Floats, profile: Floats) -> float:
    """The map's sum inside a template, from its running `sums`: (rows, columns + 1)."""
    total = 0.0
    for row in range(max(int(parameters[1]), 0), min(int(np.ceil(parameters[3])), len(sums))):
        start, stop, share = _span(parameters, profile, row)
        total += share * (_sum_up_to(sums, row, stop) - _sum_up_to(sums, row, start))
    return total


@kernel
def enclosed(sums: Floats, parameters: Floats, profile: Floats) -> float:
    """The map's sum inside a template, for callers outside a kernel."""
    return _enclosed(sums, parameters, profile)


@kernel
def cover(parameters: Floats, profile: Floats, coverage: Floats) -> None:
    """Write how much of each pixel is inside a template into zeros of (rows, columns)."""
    rows, columns = coverage.shape
    for row in range(max(int(parameters[1]), 0), min(int(np.ceil(parameters[3])), rows)):
        start, stop, share = _span(parameters, profile, row)
        for column in range(max(int(start), 0), min(int(np.ceil(stop)), columns)):
            coverage[row, column] = share * (min(stop, column + 1) - max(start, column))


@inline
def _energy(
    sums: Floats, parameters: Floats, profile: Floats, springs: Floats, limits: Floats
) -> float:
    """−log P(image | template) up to a constant, plus the energy in the springs."""
    count = len(parameters)
    if parameters[2] <= parameters[0] or parameters[3] <= parameters[1]:
        return np.inf
    if count > 4 and not parameters[1] <= parameters[4] <= parameters[3]:
        return np.inf
    for index in range(count):
        if not limits[0, index] <= parameters[index] <= limits[1, index]:
            return np.inf
    energy = -_enclosed(sums, parameters, profile)
    for spring in range(len(springs)):
        stretch = -springs[spring, count]
        for index in range(count):
            stretch += springs[spring, index] * parameters[index]
        energy += stretch * stretch / 2
    return energy


@kernel
def descend(
    sums: Floats,
    parameters: Floats,
    profile: Floats,
    springs: Floats,
    limits: Floats,
    moves: Floats,
    step: float,
    finest: float,
) -> None:
    """Steepest descent, in place: take the best of `moves` × `step`, halving it when none helps.

    A row of `springs` is weights for the parameters, then the resting value of their weighted
    sum. `limits` is (2, parameters): the least and the greatest values.
    """
    trial = np.empty(len(parameters))
    lowest = _energy(sums, parameters, profile, springs, limits)
    for _ in range(MOST_MOVES):
        best = -1
        for move in range(len(moves)):
            for index in range(len(trial)):
                trial[index] = parameters[index] + step * moves[move, index]
            energy = _energy(sums, trial, profile, springs, limits)
            if energy < lowest - 1e-9:
                lowest, best = energy, move
        if best >= 0:
            for index in range(len(trial)):
                parameters[index] += step * moves[best, index]
        elif step > finest:
            step /= 2
        else:
            return
