"""Discrete emissions."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Floats, Integers, stored
from hmmface_cli.hmm.memory import remembered, with_memory
from hmmface_cli.hmm.sequences import Sequences, Table
from hmmface_cli.hmm.settings import MAX_SYMBOLS, Training
from hmmface_cli.kernels.jit import aligned, plain
from hmmface_cli.kernels.symbols import count_symbols, fill_table, normalise, number_symbols

_OBSERVATIONS_AT_ONCE = 1 << 16
_SMALL_TABLE = 1 << 14


@stored("discrete")
@with_memory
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
        symbols = symbols[:, : max(sizes.max(), 1)].copy()
        probabilities = np.full((*symbols.shape, states), 1 / alphabet)
        return Discrete(symbols, sizes, probabilities, np.full(shape, 1 / alphabet))

    @staticmethod
    def from_matrices(matrices: Floats) -> "Discrete":
        """From (models, states, symbols), listing every symbol."""
        models, states, alphabet = matrices.shape
        symbols, sizes = np.tile(np.arange(alphabet), (models, 1)), np.full(models, alphabet)
        return Discrete(symbols, sizes, plain(matrices.swapaxes(1, 2)), np.zeros((models, states)))

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of models and of states."""
        return self.rest.shape

    def matrices(self, alphabet: int) -> Floats:
        """Return the probabilities as (models, states, symbols)."""
        return self._table(np.arange(alphabet)).T

    def tables(
        self, sequences: Sequences, reachable: object = None
    ) -> Iterator[tuple[slice, Table]]:
        """Yield runs of sequences, each with its table for all models."""
        for run in sequences.runs(_OBSERVATIONS_AT_ONCE):
            part = sequences.part(run)
            rows = plain(part.observations, np.intp)
            alphabet = _largest(rows) + 1
            if 0 < alphabet * self.rest.size <= _SMALL_TABLE:
                values = self._first_rows(1 << alphabet.bit_length())
            else:  # Only the symbols that occur get a row.
                used, size = np.zeros((1, len(rows)), np.intp), np.zeros(1, np.intp)
                rows = _rows(part, np.zeros(run.stop - run.start, np.intp), used, size)
                values = self._table(used[0, : max(size[0], 1)])
            yield run, _table_for(part, values, rows)

    def paired(self, sequences: Sequences, owners: Integers) -> "Pairing":
        """Return the sequences under their own models."""
        rows = _rows(sequences, owners, plain(self.symbols, np.intp), plain(self.sizes, np.intp))
        values = self.probabilities.reshape(-1, self.rest.shape[1])
        return Pairing(_table_for(sequences, values, rows), self.probabilities.shape)

    def reestimated(self, emitted: Floats, options: Training) -> "Discrete":
        """Return the likeliest probabilities for (models, room, states) counts."""
        probabilities, rest = np.zeros(emitted.shape), self.rest.copy()
        normalise(emitted, self.sizes, self.probabilities, rest, probabilities)
        return Discrete(self.symbols, self.sizes, probabilities, rest)

    def adapted(self, emitted: Floats, prior: "Discrete", options: Training) -> "Discrete":
        """Return the MAP estimate from a prior of one model. Both must list the same symbols."""
        return self.reestimated(emitted + options.relevance * prior.probabilities, options)

    def discriminative_update(
        self, towards: Floats, away: Floats, step: float, options: Training
    ) -> "Discrete":
        """Move towards some counts and away from others. The emissions must be `dense`."""
        ratios = (towards + self.probabilities) / np.maximum(away + self.probabilities, 1e-300)
        return self.reestimated(self.probabilities * ratios**step, options)

    def smoothed(self, options: Training) -> "Discrete":
        """Blur the probabilities over the grid of symbols, if the options have spreads."""
        if not options.spreads:
            return self
        levels = [len(spread) for spread in options.spreads]
        blurred = table = self._table(np.arange(np.prod(levels)))
        for axis, spread in enumerate(options.spreads):
            blurred = spread @ blurred.reshape(int(np.prod(levels[:axis])), len(spread), -1)
        return Discrete.from_matrices(blurred.reshape(table.shape).T)

    def floored(self, options: Training) -> "Discrete":
        """Add the floor to every probability and normalise, so that no symbol is impossible."""
        floor = 0 if "emissions" in options.fixed else options.emission_floor
        total = 1 + floor * options.alphabet
        probabilities, rest = (self.probabilities + floor) / total, (self.rest + floor) / total
        return Discrete(self.symbols, self.sizes, probabilities, rest)

    def dense(self, options: Training) -> "Discrete":
        """List every symbol, so that a model can learn from sequences that are not its own."""
        return Discrete.from_matrices(self.matrices(options.alphabet))

    def sample(self, path: Integers, alphabet: int, random: np.random.Generator) -> Integers:
        """Draw a symbol of the first model for each state on a path."""
        symbols = np.empty_like(path)
        for state, probabilities in enumerate(self.matrices(alphabet)[0]):
            steps = path == state
            shares = probabilities / probabilities.sum()
            symbols[steps] = random.choice(alphabet, steps.sum(), p=shares)
        return symbols

    def check(self) -> None:
        """Raise `ValueError` unless the arrays agree and every index is in range."""
        symbols, sizes, probabilities, rest = self
        if not (
            probabilities.ndim == 3
            and probabilities.size
            and probabilities.shape
            == symbols.shape + rest.shape[1:]
            == sizes.shape + probabilities.shape[1:]
            and rest.shape == probabilities.shape[::2]
            and symbols.dtype.kind == sizes.dtype.kind == "i"
            and 0 <= symbols.min() <= symbols.max() < MAX_SYMBOLS
            and 0 <= sizes.min() <= sizes.max() <= symbols.shape[1]
            and all(
                p.dtype == float and ((p >= 0) & (p <= 1.01)).all() for p in (probabilities, rest)
            )
        ):
            raise ValueError("the symbols and their probabilities do not agree")

    @remembered
    def _first_rows(self, symbols: int) -> Floats:
        return self._table(np.arange(symbols))

    def _table(self, wanted: Integers) -> Floats:
        """Return (wanted symbols, states, models)."""
        rows = np.full(wanted.max() + 1, -1)
        rows[wanted] = np.arange(len(wanted))
        table: Floats = aligned(len(wanted), *self.rest.shape[::-1])
        symbols, sizes = plain(self.symbols, np.intp), plain(self.sizes, np.intp)
        fill_table(symbols, sizes, plain(self.probabilities), plain(self.rest), rows, table)
        return table


