"""Discrete emissions."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Floats, Integers, stored
from hmmface_cli.hmm.sequences import Sequences, Table
from hmmface_cli.hmm.settings import Training
from hmmface_cli.kernels.jit import plain
from hmmface_cli.kernels.lattice import aligned
from hmmface_cli.kernels.symbols import fill_table, normalise, number_symbols

_OBSERVATIONS_AT_ONCE = 1 << 16


@stored("discrete")
class Discrete(NamedTuple):
    """Each model lists the symbols that it knows, so its size follows its data, not the alphabet.

    A model can be trained only on symbols that it lists.
    """

    symbols: Integers
    """(models, room)"""
    sizes: Integers
    """(models,): how much of the room is in use."""
    probabilities: Floats
    """(models, room, states)"""
    rest: Floats
    """(models, states): the probability of each symbol that is not listed."""

    @staticmethod
    def uniform(
        shape: tuple[int, int], alphabet: int, sequences: Sequences, owners: Integers
    ) -> "Discrete":
        """Equal probabilities (equation 12 of the paper), listing each model's own symbols."""
        models, states = shape
        room = min(int(np.bincount(owners, sequences.lengths).max()), alphabet)
        symbols, sizes = np.zeros((models, room), np.intp), np.zeros(models, np.intp)
        _rows(sequences, owners, symbols, sizes)
        symbols = symbols[:, : sizes.max()].copy()
        probabilities = np.full((*symbols.shape, states), 1 / alphabet)
        return Discrete(symbols, sizes, probabilities, np.full(shape, 1 / alphabet))

    @staticmethod
    def from_matrices(matrices: Floats) -> "Discrete":
        """From (models, states, symbols), listing every symbol."""
        models, states, alphabet = matrices.shape
        symbols, sizes = np.tile(np.arange(alphabet), (models, 1)), np.full(models, alphabet)
        return Discrete(symbols, sizes, plain(matrices.swapaxes(1, 2)), np.zeros((models, states)))

    def matrices(self, alphabet: int) -> Floats:
        """(models, states, symbols)"""
        return self._table(np.arange(alphabet)).T

    def with_floor(self, floor: float, alphabet: int) -> "Discrete":
        """With `floor` added to every probability, and then normalised."""
        total = 1 + floor * alphabet
        return self._replace(
            probabilities=(self.probabilities + floor) / total, rest=(self.rest + floor) / total
        )

    def smoothed(self, spreads: Sequence[Floats]) -> "Discrete":
        """Blurred over a grid of symbols: along axis k, level i gives `spreads[k][j, i]` to j."""
        levels = [len(spread) for spread in spreads]
        table = self._table(np.arange(np.prod(levels)))
        blurred = table
        for axis, spread in enumerate(spreads):
            blurred = spread @ blurred.reshape(int(np.prod(levels[:axis])), len(spread), -1)
        return Discrete.from_matrices(blurred.reshape(table.shape).T)

    def tables(self, sequences: Sequences) -> Iterator[tuple[slice, Table]]:
        """Runs of sequences, each with its table for all models."""
        for run in sequences.runs(_OBSERVATIONS_AT_ONCE):
            part = sequences.part(run)
            used, size = np.zeros((1, len(part.observations)), np.intp), np.zeros(1, np.intp)
            rows = _rows(part, np.zeros(len(part.lengths), np.intp), used, size)
            yield run, Table(self._table(used[0, : size[0]]), rows, logarithmic=False)

    def paired(self, sequences: Sequences, owners: Integers) -> "Pairing":
        rows = _rows(sequences, owners, plain(self.symbols, np.intp), plain(self.sizes, np.intp))
        values = self.probabilities.reshape(-1, self.rest.shape[1])
        return Pairing(Table(values, rows, logarithmic=False), self.probabilities.shape)

    def reestimated(self, statistics: Floats, options: Training) -> "Discrete":
        probabilities, rest = np.zeros(statistics.shape), self.rest.copy()
        normalise(statistics, self.sizes, self.probabilities, rest, probabilities)
        return Discrete(self.symbols, self.sizes, probabilities, rest)

    def adapted(self, statistics: Floats, prior: "Discrete", options: Training) -> "Discrete":
        """The MAP estimate from a prior of one model. Both must list the same symbols."""
        return self.reestimated(statistics + options.relevance * prior.probabilities, options)

    def pushed(self, towards: Floats, away: Floats, step: float, options: Training) -> "Discrete":
        """Moved towards some statistics and away from others. Every symbol must be listed."""
        ratios = (towards + self.probabilities) / (away + self.probabilities)
        return self.reestimated(self.probabilities * ratios**step, options)

    def _table(self, wanted: Integers) -> Floats:
        """(wanted symbols, states, models)"""
        rows = np.full(max(wanted.max(), self.symbols.max()) + 1, -1)
        rows[wanted] = np.arange(len(wanted))
        table = aligned(len(wanted), *self.rest.shape[::-1])
        symbols, sizes = plain(self.symbols, np.intp), plain(self.sizes, np.intp)
        fill_table(symbols, sizes, plain(self.probabilities), plain(self.rest), rows, table)
        return table


class Pairing(NamedTuple):
    """Sequences under their own models."""

    table: Table
    shape: tuple[int, ...]

    def statistics(self, visits: NDArray[Any]) -> Floats:
        """(models, room, states): how often each state emitted each symbol."""
        if visits.ndim == 1:
            cells = self.table.rows * self.shape[-1] + visits
            visits = np.bincount(cells, minlength=self.table.values.size).astype(float)
        return visits.reshape(self.shape)


def _rows(sequences: Sequences, owners: Integers, symbols: Integers, sizes: Integers) -> Integers:
    observations, bounds = plain(sequences.observations, np.intp), plain(sequences.bounds, np.intp)
    positions = np.empty(max(observations.max(), symbols.max()) + 1, np.intp)
    rows = np.empty(len(observations), np.intp)
    number_symbols(observations, bounds, plain(owners, np.intp), symbols, sizes, positions, rows)
    return rows
