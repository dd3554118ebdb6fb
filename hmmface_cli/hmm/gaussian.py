"""Continuous emissions: a Gaussian mixture in every state."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Floats, Integers, stored
from hmmface_cli.core.indices import runs_of
from hmmface_cli.densities.estimation import estimate
from hmmface_cli.densities.mixtures import Mixtures, Polynomials, monomials
from hmmface_cli.hmm.sequences import Sequences, Table
from hmmface_cli.hmm.settings import Training
from hmmface_cli.kernels.mixtures import accumulate

CELLS_AT_ONCE = 1 << 20

_TIED_AXES = {"none": (), "components": (2,), "states": (1, 2)}


@stored("gaussian")
class Gaussian(NamedTuple):
    """Densities are computed in the precision of the observations, which should be near 0."""

    mixtures: Mixtures
    """With leading axes (models, states)."""

    def tables(self, sequences: Sequences) -> Iterator[tuple[slice, Table]]:
        """Runs of sequences, each with its table for all models."""
        coefficients = self.mixtures.coefficients().swapaxes(0, 1)
        states, models, _, terms = coefficients.shape
        polynomials = Polynomials.of(coefficients, sequences.observations.dtype)
        for run in sequences.runs(CELLS_AT_ONCE // max(states * models, terms)):
            points = monomials(sequences.part(run).observations, full=self.mixtures.full)
            yield run, Table.of_logarithms(polynomials.log_density(points))

    def paired(self, sequences: Sequences, owners: Integers) -> "Pairing":
        return Pairing(self.mixtures, sequences, owners)

    def reestimated(self, statistics: Floats, options: Training) -> "Gaussian":
        tied = _TIED_AXES[options.tied]
        mixtures = estimate(statistics, self.mixtures, floor=options.variance_floor, tied=tied)
        return Gaussian(mixtures)

    def adapted(self, statistics: Floats, prior: "Gaussian", options: Training) -> "Gaussian":
        """The MAP estimate of the means from a prior of one model, whose covariances stay."""
        counts, sums = statistics[..., :1], statistics[..., 1 : 1 + prior.mixtures.means.shape[-1]]
        means = (sums + options.relevance * prior.mixtures.means) / (counts + options.relevance)
        return Gaussian(self.mixtures._replace(means=means))

    def pushed(self, towards: Floats, away: Floats, step: float, options: Training) -> "Gaussian":
        """Moved towards some statistics and away from others, by extended Baum-Welch."""
        inertia = (towards[..., :1] + 2 * away[..., :1] + 1) / step
        statistics = towards - away + inertia * self.mixtures.expected_monomials()
        moved = self.reestimated(statistics, options)
        return Gaussian(moved.mixtures._replace(weights=self.mixtures.weights))


class Pairing:
    """Sequences under their own models."""

    def __init__(self, mixtures: Mixtures, sequences: Sequences, owners: Integers) -> None:
        self._terms = monomials(sequences.observations, full=mixtures.full)
        self._coefficients = mixtures.coefficients()
        self._sequences, self._owners = sequences, owners

    @cached_property
    def table(self) -> Table:
        values = np.empty((len(self._terms), self._coefficients.shape[1]), self._terms.dtype)
        polynomials = Polynomials.each_of(self._coefficients, values.dtype)
        for run in runs_of(self._owners):
            steps = self._sequences.extent(run)
            polynomials[self._owners[run.start]].log_density(self._terms[steps], out=values[steps])
        return Table.of_logarithms(values)

    def statistics(self, visits: NDArray[Any]) -> Floats:
        """(models, states, components, terms): sums of monomials."""
        shape = self._coefficients.shape
        mixtures = np.repeat(self._owners * shape[1], self._sequences.lengths)
        if visits.ndim == 1:
            mixtures, visits = mixtures + visits, np.ones((len(visits), 1))
        sums = accumulate(self._terms, self._coefficients.reshape(-1, *shape[2:]), mixtures, visits)
        return sums.reshape(shape)
