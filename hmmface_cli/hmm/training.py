"""Train a bank: Baum-Welch or Viterbi training, MAP adaptation and discriminative refinement.

`fit` shows all the stages, and `train` alternates `e_step` and `m_step`. Each sequence has an
owner, the model that learns from it, and sequences come in ascending order of their owners.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats, Integers, concatenate, leaves, map_trees, take
from hmmface_cli.core.indices import chunks
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import Training

_CELLS_AT_ONCE = 1 << 19
_COPIES_AT_ONCE = 4
_MARGIN = 2
_LEAST_PULL = 1e-3
_SMALLEST_STEP = 2.0**-8


class Trained(NamedTuple):
    bank: Bank
    history: Floats
    """(iterations, models): total log-likelihoods before each update; NaN once a model stops."""
    converged: Booleans
    """(models,): whether each stopped because its likelihood no longer changed."""


class Statistics(NamedTuple):
    """What the E-step finds."""

    scores: Floats
    """Each sequence's log-likelihood."""
    counts: Any
    """Starts and transitions (ξ), in the shape of the structure."""
    emitted: Floats
    """What the emissions are re-estimated from, with models along the first axis."""


def fit(
    starts: Iterable[Bank],
    sequences: Sequences,
    owners: Integers,
    options: Training,
    prior: Bank | None = None,
) -> Trained:
    """Train from each start, keep each model's best, and make the bank ready for new sequences."""
    method = _train_one_by_one if options.one_by_one else train
    best, *others = [method(start, sequences, owners, options, prior) for start in starts]
    for other in others:
        best = _better_of(best, other)
    structure, emissions = best.bank
    emissions = emissions.smoothed(options).floored(options)
    if options.refinement == "none":
        return best._replace(bank=Bank(structure, emissions))
    refined, _ = refine(Bank(structure, emissions.dense(options)), sequences, owners, options)
    return best._replace(bank=refined)


def fit_prior(starts: Iterable[Bank], sequences: Sequences, options: Training) -> Bank:
    """Return one model of all the sequences, for `adapt`."""
    everybody, plain = np.zeros_like(sequences.lengths), options._replace(refinement="none")
    structure, emissions = fit(starts, sequences, everybody, plain).bank
    return Bank(structure, emissions.dense(options))


def adapt(prior: Bank, sequences: Sequences, owners: Integers, options: Training) -> Trained:
    """Return a MAP-adapted copy of a bank of one model for each owner."""
    return fit([take(prior, np.zeros(owners[-1] + 1, np.intp))], sequences, owners, options, prior)


def train(
    bank: Bank, sequences: Sequences, owners: Integers, options: Training, prior: Bank | None = None
) -> Trained:
    """Run expectation-maximisation until each model's likelihood stops changing.

    With a `prior` of one model, the emissions are adapted from it and the chains stay as they are.
    """
    models = bank.structure.shape[0]
    history: list[Floats] = []
    active = np.bincount(owners, minlength=models) > 0
    for iteration in range(options.iterations):
        statistics = e_step(bank, sequences, owners, best_path=options.best_path)
        history.append(np.where(active, np.bincount(owners, statistics.scores, models), np.nan))
        if prior is None:  # A model that has stopped has no counts, and so stays as it is.
            bank = m_step(bank, statistics, options)
        else:
            bank = _mixed(active, _map_step(bank, statistics, prior, options), bank)

        if iteration and options.tolerance:
            with np.errstate(invalid="ignore"):
                active = np.abs(history[-1] - history[-2]) >= options.tolerance
            if not np.count_nonzero(active):
                break
            if not active[owners].all():
                kept = np.flatnonzero(active[owners])
                sequences, owners = sequences.select(kept), owners[kept]
    return Trained(bank, np.array(history).reshape(-1, models), ~active)


def e_step(
    bank: Bank,
    sequences: Sequences,
    owners: Integers,
    *,
    best_path: bool = False,
    weights: Floats | None = None,
) -> Statistics:
    """Return the expected counts over all paths, or the counts along the best ones."""
    weights = np.ones(len(owners)) if weights is None else weights
    scores, parts = [], []
    for run, models in _batches(bank, sequences, owners):
        structure, emissions = bank.part(models)
        part, own = sequences.part(run), owners[run] - models.start
        pairing = emissions.paired(part, own)
        table = pairing.table.restricted(part.known_states)
        if best_path:
            found = structure.viterbi(table, part, own)
        else:
            found = structure.forward_backward(table, part, own, weights[run])
        scores.append(found.scores)
        parts.append((models, (found.counts, pairing.statistics(found.occupancy))))
    return Statistics(concatenate(scores), *_summed(parts, bank.structure.shape[0]))


def m_step(bank: Bank, statistics: Statistics, options: Training) -> Bank:
    """Return the bank under which the counts are likeliest."""
    structure, emissions = bank
    if "emissions" not in options.fixed:
        emissions = emissions.reestimated(statistics.emitted, options)
    return Bank(structure.reestimated(statistics.counts, options.fixed), emissions)


def emitted_along(bank: Bank, sequences: Sequences, owners: Integers, path: Integers) -> Floats:
    """Return the emissions' statistics if each observation is in the state that `path` gives it."""
    parts = []
    for run, models in _batches(bank, sequences, owners):
        emissions = bank.part(models).emissions
        pairing = emissions.paired(sequences.part(run), owners[run] - models.start)
        parts.append((models, pairing.statistics(path[sequences.extent(run)])))
    emitted: Floats = _summed(parts, bank.structure.shape[0])
    return emitted


def _map_step(bank: Bank, statistics: Statistics, prior: Bank, options: Training) -> Bank:
    emissions: Any = bank.emissions
    return Bank(bank.structure, emissions.adapted(statistics.emitted, prior.emissions, options))


