"""The embedded, or pseudo-2-D, HMM of Kuo and Agazzi.

Super-states run from top to bottom and each takes whole rows of a grid. Within one, a left-right
chain runs across the row. Paths go from the first state to the last in both directions.

Both levels are the one-dimensional recursions: the inner chains score every row, and those scores
are the outer chain's emissions. States are numbered through all super-states in turn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, map_trees, stored, take
from hmmface_cli.core.indices import bounds_of, runs_of
from hmmface_cli.hmm.chains import Chains
from hmmface_cli.hmm.inference import (
    Expectation,
    Spans,
    best_paths,
    exit_likelihoods,
    likelihoods,
    posteriors,
)
from hmmface_cli.hmm.sequences import Sequences, Table

_NEGLIGIBLE_POSTERIOR = 1e-12


@stored("embedded")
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

    def likelihoods(self, table: Table, sequences: Sequences, *, best_path: bool) -> Floats:
        """(sequences, models), from a table for all models."""
        chains, exits = self._abreast()
        by_row = exit_likelihoods(chains, exits, table, _row_bounds(sequences), best_path=best_path)
        bounds = sequences.bounds // sequences.columns
        return likelihoods(self.outer, Table.of_logarithms(by_row), bounds, best_path=best_path)

    def posteriors(
        self, table: Table, sequences: Sequences, owners: Integers, weights: Floats
    ) -> Expectation:
        by_row, spans = self._outer_problem(table, sequences, owners, best_path=False)
        scores, outer, occupancy = posteriors(self.outer, by_row, spans, weights)
        rows, bands = np.nonzero(np.abs(occupancy) > _NEGLIGIBLE_POSTERIOR)
        chains, spans = self._inner_problem(sequences, owners, rows, bands)
        _, inner, occupancy = posteriors(chains, table, spans, occupancy[rows, bands])
        return Expectation(scores, self._counts(outer, inner), occupancy)

    def best_paths(self, table: Table, sequences: Sequences, owners: Integers) -> Expectation:
        table = Table(table.logarithms(), table.rows, logarithmic=True)
        by_row, spans = self._outer_problem(table, sequences, owners, best_path=True)
        scores, outer, bands = best_paths(self.outer, by_row, spans)
        chains, spans = self._inner_problem(sequences, owners, np.arange(len(bands)), bands)
        _, inner, path = best_paths(chains, table, spans)
        return Expectation(scores, self._counts(outer, inner), path)

    def reestimated(self, counts: "Embedded") -> "Embedded":
        return Embedded(self.outer.reestimated(counts.outer), self.inner.reestimated(counts.inner))

    def _abreast(self) -> tuple[Chains, Integers]:
        """All of a model's inner chains as one, and the super-state that each state ends."""
        used = np.flatnonzero(np.arange(self.inner.states) < self.sizes[:, None])

        def flat(array: Floats) -> Floats:
            return array.reshape(*array.shape[:-2], -1).take(used, axis=-1)

        start, transitions, end = self.inner
        joined = Chains(flat(start), flat(transitions.swapaxes(1, 2)), flat(end))
        return joined, np.where(joined.end[0] > 0, used // self.inner.states, -1)

    def _outer_problem(
        self, table: Table, sequences: Sequences, owners: Integers, *, best_path: bool
    ) -> tuple[Table, Spans]:
        """Each row's score in each super-state of its own model, and each grid's run of rows."""
        chains, exits = self._abreast()
        values, steps = table.logarithms()[..., None], sequences._replace(observations=table.rows)
        by_row = []
        for run in runs_of(owners):
            own, part = take(chains, owners[run][:1]), steps.part(run)
            own_table = Table(values, part.observations, logarithmic=True)
            scores = exit_likelihoods(own, exits, own_table, _row_bounds(part), best_path=best_path)
            by_row.append(scores)
        bounds = sequences.bounds // sequences.columns
        spans = Spans(bounds[:-1], np.diff(bounds), owners)
        return Table.of_logarithms(np.concatenate(by_row)[..., 0]), spans

    def _inner_problem(
        self, sequences: Sequences, owners: Integers, rows: Integers, bands: Integers
    ) -> tuple[Chains, Spans]:
        """Every inner chain of every model, and some rows paired with those of their `bands`."""
        sizes, columns = self.sizes, sequences.columns
        chains = map_trees(lambda array: array.reshape(-1, *array.shape[2:]), self.inner)
        chosen = np.repeat(owners, sequences.lengths // columns)[rows] * len(sizes) + bands
        first_states = np.tile(bounds_of(sizes)[:-1], len(self.outer.start))
        return chains, Spans(rows * columns, np.full(len(rows), columns), chosen, first_states)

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


def _row_bounds(sequences: Sequences) -> Integers:
    return np.arange(0, sequences.bounds[-1] + 1, sequences.columns)
