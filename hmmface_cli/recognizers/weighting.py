"""How far to trust each of several recognisers, from scores of images that they did not learn."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats, Integers
from hmmface_cli.core.indices import places_in_runs
from hmmface_cli.datasets.dataset import GALLERY, PROBE
from hmmface_cli.recognizers.model import best_by_owner
from hmmface_cli.recognizers.recognizer import AnyRecognizer
from hmmface_cli.recognizers.samples import Samples, modalities_of, subset

SHARPNESS = 3.0
"""The log odds of the right person for each standard deviation of the fused score."""

EVENNESS = 0.05
"""The pull towards equal weights, which a small or easy background cannot overcome."""

STEPS = 100


class Rehearsal(NamedTuple):
    """A trial within the background, as masks of its images."""

    fitted: Booleans
    gallery: Booleans
    probes: Booleans


class Outcome(NamedTuple):
    scores: Floats
    """(parts, probes, people)"""
    truth: Integers
    """Each probe's column."""


def rehearsals(background: Samples, folds: int) -> Iterator[Rehearsal]:
    """Hold out people if the background is paired, and images if not. Too few give no trial."""
    labels, modalities = background.labels, modalities_of(background)
    places = places_in_runs(labels)
    for fold in range(folds):
        if modalities.min() != modalities.max():
            held = labels % folds == fold
            trial = Rehearsal(~held, held & (modalities == GALLERY), held & (modalities == PROBE))
        else:
            held = (places % folds == fold) & (np.bincount(labels)[labels] > 1)
            trial = Rehearsal(~held, ~held, held)
        trial.probes[:] &= np.isin(labels, labels[trial.gallery])
        if all(len(np.unique(labels[role])) > 1 for role in trial):
            yield trial


def rehearse(parts: Sequence[AnyRecognizer], background: Samples, trial: Rehearsal) -> Outcome:
    """Run a trial with each part. The background's features are a tuple of the parts' own."""
    fitted, gallery, probes = (subset(background, role) for role in trial)
    scores = []
    for index, part in enumerate(parts):
        shared, own = part.fit(of_part(fitted, index)), of_part(gallery, index)
        by_template = part.score(shared, part.enroll(shared, own), probes.features[index])
        scores.append(best_by_owner(by_template, part.owners(own)))
    enrolled = np.unique(background.labels[trial.gallery])
    truth = enrolled.searchsorted(background.labels[trial.probes])
    return Outcome(np.array(scores, np.float64), truth)


def of_part(samples: Samples, index: int) -> Samples:
    return samples._replace(features=samples.features[index])


def normalization(outcomes: Sequence[Outcome]) -> tuple[Floats, Floats]:
    """Each part's mean score, and the spread of one probe's scores over the people."""
    means = np.mean([scores.mean(axis=(1, 2)) for scores, _ in outcomes], axis=0)
    variances = np.mean([scores.var(axis=2).mean(axis=1) for scores, _ in outcomes], axis=0)
    return means, np.sqrt(np.where(variances > 0, variances, 1))


def learnt_weights(outcomes: Sequence[Outcome], spreads: Floats) -> Floats:
    """The weights, with a sum of 1, under which a softmax best picks the right people.

    Exponentiated gradient descent keeps them positive.
    """
    # Each person's lead over the right one, in (probes, people, parts).
    leads = [
        np.moveaxis(scores - scores[:, np.arange(len(truth)), truth, None], 0, 2) / spreads
        for scores, truth in outcomes
    ]
    weights = np.full(len(spreads), 1 / len(spreads))
    for _ in range(STEPS):
        gradient = np.mean([_expected_lead(each, weights) for each in leads], axis=0)
        weights = weights ** (1 - EVENNESS) * np.exp(-gradient)
        weights /= weights.sum()
    return weights


def _expected_lead(leads: Floats, weights: Floats) -> Floats:
    odds = SHARPNESS * (leads @ weights)
    beliefs = np.exp(odds - odds.max(axis=1, keepdims=True))
    beliefs /= beliefs.sum(axis=1, keepdims=True)
    return np.tensordot(beliefs, leads) / len(leads)
