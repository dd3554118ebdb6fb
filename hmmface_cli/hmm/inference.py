"""Likelihoods, posteriors and best paths of one-dimensional chains.

Every result is exact. Scaled arithmetic goes first, as it is the fastest. Where a state came near
its floor, it runs again with a floor 2⁶⁰ times as high: the recursion is linear, so if that does
not even double the likelihood, the first floor changed nothing. The rest is done in logarithms.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Booleans, Floats, Integers, stored
from hmmface_cli.hmm.chains import Chains
from hmmface_cli.hmm.sequences import Sequences, Table
from hmmface_cli.hmm.settings import Part, Topology
from hmmface_cli.kernels import recursions
from hmmface_cli.kernels.jit import aligned, plain
from hmmface_cli.kernels.recursions import FLOOR, LOGARITHMIC, SCALED, VITERBI, Arithmetic

_MANY_LANES = 8


class Spans(NamedTuple):
    """Runs of a table's observations, each in one of the chains."""

    firsts: Integers
    lengths: Integers
    owners: Integers

    @staticmethod
    def between(bounds: Integers, owners: Integers | None = None) -> "Spans":
        """Return the spans from each bound to the next, by default all in the first chain."""
        owners = np.zeros(len(bounds) - 1, np.intp) if owners is None else plain(owners, np.intp)
        return Spans(bounds[:-1], bounds[1:] - bounds[:-1], owners)

    def select(self, chosen: Any) -> "Spans":
        return Spans(self.firsts[chosen], self.lengths[chosen], self.owners[chosen])

    def totals(self, values: Floats) -> Floats:
        """Return each span's sum of values that have a row for each observation."""
        if np.add.reduce(self.lengths) == len(values):
            return np.add.reduceat(values, self.firsts)
        sums: Floats = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
        totals: Floats = sums[self.firsts + self.lengths] - sums[self.firsts]
        return totals


class Counts(NamedTuple):
    """Starts and transitions, as the kernels count them."""

    starts: Floats
    moves: Floats
    """(chains, states, diagonals)"""

    @staticmethod
    def zeros(chains: Chains) -> "Counts":
        models, diagonals, states = chains.transitions.shape
        return Counts(np.zeros((models, states)), np.zeros((models, states, diagonals)))

    def as_chains(self) -> Chains:
        return Chains(self.starts, self.moves.swapaxes(1, 2), np.zeros(self.starts.shape))


class Expectation(NamedTuple):
    scores: Floats
    """Each span's log-likelihood, or that of its best path."""
    counts: Any
    """Starts and transitions (ξ), in the shape of the chains."""
    occupancy: NDArray[Any]
    """(observations, states) posteriors (γ), or else each observation's state on the best path."""


@stored("linear")
class Linear(NamedTuple):
    """One chain for each model, which takes one observation at each step."""

    chains: Chains

    @staticmethod
    def initial(models: int, states: int, topology: Topology, *, stay: float = 0.5) -> "Linear":
        return Linear(Chains.initial(models, states, topology, stay=stay))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of models and of states."""
        models, states = self.chains.start.shape
        return models, states

    def even_path(self, sequences: Sequences) -> Integers:
        """Return each observation's state if every sequence is cut into equal strips."""
        lengths, states = sequences.lengths, self.chains.states
        path: Integers = sequences.steps * states // np.repeat(np.maximum(lengths, states), lengths)
        return path

    def likelihoods(self, table: Table, sequences: Sequences, *, best_path: bool) -> Floats:
        """Return (sequences, models) log-likelihoods, from a table for all models."""
        return likelihoods(self.chains, table, Spans.between(sequences.bounds), best_path=best_path)

    def forward_backward(
        self, table: Table, sequences: Sequences, owners: Integers, weights: Floats | None
    ) -> Expectation:
        spans = Spans.between(sequences.bounds, owners)
        scores, counts, occupancy = forward_backward(self.chains, table, spans, weights)
        return Expectation(scores, Linear(counts), occupancy)

    def viterbi(self, table: Table, sequences: Sequences, owners: Integers) -> Expectation:
        scores, counts, path = viterbi(self.chains, table, Spans.between(sequences.bounds, owners))
        return Expectation(scores, Linear(counts), path)

    def reestimated(self, counts: "Linear", fixed: tuple[Part, ...] = ()) -> "Linear":
        return Linear(self.chains.reestimated(counts.chains, fixed))

    def check(self) -> None:
        """Raise `ValueError` unless there is one chain for each model."""
        if not isinstance(self.chains, Chains) or self.chains.start.ndim != 2:
            raise ValueError("expected one chain for each model")


