"""The embedded, or pseudo-2-D, HMM of Kuo and Agazzi.

Super-states run from top to bottom and each takes whole rows of a grid. Within one, a left-right
chain runs across the row. Paths go from the first state to the last in both directions.

Both levels are the one-dimensional recursions: the inner chains score every row, and those scores
are the outer chain's emissions. States are numbered through all super-states in turn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, map_trees, stored
from hmmface_cli.core.indices import bounds_of
from hmmface_cli.hmm.chains import Chains
from hmmface_cli.hmm.inference import (
    Expectation,
    Spans,
    Trellis,
    forward_backward,
    likelihoods,
    viterbi,
)
from hmmface_cli.hmm.memory import remembered, with_memory
from hmmface_cli.hmm.sequences import Sequences, Table
from hmmface_cli.hmm.settings import Part
from hmmface_cli.kernels.recursions import LOGARITHMIC, VITERBI

_NEGLIGIBLE_POSTERIOR = 1e-12


@stored("embedded")
@with_memory
class Embedded(NamedTuple):
    outer: Chains
    inner: Chains
    """With axes (models, super-states, ...), padded with unreachable states to one size."""

    @staticmethod
    def initial(models: int, sizes: Sequence[int], rows: int, columns: int) -> "Embedded":
        """Models with `sizes` states in their super-states, paced for a grid of this shape."""
        inner = [_through(size, max(sizes), columns) for size in sizes]
        single = Embedded(
            _through(len(sizes), len(sizes), rows),
            map_trees(lambda *parts: np.stack(parts), *inner),
        )
        return map_trees(lambda array: np.repeat(array[None], models, axis=0), single)

    @property
    @remembered
    def sizes(self) -> Integers:
        """The number of states in each super-state."""
        sizes: Integers = self.inner.end[0].argmax(axis=-1) + 1
        return sizes

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of models and of states."""
        return len(self.outer.start), int(self.sizes.sum())

    def even_path(self, sequences: Sequences) -> Integers:
        """Each observation's state if every grid, all of one shape, is cut into equal cells."""
        sizes, columns = self.sizes, sequences.columns
        rows = sequences.bounds[1] // columns
        bands = (np.arange(rows) * len(sizes) // rows)[:, None]
        grid = bounds_of(sizes)[bands] + np.arange(columns) * sizes[bands] // columns
        return np.tile(grid.ravel(), len(sequences.lengths))

    def reachable(self, sequences: Sequences) -> Integers:
        """Return, for each observation, the first and past the last state that a path can be in.

        The top rows cannot have reached the lower super-states, and the bottom rows have left the
        upper ones. All grids have one shape.
        """
        grid = self._reachable(sequences.bounds[1] // sequences.columns, sequences.columns)
        return np.concatenate([grid] * (len(sequences.bounds) - 1))

    def likelihoods(self, table: Table, sequences: Sequences, *, best_path: bool) -> Floats:
        """Return (sequences, models) log-likelihoods, from a table for all models."""
        by_row = self._row_scores(table, sequences, None, best_path=best_path)
        spans = Spans.between(sequences.bounds // sequences.columns)
        return likelihoods(self.outer, Table.of_logarithms(by_row), spans, best_path=best_path)

    def forward_backward(
        self, table: Table, sequences: Sequences, owners: Integers, weights: Floats | None
    ) -> Expectation:
        by_row, spans = self._outer_problem(table, sequences, owners, best_path=False)
        weights = np.ones(len(owners)) if weights is None else weights
        scores, outer, bands = forward_backward(self.outer, by_row, spans, weights)
        chains, columns = self._inner_chains()
        occupancy, inner = np.empty((len(table.rows), self.shape[1])), []
        for band, size in enumerate(self.sizes):
            rows = np.flatnonzero(bands[:, band] > _NEGLIGIBLE_POSTERIOR)
            spans = self._row_spans(sequences, owners, rows, band)
            _, counts, within = forward_backward(
                chains, table, spans, bands[rows, band], columns=columns
            )
            occupancy[:, columns[band] : columns[band] + size] = within[:, :size]
            inner.append(counts)
        counts = self._counts(outer, map_trees(lambda *parts: sum(parts), *inner))
        return Expectation(scores, counts, occupancy)

    def viterbi(self, table: Table, sequences: Sequences, owners: Integers) -> Expectation:
        table = Table(table.logarithms(), table.rows, logarithmic=True)
        by_row, spans = self._outer_problem(table, sequences, owners, best_path=True)
        scores, outer, bands = viterbi(self.outer, by_row, spans)
        chains, columns = self._inner_chains()
        spans = self._row_spans(sequences, owners, np.arange(len(bands)), bands)
        _, inner, path = viterbi(chains, table, spans, columns=columns)
        return Expectation(scores, self._counts(outer, inner), path)

    def reestimated(self, counts: "Embedded", fixed: tuple[Part, ...] = ()) -> "Embedded":
        outer = self.outer.reestimated(counts.outer, fixed)
        return Embedded(outer, self.inner.reestimated(counts.inner, fixed))

    def check(self) -> None:
        """Raise `ValueError` unless all models have the same left-right chains within."""
        outer, inner = self
        if not (
            isinstance(outer, Chains)
            and isinstance(inner, Chains)
            and inner.start.ndim == 3
            and outer.transitions.shape[1] == min(outer.states, 2)
            and inner.start.shape[:2] == outer.start.shape
            and inner.transitions.shape[2] == min(inner.states, 2)
            and (inner.end == np.eye(inner.states)[self.sizes - 1]).all()
        ):
            raise ValueError("the super-states and their chains do not agree")

    @remembered
    def _reachable(self, rows: int, columns: int) -> Integers:
        firsts, bands, row = bounds_of(self.sizes), self.outer.states, np.arange(rows)
        ranges = firsts[np.maximum(bands - rows + row, 0)], firsts[np.minimum(row + 1, bands)]
        return np.column_stack(ranges).repeat(columns, axis=0)

    def _row_scores(
        self, table: Table, sequences: Sequences, owners: Integers | None, *, best_path: bool
    ) -> Floats:
        """Return (rows, super-states, models): each row's score in all models, or in its owner."""
        if owners is not None:
            owners = np.repeat(owners, sequences.lengths // sequences.columns)
        rows = Spans.between(np.arange(0, sequences.bounds[-1] + 1, sequences.columns), owners)
        arithmetic, (chains, exits) = VITERBI if best_path else LOGARITHMIC, self._end_to_end()
        trellis = Trellis(arithmetic, chains, table, exits=exits, groups=self.outer.states)
        return trellis.forward(rows)

    @remembered
    def _end_to_end(self) -> tuple[Chains, Integers]:
        """Return each model's inner chains as one, and the super-state that each state ends."""
        used = np.flatnonzero(np.arange(self.inner.states) < self.sizes[:, None])

        def flat(array: Floats) -> Floats:
            return array.reshape(*array.shape[:-2], -1).take(used, axis=-1)

        start, transitions, end = self.inner
        joined = Chains(flat(start), flat(transitions.swapaxes(1, 2)), flat(end))
        return joined, np.where(joined.end > 0, used // self.inner.states, -1)

    def _outer_problem(
        self, table: Table, sequences: Sequences, owners: Integers, *, best_path: bool
    ) -> tuple[Table, Spans]:
        """Return each row's score in each super-state of its own model, and each grid's rows."""
        by_row = self._row_scores(table, sequences, owners, best_path=best_path)[..., 0]
        spans = Spans.between(sequences.bounds // sequences.columns, owners)
        return Table.of_logarithms(by_row), spans

    @remembered
    def _inner_chains(self) -> tuple[Chains, Integers]:
        """Return every inner chain of every model, and the number of each one's first state."""
        chains = map_trees(lambda array: array.reshape(-1, *array.shape[2:]), self.inner)
        return chains, np.tile(bounds_of(self.sizes)[:-1], len(self.outer.start))

    def _row_spans(
        self, sequences: Sequences, owners: Integers, rows: Integers, bands: Integers | int
    ) -> Spans:
        """Pair some rows with the inner chains of their `bands` in their own models."""
        columns = sequences.columns
        chains = np.repeat(owners, sequences.lengths // columns)[rows] * self.outer.states + bands
        return Spans(rows * columns, np.full(len(rows), columns), chains)

    def _counts(self, outer: Chains, inner: Chains) -> "Embedded":
        by_model = map_trees(lambda flat, like: flat.reshape(like.shape), inner, self.inner)
        return Embedded(outer, by_model)


def regions(path: Integers, sizes: Sequence[int]) -> tuple[Integers, Integers]:
    """A (rows, columns) path as each row's super-state, and each cell's state within it."""
    firsts = bounds_of(sizes)
    bands = firsts.searchsorted(path[:, 0], side="right") - 1
    return bands, path - firsts[bands, None]


def _through(states: int, padded: int, steps: int) -> Chains:
    """One left-right chain, with no axis for models, that must reach its last state."""
    stay = np.where(np.arange(padded) < states - 1, max(1 - states / steps, 0.1), 1.0)
    transitions = np.array([stay, 1 - stay])[:padded]
    return Chains(np.eye(padded)[0], transitions, np.eye(padded)[states - 1])
