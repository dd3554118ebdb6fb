"""Likelihoods, posteriors and paths of one-dimensional chains.

Scaled arithmetic goes first where it is the faster. Whatever it cannot vouch for is done again in
logarithms, so every result is exact.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Floats, Integers, map_trees
from hmmface_cli.hmm.chains import Chains
from hmmface_cli.hmm.sequences import Sequences, Table, logarithm
from hmmface_cli.kernels import scoring
from hmmface_cli.kernels.batches import Problem
from hmmface_cli.kernels.lattice import LOGARITHMIC, SCALED, VITERBI
from hmmface_cli.kernels.paths import viterbi
from hmmface_cli.kernels.posteriors import forward_backward

_ABOVE_LOST_PATHS = -660
"""A path through an emission that underflowed has a scaled log-likelihood below −700."""


class Spans(NamedTuple):
    """Runs of a table's observations, each paired with a chain."""

    firsts: Integers
    lengths: Integers
    owners: Integers
    columns: Integers | None = None
    """For each chain: the table's column for its first state, if that is not 0."""

    def totals(self, values: NDArray[Any]) -> Floats:
        """Each span's sum of some values, of which each observation has one."""
        ends = np.column_stack([self.firsts, self.firsts + self.lengths]).ravel()
        return np.add.reduceat(np.append(values, 0.0), ends)[::2]


class Expectation(NamedTuple):
    scores: Floats
    """Each sequence's log-likelihood, or that of its best path."""
    counts: Any
    """Starts and transitions, in the shape of the chains."""
    visits: NDArray[Any]
    """Occupancy in the shape of the table, or else each observation's state on the best path."""


def likelihoods(chains: Chains, table: Table, bounds: Integers, *, best_path: bool) -> Floats:
    """(sequences, models) log-likelihoods from a table for all models, which must end alike."""
    exits = np.where(chains.end[0] > 0, 0, -1)
    if best_path or (table.logarithmic and chains.steps[0] == 0):
        return exit_likelihoods(chains, exits, table, bounds, best_path=best_path)[:, 0]
    values, scaling = table.scaled()
    scores = scoring.score(SCALED, *chains[:2], exits, values, table.rows, bounds)[:, 0]
    if scaling is not None:
        underflows = np.logical_or.reduceat(scaling.underflows, bounds[:-1])
        scores[underflows & (scores < _ABOVE_LOST_PATHS)] = np.nan
        scores += np.add.reduceat(scaling.peaks, bounds[:-1])
    if np.isnan(scores).any():
        doubtful = np.flatnonzero(np.isnan(scores).any(axis=1))
        rows, bounds, _ = Sequences(table.rows, bounds).select(doubtful)
        exact = exit_likelihoods(chains, exits, table._replace(rows=rows), bounds, best_path=False)
        scores[doubtful] = np.where(np.isnan(scores[doubtful]), exact[:, 0], scores[doubtful])
    return scores


def exit_likelihoods(
    chains: Chains, exits: Integers, table: Table, bounds: Integers, *, best_path: bool
) -> Floats:
    """(sequences, exits, models) log-likelihoods of ending in each group of states."""
    arithmetic = VITERBI if best_path else LOGARITHMIC
    start, transitions = logarithm(chains.start), logarithm(chains.transitions)
    return scoring.score(
        arithmetic, start, transitions, exits, table.logarithms(), table.rows, bounds
    )


def posteriors(chains: Chains, table: Table, spans: Spans, weights: Floats) -> Expectation:
    """The expectation step of Baum-Welch, with each span's counts multiplied by its weight."""
    counts, occupancy = map_trees(_zeros, chains), _zeros(table.values)
    scores, least = np.empty(len(weights)), np.full(len(weights), -np.inf)

    def run(arithmetic: int, chains: Chains, values: Floats, chosen: Integers) -> None:
        problem = _problem(chains, values, table.rows, spans, chosen)
        sums = counts.start, counts.transitions, occupancy
        scores[chosen] = forward_backward(arithmetic, problem, weights[chosen], least[chosen], sums)

    order = np.argsort(-spans.lengths, kind="stable")
    values, scaling = table.scaled()
    if scaling is not None:
        least[spans.totals(scaling.underflows) > 0] = _ABOVE_LOST_PATHS
    run(SCALED, chains, values, order)
    if scaling is not None:
        scores += spans.totals(scaling.peaks)
    if len(doubtful := order[np.isnan(scores[order])]):
        run(LOGARITHMIC, map_trees(logarithm, chains), table.logarithms(), doubtful)
    return Expectation(scores, counts, occupancy)


def best_paths(chains: Chains, table: Table, spans: Spans) -> Expectation:
    """The expectation step of Viterbi training: counts along each span's likeliest path."""
    counts, path = map_trees(_zeros, chains), np.zeros(len(table.rows), np.intp)
    order, scores = np.argsort(-spans.lengths, kind="stable"), np.empty(len(spans.lengths))
    problem = _problem(map_trees(logarithm, chains), table.logarithms(), table.rows, spans, order)
    scores[order] = viterbi(problem, counts.start, counts.transitions, path)
    return Expectation(scores, counts, path)


def _problem(
    chains: Chains, values: Floats, rows: Integers, spans: Spans, chosen: Integers
) -> Problem:
    columns = np.zeros(len(chains.start), np.intp) if spans.columns is None else spans.columns
    firsts, lengths, owners = spans.firsts[chosen], spans.lengths[chosen], spans.owners[chosen]
    return Problem(*chains, values, columns, rows, firsts, lengths, owners)


def _zeros(like: Floats) -> Floats:
    return np.zeros(like.shape)
