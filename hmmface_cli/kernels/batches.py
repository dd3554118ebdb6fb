"""Run sequences forward, each through a chain of its own. The lanes are the sequences."""

import math
from typing import Any, NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.kernels.jit import inline, plain
from hmmface_cli.kernels.lattice import (
    RESCALE_EVERY,
    SCALED,
    advance,
    aligned,
    log_likelihood,
    plus,
    rescale,
    times,
    unit,
    zero,
)

_MOST_LANES = 40  # A power of two would make the states collide in the cache.
_MOST_CELLS = 1 << 20


class Problem(NamedTuple):
    """Sequences, longest first, and their chains, in the arithmetic of the kernel."""

    start: Floats
    """(chains, states)"""
    transitions: Floats
    """(chains, diagonals, states)"""
    end: Floats
    """(chains, states)"""
    table: Floats
    """At step t, state j of chain c emits `table[rows[t], columns[c] + j]`."""
    columns: Integers
    rows: Integers
    firsts: Integers
    """Where each sequence starts in `rows`."""
    lengths: Integers
    owners: Integers
    """Each sequence's chain."""

    def plain(self) -> "Problem":
        dtypes = [np.float64] * 3 + [self.table.dtype] + [np.intp] * 5
        return Problem._make(map(plain, self, dtypes))


class Lattice(NamedTuple):
    """Room for one batch of sequences."""

    transitions: Floats
    emissions: Floats
    forward: Floats
    factors: Floats
    """(rescalings, lanes)"""
    totals: Floats
    """(lanes,)"""

    @staticmethod
    def fitting(problem: Problem) -> "Lattice":
        _, diagonals, states = problem.transitions.shape
        steps = int(problem.lengths[0])
        lanes = max(min(_MOST_LANES, len(problem.lengths), _MOST_CELLS // (steps * states)), 1)
        return Lattice(
            aligned(diagonals, states * lanes),
            aligned(steps, states * lanes),
            aligned(steps, states * lanes),
            np.empty((steps // RESCALE_EVERY + 1, lanes)),
            np.empty(lanes),
        )


@inline
def run_forward(
    arithmetic: int, problem: Problem, first: int, lanes: int, lattice: Lattice, scores: Floats
) -> None:
    """Fill the lattice for `lanes` sequences from `first` on, and store their log-likelihoods."""
    states, steps = problem.start.shape[1], problem.lengths[first]
    forward, emissions = lattice.forward, lattice.emissions
    for lane in range(lanes):
        _load(arithmetic, problem, first + lane, lane, lanes, steps, lattice)
    for step in range(1, steps):
        advance(
            arithmetic,
            forward[step - 1],
            lattice.transitions,
            emissions[step],
            forward[step],
            states,
            lanes,
        )
        if arithmetic == SCALED and step % RESCALE_EVERY == 0:
            for lane in range(lanes):
                lattice.factors[step // RESCALE_EVERY, lane] = rescale(
                    forward[step], lane, states, lanes
                )
    for lane in range(lanes):
        last, chain = problem.lengths[first + lane] - 1, problem.owners[first + lane]
        total, log_scale = zero(arithmetic), 0.0
        for state in range(states):
            ending = times(
                arithmetic, forward[last, state * lanes + lane], problem.end[chain, state]
            )
            total = plus(arithmetic, total, ending)
        if arithmetic == SCALED:
            for rescaling in range(last // RESCALE_EVERY):
                log_scale += math.log(lattice.factors[rescaling + 1, lane])
        lattice.totals[lane] = total
        scores[first + lane] = log_likelihood(arithmetic, total, log_scale)


@inline
def _load(
    arithmetic: int,
    problem: Problem,
    sequence: int,
    lane: int,
    lanes: int,
    steps: int,
    lattice: Lattice,
) -> None:
    """Put a sequence's chain, emissions and first step in its lane. Once over, it emits 0."""
    chain, length = problem.owners[sequence], problem.lengths[sequence]
    rows, column, states = place(problem, sequence)
    table, emissions, stride = problem.table, lattice.emissions, np.uintp(lanes)
    for step in range(length):
        row = np.uintp(rows[step])
        for state in range(states):
            emissions[step, state * stride + np.uintp(lane)] = table[row, column + state]
    for state in range(problem.start.shape[1]):
        cell = np.uintp(state * lanes + lane)
        for step in range(length if state < states else 0, steps):
            emissions[step, cell] = zero(arithmetic)
        for diagonal in range(len(lattice.transitions)):
            lattice.transitions[diagonal, cell] = problem.transitions[chain, diagonal, state]
        entering = times(arithmetic, unit(arithmetic), problem.start[chain, state])
        lattice.forward[0, cell] = times(arithmetic, entering, emissions[0, cell])


@inline
def place(problem: Problem, sequence: int) -> tuple[Integers, Any, Any]:
    """A sequence's rows of the table, its first column, and how many of its states are there.

    A chain may be padded with unreachable states that lie past the table's edge.
    """
    column = problem.columns[problem.owners[sequence]]
    states = min(problem.start.shape[1], problem.table.shape[1] - column)
    return problem.rows[problem.firsts[sequence] :], np.uintp(column), np.uintp(states)
