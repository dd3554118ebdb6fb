"""Learn how strangers score from the training images alone, by holding people out.

Scores between people whom a method was fitted to tell apart flatter it. So the method is fitted
again without some people, who then play the strangers, and also the people enrolled later.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.arrays import Floats, Integers, concatenate
from hmmface_cli.core.executor import parallel_map
from hmmface_cli.core.indices import evenly_spaced, runs_of
from hmmface_cli.datasets.dataset import GALLERY, PROBE, Dataset, Split
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.evaluation.trial import Evaluator, run_trial
from hmmface_cli.gallery.thresholds import RATES, TAIL_PEOPLE, Calibration, Floors, tail_curve
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.model import Model
from hmmface_cli.recognizers.samples import Samples

FOLDS = 5
ENOUGH_STRANGERS = 60
"""Once so many people have been held out, the other folds are skipped."""

# Past these sizes the cost of calibration no longer grows.
MAX_STRANGERS = 200
MAX_PROBES_EACH = 8
MAX_PEOPLE = 1000
MAX_LEFT_OUT = 4

LEAST_SHARE = 0.45
"""Of a person's floor, where real strangers have been seen."""
LONE_SHARE = 0.8
"""Where they have not, and drawn faces stand in."""
DRAWN_STRANGERS = 24
SECOND_PICTURE = 0.85
"""How far from a drawn face's score to an only picture's own a second picture is taken to reach."""


def calibrate(
    model: Model, cache: FeatureCache, dataset: Dataset, split: Split, jobs: int = 1
) -> tuple[Calibration, Floors]:
    """Return the calibration of a model that was trained on `split`, and its people's floors."""
    people = np.unique(dataset.labels[split.background])
    fewest = 2 if dataset.modalities is None else 3  # A mapping of modalities takes two people.
    if len(people) < fewest or len(dataset.in_modality(split.background, GALLERY)) < 3:
        curve, newcomers, own = _from_drawn_strangers(model, cache, dataset, split)
        least, share = LONE_SHARE, (1 + LONE_SHARE) / 2
    else:
        curve, newcomers, own = _from_held_out_people(model, cache, dataset, split, jobs)
        least, share = LEAST_SHARE, _newcomers_share(newcomers, own)
    if dataset.modalities is not None:  # Own scores within a modality say nothing across them.
        least = share = math.nan
    calibration = Calibration(
        RATES,
        curve,
        newcomers,
        templates_per_person=np.array(len(model.owners) / len(model.people)),
        images_per_person=np.array(len(split.gallery) / len(model.people)),
        share=np.array(share),
    )
    own = own[np.unique(dataset.labels[split.gallery])]
    rival = np.full_like(own, calibration.at(0.5, newcomers=False))
    return calibration, Floors(own, rival, np.full_like(own, least))


