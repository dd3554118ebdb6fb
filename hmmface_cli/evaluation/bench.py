"""Run the trials of many configs, describing the images once for all that see them alike."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from hmmface_cli.config.base import Config
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.evaluation.splits import Splits
from hmmface_cli.evaluation.trials import Run, Subject
from hmmface_cli.evaluation.units import inner_splits
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.recognizer import recognizer_for

DESCRIPTIONS_KEPT = 2


class Case(NamedTuple):
    config: Config
    dataset: Dataset
    splits: Splits
    inner_folds: int = 0
    """How many folds of each split's training images validate the config; 0 for none."""


class Task(NamedTuple):
    case: int
    split: int


class Finding(NamedTuple):
    """A finished task."""

    case: int
    split: int
    run: Run | None
    validated: int | None = None
    """The right answers in the inner folds."""
    problem: str | None = None
    """Why there is no run."""


class _Slot:
    """Room for the descriptions of one view, whose number is only the key of a cache."""

    def __init__(self, view: int) -> None:
        self.lock = threading.Lock()
        self.cache: FeatureCache | None = None


class Bench:
    """Any number of threads may run its tasks."""

    def __init__(self, cases: Sequence[Case], jobs: int = 1) -> None:
        self._cases, self._jobs = cases, jobs
        self._jobs_each = max(jobs // sum(len(case.splits) for case in cases), 1)
        self._slot = lru_cache(DESCRIPTIONS_KEPT)(_Slot)
        self._lock = threading.Lock()
        views: dict[tuple[Dataset, str], int] = {}
        self._views = [views.setdefault(_view(case), len(views)) for case in cases]
        for dataset, _ in views:
            dataset.duplicate_groups  # noqa: B018 (found once, and not by every thread)

    def __reduce__(self) -> tuple[type["Bench"], tuple[Sequence[Case]]]:
        """A copy in another process gets the cases alone, and describes the images itself."""
        return Bench, (self._cases,)

    def tasks(self) -> list[Task]:
        """Every task, with those that share descriptions together."""
        order = sorted(range(len(self._cases)), key=self._views.__getitem__)
        return [
            Task(case, split) for case in order for split in range(len(self._cases[case].splits))
        ]

    def run(self, tasks: Sequence[Task]) -> list[Finding]:
        return [self._finding(task) for task in tasks]

    def _finding(self, task: Task) -> Finding:
        case = self._cases[task.case]
        split = case.splits[task.split]
        try:
            subject = self._subject(task.case)
            run = subject.trial(split, jobs=self._jobs_each).run
        except InputError as error:
            return Finding(*task, None, problem=str(error))
        return Finding(*task, run, _validated(subject, split, case.inner_folds))

    def _subject(self, index: int) -> Subject:
        recognizer, dataset = recognizer_for(self._cases[index].config), self._cases[index].dataset
        with self._lock:
            slot = self._slot(self._views[index])
        with slot.lock:
            if slot.cache is None:
                slot.cache = FeatureCache(recognizer, dataset.images, self._jobs)
        return Subject(recognizer, dataset, slot.cache)


def _view(case: Case) -> tuple[Dataset, str]:
    """Everything on which descriptions depend."""
    return case.dataset, recognizer_for(case.config).feature_settings()


def _validated(subject: Subject, split: Split, folds: int) -> int | None:
    """None where the training images are too few for the method to spare any."""
    try:
        runs = [subject.trial(inner).run for inner in inner_splits(subject.dataset, split, folds)]
    except InputError:
        return None
    return sum(run.correct for run in runs) if runs else None
