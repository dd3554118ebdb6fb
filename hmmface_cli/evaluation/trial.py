"""One trial: extract features, fit, enrol, score and measure.

`eval`, `compare`, `sweep`, `reproduce` and calibration all run `run_trial`. The steps that it calls
are the methods of a `Recognizer`; those of the paper are in `recognizers/markov/paper.py`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats, Integers
from hmmface_cli.core.clock import working_clock
from hmmface_cli.core.indices import chunks
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.evaluation.metrics import ranks_of
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.model import Model, enroll, train
from hmmface_cli.recognizers.recognizer import AnyRecognizer

SCORES_AT_ONCE = 8 << 20


class Fitted(NamedTuple):
    """What a recogniser's `fit` returned for the images of another database."""

    shared: Any


class Evaluator(NamedTuple):
    """A recogniser with a database: everything that its trials share."""

    recognizer: AnyRecognizer
    dataset: Dataset
    features: FeatureCache
    degraded: FeatureCache | None = None
    """The features that images have as probes, if they differ."""
    background: Fitted | None = None
    """It takes the place of each split's own background."""
    duplicates: Integers | None = None
    """The database's duplicate groups, if duplicates are to be counted."""
    enroll: Callable[..., Model] = enroll
    """Or a stand-in from `reuse`, with the same result."""

    @property
    def probe_features(self) -> FeatureCache:
        return self.features if self.degraded is None else self.degraded


class Scores(NamedTuple):
    """A score matrix with its labels."""

    matrix: Floats
    """(probes, people)"""
    probes: Integers
    people: tuple[str, ...]
    truth: Integers
    """Each probe's index into `people`, or -1 for a stranger."""


class Answers(NamedTuple):
    """The best match of each probe whose person is enrolled."""

    probes: Integers
    people: tuple[str, ...]
    best: Integers
    """Indices into `people`."""
    ranks: Integers
    """The right person's place, from 1."""


class Trial(NamedTuple):
    """The result of one config on one split. Times are processor seconds for one image."""

    correct: int
    probes: int
    duplicates_correct: int = 0
    duplicates: int = 0
    """Probes whose photograph is also among the training images."""
    strangers: int = 0
    """Further probes, of people who are not enrolled."""
    training_images: int = 0
    training_seconds: float | None = None
    """None for a saved model."""
    recognition_seconds: float = 0.0
    validated: int | None = None
    """The right answers in a sweep's validation folds."""
    pair_scores: list[float] | None = None
    """In a fold of pairs."""
    answers: Answers | None = None
    scores: Scores | None = None
    open_set_scores: Scores | None = None
    """After training again without some people."""
    model: Model | None = None

    @property
    def accuracy(self) -> float:
        return self.correct / self.probes

    def counts(self) -> "Trial":
        """Return the trial without its arrays, as an evaluation and a journal keep it."""
        return self._replace(answers=None, scores=None, open_set_scores=None, model=None)


def run_trial(
    evaluator: Evaluator, split: Split, *, jobs: int = 1, keep_scores: bool = False
) -> Trial:
    """Train on a split and test on its probes.

    Preprocessing and feature extraction depend on no split, so the evaluator's feature cache has
    done them: see `Recognizer.extract`.
    """
    recognizer, dataset, features = evaluator.recognizer, evaluator.dataset, evaluator.features
    learnt = np.zeros(len(dataset.labels), bool)
    learnt[split.background] = evaluator.background is None
    learnt[split.gallery] = True

    # `Recognizer.fit` on the background, and `Recognizer.enroll` of the gallery.
    started = working_clock()
    if evaluator.background is None and recognizer.learns:
        model = train(recognizer, features, dataset, split, jobs, evaluator.enroll)
    else:
        shared = evaluator.background and evaluator.background.shared
        model = evaluator.enroll(recognizer, shared, features, dataset, split.gallery, jobs)
    seconds = (working_clock() - started) / _count(learnt) + features.seconds_per_image

    # `Recognizer.score` of the probes, and the counts.
    trial = run_probes(evaluator, model, split.probes, learnt, jobs=jobs, keep_scores=keep_scores)
    return trial._replace(training_seconds=seconds)


def run_probes(
    evaluator: Evaluator,
    model: Model,
    probes: Integers,
    learnt: Booleans,
    *,
    jobs: int = 1,
    keep_scores: bool = False,
) -> Trial:
    """Test a model that has `learnt` from some images. Strangers count towards no rate."""
    features, truth = evaluator.probe_features, columns_of(model, evaluator.dataset)[probes]
    best, ranks = np.empty_like(truth), np.empty_like(truth)
    seconds, scores = 0.0, None
    size = len(probes) if keep_scores else SCORES_AT_ONCE // len(model.people)
    for chunk in chunks(len(probes), size):
        started = working_clock()
        matrix = model.score(features, probes[chunk], jobs)
        best[chunk] = matrix.argmax(axis=1)
        seconds += working_clock() - started
        ranks[chunk] = ranks_of(matrix, truth[chunk], best[chunk])
        scores = Scores(matrix, probes, model.people, truth) if keep_scores else None

    known = truth >= 0
    answers = Answers(probes[known], model.people, best[known], ranks[known])
    right = answers.ranks == 1
    duplicates = _are_duplicates(answers.probes, learnt, evaluator.duplicates)
    return Trial(
        correct=_count(right),
        probes=len(right),
        duplicates_correct=_count(right & duplicates),
        duplicates=_count(duplicates),
        strangers=len(probes) - len(right),
        training_images=_count(learnt),
        recognition_seconds=seconds / max(len(probes), 1) + features.seconds_per_image,
        answers=answers,
        scores=scores,
        model=model,
    )


def columns_of(model: Model, dataset: Dataset) -> Integers:
    """Return each image's index into a model's people, or -1 if its person is not enrolled."""
    if model.people == dataset.people:
        return dataset.labels
    column = {person: index for index, person in enumerate(model.people)}
    return np.array([column.get(person, -1) for person in dataset.people])[dataset.labels]


def _are_duplicates(probes: Integers, learnt: Booleans, groups: Integers | None) -> Booleans:
    if groups is None:
        return np.zeros(len(probes), bool)
    seen = np.zeros(len(groups), bool)
    seen[groups[learnt]] = True
    return seen[groups[probes]]


def _count(marks: Booleans) -> int:
    return int(np.count_nonzero(marks))
