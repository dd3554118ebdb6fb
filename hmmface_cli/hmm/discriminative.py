"""Refine a trained bank's emissions so that each model stands out from its rivals."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hmmface_cli.arrays import Floats, Integers
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.options import Training
from hmmface_cli.hmm.sequences import Sequences

Criterion: TypeAlias = Callable[[Floats, Integers], tuple[float, Floats]]
"""From (sequences, models) scores and their owners to an objective and its gradient."""

_LEAST_PULL = 1e-3
_SMALLEST_STEP = 2.0**-8


class Refined(NamedTuple):
    bank: Bank
    objectives: list[float]
    """Before the first step and after each one."""


def mutual_information(scores: Floats, owners: Integers) -> tuple[float, Floats]:
    """MMI: the mean log-posterior of the true model."""
    own = np.arange(len(owners)), owners
    log_posteriors = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    gradient = -np.exp(log_posteriors)
    gradient[own] += 1
    return float(log_posteriors[own].mean()), gradient


def corrective(scores: Floats, owners: Integers) -> tuple[float, Floats]:
    """Corrective training: only errors, and near misses within a margin of 1, count."""
    sequences = np.arange(len(owners))
    rivals = scores.copy()
    rivals[sequences, owners] = -np.inf
    shortfall = np.maximum(1 + rivals.max(axis=1) - scores[sequences, owners], 0)
    gradient = np.zeros_like(scores)
    gradient[sequences, rivals.argmax(axis=1)] -= shortfall > 0
    gradient[sequences, owners] += shortfall > 0
    return -float(shortfall.mean()), gradient


def refine(
    bank: Bank,
    sequences: Sequences,
    owners: Integers,
    options: Training,
    *,
    criterion: Criterion,
    scale: float,
) -> Refined:
    """Take up to `options.iterations` steps, each halved until it raises the objective.

    The criterion sees log-likelihoods for each observation, multiplied by `scale`.
    """

    def judge(bank: Bank) -> tuple[float, Floats]:
        return criterion(scale * bank.score(sequences) / sequences.lengths[:, None], owners)

    def statistics(bank: Bank, pull: Floats) -> Floats:
        models, chosen = np.nonzero(_LEAST_PULL * pull.max() <= pull.T)
        return bank.evidence(
            sequences.select(chosen), models, weights=pull[chosen, models]
        ).statistics

    objective, gradient = judge(bank)
    objectives, step = [objective], 0.5
    while len(objectives) <= options.iterations and min(gradient.max(), -gradient.min()) > 1e-9:
        towards, away = statistics(bank, gradient), statistics(bank, -gradient)
        emissions: Any = bank.emissions
        while True:
            candidate = Bank(bank.structure, emissions.pushed(towards, away, step, options))
            objective, gradient = judge(candidate)
            if objective > objectives[-1]:
                break
            if (step := step / 2) < _SMALLEST_STEP:
                return Refined(bank, objectives)
        bank = candidate
        objectives.append(objective)
    return Refined(bank, objectives)
