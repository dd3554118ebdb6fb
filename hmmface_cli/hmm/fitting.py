"""From the keywords of `HiddenMarkovModels` to a trained bank."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from hmmface_cli.config.section import AnyCase, Listed, Section
from hmmface_cli.core.arrays import Integers, leaves, take
from hmmface_cli.core.errors import InputError
from hmmface_cli.densities.mixtures import Mixtures
from hmmface_cli.hmm import settings
from hmmface_cli.hmm.bank import Bank, Emissions
from hmmface_cli.hmm.chains import Chains
from hmmface_cli.hmm.discrete import Discrete
from hmmface_cli.hmm.gaussian import Centring, Gaussian
from hmmface_cli.hmm.inference import Linear
from hmmface_cli.hmm.inputs import Parameters, as_symbols, as_vectors, look_like_symbols
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import MAX_FULL_DIMENSIONS, Training
from hmmface_cli.hmm.starts import initial_bank
from hmmface_cli.hmm.training import Trained, adapt, fit, fit_prior


class Keywords(Section):
    """The checked keywords. `HiddenMarkovModels` has their meanings and defaults."""

    states: int = Field(ge=1, le=settings.MAX_STATES)
    topology: Annotated[settings.Topology, AnyCase]
    emissions: Annotated[Literal["discrete", "gaussian"] | None, AnyCase]
    start: Annotated[settings.Start | None, AnyCase]
    algorithm: Annotated[settings.Algorithm, AnyCase]
    max_iterations: int = Field(ge=0)
    tolerance: float = Field(ge=0)
    restarts: int = Field(ge=0)
    fixed: Annotated[tuple[settings.Part, ...], Listed]
    symbols: int | None = Field(ge=1, le=settings.MAX_SYMBOLS)
    emission_floor: float = Field(ge=0, le=1)
    components: int = Field(ge=1, le=settings.MAX_COMPONENTS)
    covariance: Annotated[settings.Covariance, AnyCase]
    tied: Annotated[settings.Tying, AnyCase]
    relative_variance_floor: float = Field(ge=1e-12)
    adaptation: Annotated[settings.Adaptation, AnyCase]
    relevance: float = Field(gt=0)
    refinement: Annotated[settings.Refinement, AnyCase]
    refinement_steps: int = Field(ge=1)
    refinement_scale: float = Field(gt=0)


class Fitted(NamedTuple):
    bank: Bank
    origin: Any
    """What is taken from every vector before the bank sees it, or None for symbols."""
    alphabet: int
    first: Chains
    """The chains that training began with, whose zeros are the topology."""


def from_parameters(parameters: Parameters) -> Fitted:
    """Return a bank with complete, checked parameters."""
    start, transitions, emissions = parameters
    gaussian = isinstance(emissions, Mixtures)
    origin = emissions.means.mean(axis=(0, 1, 2)) if gaussian else None
    chains, alphabet = (
        Chains.from_matrices(start, transitions),
        0 if gaussian else emissions.shape[2],
    )
    return Fitted(Bank(Linear(chains), _emissions(emissions, origin)), origin, alphabet, chains)


def observations(sequences: Sequences, keywords: Keywords, initial: Parameters) -> Sequences:
    """Return the sequences as the symbols or the vectors that the keywords or the data imply."""
    if initial.emissions is not None:
        discrete = not isinstance(initial.emissions, Mixtures)
    elif keywords.emissions or keywords.symbols:
        discrete = keywords.emissions != "gaussian"
    else:
        mixtures = keywords.components > 1 or keywords.covariance == "full"
        discrete = not mixtures and look_like_symbols(sequences.observations)
    return as_symbols(sequences) if discrete else as_vectors(sequences)


def fitted(
    sequences: Sequences,
    owners: Integers,
    keywords: Keywords,
    initial: Parameters,
    random_state: Any,
) -> tuple[Fitted, Trained]:
    """Train a model for each owner, from the parameters that are given and a guess at the rest."""
    options, origin = _options(sequences, keywords, initial), None
    if sequences.observations.ndim > 1:
        centring = Centring.fit(sequences.observations)
        sequences, origin = (
            sequences._replace(observations=centring.encode(sequences.observations)),
            centring.origin,
        )
        floor = centring.variance_floor(keywords.relative_variance_floor)
        options = options._replace(variance_floor=floor)

    def starts(chains: Chains, owners: Integers) -> Iterator[Bank]:
        structure, models = Linear(chains), len(chains.start)
        if initial.emissions is not None:
            yield Bank(structure, _repeated(_emissions(initial.emissions, origin), models))
            return
        # Without a seed the first start is the usual one, and the others are the same every time.
        seeded = random_state is not None
        random = generator(random_state if seeded else 0) if seeded or keywords.restarts else None
        for attempt in range(keywords.restarts + 1):
            chance = attempt > 0 or (seeded and options.start == "clusters")
            yield initial_bank(structure, sequences, owners, options, random if chance else None)

    if keywords.adaptation == "map":
        chains = _chains(keywords, initial, 1)
        given = options._replace(iterations=0) if initial.emissions is not None else options
        prior = fit_prior(starts(chains, owners * 0), sequences, given)
        trained = adapt(prior, sequences, owners, options)
    else:
        chains = _chains(keywords, initial, int(owners[-1]) + 1)
        trained = fit(starts(chains, owners), sequences, owners, options)
    if np.count_nonzero(trained.history == -np.inf):
        raise InputError(
            "sequences: one is impossible under the topology, initial parameters or known states"
        )
    return Fitted(trained.bank, origin, options.alphabet, chains), trained


def generator(random_state: Any) -> np.random.Generator:
    """Return a generator for a seed, a generator or a `RandomState`."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise InputError("random_state: expected a whole number from 0, or a generator") from error


