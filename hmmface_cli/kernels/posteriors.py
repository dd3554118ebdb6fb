"""The backward recursion, and the expected counts of Baum-Welch."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hmmface_cli.arrays import Floats
from hmmface_cli.kernels.batches import Lattice, Problem, place, run_forward
from hmmface_cli.kernels.jit import inline, plain
from hmmface_cli.kernels.lattice import (
    RESCALE_EVERY,
    SCALED,
    aligned,
    diagonal_span,
    plus,
    specialised,
    times,
    zero,
)


def forward_backward(
    arithmetic: int,
    problem: Problem,
    weights: Floats,
    starts: Floats,
    moves: Floats,
    occupancy: Floats,
) -> Floats:
    """Add each sequence's expected counts, times its weight, and return its log-likelihood.

    `starts`, `moves` and `occupancy` are shaped like the problem's start, transitions and table.
    A sequence that is impossible (−∞), or too much for scaled arithmetic (NaN), adds nothing.
    """
    lattice, scores = Lattice.fitting(problem), np.empty(len(weights))
    _forward_backward(arithmetic, problem.table.dtype)(
        problem.plain(),
        plain(weights),
        lattice,
        aligned(2, lattice.forward.shape[1]),
        aligned(*lattice.transitions.shape),
        (starts, moves, occupancy),
        scores,
    )
    return scores


@specialised
def _forward_backward(arithmetic: int) -> Callable[..., None]:
    def forward_backward(
        problem: Problem,
        weights: Floats,
        lattice: Lattice,
        vectors: Floats,
        flows: Floats,
        counts: tuple[Floats, Floats, Floats],
        scores: Floats,
    ) -> None:
        states, backward, ahead = problem.start.shape[1], vectors[0], vectors[1]
        for first in range(0, len(scores), len(lattice.totals)):
            lanes = min(len(lattice.totals), len(scores) - first)
            run_forward(arithmetic, problem, first, lanes, lattice, scores)
            for cell in range(states * lanes):
                backward[cell] = zero(arithmetic)
                for diagonal in range(len(flows)):
                    flows[diagonal, cell] = 0.0

            begun = 0
            for step in range(problem.lengths[first] - 1, -1, -1):
                while begun < lanes and problem.lengths[first + begun] > step:
                    if scores[first + begun] > -math.inf:
                        # Dividing by the likelihood here makes forward × backward a posterior.
                        total, end = (
                            lattice.totals[begun],
                            problem.end[problem.owners[first + begun]],
                        )
                        inverse = 1 / total if arithmetic == SCALED else -total
                        for state in range(states):
                            backward[state * lanes + begun] = times(arithmetic, end[state], inverse)
                    begun += 1
                _step_back(arithmetic, lattice, step, backward, ahead, flows, states, lanes)

            for lane in range(lanes):
                _unload(
                    problem,
                    first + lane,
                    weights[first + lane],
                    lane,
                    lanes,
                    lattice,
                    flows,
                    counts,
                )

    return forward_backward


@inline
def _step_back(
    arithmetic: int,
    lattice: Lattice,
    step: int,
    backward: Floats,
    ahead: Floats,
    flows: Floats,
    states: int,
    lanes: int,
) -> None:
    """Turn this step's forward variables into posteriors, and take `backward` one step back."""
    forward, emissions, transitions = lattice.forward, lattice.emissions, lattice.transitions
    for cell in range(states * lanes):
        forward[step, cell] = _probability(arithmetic, forward[step, cell], backward[cell])
        ahead[cell] = times(arithmetic, backward[cell], emissions[step, cell])
        backward[cell] = zero(arithmetic)
    if step == 0:
        return
    if arithmetic == SCALED and step % RESCALE_EVERY == 0:
        for cell in range(states * lanes):
            ahead[cell] *= lattice.factors[step // RESCALE_EVERY, cell % lanes]
    before = forward[step - 1]
    for diagonal in range(len(transitions)):
        sources, targets, count = diagonal_span(diagonal, len(transitions), states, lanes)
        for offset in range(count):
            cell = sources + offset
            onward = times(arithmetic, transitions[diagonal, cell], ahead[targets + offset])
            backward[cell] = plus(arithmetic, backward[cell], onward)
            flows[diagonal, cell] += _probability(arithmetic, before[cell], onward)


@inline
def _probability(arithmetic: int, forward: float, backward: float) -> Any:
    if arithmetic == SCALED:
        return forward * backward
    return math.exp(forward + backward) if forward + backward > -700 else 0.0


@inline
def _unload(
    problem: Problem,
    sequence: int,
    weight: float,
    lane: int,
    lanes: int,
    lattice: Lattice,
    flows: Floats,
    counts: tuple[Floats, Floats, Floats],
) -> None:
    starts, moves, occupancy = counts
    chain, posteriors = problem.owners[sequence], lattice.forward
    rows, column, states = place(problem, sequence)
    stride = np.uintp(lanes)
    for state in range(states):
        cell = state * stride + np.uintp(lane)
        starts[chain, state] += weight * posteriors[0, cell]
        for diagonal in range(len(flows)):
            moves[chain, diagonal, state] += weight * flows[diagonal, cell]
    for step in range(problem.lengths[sequence]):
        row = np.uintp(rows[step])
        for state in range(states):
            posterior = posteriors[step, state * stride + np.uintp(lane)]
            occupancy[row, column + state] += weight * posterior
