"""A bank of HMMs for any sequences, with the interface of a scikit-learn estimator."""

import math
import warnings
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmface_cli.config.section import validate
from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.core.errors import InputError
from hmmface_cli.densities.mixtures import Mixtures
from hmmface_cli.hmm import fitting, inputs, settings
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.discrete import Discrete
from hmmface_cli.hmm.inference import Linear
from hmmface_cli.hmm.inputs import Data, Parameters
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.kernels.recursions import walk


class ConvergenceWarning(UserWarning):
    """Training stopped at `max_iterations` while the likelihood was still changing."""


@dataclass(kw_only=True, eq=False)
class HiddenMarkovModels:
    """One HMM for each label, trained and scored together.

    A sequence is whole numbers from 0, (steps,), for discrete emissions, or vectors,
    (steps, dimensions), for Gaussian ones. NaN is a missing value. Every method takes a list of
    sequences, an array that is one sequence, or an array of them end to end with their `lengths`.

    Parameters
    ----------
    states : int
    topology : {"left-right", "bakis", "ergodic"} or array of (states, states)
        An array is true where a transition, from row to column, is allowed.
    emissions : {"discrete", "gaussian"}, optional
        By default, discrete for whole numbers in one column.
    start : {"strips", "clusters", "flat"}, optional
        The first guess at the emissions. By default, clusters if a chain can go back.
    initial : (start, transitions, emissions), optional
        Parameters to train on from, shaped as `parameters` gives them. Any may be None.
    fixed : sequence of str
        What training leaves alone: start, transitions, emissions, weights, means, covariances.
    algorithm : {"baum-welch", "viterbi"}
    max_iterations, tolerance : int, float
        A model stops when its log-likelihood changes by less than `tolerance`, if that is not 0.
    restarts : int
        Further random starts, of which each model keeps its best.
    random_state : int or Generator, optional
        The seed of clusters, restarts and `sample`. Without one, `fit` is the same every time.
    symbols, emission_floor : int, float
        The size of the alphabet, and what is added to each symbol's probability after training.
    components, covariance, tied : int, {"diagonal", "full"}, {"none", "components", "states"}
        The Gaussians in each state, their kind, and what shares one covariance.
    relative_variance_floor : float
        As a share of each dimension's variance over all the training data.
    adaptation, relevance : {"none", "map"}, float
        Adapt each model from one of all the data, or from `initial`, worth `relevance` steps.
    refinement, refinement_steps, refinement_scale : {"none", "mmi", "corrective"}, int, float
        Discriminative training afterwards, as in a config's `training` section.

    Attributes
    ----------
    labels_ : array of (models,)
    history_ : array of (iterations, models)
        Log-likelihoods before each iteration, and NaN once a model has stopped.
    converged_ : bool
        Whether every model stopped by `tolerance`.

    Examples
    --------
    >>> models = HiddenMarkovModels(states=2).fit([[0, 0, 1], [2, 2, 2, 3]], ["a", "b"])
    >>> models.predict([[2, 3], [0, 1, 1]]).tolist()
    ['b', 'a']
    """

    states: int = 7
    topology: settings.Topology | ArrayLike = "left-right"
    emissions: str | None = None
    start: settings.Start | None = None
    initial: tuple[Any, Any, Any] | None = None
    fixed: tuple[settings.Part, ...] = ()
    algorithm: settings.Algorithm = "baum-welch"
    max_iterations: int = 1000
    tolerance: float = 0.01
    restarts: int = 0
    random_state: Any = None
    symbols: int | None = None
    emission_floor: float = 1e-6
    components: int = 1
    covariance: settings.Covariance = "diagonal"
    tied: settings.Tying = "none"
    relative_variance_floor: float = 1e-3
    adaptation: settings.Adaptation = "none"
    relevance: float = 4.0
    refinement: settings.Refinement = "none"
    refinement_steps: int = 4
    refinement_scale: float = 3.0

    @classmethod
    def from_parameters(
        cls,
        start: ArrayLike,
        transitions: ArrayLike,
        emissions: ArrayLike | Mixtures,
        **keywords: Any,
    ) -> Self:
        """Return models that are ready to use, and that `fit` trains on from these parameters.

        Parameters
        ----------
        start : array of (models, states)
        transitions : array of (models, states, states)
        emissions : array of (models, states, symbols), or Mixtures of (models, states, ...)
        **keywords
            Those of the class. `emission_floor` is 0 here, so that zeros stay zeros.
        """
        given = inputs.checked_parameters((start, transitions, emissions))
        if any(part is None for part in given):
            raise InputError("start, transitions and emissions are all needed; see `initial`")
        own = {"states": given.start.shape[1], "emission_floor": 0.0, "initial": tuple(given)}
        models = cls(**own | keywords)
        models._model, models.labels_ = fitting.from_parameters(given), np.arange(len(given.start))
        return models

    def fit(
        self,
        sequences: Data,
        labels: ArrayLike | None = None,
        *,
        lengths: ArrayLike | None = None,
        known_states: Data | None = None,
    ) -> Self:
        """Train one model for each distinct label, or a single one without labels.

        Parameters
        ----------
        sequences : list of arrays, or array
        labels : array of (sequences,), optional
        lengths : array of (sequences,), optional
        known_states : list of arrays, or array, optional
            The state at each step, or −1 or NaN where it is not known.
        """
        keywords, initial = self._keywords(), self._initial()
        rows: bool | None = None
        if labels is not None:
            rows = np.size(labels) != getattr(sequences, "shape", [0])[0]
        elif initial.emissions is not None:
            rows = isinstance(initial.emissions, Mixtures) and initial.emissions.means.shape[-1] > 1
        data = inputs.joined(sequences, lengths, vector_rows=rows)
        data = fitting.observations(data, keywords, initial)
        data = inputs.with_known_states(data, known_states, keywords.states)
        names, owners = np.zeros(1, int), np.zeros(len(data.bounds) - 1, np.intp)
        if labels is not None:
            labels = inputs.checked_labels(labels, data, sequences)
            names, owners = np.unique(labels, return_inverse=True)
            if (np.diff(owners) < 0).any():
                order = np.argsort(owners, kind="stable")
                data, owners = data.select(order), owners[order]
        self._model, trained = fitting.fitted(data, owners, keywords, initial, self.random_state)
        self.labels_, self.history_ = names, trained.history
        self.converged_ = bool(trained.converged.all())
        if not self.converged_ and keywords.tolerance and keywords.max_iterations:
            message = f"not converged in {keywords.max_iterations} iterations; raise max_iterations"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    @overload
    def score(self, sequences: Data, labels: None = None, **keywords: Any) -> Floats: ...
    @overload
    def score(self, sequences: Data, labels: ArrayLike, **keywords: Any) -> float: ...
    def score(  # type: ignore[misc]
        self,
        sequences: Data,
        labels: ArrayLike | None = None,
        *,
        lengths: ArrayLike | None = None,
        known_states: Data | None = None,
        best_path: bool = False,
    ) -> Floats | float:
        """Return (sequences, models) log-likelihoods, or with `best_path` those of Viterbi paths.

        With `labels`, as scikit-learn passes them, return the share that is predicted rightly.
        """
        data = self._encoded(sequences, lengths, known_states)
        scores = self._model.bank.score(data, best_path=best_path)
        if labels is None:
            return scores
        right = self.labels_[scores.argmax(axis=1)] == inputs.checked_labels(
            labels, data, sequences
        )
        return float(right.mean())

    def predict(self, sequences: Data, *, lengths: ArrayLike | None = None) -> NDArray[Any]:
        """Return the label of each sequence's likeliest model. For states, see `decode`."""
        best = self.score(sequences, lengths=lengths).argmax(axis=1)
        labels: NDArray[Any] = self.labels_[best]
        return labels

    def decode(
        self,
        sequences: Data,
        *,
        lengths: ArrayLike | None = None,
        known_states: Data | None = None,
        model: int = 0,
    ) -> list[Integers]:
        """Return each sequence's likeliest path in one model, counted as in `labels_`."""
        data = self._encoded(sequences, lengths, known_states)
        return _by_sequence(*self._one(model).decode(data), data)

    def posteriors(
        self,
        sequences: Data,
        *,
        lengths: ArrayLike | None = None,
        known_states: Data | None = None,
        model: int = 0,
    ) -> list[Floats]:
        """Return, for each sequence, the (steps, states) probabilities of one model's states."""
        data = self._encoded(sequences, lengths, known_states)
        return _by_sequence(*self._one(model).posteriors(data), data)

    def sample(
        self, steps: int, *, model: int = 0, random_state: Any = None
    ) -> tuple[NDArray[Any], Integers]:
        """Draw a sequence from one model. Return its observations and its states."""
        structure, emissions = self._one(model)
        assert isinstance(structure, Linear)
        if not isinstance(steps, int | np.integer) or steps < 1:
            raise InputError(f"steps: expected a whole number from 1, not {steps!r}")
        random = fitting.generator(self.random_state if random_state is None else random_state)
        rows = np.vstack([structure.chains.matrices()[0], structure.chains.start])
        path = np.empty(steps, np.intp)
        walk(rows.cumsum(axis=1), random.random(steps), path)
        if isinstance(emissions, Discrete):
            return emissions.sample(path, self._model.alphabet, random), path
        return emissions.sample(path, random) + self._model.origin, path

    def log_likelihood(
        self, sequences: Data, labels: ArrayLike | None = None, *, lengths: ArrayLike | None = None
    ) -> float:
        """Return the total log-likelihood of the sequences, each in its label's model."""
        return self._total(sequences, labels, lengths)[0]

    def aic(
        self, sequences: Data, labels: ArrayLike | None = None, *, lengths: ArrayLike | None = None
    ) -> float:
        """Return Akaike's information criterion. Lower is better."""
        total = self.log_likelihood(sequences, labels, lengths=lengths)
        return 2 * fitting.free_parameters(self._model, self._keywords()) - 2 * total

    def bic(
        self, sequences: Data, labels: ArrayLike | None = None, *, lengths: ArrayLike | None = None
    ) -> float:
        """Return the Bayesian information criterion, over the steps that are not wholly missing."""
        total, data = self._total(sequences, labels, lengths)
        values = data.observations
        seen = values >= 0 if values.ndim == 1 else ~np.isnan(values).all(axis=1)
        free = fitting.free_parameters(self._model, self._keywords())
        return free * math.log(max(seen.sum(), 1)) - 2 * total

    def parameters(self) -> tuple[Floats, Floats, Floats | Mixtures]:
        """Return the start, transitions and emissions, as `from_parameters` takes them."""
        (structure, emissions), origin, alphabet, _ = self._fitted()
        assert isinstance(structure, Linear)
        start, matrices = structure.chains.start.copy(), structure.chains.matrices()
        if isinstance(emissions, Discrete):
            return start, matrices, emissions.matrices(alphabet)
        weights, means, covariances = emissions.mixtures
        return start, matrices, Mixtures(weights.copy(), means + origin, covariances.copy())

    # What scikit-learn needs. It is not imported unless it calls.

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels."""
        return self.labels_

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the keywords."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **keywords: Any) -> Self:
        """Change keywords, which the next `fit` checks."""
        if unknown := keywords.keys() - self.get_params().keys():
            raise InputError(f"{min(unknown)}: unknown keyword")
        vars(self).update(keywords)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=False),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(one_d_array=True, three_d_array=True, allow_nan=True),
        )

    def _total(
        self, sequences: Data, labels: ArrayLike | None, lengths: ArrayLike | None
    ) -> tuple[float, Sequences]:
        data = self._encoded(sequences, lengths, None)
        scores = self._model.bank.score(data)
        if labels is None:
            if len(self.labels_) > 1:
                raise InputError("labels: needed, to say which model each sequence belongs to")
            return float(scores.sum()), data
        own = inputs.checked_labels(labels, data, sequences)[:, None] == self.labels_
        if not own.any(axis=1).all():
            raise InputError("labels: one of them has no model")
        return float(scores[own].sum()), data

    def _keywords(self) -> fitting.Keywords:
        given = {name: getattr(self, name) for name in fitting.Keywords.model_fields}
        if not isinstance(self.topology, str):
            given["topology"] = "ergodic" if np.tril(self._pattern(), -1).any() else "left-right"
        return validate(fitting.Keywords, given)

    def _initial(self) -> Parameters:
        """Return the parameters that are given, with a topology's pattern of transitions."""
        none = Parameters(None, None, None)
        initial = none if self.initial is None else inputs.checked_parameters(self.initial)
        if isinstance(self.topology, str):
            return initial
        allowed = self._pattern()
        if initial.transitions is None:
            return initial._replace(
                transitions=(allowed / allowed.sum(axis=1, keepdims=True))[None]
            )
        if initial.transitions.shape[1:] != allowed.shape or initial.transitions[:, ~allowed].any():
            raise InputError("topology: it forbids one of the initial transitions")
        return initial

    def _pattern(self) -> NDArray[np.bool_]:
        allowed = np.asarray(self.topology, object)
        if (
            allowed.shape != (self.states, self.states)
            or not allowed.astype(bool).any(axis=1).all()
        ):
            raise InputError(
                f"topology: expected a name, or a matrix of states × states ({self.states}) "
                "with a transition in every row"
            )
        return allowed.astype(bool)

    def _fitted(self) -> fitting.Fitted:
        if not hasattr(self, "_model"):
            raise InputError("these models are not trained yet; call fit first")
        return self._model

    def _one(self, model: int) -> Bank:
        bank = self._fitted().bank
        if model not in range(len(self.labels_)):
            raise InputError(f"model: expected 0 to {len(self.labels_) - 1}, not {model!r}")
        return bank.part(slice(int(model), int(model) + 1))

    def _encoded(self, sequences: Data, lengths: ArrayLike | None, known: Data | None) -> Sequences:
        bank, origin, _, _ = self._fitted()
        data = inputs.joined(sequences, lengths, vector_rows=origin is not None and len(origin) > 1)
        if origin is None:
            data = inputs.as_symbols(data)
        else:
            data = inputs.as_vectors(data)
            if data.observations.shape[1] != len(origin):
                raise InputError(f"sequences: these models take vectors of {len(origin)} numbers")
            data = Sequences(data.observations - origin, data.bounds, missing=data.missing)
        return inputs.with_known_states(data, known, bank.structure.shape[1])


def _by_sequence(scores: Floats, values: NDArray[Any], sequences: Sequences) -> list[Any]:
    if scores[scores.argmin()] == -np.inf:
        raise InputError(f"sequences: number {scores.argmin()} is impossible in this model")
    return [values[first:end] for first, end in pairwise(sequences.bounds.tolist())]