def own_score(model: Model, cache: FeatureCache, images: Integers) -> float:
    """Return the mean score of some of a person's images, each against a template of the rest.

    The shared part of the model must not have learnt from them. One image gives NaN.
    """
    images = images[:: len(images) // (2 * MAX_PROBES_EACH) + 1]
    if len(images) < 2:
        return math.nan
    left_out = evenly_spaced(len(images), MAX_LEFT_OUT)
    rest = np.concatenate([np.delete(images, index) for index in left_out])
    gallery = Samples(cache.take(rest), np.arange(len(left_out)).repeat(len(images) - 1))
    templates = model.recognizer.enroll(model.shared, gallery)
    people, owners = ("",) * len(left_out), model.recognizer.owners(gallery)
    without_each = replace(model, people=people, templates=templates, owners=owners)
    return float(without_each.score(cache, images[left_out]).diagonal().mean())


def _from_held_out_people(
    model: Model, cache: FeatureCache, dataset: Dataset, split: Split, jobs: int
) -> tuple[Floats, Floats, Floats]:
    """Return the curves for trained people and for newcomers, and the own scores by label."""
    people = np.random.default_rng(0).permutation(np.unique(dataset.labels[split.background]))
    people = people[:MAX_PEOPLE]
    folds = list(_held_out(people))
    gallery = _among(dataset, dataset.in_modality(split.background, GALLERY), people)
    enrolled, probes = np.unique(dataset.labels[gallery]), _probes(dataset, split.background)
    room = model.recognizer.memory_budget // (cache.bytes_per_image * len(split.background))
    at_once = max(min(jobs, len(folds), room), 1)
    # Among a few people, fitting on one fewer moves every score. Drawn faces show how far.
    drawn = _drawn_strangers(model) if len(people) < TAIL_PEOPLE else None

    def fold_scores(held_out: Integers) -> tuple[Floats, Floats, Floats, Floats]:
        """Their scores against the rest, one another and themselves, and the drawn faces'."""
        background = _among(dataset, split.background, np.setdiff1d(people, held_out))
        fold = Split(background, gallery, _among(dataset, probes, held_out))
        refitted, scores = _trial(model, cache, dataset, fold, jobs // at_once)
        others, new = dataset.labels[fold.probes, None] != enrolled, np.isin(enrolled, held_out)
        own = [own_score(refitted, cache, _among(dataset, gallery, one)) for one in held_out]
        moved = refitted.score(drawn)[:, ~new].ravel() if drawn else np.empty(0)
        return scores[others & ~new], scores[others & new], np.array(own), moved

    trained, newcomers, own, moved = concatenate(list(parallel_map(fold_scores, folds, at_once)))
    shift = model.score(drawn).mean() - moved.mean() if drawn else 0
    strangers, by_label = np.unique(folds), np.full(len(dataset.people), np.nan)
    by_label[np.concatenate(folds)] = own + shift
    curve = tail_curve(trained, len(_among(dataset, probes, strangers)), len(strangers))
    return (
        curve + shift,
        np.maximum(curve + shift, _carried_over(curve, trained, newcomers)),
        by_label,
    )


def _from_drawn_strangers(
    model: Model, cache: FeatureCache, dataset: Dataset, split: Split
) -> tuple[Floats, Floats, Floats]:
    """As `_from_held_out_people`, when there is nobody to hold out.

    Real strangers score higher than drawn ones, so it is the floors that hold the rate.
    """
    strangers = model.score(_drawn_strangers(model)).ravel()
    gallery = np.sort(split.gallery)
    itself = model.score(cache, gallery).max(axis=1)
    own = np.full(len(dataset.people), np.nan)
    own[dataset.labels[gallery]] = strangers.mean() + SECOND_PICTURE * (itself - strangers.mean())

    def left_out_score(image: int) -> float:
        background, others = (
            images[images != image] for images in (split.background, split.gallery)
        )
        return float(
            _trial(model, cache, dataset, Split(background, others, np.array([image])))[1].item()
        )

    if len(model.people) == 1 < len(gallery):
        chosen = gallery[evenly_spaced(len(gallery), MAX_LEFT_OUT)]
        own[dataset.labels[gallery]] = max(map(left_out_score, chosen))
    curve = tail_curve(strangers, DRAWN_STRANGERS, people=2)
    return curve, curve, own


def _drawn_strangers(model: Model) -> FeatureCache:
    drawn = load_dataset("demo", DatasetConfig(people=DRAWN_STRANGERS, images=1, seed=1))
    return FeatureCache(model.recognizer, drawn.images)


def _trial(
    model: Model, cache: FeatureCache, dataset: Dataset, split: Split, jobs: int = 1
) -> tuple[Model, Floats]:
    """Return the same method trained on another split, and the scores of its probes."""
    trial = run_trial(
        Evaluator(model.recognizer, dataset, cache), split, jobs=jobs, keep_scores=True
    )
    assert trial.model and trial.scores
    return trial.model, trial.scores.matrix


def _among(dataset: Dataset, images: Integers, people: Integers) -> Integers:
    return images[np.isin(dataset.labels[images], people)]


def _probes(dataset: Dataset, background: Integers) -> Integers:
    """Return a few images of each person, spread over all that they have."""
    images = np.sort(dataset.in_modality(background, PROBE))
    by_person = [images[run] for run in runs_of(dataset.labels[images])]
    return np.concatenate([own[:: len(own) // (MAX_PROBES_EACH + 1) + 1] for own in by_person])


def _held_out(people: Integers) -> Iterator[Integers]:
    """Yield equal groups that together hold everybody, or enough people."""
    size = min(math.ceil(len(people) / FOLDS), MAX_STRANGERS)
    for first in range(0, min(len(people), ENOUGH_STRANGERS), size):
        yield people.take(range(first, first + size), mode="wrap")


def _carried_over(curve: Floats, trained: Floats, newcomers: Floats) -> Floats:
    """The newcomers' scores are too few to show a tail, but they show a mean and a spread."""
    if not (len(newcomers) and trained.std()):
        return curve
    moved: Floats = newcomers.mean() + (curve - trained.mean()) * newcomers.std() / trained.std()
    return np.maximum(curve, moved)


def _newcomers_share(curve: Floats, own: Floats) -> float:
    """A weak method's threshold lies close to people's own scores, and so must its floors."""
    usual, rare = np.interp(-np.log([0.5, 1e-3]), -np.log(RATES), curve)
    known = own[~np.isnan(own)]
    lead = np.median(known) - usual if len(known) else math.inf
    return float(np.clip(0.9 * (rare - usual) / lead, LEAST_SHARE, 1)) if lead > 0 else 1
