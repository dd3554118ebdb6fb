"""Score every sequence under every model of a bank. The lanes are the models."""

import math
from collections.abc import Callable

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.kernels.jit import plain
from hmmface_cli.kernels.lattice import (
    RESCALE_EVERY,
    SAFE,
    SCALED,
    advance,
    aligned,
    log_likelihood,
    plus,
    rescale,
    specialised,
    times,
    unit,
    zero,
)


def score(
    arithmetic: int,
    start: Floats,
    transitions: Floats,
    exits: Integers,
    table: Floats,
    rows: Integers,
    bounds: Integers,
) -> Floats:
    """(sequences, exits, models): the log-probability of ending in each group of states.

    start: (models, states). transitions: (models, diagonals, states).
    exits: each state's group, or −1 where no path may end.
    table: (rows, states, models), from which step t takes the emissions `table[rows[t]]`.
    bounds: where each sequence starts in `rows`, and where the last one ends.
    """
    models, states = start.shape
    scores = np.empty((len(bounds) - 1, int(exits.max()) + 1, models))
    diagonals = aligned(*transitions.shape[1:], models)
    diagonals[:] = transitions.transpose(1, 2, 0)
    _score(arithmetic)(
        plain(start.T).ravel(),
        diagonals.reshape(-1, states * models),
        plain(exits, np.intp),
        plain(table, table.dtype).reshape(len(table), -1),
        plain(rows, np.intp),
        plain(bounds, np.intp),
        aligned(2, states * models),
        np.empty(models),
        scores,
    )
    return scores


@specialised
def _score(arithmetic: int) -> Callable[..., None]:
    def score(
        start: Floats,
        transitions: Floats,
        exits: Integers,
        table: Floats,
        rows: Integers,
        bounds: Integers,
        forward: Floats,
        log_scales: Floats,
        scores: Floats,
    ) -> None:
        states, lanes = len(exits), len(log_scales)
        for sequence in range(len(scores)):
            first, now = bounds[sequence], 0
            for lane in range(lanes):
                log_scales[lane] = 0.0
            for cell in range(len(start)):
                entering = times(arithmetic, unit(arithmetic), start[cell])
                forward[0, cell] = times(arithmetic, entering, table[rows[first], cell])

            for step in range(1, bounds[sequence + 1] - first):
                emissions, now = table[rows[first + step]], 1 - now
                advance(
                    arithmetic,
                    forward[1 - now],
                    transitions,
                    emissions,
                    forward[now],
                    states,
                    lanes,
                )
                if arithmetic == SCALED and step % RESCALE_EVERY == 0:
                    for lane in range(lanes):
                        log_scales[lane] += math.log(rescale(forward[now], lane, states, lanes))
                    remaining = 0.0
                    for cell in range(len(start)):
                        remaining += forward[now, cell]
                    if remaining < SAFE:  # No lane can recover.
                        break

            totals = scores[sequence]
            for group in range(len(totals)):
                for lane in range(lanes):
                    totals[group, lane] = zero(arithmetic)
            for state in range(states):
                if exits[state] >= 0:
                    total, ending = totals[exits[state]], forward[now, state * lanes :]
                    for lane in range(lanes):
                        total[lane] = plus(arithmetic, total[lane], ending[lane])
            if arithmetic == SCALED:
                for group in range(len(totals)):
                    for lane in range(lanes):
                        totals[group, lane] = log_likelihood(
                            SCALED, totals[group, lane], log_scales[lane]
                        )

    return score
