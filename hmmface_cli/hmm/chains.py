"""The start and transition probabilities of a bank's models."""

from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, stored
from hmmface_cli.hmm.memory import remembered, with_memory
from hmmface_cli.hmm.sequences import logarithm
from hmmface_cli.hmm.settings import Part, Topology
from hmmface_cli.kernels.jit import aligned, plain


class Layout(NamedTuple):
    start: Floats
    """(chains, cells)"""
    transitions: Floats
    """(chains, diagonals, cells)"""
    by_source: Floats
    """(chains, cells, diagonals)"""
    exits: Integers
    """(chains, states): the group in which a path ends there, or −1 where none may."""
    groups: int
    columns: Integers
    """For each chain: the column of a table of emissions that holds its first state."""


@stored("chains")
@with_memory
class Chains(NamedTuple):
    start: Floats
    """(models, states)"""
    transitions: Floats
    """(models, diagonals, states): the probability of moving from a state by `steps[diagonal]`."""
    end: Floats
    """(models, states): 1 where a path may end, and 0 where it may not."""

    @staticmethod
    def initial(models: int, states: int, topology: Topology, *, stay: float = 0.5) -> "Chains":
        """Chains that start in the first state and may end in any (equation 11 of the paper)."""
        matrix = stay * np.eye(states) + (1 - stay) * np.eye(states, k=1)
        start = np.eye(states)[0]
        if topology == "bakis":
            matrix += (1 - stay) / 4 * np.eye(states, k=2)
        if topology == "ergodic":  # Leaning left to right tells the states apart from the start.
            matrix, start = matrix + 0.2 / states, (start + 1 / states) / 2
        matrix /= matrix.sum(axis=1, keepdims=True)
        return Chains.from_matrices(np.tile(start, (models, 1)), np.tile(matrix, (models, 1, 1)))

    @staticmethod
    def from_matrices(start: Floats, matrices: Floats) -> "Chains":
        """From (models, states, states) transitions, keeping only the diagonals that they use."""
        states = start.shape[1]
        sources, targets = np.add.reduce(matrices).nonzero()
        steps = targets - sources
        backwards = steps[steps.argmin()] < 0
        lowest, highest = (1 - states, states - 1) if backwards else (0, steps[steps.argmax()])
        transitions = np.zeros((len(start), highest - lowest + 1, states))
        transitions[:, steps - lowest, sources] = matrices[:, sources, targets]
        return Chains(start, transitions, np.ones(start.shape))

    @property
    def states(self) -> int:
        return int(self.start.shape[-1])

    @property
    def steps(self) -> Integers:
        """How far each diagonal moves: forwards only, unless there are more than states."""
        diagonals = self.transitions.shape[-2]
        return np.arange(diagonals) - max(diagonals - self.states, 0)

    def matrices(self) -> Floats:
        """The transitions as (models, from, to)."""
        targets = np.arange(self.states) + self.steps[:, None]
        diagonals, sources = np.nonzero((targets >= 0) & (targets < self.states))
        matrices = np.zeros((len(self.start), self.states, self.states))
        matrices[:, sources, targets[diagonals, sources]] = self.transitions[:, diagonals, sources]
        return matrices

    @remembered
    def layout(self, logarithmic: bool, abreast: bool) -> "Layout":
        """Return the chains as the kernels take them: one by one, or as the lanes of one."""
        start, transitions, end = self
        exits = end.astype(np.intp) - 1
        if logarithmic:
            start, transitions = logarithm(start), logarithm(transitions)
        if abreast:
            lanes = aligned(*transitions.shape[1:], len(start))
            lanes[:] = transitions.transpose(1, 2, 0)
            start, transitions = start.T.reshape(1, -1), lanes.reshape(1, len(lanes), -1)
            exits = exits[:1]
        by_source = transitions.swapaxes(1, 2).copy()
        columns = np.zeros(len(start), np.intp)
        return Layout(plain(start), plain(transitions), by_source, exits, 1, columns)

    def reestimated(self, counts: "Chains", fixed: tuple[Part, ...] = ()) -> "Chains":
        """Return the likeliest chains for some counts. A state that was never left is unchanged."""
        start, transitions, end = self
        if "start" not in fixed:
            start = _proportions(counts.start, start, axis=-1)
        if "transitions" not in fixed:
            transitions = _proportions(counts.transitions, transitions, axis=-2)
        return Chains(start, transitions, end)

    def check(self) -> None:
        """Raise `ValueError` unless the arrays are chains that the kernels can index."""
        start, transitions, end = self
        if not (
            start.ndim >= 2
            and start.size
            and end.shape == start.shape == transitions.shape[:-2] + transitions.shape[-1:]
            and transitions.shape[-2] in (*range(1, self.states + 1), 2 * self.states - 1)
            and all(part.dtype == float and ((part >= 0) & (part <= 1.01)).all() for part in self)
            and end.any(axis=-1).all()
        ):
            raise ValueError("the start, transitions and ends of the chains do not agree")


def _proportions(counts: Floats, previous: Floats, axis: int) -> Floats:
    totals = np.add.reduce(counts, axis, keepdims=True)
    proportions: Floats = np.divide(counts, totals, out=previous.copy(), where=totals > 1e-100)
    return proportions