class Trellis:
    """Chains and their emissions in one arithmetic, ready for the kernels.

    A table for all models runs the chains side by side. `changes` are made to their layout.
    """

    def __init__(
        self, arithmetic: Arithmetic, chains: Chains, table: Table, **changes: Any
    ) -> None:
        self.arithmetic, self.scaled, self.rows = arithmetic, arithmetic is SCALED, table.rows
        values, self.peaks = table.probabilities() if self.scaled else (table.logarithms(), None)
        self.lanes = values.shape[2] if values.ndim == 3 else 1
        self.table = plain(values, values.dtype).reshape(len(values), -1)
        layout = chains.layout(not self.scaled, self.lanes > 1)
        self.layout = layout._replace(**changes) if changes else layout

    def forward(
        self, spans: Spans, lattice: Floats | None = None, factors: Floats | None = None
    ) -> Floats:
        """Return (spans, groups, lanes) log-likelihoods: NaN where scaling cannot vouch for one.

        A `lattice`, with a row for each observation, receives the forward variables, and
        `factors` what they were rescaled by.
        """
        # Starting high spares a face any rescaling. It is safe only for probabilities, which
        # lost nothing before they got here, and the backward pass would overflow from there.
        scaling = 1.0, 16
        if self.peaks is None:
            scaling = (2.0**950, 64) if lattice is None else (1.0, 32)
        scores, near_floor = self._pass(spans, (*scaling, FLOOR), lattice, factors)
        if np.count_nonzero(near_floor):
            again = near_floor.any(axis=1)
            higher, _ = self._pass(spans.select(again), (*scaling, FLOOR * 2**60), None, None)
            lower = scores[again]
            lower[near_floor[again, None] & (higher - lower > math.log(2))] = np.nan
            scores[again] = lower
        if self.peaks is not None:
            scores += spans.totals(self.peaks).reshape(scores.shape)
        return scores

    def backward(
        self, spans: Spans, weights: Floats, lattice: Floats, factors: Floats, counts: Counts | None
    ) -> None:
        """Turn the forward variables in `lattice` into occupancy, and add to the `counts`."""
        _, _, by_source, exits, _, columns = self.layout
        kernel = recursions.backward(self.arithmetic, by_source.shape[2] == 2, counts is not None)
        emissions, scratch = (self.table, self.rows, columns), np.empty((2, exits.shape[1]))
        starts, moves = counts or (scratch, by_source)
        kernel(
            by_source, exits, *emissions, *spans, weights, factors, lattice, scratch, starts, moves
        )

    def _pass(
        self,
        spans: Spans,
        scaling: tuple[float, int, float],
        lattice: Floats | None,
        factors: Floats | None,
    ) -> tuple[Floats, Booleans]:
        (start, transitions, by_source, exits, groups, columns), lanes = self.layout, self.lanes
        step, transposed = recursions.step_for(transitions.shape[1], exits.shape[1], lanes)
        if lattice is None:
            lattice = aligned(2, start.shape[1]) if lanes > 1 else np.empty((2, start.shape[1]))
        scores = np.empty((len(spans.firsts), groups, lanes))
        scores.fill(self.arithmetic.zero)
        log_scales, near_floor = (
            np.zeros((len(scores), lanes)),
            np.zeros((len(scores), lanes), bool),
        )
        recursions.forward(self.arithmetic, step)(
            start,
            by_source if transposed else transitions,
            exits,
            self.table,
            self.rows,
            columns,
            *spans,
            *scaling,
            lattice,
            np.empty(2) if factors is None else factors,
            log_scales,
            scores,
            near_floor,
        )
        if self.scaled:
            np.log(scores, out=scores)
            scores -= (log_scales + math.log(scaling[0]))[:, None]
        return scores, near_floor


def likelihoods(chains: Chains, table: Table, spans: Spans, *, best_path: bool) -> Floats:
    """Return (spans, models) log-likelihoods from a table for all models, which must end alike."""
    models, diagonals, states = chains.transitions.shape
    # In a bank of left-right Gaussian models, some state nearly always falls out of range.
    if best_path or (table.logarithmic and diagonals <= states and models >= _MANY_LANES):
        return Trellis(VITERBI if best_path else LOGARITHMIC, chains, table).forward(spans)[:, 0]
    scores = Trellis(SCALED, chains, table).forward(spans)[:, 0]
    if np.count_nonzero(unsure := np.isnan(scores)):
        again = unsure.any(axis=1)
        exact = Trellis(LOGARITHMIC, chains, table).forward(spans.select(again))[:, 0]
        scores[unsure] = exact[unsure[again]]
    return scores


def forward_backward(
    chains: Chains, table: Table, spans: Spans, weights: Floats | None, **changes: Any
) -> Expectation:
    """Run the E-step of Baum-Welch, with each span's counts multiplied by its weight.

    Without `weights` only the occupancy is found. The spans may not overlap. One that is
    impossible scores −∞ and counts for nothing.
    """
    counts = None if weights is None else Counts.zeros(chains)
    weights = np.ones(len(spans.firsts)) if weights is None else plain(weights)
    lattice, factors = np.zeros((len(table.rows), chains.states)), np.empty(len(table.rows))
    trellis = Trellis(SCALED, chains, table, **changes)
    scores = trellis.forward(spans, lattice, factors).ravel()
    usable = np.isfinite(scores)
    if np.count_nonzero(usable) == len(usable):
        trellis.backward(spans, weights, lattice, factors, counts)
    else:
        trellis.backward(spans.select(usable), weights[usable], lattice, factors, counts)
        trellis = Trellis(LOGARITHMIC, chains, table, **changes)
        scores[~usable] = trellis.forward(spans.select(~usable), lattice).ravel()
        mended = np.isfinite(scores) & ~usable
        trellis.backward(spans.select(mended), weights[mended], lattice, factors, counts)
        for first, length, _ in zip(*spans.select(~usable & ~mended), strict=True):
            lattice[first : first + length] = 0
    return Expectation(scores, counts and counts.as_chains(), lattice)


def viterbi(chains: Chains, table: Table, spans: Spans, **changes: Any) -> Expectation:
    """Run the E-step of Viterbi training: counts along each span's likeliest path."""
    lattice, path = np.empty((len(table.rows), chains.states)), np.empty(len(table.rows), np.intp)
    trellis, counts = Trellis(VITERBI, chains, table, **changes), Counts.zeros(chains)
    scores = trellis.forward(spans, lattice).ravel()
    _, _, by_source, exits, _, columns = trellis.layout
    recursions.backtrack(by_source, exits, columns, *spans, lattice, *counts, path)
    return Expectation(scores, counts.as_chains(), path)
