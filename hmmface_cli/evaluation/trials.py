"""One trial: train on a split, score its probes, and count."""

from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats, Integers
from hmmface_cli.core.clock import working_clock
from hmmface_cli.core.indices import chunks
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.evaluation.metrics import ranks_of
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.model import Model, train
from hmmface_cli.recognizers.recognizer import AnyRecognizer

SCORES_AT_ONCE = 8 << 20


class Run(NamedTuple):
    """The counts of one trial. Times are processor seconds for one image, features included."""

    correct: int
    probes: int
    twins_correct: int
    twins: int
    """Probes whose photograph is also among the training images."""
    strangers: int
    """Further probes, of people who are not enrolled."""
    training_images: int
    training_seconds: float | None
    """None for a saved model."""
    recognition_seconds: float

    @property
    def accuracy(self) -> float:
        return self.correct / self.probes


class Scores(NamedTuple):
    """A score matrix with its labels."""

    matrix: Floats
    """(probes, people)"""
    probes: Integers
    people: tuple[str, ...]
    truth: Integers
    """Each probe's index into `people`, or -1 for a stranger."""


class Trial(NamedTuple):
    """What became of each probe of an enrolled person."""

    run: Run
    people: tuple[str, ...]
    probes: Integers
    answers: Integers
    """Indices into `people`."""
    ranks: Integers
    """The right person's place, from 1."""
    scores: Scores | None


class Subject(NamedTuple):
    """A recogniser with its view of one database."""

    recognizer: AnyRecognizer
    dataset: Dataset
    cache: FeatureCache

    def trial(self, split: Split, *, jobs: int = 1, keep_scores: bool = False) -> Trial:
        """Train on a split and test on its probes."""
        learnt = np.zeros(len(self.dataset.labels), bool)
        learnt[split.background] = learnt[split.gallery] = True
        started = working_clock()
        model = train(self.recognizer, self.cache, self.dataset, split, jobs)
        seconds = (working_clock() - started) / _count(learnt)
        trial = self.test(model, split.probes, learnt, jobs=jobs, keep_scores=keep_scores)
        seconds += self.cache.seconds_per_image
        return trial._replace(run=trial.run._replace(training_seconds=seconds))

    def test(
        self, model: Model, probes: Integers, learnt: Booleans, *, jobs: int, keep_scores: bool
    ) -> Trial:
        """Test a model that has learnt from some images. Strangers count towards no rate."""
        truth = columns_of(model, self.dataset)[probes]
        answers, ranks = np.empty_like(truth), np.empty_like(truth)
        seconds, scores = 0.0, None
        size = len(probes) if keep_scores else SCORES_AT_ONCE // len(model.people)
        for chunk in chunks(len(probes), size):
            started = working_clock()
            matrix = model.score(self.cache, probes[chunk], jobs)
            answers[chunk] = matrix.argmax(axis=1)
            seconds += working_clock() - started
            ranks[chunk] = ranks_of(matrix, truth[chunk], answers[chunk])
            scores = Scores(matrix, probes, model.people, truth) if keep_scores else None
        seconds = seconds / len(probes) + self.cache.seconds_per_image
        known = truth >= 0
        probes, answers, ranks = probes[known], answers[known], ranks[known]
        right, twins = ranks == 1, self._have_twins(probes, learnt)
        run = Run(
            correct=_count(right),
            probes=len(probes),
            twins_correct=_count(right & twins),
            twins=_count(twins),
            strangers=_count(~known),
            training_images=_count(learnt),
            training_seconds=None,
            recognition_seconds=seconds,
        )
        return Trial(run, model.people, probes, answers, ranks, scores)

    def _have_twins(self, probes: Integers, learnt: Booleans) -> Booleans:
        photographs = self.dataset.duplicate_groups
        seen = np.zeros(len(photographs), bool)
        seen[photographs[learnt]] = True
        return seen[photographs[probes]]


def subject_of(recognizer: AnyRecognizer, dataset: Dataset, jobs: int = 1) -> Subject:
    return Subject(recognizer, dataset, FeatureCache(recognizer, dataset.images, jobs))


def columns_of(model: Model, dataset: Dataset) -> Integers:
    """Each image's index into a model's people, or -1 where its person is not enrolled."""
    if model.people == dataset.people:
        return dataset.labels
    column = {person: index for index, person in enumerate(model.people)}
    return np.array([column.get(person, -1) for person in dataset.people])[dataset.labels]


def _count(marks: Booleans) -> int:
    return int(np.count_nonzero(marks))
