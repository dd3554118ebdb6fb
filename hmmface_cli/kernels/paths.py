"""Each sequence's likeliest path, traced back through its Viterbi lattice."""

import math

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.kernels.batches import Lattice, Problem, run_forward
from hmmface_cli.kernels.jit import kernel
from hmmface_cli.kernels.lattice import VITERBI, arrivals


def viterbi(problem: Problem, starts: Floats, moves: Floats, path: Integers) -> Floats:
    """Write each step's column of the table to `path`, and return each path's log-probability.

    The paths' first states and transitions are counted into `starts` and `moves`.
    """
    scores = np.empty(len(problem.lengths))
    lattice = Lattice.fitting(problem)
    _viterbi(problem.plain(), lattice, starts, moves, path, scores)
    return scores


@kernel
def _viterbi(
    problem: Problem,
    lattice: Lattice,
    starts: Floats,
    moves: Floats,
    path: Integers,
    scores: Floats,
) -> None:
    _, diagonals, states = problem.transitions.shape
    forward = lattice.forward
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
                lowest, end, reach = arrivals(state, diagonals, states)
                best = -math.inf
                for source in range(lowest, end):
                    cell = source * np.uintp(lanes) + np.uintp(lane)
                    arriving = forward[step - 1, cell] + lattice.transitions[reach - source, cell]
                    if arriving >= best:
                        best, state = arriving, int(np.intp(source))
                moves[chain, np.intp(reach) - state, state] += 1
            visited[0] = column + state
            starts[chain, state] += 1
