"""Banks to begin training from. Chance plays a part only if a generator is given."""

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.core.indices import evenly_spaced, runs_of
from hmmface_cli.densities.estimation import split, standard
from hmmface_cli.densities.kmeans import kmeans, nearest
from hmmface_cli.hmm.bank import Bank, Structure
from hmmface_cli.hmm.discrete import Discrete
from hmmface_cli.hmm.gaussian import Gaussian
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import Training
from hmmface_cli.hmm.training import emitted_along

_POOLED_SHARE = 0.01
_MOST_CLUSTERED = 20_000

Random = np.random.Generator | None


def initial_bank(
    structure: Structure,
    sequences: Sequences,
    owners: Integers,
    options: Training,
    random: Random = None,
) -> Bank:
    """Return the structure with first emissions: discrete for symbols, Gaussian for vectors."""
    start = discrete_start if sequences.observations.ndim == 1 else gaussian_start
    return start(structure, sequences, owners, options, random)


def discrete_start(
    structure: Structure,
    sequences: Sequences,
    owners: Integers,
    options: Training,
    random: Random = None,
) -> Bank:
    bank = Bank(structure, Discrete.uniform(structure.shape, options.alphabet, sequences, owners))
    if options.start == "flat" and random is None:
        return bank
    emitted = _emitted(bank, sequences, owners, options, random, state_axis=2)
    return Bank(structure, bank.emissions.reestimated(emitted, options))


def gaussian_start(
    structure: Structure,
    sequences: Sequences,
    owners: Integers,
    options: Training,
    random: Random = None,
) -> Bank:
    if sequences.missing:  # The observations are centred, so this puts their mean in the gaps.
        filled = np.nan_to_num(sequences.observations)
        sequences = sequences._replace(observations=filled, missing=False)
    dimensions = sequences.observations.shape[1]
    blank = Gaussian(standard((*structure.shape, 1), dimensions, full=options.full))
    emitted = _emitted(Bank(structure, blank), sequences, owners, options, random, state_axis=1)
    single = blank.reestimated(emitted, options._replace(fixed=()))
    return Bank(structure, Gaussian(split(single.mixtures, options.components)))


def _emitted(
    bank: Bank,
    sequences: Sequences,
    owners: Integers,
    options: Training,
    random: Random,
    state_axis: int,
) -> Floats:
    """Return the emissions' statistics along a first guess at the states."""
    states, known = bank.structure.shape[1], sequences.known_states
    if options.start == "clusters":
        runs = runs_of(owners)
        path = np.concatenate([_clusters(sequences.part(run), states, random) for run in runs])
    elif random is None:
        path = bank.structure.even_path(sequences)
    else:  # Strips of random widths.
        shares = (sequences.steps + 0.5) / np.repeat(sequences.lengths, sequences.lengths)
        path = random.dirichlet(np.full(states, 2.0)).cumsum()[:-1].searchsorted(shares)
    if known is not None:
        path = np.where(known >= 0, known, path)
    own = emitted_along(bank, sequences, owners, path)
    # A little of the other states' data leaves no state empty and no symbol impossible.
    share = 1 if options.start == "flat" and random is None else _POOLED_SHARE
    blended: Floats = (1 - share) * own + share / states * own.sum(state_axis, keepdims=True)
    return blended


def _clusters(sequences: Sequences, states: int, random: Random) -> Integers:
    """Return each observation's cluster, numbered from the earliest on average."""
    points = sequences.observations
    if points.ndim == 1 and random is not None:  # Symbols have no order that a start must keep.
        points = random.random(points.max() + 2)[points]
    points = points.reshape(len(points), -1).astype(float, copy=False)
    sample = points[evenly_spaced(len(points), _MOST_CLUSTERED)]
    clusters = nearest(points, kmeans(sample, states, iterations=5, random=random))
    sizes = np.bincount(clusters, minlength=states)
    mean_steps = np.bincount(clusters, sequences.steps, states) / np.maximum(sizes, 1)
    clusters = np.where(sizes, mean_steps, np.inf).argsort().argsort()[clusters]
    if (known := sequences.known_states) is None:
        return clusters
    # Renumber the clusters to agree with the known states, the largest overlap first.
    overlaps, numbers = np.eye(states) / 2, np.empty(states, np.intp)
    np.add.at(overlaps, (clusters[known >= 0], known[known >= 0]), 1)
    for _ in range(states):
        cluster, state = divmod(int(overlaps.argmax()), states)
        numbers[cluster], overlaps[cluster], overlaps[:, state] = state, -1, -1
    return numbers[clusters]
