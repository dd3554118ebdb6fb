"""What training and scoring need from a bank's states, whether in a line or embedded."""

from typing import NamedTuple, TypeAlias

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, stored
from hmmface_cli.hmm.chains import Chains
from hmmface_cli.hmm.embedded import Embedded
from hmmface_cli.hmm.inference import Expectation, Spans, best_paths, likelihoods, posteriors
from hmmface_cli.hmm.sequences import Sequences, Table
from hmmface_cli.hmm.settings import Topology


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
        """Each observation's state if every sequence is cut into equal strips."""
        lengths, states = sequences.lengths, self.chains.states
        path: Integers = sequences.steps * states // np.repeat(np.maximum(lengths, states), lengths)
        return path

    def likelihoods(self, table: Table, sequences: Sequences, *, best_path: bool) -> Floats:
        """(sequences, models), from a table for all models."""
        return likelihoods(self.chains, table, sequences.bounds, best_path=best_path)

    def posteriors(
        self, table: Table, sequences: Sequences, owners: Integers, weights: Floats
    ) -> Expectation:
        spans = Spans(sequences.bounds[:-1], sequences.lengths, owners)
        scores, counts, occupancy = posteriors(self.chains, table, spans, weights)
        return Expectation(scores, Linear(counts), occupancy)

    def best_paths(self, table: Table, sequences: Sequences, owners: Integers) -> Expectation:
        spans = Spans(sequences.bounds[:-1], sequences.lengths, owners)
        scores, counts, path = best_paths(self.chains, table, spans)
        return Expectation(scores, Linear(counts), path)

    def reestimated(self, counts: "Linear") -> "Linear":
        return Linear(self.chains.reestimated(counts.chains))


Structure: TypeAlias = Linear | Embedded
