"""Continuous emissions: a Gaussian mixture in every state."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Floats, Integers, stored, take
from hmmface_cli.core.indices import runs_of
from hmmface_cli.densities import missing
from hmmface_cli.densities.estimation import estimate
from hmmface_cli.densities.mixtures import Mixtures, Polynomials, monomials
from hmmface_cli.hmm.memory import remembered, with_memory
from hmmface_cli.hmm.sequences import Sequences, Table
from hmmface_cli.hmm.settings import Training
from hmmface_cli.kernels.mixtures import accumulate

_CELLS_AT_ONCE = 1 << 20
_TIED_AXES = {"none": (), "components": (2,), "states": (1, 2)}


@stored("centring")
class Centring(NamedTuple):
    """The mean and variance of the training data. Densities are most precise near the origin."""

    origin: Floats
    variances: Floats

    @staticmethod
    def fit(points: Floats) -> "Centring":
        """Measure (points, dimensions), leaving out any NaN."""
        origin = np.einsum("ij->j", points, dtype=float) / len(points)
        if np.isnan(origin).any():
            counts = np.maximum((~np.isnan(points)).sum(axis=0), 1)
            origin = np.nansum(points, axis=0) / counts
            return Centring(origin, np.nansum((points - origin) ** 2, axis=0) / counts)
        origin = origin.astype(points.dtype)
        centred = points - origin
        return Centring(origin, np.einsum("ij,ij->j", centred, centred, dtype=float) / len(points))

    def encode(self, points: Floats) -> Floats:
        return points - self.origin

    def variance_floor(self, relative: float, absolute: float = 0) -> Floats:
        """Return the least variance of each dimension. A constant one has no scale, and takes 1."""
        varies = self.variances > (1e-10 * self.origin) ** 2  # By more than the mean's rounding.
        scales = self.variances if absolute else np.where(varies, self.variances, 1)
        return np.maximum(relative * scales, absolute)


@stored("gaussian")
@with_memory
class Gaussian(NamedTuple):
    """Densities are computed in the precision of the observations, which should be centred."""

    mixtures: Mixtures
    """With leading axes (models, states)."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of models and of states."""
        return self.mixtures.weights.shape[:2]

    def tables(
        self, sequences: Sequences, reachable: Callable[[Sequences], Integers] | None = None
    ) -> Iterator[tuple[slice, Table]]:
        """Yield runs of sequences, each with its table for all models.

        `reachable` gives each observation's range of states, outside which it may be given −∞.
        """
        polynomials = self._polynomials(sequences.observations.dtype)
        for run in sequences.runs(_CELLS_AT_ONCE // max(polynomials.matrices.shape[1:])):
            part = sequences.part(run)
            if sequences.missing:
                values = missing.log_density(self.mixtures, part.observations).swapaxes(1, 2)
            else:
                terms = monomials(part.observations, full=self.mixtures.full)
                needed = reachable(part) * self.shape[0] if reachable else None
                values = polynomials.log_density(terms, needed=needed)
            yield run, Table.of_logarithms(values)

    def paired(self, sequences: Sequences, owners: Integers) -> "Pairing | PairingWithGaps":
        """Return the sequences under their own models."""
        return (PairingWithGaps if sequences.missing else Pairing)(self.mixtures, sequences, owners)

    def reestimated(self, emitted: Floats, options: Training) -> "Gaussian":
        """Return the likeliest mixtures for sums of monomials."""
        floor, tied = options.variance_floor, _TIED_AXES[options.tied]
        return Gaussian(
            estimate(emitted, self.mixtures, floor=floor, tied=tied, fixed=options.fixed)
        )

    def adapted(self, emitted: Floats, prior: "Gaussian", options: Training) -> "Gaussian":
        """Return the MAP estimate of the means from a prior of one model. Covariances stay."""
        counts, sums = emitted[..., :1], emitted[..., 1 : 1 + prior.mixtures.means.shape[-1]]
        means = (sums + options.relevance * prior.mixtures.means) / (counts + options.relevance)
        return Gaussian(self.mixtures._replace(means=means))

    def discriminative_update(
        self, towards: Floats, away: Floats, step: float, options: Training
    ) -> "Gaussian":
        """Move towards some statistics and away from others, by extended Baum-Welch."""
        inertia = (towards[..., :1] + 2 * away[..., :1] + 1) / step
        emitted = towards - away + inertia * self.mixtures.expected_monomials()
        return self.reestimated(emitted, options._replace(fixed=(*options.fixed, "weights")))

    def smoothed(self, options: Training) -> "Gaussian":
        """Return these emissions. Only discrete ones need this and the next two steps."""
        return self

    def floored(self, options: Training) -> "Gaussian":
        return self

    def dense(self, options: Training) -> "Gaussian":
        return self

    def sample(self, path: Integers, random: np.random.Generator) -> Floats:
        """Draw an observation of the first model for each state on a path."""
        weights, means, covariances = take(self.mixtures, slice(0, 1))
        noise = random.normal(size=(len(path), means.shape[-1]))
        for state in np.unique(path):
            steps = np.flatnonzero(path == state)
            shares = weights[0, state] / weights[0, state].sum()
            components = random.choice(len(shares), len(steps), p=shares)
            for component in np.unique(components):
                chosen, spread = steps[components == component], covariances[0, state, component]
                if self.mixtures.full:
                    noise[chosen] = noise[chosen] @ np.linalg.cholesky(spread).T
                else:
                    noise[chosen] *= np.sqrt(spread)
                noise[chosen] += means[0, state, component]
        return noise

    def check(self) -> None:
        """Raise `ValueError` unless there is a mixture for each state of each model."""
        if not isinstance(self.mixtures, Mixtures) or self.mixtures.weights.ndim != 3:
            raise ValueError("expected a mixture for each state of each model")

    @remembered
    def _polynomials(self, dtype: Any) -> Polynomials:
        return Polynomials.of(self.mixtures.coefficients().swapaxes(0, 1), dtype)


class Pairing:
    """Sequences under their own models."""

    def __init__(self, mixtures: Mixtures, sequences: Sequences, owners: Integers) -> None:
        self._terms = sequences.monomials(mixtures.full)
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

    def statistics(self, occupancy: NDArray[Any]) -> Floats:
        """Return (models, states, components, terms) sums of monomials, for γ or a path."""
        shape = self._coefficients.shape
        if occupancy.ndim == 2 and shape[0] == shape[2] == 1 and self._terms.dtype == float:
            sums: Floats = occupancy.T @ self._terms
            return sums.reshape(shape)
        mixtures = np.repeat(self._owners * shape[1], self._sequences.lengths)
        if occupancy.ndim == 1:
            mixtures, occupancy = mixtures + occupancy, np.ones((len(occupancy), 1))
        coefficients = self._coefficients.reshape(-1, *shape[2:])
        return accumulate(self._terms, coefficients, mixtures, occupancy).reshape(shape)


class PairingWithGaps:
    """Sequences with missing values under their own models."""

    def __init__(self, mixtures: Mixtures, sequences: Sequences, owners: Integers) -> None:
        self._mixtures, self._points = mixtures, sequences.observations
        self._runs = {owners[run.start]: sequences.extent(run) for run in runs_of(owners)}

    @property
    def table(self) -> Table:
        parts = [
            missing.log_density(take(self._mixtures, model), self._points[steps])
            for model, steps in self._runs.items()
        ]
        return Table.of_logarithms(np.concatenate(parts))

    def statistics(self, occupancy: NDArray[Any]) -> Floats:
        sums = np.zeros_like(self._mixtures.expected_monomials())
        weights = np.eye(sums.shape[1])[occupancy] if occupancy.ndim == 1 else occupancy
        for model, steps in self._runs.items():
            own = take(self._mixtures, model)
            sums[model] = missing.expected_sums(own, self._points[steps], weights[steps])
        return sums
