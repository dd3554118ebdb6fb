"""Learn how strangers score from training images alone, by holding people out.

Scores between people whom a method was fitted to tell apart flatter it. So the method is fitted
again without some people, who then play the strangers, and also the people enrolled later.
"""

import math
from collections.abc import Iterator

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, concatenate
from hmmface_cli.core.executor import parallel_map
from hmmface_cli.core.indices import runs_of
from hmmface_cli.datasets.dataset import GALLERY, PROBE, Dataset, Split
from hmmface_cli.gallery.thresholds import (
    MIN_IMAGES,
    MIN_PEOPLE,
    RATES,
    Calibration,
    tail_curve,
)
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.model import Model, train

FOLDS = 5
ENOUGH_STRANGERS = 60
"""Once so many people have been held out, the other folds are skipped."""

# Past these sizes the cost of calibration no longer grows.
MAX_STRANGERS = 200
MAX_PROBES_EACH = 8
MAX_PEOPLE = 1000


def calibrate(
    model: Model, cache: FeatureCache, dataset: Dataset, split: Split, jobs: int = 1
) -> Calibration | None:
    """For a model that was trained on `split`. None if its background is too small."""
    people = np.unique(dataset.labels[split.background])
    if len(people) < MIN_PEOPLE or len(split.background) < MIN_IMAGES:
        return None
    people = np.random.default_rng(0).permutation(people)[:MAX_PEOPLE]
    folds = list(_held_out(people))
    probes = _probes(dataset, split.background)
    room = model.recognizer.memory_budget // (cache.bytes_per_image * len(split.background))
    at_once = max(min(jobs, len(folds), room), 1)

    def among(images: Integers, chosen: Integers) -> Integers:
        return images[np.isin(dataset.labels[images], chosen)]

    def stranger_scores(held_out: Integers) -> tuple[Floats, Floats]:
        """Against the other people, and against one another."""
        background = among(split.background, np.setdiff1d(people, held_out))
        gallery = among(dataset.in_modality(split.background, GALLERY), people)
        fold = Split(background, gallery, among(probes, held_out))
        refitted = train(model.recognizer, cache, dataset, fold, jobs // at_once)
        scores = refitted.score(cache, fold.probes, jobs // at_once)
        enrolled = np.unique(dataset.labels[gallery])
        others, new = dataset.labels[fold.probes, None] != enrolled, np.isin(enrolled, held_out)
        return scores[others & ~new], scores[others & new]

    trained, newcomers = concatenate(list(parallel_map(stranger_scores, folds, at_once)))
    strangers = np.unique(folds)
    curve = tail_curve(trained, len(among(probes, strangers)), len(strangers))
    return Calibration(
        RATES,
        curve,
        _carried_over(curve, trained, newcomers),
        templates_per_person=np.array(len(model.owners) / len(model.people)),
        images_per_person=np.array(len(split.gallery) / len(model.people)),
    )


def _probes(dataset: Dataset, background: Integers) -> Integers:
    """A few images of each person, spread over all that they have."""
    images = np.sort(dataset.in_modality(background, PROBE))
    by_person = [images[run] for run in runs_of(dataset.labels[images])]
    return np.concatenate([own[:: len(own) // (MAX_PROBES_EACH + 1) + 1] for own in by_person])


def _held_out(people: Integers) -> Iterator[Integers]:
    """Equal groups that together hold everybody, or enough people."""
    size = min(max(math.ceil(len(people) / FOLDS), 2), MAX_STRANGERS)
    for first in range(0, min(len(people), ENOUGH_STRANGERS), size):
        yield people.take(range(first, first + size), mode="wrap")


def _carried_over(curve: Floats, trained: Floats, newcomers: Floats) -> Floats:
    """The newcomers' scores are too few to show a tail, but they show a mean and a spread."""
    stretch = newcomers.std() / trained.std() if trained.std() else 1
    moved: Floats = newcomers.mean() + (curve - trained.mean()) * stretch
    return np.maximum(curve, moved)
