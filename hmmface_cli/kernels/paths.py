"""Each sequence's likeliest path, traced back through its Viterbi lattice."""

import math

import numpy as np

from hmmface_cli.arrays import Floats, Integers
from hmmface_cli.kernels.batches import Lattice, Problem, run_forward
from hmmface_cli.kernels.jit import by_precision
from hmmface_cli.kernels.lattice import VITERBI


def viterbi(problem: Problem, starts: Floats, moves: Floats, path: Integers) -> Floats:
    """Write each step's column of the table to `path`, and return each path's log-probability.

    The paths' first states and transitions are counted into `starts` and `moves`.
    """
    scores = np.empty(len(problem.lengths))
    lattice = Lattice.fitting(problem)
    _viterbi[problem.table.dtype](problem.plain(), lattice, starts, moves, path, scores)
    return scores


@by_precision
def _viterbi(
    problem: Problem,
    lattice: Lattice,
    starts: Floats,
    moves: Floats,
    path: Integers,
    scores: Floats,
) -> None:
    _, diagonals, states = problem.transitions.shape
    backwards, forward = max(diagonals - states, 0), lattice.forward
    for first in range(0, len(scores), len(lattice.totals)):
        lanes = min(len(lattice.totals), len(scores) - first)
        run_forward(VITERBI, problem, first, lanes, lattice, scores)
        for lane in range(lanes):
            chain, last = problem.owners[first + lane], problem.lengths[first + lane] - 1
            visited, column = path[problem.firsts[first + lane] :], problem.columns[chain]
            best, state = -math.inf, 0
            for candidate in range(states):
                ending = forward[last, candidate * lanes + lane] + problem.end[chain, candidate]
                if ending > best:
                    best, state = ending, candidate
            for step in range(last, 0, -1):
                visited[step] = column + state
                best, chosen = -math.inf, backwards
                reach = state + backwards  # Diagonal d arrives from state `reach` − d.
                for diagonal in range(max(reach - states + 1, 0), min(reach + 1, diagonals)):
                    cell = np.uintp((reach - diagonal) * lanes + lane)
                    arriving = forward[step - 1, cell] + lattice.transitions[diagonal, cell]
                    if arriving > best:
                        best, chosen = arriving, diagonal
                state = reach - chosen
                moves[chain, chosen, state] += 1
            visited[0] = column + state
            starts[chain, state] += 1
