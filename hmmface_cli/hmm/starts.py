"""Banks to begin training from. None of them involves chance."""

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.core.indices import runs_of
from hmmface_cli.densities.estimation import split, standard
from hmmface_cli.densities.kmeans import kmeans, nearest
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.discrete import Discrete
from hmmface_cli.hmm.gaussian import Gaussian
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import Start, Training
from hmmface_cli.hmm.structure import Structure

_POOLED_SHARE = 0.01


def discrete_start(
    structure: Structure, sequences: Sequences, owners: Integers, *, start: Start, alphabet: int
) -> Bank:
    emissions = Discrete.uniform(structure.shape, alphabet, sequences, owners)
    if start != "flat":
        statistics = _statistics(Bank(structure, emissions), sequences, owners, start, state_axis=2)
        emissions = emissions.reestimated(statistics, Training())
    return Bank(structure, emissions)


def gaussian_start(
    structure: Structure,
    sequences: Sequences,
    owners: Integers,
    options: Training,
    *,
    start: Start = "strips",
    components: int = 1,
    full: bool = False,
) -> Bank:
    blank = Gaussian(standard((*structure.shape, 1), sequences.observations.shape[1], full=full))
    statistics = _statistics(Bank(structure, blank), sequences, owners, start, state_axis=1)
    single = blank.reestimated(statistics, options)
    return Bank(structure, Gaussian(split(single.mixtures, components)))


def _statistics(
    bank: Bank, sequences: Sequences, owners: Integers, start: Start, state_axis: int
) -> Floats:
    if start == "clusters":
        path = _clusters(sequences, owners, bank.structure.shape[1])
    else:
        path = bank.structure.even_path(sequences)
    own = bank.statistics_along(sequences, owners, path)
    # A little of the other states' data leaves no state empty and no symbol impossible.
    share = 1 if start == "flat" else _POOLED_SHARE
    blended: Floats = (1 - share) * own + share * own.mean(state_axis, keepdims=True)
    return blended


def _clusters(sequences: Sequences, owners: Integers, states: int) -> Integers:
    """Each observation's cluster among its model's, numbered from the earliest on average."""
    paths = []
    for run in runs_of(owners):
        part = sequences.part(run)
        points = part.observations.reshape(len(part.observations), -1).astype(float)
        clusters = nearest(points, kmeans(points, states, iterations=5))
        sizes = np.bincount(clusters, minlength=states)
        mean_steps = np.bincount(clusters, part.steps, states) / np.maximum(sizes, 1)
        ranks = np.where(sizes, mean_steps, np.inf).argsort().argsort()
        paths.append(ranks[clusters])
    return np.concatenate(paths)
