"""A bank of hidden Markov models: the unit of all work."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, leaves, map_trees, stored, take
from hmmface_cli.core.indices import chunks
from hmmface_cli.hmm.discrete import Discrete
from hmmface_cli.hmm.gaussian import CELLS_AT_ONCE, Gaussian
from hmmface_cli.hmm.sequences import Sequences, Table
from hmmface_cli.hmm.structure import Structure

Emissions: TypeAlias = Discrete | Gaussian

_WIDEST_LATTICE = 1024  # One step of this many states stays in the fastest cache.
_LARGEST_TABLE = 1 << 23


class Evidence(NamedTuple):
    """What sequences say about their own models."""

    scores: Floats
    """Each sequence's log-likelihood."""
    counts: Any
    """Starts and transitions, in the shape of the structure."""
    statistics: Floats
    """What the emissions are re-estimated from, with models along the first axis."""


class Paths(NamedTuple):
    scores: Floats
    """(sequences,): the log-probability of each best path."""
    states: Integers
    """(observations,)"""
    log_emissions: Floats
    """(observations,): how well each fits its state."""


@stored("bank")
class Bank(NamedTuple):
    """Models of one shape. Every array has one entry for each model along its first axis."""

    structure: Structure
    emissions: Emissions

    def score(self, sequences: Sequences, *, best_path: bool = False) -> Floats:
        """(sequences, models): forward log-likelihoods, or those of the Viterbi paths."""
        models, states = self.structure.shape
        scores = np.empty((len(sequences.lengths), models))
        width = min(_WIDEST_LATTICE, _LARGEST_TABLE // int(sequences.lengths.max()))
        for block in chunks(models, width // states):
            structure, emissions = take(self, block)
            for run, table in emissions.tables(sequences):
                part = sequences.part(run)
                scores[run, block] = structure.likelihoods(table, part, best_path=best_path)
        return scores

    def decode(self, sequences: Sequences) -> Paths:
        """Each sequence's best path through a bank of one model."""
        parts = []
        for run, (values, rows, logarithmic) in self.emissions.tables(sequences):
            table, part = Table(values[..., 0], rows, logarithmic), sequences.part(run)
            owners = np.zeros(len(part.lengths), np.intp)
            scores, _, states = self.structure.best_paths(table, part, owners)
            parts.append(Paths(scores, states, table.logarithms()[rows, states]))
        return Paths(*map(np.concatenate, zip(*parts, strict=True)))

    def e_step(
        self,
        sequences: Sequences,
        owners: Integers,
        *,
        best_path: bool = False,
        weights: Floats | None = None,
    ) -> Evidence:
        """The expectation step, for sequences in ascending order of their `owners`."""
        weights = np.ones(len(owners)) if weights is None else weights
        scores, parts = np.empty(len(owners)), []
        for run, models, (structure, emissions) in self._batches(sequences, owners):
            part, own = sequences.part(run), owners[run] - models.start
            pairing = emissions.paired(part, own)
            if best_path:
                expected = structure.best_paths(pairing.table, part, own)
            else:
                expected = structure.posteriors(pairing.table, part, own, weights[run])
            scores[run] = expected.scores
            parts.append((models, (expected.counts, pairing.statistics(expected.visits))))
        return Evidence(scores, *self._summed(parts))

    def statistics_along(self, sequences: Sequences, owners: Integers, path: Integers) -> Floats:
        """The emissions' statistics if each observation is in the state that `path` gives it."""
        parts = []
        for run, models, (_, emissions) in self._batches(sequences, owners):
            pairing = emissions.paired(sequences.part(run), owners[run] - models.start)
            parts.append((models, pairing.statistics(path[sequences.extent(run)])))
        statistics: Floats = self._summed(parts)
        return statistics

    def _batches(
        self, sequences: Sequences, owners: Integers
    ) -> Iterator[tuple[slice, slice, "Bank"]]:
        """Runs of sequences whose tables stay in cache, each with the models that it needs."""
        width = max(self.structure.shape[1], sequences.observations[0].size)
        for run in sequences.runs(CELLS_AT_ONCE // width):
            models = slice(owners[run.start], owners[run.stop - 1] + 1)
            yield run, models, take(self, models)

    def _summed(self, parts: list[tuple[slice, Any]]) -> Any:
        """Add up trees that each cover a range of the models."""
        count = self.structure.shape[0]
        if len(parts) == 1 and parts[0][0] == slice(0, count):
            return parts[0][1]
        total = map_trees(lambda array: np.zeros((count, *array.shape[1:])), parts[0][1])
        for models, part in parts:
            for whole, piece in zip(leaves(total), leaves(part), strict=True):
                whole[models] += piece
        return total
