"""Refine a trained bank's emissions so that each model stands out from its rivals."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.core.indices import chunks
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import Training

Criterion: TypeAlias = Callable[[Floats, Integers], tuple[float, Floats]]
"""From (sequences, models) scores and their owners to an objective and its gradient."""

_COPIES_AT_ONCE = 4
_MARGIN = 2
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
    """Corrective training: only errors, and near misses within a margin, count."""
    sequences, (leads, rivals) = np.arange(len(owners)), _leads(scores, owners)
    shortfall, gradient = np.maximum(_MARGIN - leads, 0), np.zeros_like(scores)
    gradient[sequences, rivals] -= shortfall > 0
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

    Trained models beat their rivals by hundreds of nats, which would leave nothing to learn. So
    the criterion sees scores in units that make the typical lead at the start `scale`.
    """

    def scores(bank: Bank) -> Floats:
        return bank.score(sequences) / sequences.lengths[:, None]

    def statistics(bank: Bank, pull: Floats) -> Floats:
        models, chosen = np.nonzero(_LEAST_PULL * pull.max() <= pull.T)
        weights, total = pull[chosen, models], np.zeros(())
        for run in chunks(len(chosen), _COPIES_AT_ONCE * len(owners)):
            copies = sequences.select(chosen[run])
            total = total + bank.e_step(copies, models[run], weights=weights[run]).statistics
        return total

    if bank.structure.shape[0] == 1:
        return Refined(bank, [0.0])
    first = scores(bank)
    unit = max(float(np.median(np.abs(_leads(first, owners)[0]))), 1e-9) / scale
    objective, gradient = criterion(first / unit, owners)
    objectives, step = [objective], 0.5
    while len(objectives) <= options.iterations and min(gradient.max(), -gradient.min()) > 1e-9:
        towards, away = statistics(bank, gradient), statistics(bank, -gradient)
        emissions: Any = bank.emissions
        while True:
            candidate = Bank(bank.structure, emissions.pushed(towards, away, step, options))
            objective, gradient = criterion(scores(candidate) / unit, owners)
            if objective > objectives[-1]:
                break
            if (step := step / 2) < _SMALLEST_STEP:
                return Refined(bank, objectives)
        bank = candidate
        objectives.append(objective)
    return Refined(bank, objectives)


def _leads(scores: Floats, owners: Integers) -> tuple[Floats, Integers]:
    """How far each sequence's own model is ahead of its closest rival, and that rival."""
    own, others = (np.arange(len(owners)), owners), scores.copy()
    others[own] = -np.inf
    return scores[own] - others.max(axis=1), others.argmax(axis=1)
