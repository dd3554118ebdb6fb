"""A bank of hidden Markov models: the unit of all work."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, concatenate, stored, take
from hmmface_cli.core.indices import chunks
from hmmface_cli.hmm.discrete import Discrete
from hmmface_cli.hmm.embedded import Embedded
from hmmface_cli.hmm.gaussian import Gaussian
from hmmface_cli.hmm.inference import Linear
from hmmface_cli.hmm.sequences import Sequences, Table

Structure: TypeAlias = Linear | Embedded
Emissions: TypeAlias = Discrete | Gaussian

_WIDEST_LATTICE = 1536  # One step of this many states stays in the fastest cache.
_LARGEST_TABLE = 1 << 23


class Paths(NamedTuple):
    scores: Floats
    """(sequences,): the log-probability of each best path."""
    states: Integers
    """(observations,)"""


@stored("bank")
class Bank(NamedTuple):
    """Models of one shape. Every array has one entry for each model along its first axis."""

    structure: Structure
    emissions: Emissions

    def score(self, sequences: Sequences, *, best_path: bool = False) -> Floats:
        """Return (sequences, models) forward log-likelihoods, or those of the Viterbi paths."""
        models, states = self.structure.shape
        scores, blocks = np.empty((len(sequences.bounds) - 1, models)), [slice(0, 1)]
        if models > 1:
            width = min(_WIDEST_LATTICE, _LARGEST_TABLE // int(sequences.lengths.max()))
            blocks = chunks(models, width // states)
        for block in blocks:
            structure, emissions = self.part(block)
            reachable = structure.reachable if isinstance(structure, Embedded) else None
            for run, table in emissions.tables(sequences, reachable):
                part = sequences.part(run)
                table = table.restricted(part.known_states)
                scores[run, block] = structure.likelihoods(table, part, best_path=best_path)
        return scores

    def decode(self, sequences: Sequences) -> Paths:
        """Return each sequence's best path through a bank of one model."""
        parts = [self.structure.viterbi(*batch) for batch in self._batches(sequences)]
        return Paths(
            concatenate([p.scores for p in parts]), concatenate([p.occupancy for p in parts])
        )

    def posteriors(self, sequences: Sequences) -> tuple[Floats, Floats]:
        """Return the log-likelihoods and (observations, states) posteriors in a bank of one."""
        parts = [
            self.structure.forward_backward(table, part, owners, None)
            for table, part, owners in self._batches(sequences)
        ]
        return concatenate([p.scores for p in parts]), concatenate([p.occupancy for p in parts])

    def log_emissions(self, sequences: Sequences, path: Integers) -> Floats:
        """Return how well each observation fits its state on a path, in a bank of one model."""
        parts, done = [], 0
        for table, _, _ in self._batches(sequences):
            parts.append(table.logarithms()[table.rows, path[done : done + len(table.rows)]])
            done += len(table.rows)
        return concatenate(parts)

    def part(self, models: slice) -> "Bank":
        """Return a run of the models, without copying them."""
        return self if models == slice(0, self.structure.shape[0]) else take(self, models)

    def check(self) -> None:
        """Raise `ValueError` unless structure and emissions have the same models and states."""
        structure, emissions = self
        known = isinstance(structure, Structure) and isinstance(emissions, Emissions)
        if not known or structure.shape != emissions.shape:
            raise ValueError("the chains and the emissions differ in their models or states")

    def _batches(self, sequences: Sequences) -> Iterator[tuple[Table, Sequences, Integers]]:
        """Yield runs of sequences for a bank of one model, each with its table and owners."""
        for run, (values, rows, logarithmic) in self.emissions.tables(sequences):
            part = sequences.part(run)
            table = Table(values[..., 0], rows, logarithmic).restricted(part.known_states)
            yield table, part, np.zeros(run.stop - run.start, np.intp)
