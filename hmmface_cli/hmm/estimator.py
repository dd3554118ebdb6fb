"""A bank of HMMs for any sequences, behind an interface that checks what it is given."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from hmmface_cli.config.section import Section, validate
from hmmface_cli.core.arrays import Floats, Integers, take
from hmmface_cli.core.errors import InputError
from hmmface_cli.densities.mixtures import Mixtures
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.chains import Chains
from hmmface_cli.hmm.checks import checked_distributions, checked_mixtures, checked_sequences
from hmmface_cli.hmm.discrete import Discrete
from hmmface_cli.hmm.gaussian import Gaussian
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import (
    MAX_COMPONENTS,
    MAX_FULL_DIMENSIONS,
    MAX_ITERATIONS,
    MAX_STATES,
    MAX_SYMBOLS,
    Algorithm,
    Covariance,
    Start,
    Topology,
    Training,
)
from hmmface_cli.hmm.starts import discrete_start, gaussian_start
from hmmface_cli.hmm.structure import Linear
from hmmface_cli.hmm.training import Trained, train


class SequenceSettings(Section):
    states: int = Field(ge=1, le=MAX_STATES)
    topology: Topology
    start: Start
    algorithm: Algorithm
    max_iterations: int = Field(ge=0, le=MAX_ITERATIONS)
    tolerance: float = Field(ge=0)
    symbols: int | None = Field(ge=1, le=MAX_SYMBOLS)
    emission_floor: float = Field(ge=0, le=1)
    components: int = Field(ge=1, le=MAX_COMPONENTS)
    covariance: Covariance
    relative_variance_floor: float = Field(ge=1e-12)


@dataclass(kw_only=True, eq=False)
class HiddenMarkovModels:
    """One HMM for each label, trained and scored together.

    A sequence is whole numbers from 0, (steps,), for discrete emissions, or vectors,
    (steps, dimensions), for Gaussian ones. Sequences may differ in length.

    >>> models = HiddenMarkovModels(states=2).fit([[0, 0, 1], [2, 2, 2, 3]], ["a", "b"])
    >>> models.predict([[2, 3], [0, 1, 1]]).tolist()
    ['b', 'a']
    """

    states: int = 7
    topology: Topology = "left-right"
    start: Start | None = None
    """By default, clusters for an ergodic model and strips for any other."""
    algorithm: Algorithm = "baum-welch"
    max_iterations: int = 10
    tolerance: float = 0.01
    symbols: int | None = None
    """The size of the alphabet. By default, one more than the largest symbol in training."""
    emission_floor: float = 1e-6
    components: int = 1
    covariance: Covariance = "diagonal"
    relative_variance_floor: float = 1e-3
    """As a share of each dimension's variance over all the training data."""

    def fit(self, sequences: Iterable[ArrayLike], labels: ArrayLike | None = None) -> Self:
        """Train one model for each distinct label, or a single one without labels."""
        start = self.start or ("clusters" if self.topology == "ergodic" else "strips")
        given = {name: getattr(self, name) for name in SequenceSettings.model_fields}
        settings = validate(SequenceSettings, given | {"start": start})
        mixtures = settings.components > 1 or settings.covariance == "full"
        data = checked_sequences(sequences, vectors=mixtures)
        labels = np.zeros(len(data.lengths), int) if labels is None else np.asarray(labels)
        if labels.shape != data.lengths.shape:
            raise InputError(f"labels: expected one for each of {len(data.lengths)} sequences")
        names, owners = np.unique(labels, return_inverse=True)
        if (np.diff(owners) < 0).any():
            order = np.argsort(owners, kind="stable")
            data, owners = data.select(order), owners[order]
        trainer = self._on_symbols if data.observations.ndim == 1 else self._on_vectors
        structure = Linear.initial(len(names), settings.states, settings.topology)
        options = Training(settings.max_iterations, settings.tolerance, self.algorithm == "viterbi")
        self._bank, self.history_ = trainer(structure, data, owners, settings, options)
        self.labels_ = names
        return self

    @classmethod
    def from_parameters(
        cls, start: ArrayLike, transitions: ArrayLike, emissions: ArrayLike | Mixtures
    ) -> Self:
        """Models with given parameters, each with a first axis for models.

        start: (models, states). transitions: (models, states, states).
        emissions: (models, states, symbols), or mixtures with leading axes (models, states).
        """
        first = checked_distributions("start", start, 2)
        matrices = checked_distributions("transitions", transitions, 3)
        models = cls(states=first.shape[1])
        if isinstance(emissions, Mixtures):
            table, means, covariances = checked_mixtures(emissions)
            models._origin = means.mean(axis=(0, 1, 2))
            own: Any = Gaussian(Mixtures(table, means - models._origin, covariances))
        else:
            table = checked_distributions("emissions", emissions, 3)
            models.symbols = models._alphabet = table.shape[2]
            own = Discrete.from_matrices(table)
        if table.shape[:2] != first.shape or matrices.shape != (*first.shape, models.states):
            raise InputError("start, transitions and emissions differ in their models or states")
        models.labels_ = np.arange(len(first))
        models._bank = Bank(Linear(Chains.from_matrices(first, matrices)), own)
        return models

    def score(self, sequences: Iterable[ArrayLike], *, best_path: bool = False) -> Floats:
        """(sequences, models): log-likelihoods, or those of the Viterbi paths."""
        return self._fitted().score(self._encoded(sequences), best_path=best_path)

    def predict(self, sequences: Iterable[ArrayLike]) -> NDArray[Any]:
        """The label of each sequence's likeliest model."""
        best = self.score(sequences).argmax(axis=1)
        labels: NDArray[Any] = self.labels_[best]
        return labels

    def decode(self, sequences: Iterable[ArrayLike], *, model: int = 0) -> list[Integers]:
        """Each sequence's likeliest states in one model, counted as in `labels_`."""
        bank, data = self._fitted(), self._encoded(sequences)
        if model not in range(len(self.labels_)):
            raise InputError(f"model: expected 0 to {len(self.labels_) - 1}, not {model!r}")
        bank = take(bank, np.array([model]))
        return np.split(bank.decode(data).states, data.bounds[1:-1])

    def parameters(self) -> tuple[Floats, Floats, Floats | Mixtures]:
        """The start, transitions and emissions, as `from_parameters` takes them."""
        structure, emissions = self._fitted()
        assert isinstance(structure, Linear)
        start, matrices = structure.chains.start.copy(), structure.chains.matrices()
        if isinstance(emissions, Discrete):
            return start, matrices, emissions.matrices(self._alphabet)
        mixtures = emissions.mixtures
        return start, matrices, mixtures._replace(means=mixtures.means + self._origin)

    def _on_symbols(
        self,
        structure: Linear,
        data: Sequences,
        owners: Integers,
        settings: SequenceSettings,
        options: Training,
    ) -> Trained:
        needed = int(data.observations.max()) + 1
        if (settings.symbols or needed) < needed:
            raise InputError(f"symbols: the sequences need at least {needed}")
        self._alphabet = settings.symbols or needed
        bank = discrete_start(
            structure, data, owners, start=settings.start, alphabet=self._alphabet
        )
        (trained, emissions), history = train(bank, data, owners, options)
        assert isinstance(emissions, Discrete)
        floored = emissions.with_floor(settings.emission_floor, self._alphabet)
        return Trained(Bank(trained, floored), history)

    def _on_vectors(
        self,
        structure: Linear,
        data: Sequences,
        owners: Integers,
        settings: SequenceSettings,
        options: Training,
    ) -> Trained:
        full, points = settings.covariance == "full", data.observations
        if full and points.shape[1] > MAX_FULL_DIMENSIONS:
            raise InputError(f"covariance: full allows {MAX_FULL_DIMENSIONS} dimensions")
        self._origin = np.einsum("ij->j", points) / len(points)
        points -= self._origin  # The checks made this copy.
        variances = np.einsum("ij,ij->j", points, points) / len(points)
        varies = variances > (1e-10 * self._origin) ** 2  # By more than the mean's rounding.
        floor = settings.relative_variance_floor * np.where(varies, variances, 1)
        options = options._replace(variance_floor=floor)
        bank = gaussian_start(
            structure,
            data,
            owners,
            options,
            start=settings.start,
            components=settings.components,
            full=full,
        )
        return train(bank, data, owners, options)

    def _fitted(self) -> Bank:
        if not hasattr(self, "_bank"):
            raise InputError("these models are not trained yet; call fit first")
        return self._bank

    def _encoded(self, sequences: Iterable[ArrayLike]) -> Sequences:
        discrete = isinstance(self._bank.emissions, Discrete)
        data = checked_sequences(sequences, vectors=not discrete)
        if discrete:
            if data.observations.ndim > 1:
                raise InputError("sequences: these models take symbols, which are whole numbers")
            return data
        points = data.observations
        if points.shape[1] != len(self._origin):
            raise InputError(f"sequences: these models take vectors of {len(self._origin)} numbers")
        return data._replace(observations=points - self._origin)