def _train_one_by_one(
    bank: Bank, sequences: Sequences, owners: Integers, options: Training, prior: Bank | None
) -> Trained:
    """Train on each model's first sequence, then on its second, and so on."""
    remaining = np.searchsorted(owners, owners, side="right") - np.arange(len(owners))
    for turn in range(remaining.max(), 0, -1):
        chosen = np.flatnonzero(remaining == turn)
        floored = Bank(bank.structure, bank.emissions.floored(options))  # Or it may be impossible.
        trained = train(floored, sequences.select(chosen), owners[chosen], options, prior)
        bank = trained.bank
    return trained


def _better_of(first: Trained, second: Trained) -> Trained:
    """Take each model from the run in which it reached the higher likelihood."""
    histories = np.full(
        (2, max(len(first.history), len(second.history)), len(first.converged)), np.nan
    )
    histories[0, : len(first.history)] = first.history
    histories[1, : len(second.history)] = second.history
    reached = np.fmax.reduce(histories, axis=1, initial=-np.inf)
    wins = reached[1] > reached[0]
    history = np.where(wins, histories[1], histories[0])
    bank, converged = _mixed(wins, (second.bank, second.converged), (first.bank, first.converged))
    return Trained(bank, history[~np.isnan(history).all(axis=1)], converged)


def _mixed(chosen: Booleans, new: Any, old: Any) -> Any:
    """Return the chosen models of one tree, with the others of another."""
    if chosen.all():
        return new
    return map_trees(lambda a, b: np.where(chosen.reshape(-1, *[1] * (a.ndim - 1)), a, b), new, old)


def _batches(bank: Bank, sequences: Sequences, owners: Integers) -> Iterator[tuple[slice, slice]]:
    """Yield runs of sequences whose tables stay in cache, each with the models that it needs."""
    width = max(bank.structure.shape[1], sequences.observations[0].size)
    for run in sequences.runs(_CELLS_AT_ONCE // width):
        yield run, slice(int(owners[run.start]), int(owners[run.stop - 1]) + 1)


def _summed(parts: list[tuple[slice, Any]], count: int) -> Any:
    """Add up trees that each cover a run of `count` models."""
    if len(parts) == 1 and parts[0][0] == slice(0, count):
        return parts[0][1]
    total = map_trees(lambda array: np.zeros((count, *array.shape[1:])), parts[0][1])
    for models, part in parts:
        for whole, piece in zip(leaves(total), leaves(part), strict=True):
            whole[models] += piece
    return total


def refine(
    bank: Bank, sequences: Sequences, owners: Integers, options: Training
) -> tuple[Bank, list[float]]:
    """Move the emissions so that each model stands out from its rivals.

    Each step is halved until it raises the objective, whose values are returned too. Trained
    models beat their rivals by hundreds of nats, which would leave nothing to learn. So the
    criterion sees scores in units that make the typical lead at the start `refinement_scale`.
    """

    def scores(bank: Bank) -> Floats:
        return bank.score(sequences._replace(known_states=None)) / sequences.lengths[:, None]

    def statistics(bank: Bank, pull: Floats) -> Floats:
        models, chosen = np.nonzero(_LEAST_PULL * pull.max() <= pull.T)
        weights, total = pull[chosen, models], np.zeros(())
        for run in chunks(len(chosen), _COPIES_AT_ONCE * len(owners)):
            copies = sequences.select(chosen[run])._replace(known_states=None)
            total = total + e_step(bank, copies, models[run], weights=weights[run]).emitted
        return total

    if bank.structure.shape[0] == 1 or "emissions" in options.fixed:
        return bank, []
    criterion = mutual_information if options.refinement == "mmi" else corrective
    first = scores(bank)
    unit = max(float(np.median(np.abs(_leads(first, owners)[0]))), 1e-9) / options.refinement_scale
    objective, gradient = criterion(first / unit, owners)
    objectives, step = [objective], 0.5
    for _ in range(options.refinement_steps):
        if not min(gradient.max(), -gradient.min()) > 1e-9:
            break
        towards, away = statistics(bank, gradient), statistics(bank, -gradient)
        while True:
            emissions = bank.emissions.discriminative_update(towards, away, step, options)
            candidate = Bank(bank.structure, emissions)
            objective, gradient = criterion(scores(candidate) / unit, owners)
            if objective > objectives[-1]:
                break
            if (step := step / 2) < _SMALLEST_STEP:
                return bank, objectives
        bank = candidate
        objectives.append(objective)
    return bank, objectives


def mutual_information(scores: Floats, owners: Integers) -> tuple[float, Floats]:
    """Return MMI's objective, the mean log-posterior of the true model, and its gradient."""
    own = np.arange(len(owners)), owners
    log_posteriors = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    gradient = -np.exp(log_posteriors)
    gradient[own] += 1
    return float(log_posteriors[own].mean()), gradient


def corrective(scores: Floats, owners: Integers) -> tuple[float, Floats]:
    """Return an objective in which only errors and near misses count, and its gradient."""
    sequences, (leads, rivals) = np.arange(len(owners)), _leads(scores, owners)
    shortfall, gradient = np.maximum(_MARGIN - leads, 0), np.zeros_like(scores)
    gradient[sequences, rivals] -= shortfall > 0
    gradient[sequences, owners] += shortfall > 0
    return -float(shortfall.mean()), gradient


def _leads(scores: Floats, owners: Integers) -> tuple[Floats, Integers]:
    """Return how far each sequence's own model is ahead of its closest rival, and that rival."""
    own, others = (np.arange(len(owners)), owners), scores.copy()
    others[own] = -np.inf
    return scores[own] - others.max(axis=1), others.argmax(axis=1)
