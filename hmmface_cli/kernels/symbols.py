"""Discrete emissions, held sparsely: each model lists only the symbols that it has seen."""

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.kernels.jit import kernel


@kernel
def number_symbols(
    observations: Integers,
    bounds: Integers,
    owners: Integers,
    symbols: Integers,
    sizes: Integers,
    positions: Integers,
    rows: Integers,
) -> None:
    """Find each observation's row in its owner's list, adding symbols that are missing there.

    `symbols` is (models, room), of which `sizes` are in use; a row counts through all of it.
    `positions` is scratch space with an entry for every symbol; its contents do not matter.
    A missing observation, −1, has the row −1, and so has a symbol for which there is no room.
    """
    for sequence in range(len(owners)):
        model = owners[sequence]
        listed, size = symbols[model], sizes[model]
        if sequence == 0 or model != owners[sequence - 1]:
            for position in range(size):
                positions[listed[position]] = position
        for step in range(bounds[sequence], bounds[sequence + 1]):
            symbol = observations[step]
            position = positions[symbol]
            if not (0 <= position < size and listed[position] == symbol):
                if symbol < 0 or size == len(listed):
                    rows[step] = -1
                    continue
                position, size = size, size + 1
                positions[symbol], listed[position] = position, symbol
            rows[step] = model * len(listed) + position
        sizes[model] = size


@kernel
def fill_table(
    symbols: Integers,
    sizes: Integers,
    probabilities: Floats,
    rest: Floats,
    rows: Integers,
    table: Floats,
) -> None:
    """Spread the models over `table`, (rows, states, models). A symbol's row may be −1: none."""
    models, _, states = probabilities.shape
    for state in range(states):
        for model in range(models):
            table[0, state, model] = rest[model, state]
    for row in range(1, len(table)):
        for state in range(states):
            source, target = table[0, state], table[row, state]
            for model in range(models):
                target[model] = source[model]
    for model in range(models):
        for position in range(sizes[model]):
            symbol = symbols[model, position]
            if symbol < len(rows) and rows[symbol] >= 0:
                for state in range(states):
                    table[rows[symbol], state, model] = probabilities[model, position, state]


@kernel
def count_symbols(rows: Integers, occupancy: Floats, counts: Floats) -> None:
    """Add each observation's occupancy, (observations, states), to its row of `counts`."""
    for step in range(len(rows)):
        if rows[step] >= 0:
            for state in range(occupancy.shape[1]):
                counts[np.uintp(rows[step]), state] += occupancy[step, state]


@kernel
def normalise(
    counts: Floats, sizes: Integers, previous: Floats, rest: Floats, probabilities: Floats
) -> None:
    """Counts, (models, listed, states), to probabilities. An unvisited state stays as it was."""
    for model in range(len(counts)):
        for state in range(counts.shape[2]):
            total = 0.0
            for position in range(sizes[model]):
                total += counts[model, position, state]
            source, factor = previous, 1.0
            if total > 1e-100:
                source, factor, rest[model, state] = counts, 1 / total, 0.0
            for position in range(sizes[model]):
                probabilities[model, position, state] = source[model, position, state] * factor
