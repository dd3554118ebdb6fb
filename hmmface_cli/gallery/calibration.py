"""Learn how strangers score from the training images alone, by holding people out.

Scores between people whom a method was fitted to tell apart flatter it. So the method is fitted
again without some people, who then play the strangers, and also the people enrolled later.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.arrays import Floats, Integers, concatenate
from hmmface_cli.core.executor import parallel_map
from hmmface_cli.core.indices import chunks, evenly_spaced, runs_of
from hmmface_cli.datasets.dataset import GALLERY, PROBE, Dataset, Split
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.evaluation.trial import Evaluator, run_trial
from hmmface_cli.gallery.thresholds import RATES, TAIL_PEOPLE, Calibration, Floors, tail_curve
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.model import Model
from hmmface_cli.recognizers.samples import Samples

FOLDS = 5
PEOPLE_BY_FOLDS = 40
"""The least product of the two, up to `FOLDS`: a few people need many folds."""
ENOUGH_STRANGERS = 60
"""Once so many people have been held out, the other folds are skipped."""

# Past these sizes the cost of calibration no longer grows.
MAX_STRANGERS = 200
MAX_PROBES_EACH = 8
MAX_PEOPLE = 1000
MAX_LEFT_OUT = 5
TRIALS_AT_ONCE = 24

LEAST_SHARE, NEWCOMERS_SHARE = 0.45, 0.55
"""Of the floor of a trained person and of a newcomer, where real strangers have been seen."""
LONE_SHARE = 0.8
"""Where they have not, and drawn faces stand in."""
UNTRAINED_SPREAD = 0.25
"""How much wider newcomers' scores are taken to spread, where too few people show it."""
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


def own_scores(
    model: Model, cache: FeatureCache, people: Sequence[Integers], most: int = MAX_LEFT_OUT
) -> Floats:
    """Return the mean score of up to `most` of each person's images against the rest.

    `people` holds each one's images, from which the model's shared part must not have learnt.
    A person with one image gets NaN.
    """
    trials = []
    for person, images in enumerate(people):
        few = images[evenly_spaced(len(images), 2 * MAX_PROBES_EACH)]
        left_out = evenly_spaced(len(few), most if len(few) > 1 else 0)
        trials += [(person, few[index], np.delete(few, index)) for index in left_out]
    scores: list[list[float]] = [[] for _ in people]
    for chunk in chunks(len(trials), TRIALS_AT_ONCE):
        owners, probes, rests = zip(*trials[chunk], strict=True)
        labels = np.arange(len(rests)).repeat(list(map(len, rests)))
        gallery = Samples(cache.take(np.concatenate(rests)), labels)
        templates = model.recognizer.enroll(model.shared, gallery)
        without_each = replace(
            model, people=owners, templates=templates, owners=model.recognizer.owners(gallery)
        )
        found = without_each.score(cache, np.array(probes)).diagonal()
        for person, score in zip(owners, found, strict=True):
            scores[person].append(score)
    return np.array([np.mean(own) if own else np.nan for own in scores], float)


def _from_held_out_people(
    model: Model, cache: FeatureCache, dataset: Dataset, split: Split, jobs: int
) -> tuple[Floats, Floats, Floats]:
    """Return the curves for trained people and for newcomers, and the own scores by label."""
    people = np.random.default_rng(0).permutation(np.unique(dataset.labels[split.background]))
    people = people[:MAX_PEOPLE]
    count = min(max(model.recognizer.calibration_folds, PEOPLE_BY_FOLDS // len(people)), FOLDS)
    folds = list(_held_out(people, count))
    gallery = _among(dataset, dataset.in_modality(split.background, GALLERY), people)
    enrolled, probes = np.unique(dataset.labels[gallery]), _probes(dataset, split.background)
    room = model.recognizer.memory_budget // (cache.bytes_per_image * len(split.background))
    at_once = max(min(jobs, len(folds), room), 1)
    # Fitting on a good deal fewer people moves every score. Drawn faces show how far.
    drawn = _drawn_strangers(model) if len(people) < TAIL_PEOPLE or count < FOLDS else None

    def fold_scores(held_out: Integers) -> tuple[Floats, Floats, Floats, Floats]:
        """Their scores against the rest, one another and themselves, and the drawn faces'."""
        background = _among(dataset, split.background, np.setdiff1d(people, held_out))
        fold = Split(background, gallery, _among(dataset, probes, held_out))
        refitted, scores = _trial(model, cache, dataset, fold, jobs // at_once)
        others, new = dataset.labels[fold.probes, None] != enrolled, np.isin(enrolled, held_out)
        own = own_scores(
            refitted, cache, [_among(dataset, gallery, one) for one in held_out], most=count
        )
        moved = refitted.score(drawn)[:, ~new].ravel() if drawn else np.empty(0)
        return scores[others & ~new], scores[others & new], own, moved

    trained, newcomers, own, moved = concatenate(list(parallel_map(fold_scores, folds, at_once)))
    unmoved = model.score(drawn).ravel() if drawn else None
    shift = 0 if unmoved is None else unmoved.mean() - moved.mean()
    shift *= 0.5 if len(people) == 2 else 1  # A fit to one person is too crude to trust in full.
    strangers, by_label = np.unique(folds), np.full(len(dataset.people), np.nan)
    by_label[np.concatenate(folds)] = own + shift
    curve = tail_curve(trained, len(_among(dataset, probes, strangers)), len(strangers))
    # Large folds overstate how much the method's not knowing a person raises their scores.
    excess = (_carried_over(curve, trained, newcomers) - curve) * count / FOLDS
    if unmoved is None or len(people) >= TAIL_PEOPLE:
        return curve + shift, curve + shift + excess, by_label
    # With few people, the drawn faces' curve is a lower bound. Newcomers keep the unshifted curve,
    # widened, since the method has not learnt from them either.
    least = tail_curve(unmoved, DRAWN_STRANGERS, people=TAIL_PEOPLE - 1)
    moved_curve = np.maximum(curve + shift, least)
    widened = curve + UNTRAINED_SPREAD * np.maximum(curve - np.median(trained), 0)
    return moved_curve, np.maximum(widened, moved_curve) + excess, by_label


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


def _held_out(people: Integers, folds: int) -> Iterator[Integers]:
    """Yield equal groups that together hold everybody, or enough people."""
    size = min(math.ceil(len(people) / folds), MAX_STRANGERS)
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
    usual, rare = np.interp(-np.log([0.5, 0.01]), -np.log(RATES), curve)
    known = own[~np.isnan(own)]
    lead = np.median(known) - usual if len(known) else math.inf
    return float(np.clip(1.15 * (rare - usual) / lead, NEWCOMERS_SHARE, 1)) if lead > 0 else 1
