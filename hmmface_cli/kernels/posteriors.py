"""The backward recursion, and the expected counts of Baum-Welch."""

import math
from collections.abc import Callable

import numpy as np

from hmmface_cli.core.arrays import Floats
from hmmface_cli.kernels.batches import Lattice, Problem, place, run_forward
from hmmface_cli.kernels.jit import inline, plain
from hmmface_cli.kernels.lattice import (
    RESCALE_EVERY,
    SCALED,
    aligned,
    diagonal_span,
    specialised,
    times,
)

_TINY = 1e-300


def forward_backward(
    arithmetic: int,
    problem: Problem,
    weights: Floats,
    least: Floats,
    counts: tuple[Floats, Floats, Floats],
) -> Floats:
    """Add each sequence's expected counts, times its weight, and return its log-likelihood.

    The `counts` are shaped like the problem's start, transitions and table. A sequence that is
    impossible (−∞) adds nothing. Nor does one that is too much for scaled arithmetic (NaN), as it
    also is below its `least` log-likelihood.
    """
    lattice, scores = Lattice.fitting(problem), np.empty(len(weights))
    _forward_backward(arithmetic)(
        problem.plain(),
        plain(weights),
        plain(least),
        lattice,
        aligned(2, lattice.forward.shape[1]),
        aligned(*lattice.transitions.shape),
        counts,
        scores,
    )
    return scores


@specialised
def _forward_backward(arithmetic: int) -> Callable[..., None]:
    def forward_backward(
        problem: Problem,
        weights: Floats,
        least: Floats,
        lattice: Lattice,
        vectors: Floats,
        flows: Floats,
        counts: tuple[Floats, Floats, Floats],
        scores: Floats,
    ) -> None:
        for first in range(0, len(scores), len(lattice.totals)):
            lanes = min(len(lattice.totals), len(scores) - first)
            run_forward(arithmetic, problem, first, lanes, lattice, scores)
            usable = 0
            for sequence in range(first, first + lanes):
                if arithmetic == SCALED and scores[sequence] < least[sequence]:
                    scores[sequence] = math.nan
                usable += scores[sequence] > -math.inf
            if usable:
                _run_backward(arithmetic, problem, first, lanes, lattice, scores, vectors, flows)
                for lane in range(lanes):
                    sequence = first + lane
                    _unload(
                        problem, sequence, weights[sequence], lane, lanes, lattice, flows, counts
                    )

    return forward_backward


@inline
def _run_backward(
    arithmetic: int,
    problem: Problem,
    first: int,
    lanes: int,
    lattice: Lattice,
    scores: Floats,
    vectors: Floats,
    flows: Floats,
) -> None:
    """Replace the forward variables with posteriors, and sum each transition's into `flows`."""
    states, posteriors, backward = problem.start.shape[1], vectors[0], vectors[1]
    for cell in range(states * lanes):
        posteriors[cell] = 0.0
        for diagonal in range(len(flows)):
            flows[diagonal, cell] = 0.0
    begun = 0
    for step in range(problem.lengths[first] - 1, -1, -1):
        while begun < lanes and problem.lengths[first + begun] > step:
            total, end = lattice.totals[begun], problem.end[problem.owners[first + begun]]
            for state in range(states if scores[first + begun] > -math.inf else 0):
                ending = times(arithmetic, lattice.forward[step, state * lanes + begun], end[state])
                share = ending / total if arithmetic == SCALED else math.exp(ending - total)
                posteriors[state * lanes + begun] = share
            begun += 1
        _step_back(arithmetic, lattice, step, posteriors, backward, flows, states, lanes)


@inline
def _step_back(
    arithmetic: int,
    lattice: Lattice,
    step: int,
    posteriors: Floats,
    backward: Floats,
    flows: Floats,
    states: int,
    lanes: int,
) -> None:
    """Share each state's posterior among the transitions that made up its forward variable.

    A posterior is forward × backward, so the backward variable need not be carried along. In
    logarithms this spares every sum, and all work for states that have become impossible.
    """
    now, emissions, transitions = (
        lattice.forward[step],
        lattice.emissions[step],
        lattice.transitions,
    )
    if arithmetic == SCALED and step > 0 and step % RESCALE_EVERY == 0:
        for cell in range(states * lanes):  # Back to the scale of the step before.
            now[cell] /= lattice.factors[step // RESCALE_EVERY, cell % lanes]
    for cell in range(states * lanes):
        if arithmetic == SCALED:
            backward[cell] = posteriors[cell] * emissions[cell] / max(now[cell], _TINY)
        else:
            backward[cell] = emissions[cell] - now[cell]
        now[cell], posteriors[cell] = posteriors[cell], 0.0
    if step == 0:
        return
    before = lattice.forward[step - 1]
    for diagonal in range(len(transitions)):
        sources, targets, count = diagonal_span(diagonal, len(transitions), states, lanes)
        for offset in range(count):
            source, target = sources + offset, targets + offset
            arriving = times(arithmetic, before[source], transitions[diagonal, source])
            flow = times(arithmetic, arriving, backward[target])
            if arithmetic != SCALED:
                flow = now[target] * math.exp(flow) if now[target] > _TINY else 0.0
            posteriors[source] += flow
            flows[diagonal, source] += flow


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
