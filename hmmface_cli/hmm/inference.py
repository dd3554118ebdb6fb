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
from hmmface_cli.hmm.sequences import Sequences, Table, logarithm
from hmmface_cli.hmm.settings import Part, Topology
from hmmface_cli.kernels import recursions
from hmmface_cli.kernels.jit import plain
from hmmface_cli.kernels.recursions import FLOOR, LOGARITHMIC, SCALED, VITERBI, Arithmetic, aligned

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
        if self.lengths.sum() == len(values):
            return np.add.reduceat(values, self.firsts)
        sums: Floats = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
        totals: Floats = sums[self.firsts + self.lengths] - sums[self.firsts]
        return totals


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
        return len(self.chains.start), self.chains.states

    def even_path(self, sequences: Sequences) -> Integers:
        """Return each observation's state if every sequence is cut into equal strips."""
        lengths, states = sequences.lengths, self.chains.states
        path: Integers = sequences.steps * states // np.repeat(np.maximum(lengths, states), lengths)
        return path

    def likelihoods(self, table: Table, sequences: Sequences, *, best_path: bool) -> Floats:
        """Return (sequences, models) log-likelihoods, from a table for all models."""
        return likelihoods(self.chains, table, Spans.between(sequences.bounds), best_path=best_path)

    def forward_backward(
        self, table: Table, sequences: Sequences, owners: Integers, weights: Floats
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


class Trellis(NamedTuple):
    """Chains and emissions in one arithmetic, as the kernels take them."""

    arithmetic: Arithmetic
    start: Floats
    """(chains, cells)"""
    transitions: Floats
    """(chains, diagonals, cells)"""
    exits: Integers
    """(chains, states): the group in which a path ends there, or −1 where none may."""
    table: Floats
    rows: Integers
    columns: Integers
    """For each chain: the table's column for its first state."""
    peaks: Floats | None
    """The logarithm of what each row of a table of densities was divided by."""

    @staticmethod
    def of(
        arithmetic: Arithmetic,
        chains: Chains,
        table: Table,
        *,
        exits: Integers | None = None,
        columns: Integers | None = None,
    ) -> "Trellis":
        """Lay out chains, side by side as the lanes of one if the table is for all models."""
        start, transitions = chains.start, chains.transitions
        exits = chains.end.astype(np.intp) - 1 if exits is None else exits
        if arithmetic is SCALED:
            values, peaks = table.probabilities()
        else:
            start, transitions = logarithm(start), logarithm(transitions)
            values, peaks = table.logarithms(), None
        if values.ndim == 3 and len(start) > 1:
            abreast = aligned(*transitions.shape[1:], len(start))
            abreast[:] = transitions.transpose(1, 2, 0)
            start, exits = start.T.reshape(1, -1), exits[:1]
            transitions = abreast.reshape(1, len(abreast), -1)
        values = plain(values, values.dtype).reshape(len(values), -1)
        columns = np.zeros(len(start), np.intp) if columns is None else columns
        arrays = plain(start), plain(transitions), exits, values, table.rows, columns
        return Trellis(arithmetic, *arrays, peaks)

    def by_source(self) -> Floats:
        """Return the transitions as (chains, states, diagonals)."""
        return self.transitions.swapaxes(1, 2).copy()

    def forward(
        self, spans: Spans, lattice: Floats | None = None, factors: Floats | None = None
    ) -> Floats:
        """Return (spans, groups, lanes) log-likelihoods: NaN where scaling cannot vouch for one.

        A `lattice`, with a row for each observation, receives the forward variables, and
        `factors` what they were rescaled by.
        """
        # Starting high spares a face any rescaling. It is safe only for probabilities, which
        # lost nothing before they got here, and the backward pass would overflow from there.
        scaling = (2.0**950, 64) if lattice is None and self.peaks is None else (1.0, 16)
        scores, near_floor = self._pass(spans, (*scaling, FLOOR), lattice, factors)
        if self.arithmetic is SCALED and near_floor.any():
            again = near_floor.any(axis=1)
            lower = scores[again]
            higher, _ = self._pass(spans.select(again), (*scaling, FLOOR * 2**60))
            unsure = near_floor[again, None] & (higher - lower > math.log(2))
            scores[again] = np.where(unsure, np.nan, lower)
        if self.peaks is not None:
            scores += spans.totals(self.peaks).reshape(scores.shape)
        return scores

    def _pass(
        self,
        spans: Spans,
        scaling: tuple[float, int, float],
        lattice: Floats | None = None,
        factors: Floats | None = None,
    ) -> tuple[Floats, Booleans]:
        _, diagonals, cells = self.transitions.shape
        states, count = self.exits.shape[1], len(spans.firsts)
        lanes, groups = cells // states, 1 if self.arithmetic is SCALED else self.exits.max() + 1
        step, transposed = recursions.step_for(diagonals, states, lanes)
        if lattice is None:
            lattice = aligned(2, cells) if lanes > 1 else np.empty((2, cells))
        scores = np.empty((count, groups, lanes))
        scores.fill(self.arithmetic.zero)
        near_floor = np.zeros((count, lanes), bool)
        recursions.forward(self.arithmetic, step)(
            self.start,
            self.by_source() if transposed else self.transitions,
            self.exits,
            self.table,
            self.rows,
            self.columns,
            *spans,
            *scaling,
            lattice,
            np.empty(2) if factors is None else factors,
            np.empty(lanes),
            scores,
            near_floor,
        )
        return scores, near_floor


def likelihoods(chains: Chains, table: Table, spans: Spans, *, best_path: bool) -> Floats:
    """Return (spans, models) log-likelihoods from a table for all models, which must end alike."""
    models, diagonals, states = chains.transitions.shape
    # In a bank of left-right Gaussian models, some state nearly always falls out of range.
    if best_path or (table.logarithmic and diagonals <= states and models >= _MANY_LANES):
        return Trellis.of(VITERBI if best_path else LOGARITHMIC, chains, table).forward(spans)[:, 0]
    scores = Trellis.of(SCALED, chains, table).forward(spans)[:, 0]
    if (unsure := np.isnan(scores)).any():
        again = unsure.any(axis=1)
        exact = Trellis.of(LOGARITHMIC, chains, table).forward(spans.select(again))[:, 0]
        scores[unsure] = exact[unsure[again]]
    return scores


def forward_backward(
    chains: Chains, table: Table, spans: Spans, weights: Floats, columns: Integers | None = None
) -> Expectation:
    """Run the E-step of Baum-Welch, with each span's counts multiplied by its weight.

    The spans may not overlap. One that is impossible scores −∞ and counts for nothing.
    """
    models, diagonals, states = chains.transitions.shape
    starts, moves = np.zeros((models, states)), np.zeros((models, states, diagonals))
    lattice = np.zeros((len(table.rows), states))

    def run(arithmetic: Arithmetic, spans: Spans, weights: Floats) -> Floats:
        trellis = Trellis.of(arithmetic, chains, table, columns=columns)
        factors = np.ones(len(lattice))
        scores = trellis.forward(spans, lattice, factors).ravel()
        if not (usable := scores > -np.inf).all():
            for first, length, _ in zip(*spans.select(~usable), strict=True):
                lattice[first : first + length] = 0
            spans, weights = spans.select(usable), weights[usable]
        recursions.backward(arithmetic, diagonals == 2)(
            trellis.by_source(),
            trellis.exits,
            trellis.table,
            trellis.rows,
            trellis.columns,
            *spans,
            plain(weights),
            factors,
            lattice,
            np.empty((2, states)),
            starts,
            moves,
        )
        return scores

    scores = run(SCALED, spans, weights)
    if (unsure := np.isnan(scores)).any():
        scores[unsure] = run(LOGARITHMIC, spans.select(unsure), weights[unsure])
    return Expectation(
        scores, Chains(starts, moves.swapaxes(1, 2), np.zeros(starts.shape)), lattice
    )


def viterbi(
    chains: Chains, table: Table, spans: Spans, columns: Integers | None = None
) -> Expectation:
    """Run the E-step of Viterbi training: counts along each span's likeliest path."""
    models, diagonals, states = chains.transitions.shape
    starts, moves = np.zeros((models, states)), np.zeros((models, states, diagonals))
    lattice, path = np.empty((len(table.rows), states)), np.empty(len(table.rows), np.intp)
    trellis = Trellis.of(VITERBI, chains, table, columns=columns)
    scores = trellis.forward(spans, lattice).ravel()
    recursions.backtrack(
        trellis.by_source(), trellis.exits, trellis.columns, *spans, lattice, starts, moves, path
    )
    return Expectation(scores, Chains(starts, moves.swapaxes(1, 2), np.zeros(starts.shape)), path)