class Pairing(NamedTuple):
    """Sequences under their own models."""

    table: Table
    shape: tuple[int, ...]

    def statistics(self, occupancy: NDArray[Any]) -> Floats:
        """Return (models, room, states) counts of symbols, for posteriors or a path."""
        rows, (models, room, states) = self.table.rows, self.shape
        if occupancy.ndim == 1:
            cells = (rows * states + occupancy)[rows >= 0]
            return (
                np.bincount(cells, None, models * room * states).astype(float).reshape(self.shape)
            )
        counts = np.zeros((models * room, states))
        count_symbols(rows, plain(occupancy), counts)
        return counts.reshape(self.shape)


def _largest(values: Integers) -> int:
    """Return the maximum, in a quarter of the time that `max` takes on a small array."""
    return int(values.item(values.argmax()))


def _table_for(sequences: Sequences, values: Floats, rows: Integers) -> Table:
    """Return a table whose last row, if observations are missing, is certain in every state."""
    if sequences.missing:
        values = np.concatenate([values, np.ones_like(values[:1])])
    return Table(values, rows, logarithmic=False)


def _rows(sequences: Sequences, owners: Integers, symbols: Integers, sizes: Integers) -> Integers:
    observations, bounds = plain(sequences.observations, np.intp), plain(sequences.bounds, np.intp)
    positions = np.empty(max(_largest(observations), _largest(symbols)) + 1, np.intp)
    rows = np.empty(len(observations), np.intp)
    number_symbols(observations, bounds, plain(owners, np.intp), symbols, sizes, positions, rows)
    return rows