def free_parameters(model: Fitted, keywords: Keywords) -> int:
    """Return how many numbers training chooses: neither the fixed ones nor forbidden moves."""
    structure, emissions = model.bank
    models, states = structure.shape
    start, transitions, _ = take(model.first, np.arange(models) % len(model.first.start))
    counts: dict[str, Any] = {
        "start": np.count_nonzero(start) - models,
        "transitions": np.count_nonzero(transitions) - models * states,
    }
    if isinstance(emissions, Discrete):
        counts["emissions"] = models * states * (model.alphabet - 1)
    elif "emissions" not in keywords.fixed:
        weights, means, _ = emissions.mixtures
        dimensions = means.shape[-1]
        sharing = {"none": weights.size, "components": models * states, "states": models}
        each = dimensions * (dimensions + 1) // 2 if emissions.mixtures.full else dimensions
        counts["weights"] = weights.size - models * states
        counts["means"], counts["covariances"] = means.size, sharing[keywords.tied] * each
    return int(sum(count for part, count in counts.items() if part not in keywords.fixed))


def _options(sequences: Sequences, keywords: Keywords, initial: Parameters) -> Training:
    values, given, alphabet = sequences.observations, initial.emissions, 0
    if values.ndim == 1:
        needed = max(int(values.max()) + 1, 1)
        alphabet = (keywords.symbols or needed) if given is None else given.shape[2]
        if alphabet < needed:
            raise InputError(f"symbols: the sequences need at least {needed}")
    elif given is not None and given.means.shape[-1] != values.shape[1]:
        raise InputError(f"sequences: these models take vectors of {given.means.shape[-1]} numbers")
    elif keywords.covariance == "full" and values.shape[1] > MAX_FULL_DIMENSIONS:
        raise InputError(f"covariance: full allows {MAX_FULL_DIMENSIONS} dimensions")
    if keywords.adaptation == "map" and {"emissions", "means"} & set(keywords.fixed):
        raise InputError("fixed: MAP adaptation would have nothing to change")
    return Training(
        iterations=keywords.max_iterations,
        tolerance=keywords.tolerance,
        best_path=keywords.algorithm == "viterbi",
        start=keywords.start or ("clusters" if keywords.topology == "ergodic" else "strips"),
        fixed=keywords.fixed,
        relevance=keywords.relevance,
        refinement=keywords.refinement,
        refinement_steps=keywords.refinement_steps,
        refinement_scale=keywords.refinement_scale,
        alphabet=alphabet,
        emission_floor=keywords.emission_floor,
        components=keywords.components,
        full=keywords.covariance == "full",
        tied=keywords.tied,
    )


def _chains(keywords: Keywords, initial: Parameters, models: int) -> Chains:
    """Return the first chains: the topology's own, but for the parts that are given."""
    if (given := next(leaves(initial), None)) is not None and given.shape[1] != keywords.states:
        raise InputError(f"states: the initial parameters have {given.shape[1]}")
    start, matrices, _ = initial
    if start is None or matrices is None:
        usual = Chains.initial(models, keywords.states, keywords.topology)
        if start is None and matrices is None:
            return usual
        start = usual.start if start is None else start
        matrices = usual.matrices() if matrices is None else matrices
    return Chains.from_matrices(_repeated(start, models), _repeated(matrices, models))


def _emissions(given: Any, origin: Any) -> Emissions:
    if isinstance(given, Mixtures):
        return Gaussian(given._replace(means=given.means - origin))
    return Discrete.from_matrices(given)


def _repeated(tree: Any, models: int) -> Any:
    """Return the parameters of `models` models, from those of as many or of one."""
    count = len(next(leaves(tree)))
    if count not in (1, models):
        raise InputError(f"labels: {count} initial models cannot start the training of {models}")
    return tree if count == models else take(tree, np.zeros(models, np.intp))
