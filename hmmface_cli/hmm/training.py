"""Baum-Welch, Viterbi training and MAP adaptation, for a whole bank at once."""

from typing import Any, NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, leaves, take
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import Training


class Trained(NamedTuple):
    bank: Bank
    history: Floats
    """(iterations, models): total log-likelihoods before each update; NaN once a model stops."""


def train(
    bank: Bank, sequences: Sequences, owners: Integers, options: Training, prior: Bank | None = None
) -> Trained:
    """Train each model on its sequences, which come in ascending order of their `owners`.

    With a `prior` of one model, the emissions are adapted from it and the chains stay as they are.
    """
    models = bank.structure.shape[0]
    history = np.full((options.iterations, models), np.nan)
    active = np.bincount(owners, minlength=models) > 0
    for iteration in range(options.iterations):
        scores, counts, statistics = bank.e_step(sequences, owners, best_path=options.best_path)
        history[iteration, active] = np.bincount(owners, scores, models)[active]

        # A model without evidence is left as it is, so one that has stopped needs no more care.
        emissions: Any = bank.emissions
        if prior is None:
            structure = bank.structure.reestimated(counts)
            bank = Bank(structure, emissions.reestimated(statistics, options))
        else:
            adapted = emissions.adapted(statistics, prior.emissions, options)
            for new, old in zip(leaves(adapted), leaves(emissions), strict=True):
                new[~active] = old[~active]
            bank = Bank(bank.structure, adapted)

        if iteration and options.tolerance:
            with np.errstate(invalid="ignore"):
                active = np.abs(history[iteration] - history[iteration - 1]) >= options.tolerance
            if not active.any():
                return Trained(bank, history[: iteration + 1])
            if not active[owners].all():
                kept = np.flatnonzero(active[owners])
                sequences, owners = sequences.select(kept), owners[kept]
    return Trained(bank, history)


def adapt(prior: Bank, sequences: Sequences, owners: Integers, options: Training) -> Trained:
    """One MAP-adapted copy of a bank of one model for each owner."""
    return train(take(prior, np.zeros(owners[-1] + 1, np.intp)), sequences, owners, options, prior)
