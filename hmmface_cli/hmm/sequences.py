"""Observation sequences, and tables of their emission probabilities."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.core.indices import bounds_of
from hmmface_cli.densities.mixtures import monomials
from hmmface_cli.hmm.memory import remembered, with_memory
from hmmface_cli.kernels.logarithms import below_peaks


@with_memory
class Sequences(NamedTuple):
    """Sequences of any lengths, end to end."""

    observations: NDArray[Any]
    """Symbols, (observations,), or vectors, (observations, dimensions)."""
    bounds: Integers
    """Where each sequence starts, and where the last one ends."""
    columns: int = 1
    """For an embedded model: the observations in each row of a grid."""
    missing: bool = False
    """Whether any symbol is −1, or any value NaN."""
    known_states: Integers | None = None
    """Each observation's state, or −1 where that is not known."""

    @staticmethod
    def joining(sequences: Sequence[NDArray[Any]]) -> "Sequences":
        return Sequences(np.concatenate(sequences), bounds_of([len(one) for one in sequences]))

    @staticmethod
    def of_grids(grids: NDArray[Any]) -> "Sequences":
        """From (images, rows, columns) symbols or (images, rows, columns, dimensions) vectors."""
        images, rows, columns = grids.shape[:3]
        bounds = np.arange(images + 1) * (rows * columns)
        return Sequences(grids.reshape(-1, *grids.shape[3:]), bounds, columns)

    @property
    def lengths(self) -> Integers:
        return self.bounds[1:] - self.bounds[:-1]

    @property
    def steps(self) -> Integers:
        """Each observation's place in its sequence, from 0."""
        return np.arange(self.bounds[-1]) - np.repeat(self.bounds[:-1], self.lengths)

    @remembered
    def monomials(self, full: bool) -> Floats:
        """Return the terms of which Gaussian log-densities are polynomials."""
        return monomials(self.observations, full=full)

    def extent(self, run: slice) -> slice:
        """Where the observations of a run of sequences lie."""
        return slice(self.bounds[run.start], self.bounds[run.stop])

    def part(self, run: slice) -> "Sequences":
        """Return a run of the sequences, without copying them."""
        if run.stop - run.start == len(self.bounds) - 1:
            return self
        bounds = self.bounds[run.start : run.stop + 1]
        return self._taken(self.extent(run), bounds - bounds[0])

    def select(self, indices: Integers) -> "Sequences":
        """Return a copy of some of the sequences."""
        lengths = self.lengths[indices]
        bounds = bounds_of(lengths)
        steps = np.arange(bounds[-1]) + np.repeat(self.bounds[indices] - bounds[:-1], lengths)
        return self._taken(steps, bounds)

    def runs(self, observations: int) -> list[slice]:
        """Runs of whole sequences, each with about this many observations."""
        count = len(self.bounds) - 1
        if self.bounds[-1] <= observations:
            return [slice(0, count)]
        firsts = np.unique(self.bounds[:-1] // max(observations, 1), return_index=True)[1].tolist()
        return list(map(slice, firsts, [*firsts[1:], count]))

    def _taken(self, steps: slice | Integers, bounds: Integers) -> "Sequences":
        known = None if self.known_states is None else self.known_states[steps]
        return Sequences(self.observations[steps], bounds, self.columns, self.missing, known)


class Table(NamedTuple):
    """Emission probabilities or densities: observation t has those of `values[rows[t]]`."""

    values: Floats
    """(rows, states) under each sequence's own model, or (rows, states, models) under all."""
    rows: Integers
    logarithmic: bool

    @staticmethod
    def of_logarithms(values: Floats) -> "Table":
        """One row for each observation."""
        return Table(values, np.arange(len(values)), logarithmic=True)

    def logarithms(self) -> Floats:
        return self.values if self.logarithmic else logarithm(self.values)

    def probabilities(self) -> tuple[Floats, Floats | None]:
        """Return values of at most 1 and, if rows were divided to get there, by what logarithms."""
        if not self.logarithmic:
            return self.values, None
        gaps, peaks = below_peaks(self.values)
        return np.exp(gaps, out=gaps), peaks

    def restricted(self, known_states: Integers | None) -> "Table":
        """Return a table in which an observation whose state is known can be in no other."""
        if known_states is None:
            return self
        values, known = self.values[self.rows], known_states[:, None]
        values[(known >= 0) & (known != np.arange(values.shape[1]))] = (
            -np.inf if self.logarithmic else 0
        )
        return Table(values, np.arange(len(values)), self.logarithmic)


@np.errstate(divide="ignore")
def logarithm(probabilities: Floats) -> Floats:
    return np.log(probabilities)
