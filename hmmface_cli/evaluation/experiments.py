"""Run the trials of any number of experiments, on threads, processes or a cluster."""

import copyreg
import pickle
import threading
from collections import OrderedDict
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from io import BytesIO
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakValueDictionary

from hmmface_cli.config.base import Config
from hmmface_cli.core.arrays import Integers
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress, cluster_map, parallel_map, process_map
from hmmface_cli.core.indices import chunks
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.evaluation.background import fit_background
from hmmface_cli.evaluation.judging import Judge, without_strangers
from hmmface_cli.evaluation.pairs import PairFolds, decide, run_fold
from hmmface_cli.evaluation.results import Details, Evaluation
from hmmface_cli.evaluation.reuse import reusing
from hmmface_cli.evaluation.splits import Splits, inner_splits
from hmmface_cli.evaluation.trial import Evaluator, Trial, run_trial
from hmmface_cli.io.images import LazyImages
from hmmface_cli.preprocessing.degradation import degraded
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.recognizer import AnyRecognizer, recognizer_for

TRIALS_WORTH_PROCESSES = 200
"""Half of a quick trial is Python, which threads cannot share, but a process is slow to start."""

MOST_IN_A_BATCH = 8


class Experiment(NamedTuple):
    """A config, and what it is to be evaluated on."""

    config: Config
    dataset: Dataset
    splits: Splits | PairFolds
    seed: int = 0
    background: Dataset | None = None
    """Another database to fit on, in place of each split's training images."""
    details: bool = False
    """Whether to keep what became of each image."""
    strangers: int | None = None
    """For the metrics that need scores: how many people open-set identification holds out."""
    inner_folds: int = 0
    """How many folds of each split's training images validate the config."""


class Workers(NamedTuple):
    """Where trials run: on so many cores of this machine, or at a Dask scheduler's address."""

    jobs: int = 1
    cluster: str | None = None


Task: TypeAlias = tuple[int, int]
"""The index of an experiment, and of one of its splits."""

TaskResult: TypeAlias = Trial | str
"""A trial, or why it is impossible."""


def run_experiments(
    experiments: Sequence[Experiment], workers: Workers, progress: Progress | None = None
) -> list[Evaluation]:
    """Evaluate each experiment. The first impossible trial raises `InputError`."""
    tallies = [Tally(experiment) for experiment in experiments]
    with closing(run_tasks(experiments, workers, {}, progress)) as results:
        for (index, _), trial in results:
            if isinstance(trial, str):
                raise InputError(trial)
            tallies[index].add(trial)
    return [tally.evaluation() for tally in tallies]


def run_tasks(
    experiments: Sequence[Experiment],
    workers: Workers,
    finished: Mapping[Task, TaskResult],
    progress: Progress | None = None,
) -> Generator[tuple[Task, TaskResult], None, None]:
    """Yield the result of each task that is not `finished`, an experiment's in their order."""
    tasks = [task for task in _in_order(experiments) if task not in finished]
    if not tasks:
        return
    for dataset in {each.dataset for each in experiments}:
        dataset.duplicate_groups  # noqa: B018 (found once, and not by every worker)
    jobs = workers.jobs
    results: Iterator[list[tuple[Task, TaskResult]]]
    trials = sum(1 + experiments[index].inner_folds for index, _ in tasks)
    if workers.cluster is not None:
        results = cluster_map(_packed(Worker(experiments)), _batches(tasks), workers.cluster)
    elif jobs > 1 and trials >= TRIALS_WORTH_PROCESSES:
        results = process_map(Worker(experiments), _batches(tasks), jobs)
    else:
        worker = Worker(experiments, jobs)
        with suppress(InputError):  # On this thread, extracting features shows its progress.
            within_each = worker.ready(tasks[0][0]).jobs
            jobs //= within_each if len(experiments) == 1 else 1  # An idle thread keeps its memory.
        results = parallel_map(worker, [[task] for task in tasks], jobs)
    done, total = len(finished), len(finished) + len(tasks)
    if progress:
        progress(done, total)
    for batch in results:
        for result in batch:
            yield result
            done += 1
            if progress:
                progress(done, total)


def _in_order(experiments: Sequence[Experiment]) -> list[Task]:
    """Return every task, with those that share features together."""
    places: dict[object, int] = {}
    keys = (_features_key(recognizer_for(each.config), each.dataset) for each in experiments)
    groups = [places.setdefault(key, len(places)) for key in keys]
    order = sorted(range(len(experiments)), key=groups.__getitem__)
    return [(index, split) for index in order for split in range(len(experiments[index].splits))]


def _features_key(recognizer: AnyRecognizer, dataset: Dataset) -> tuple[object, ...]:
    return dataset, recognizer.feature_settings()


def _batches(tasks: Sequence[Task]) -> list[Sequence[Task]]:
    """Cut tasks into runs, which cost less to send than single ones."""
    return [tasks[chunk] for chunk in chunks(len(tasks), min(len(tasks) // 64, MOST_IN_A_BATCH))]


def _packed(worker: "Worker") -> bytes:
    """Pickle a worker with its images' pixels, since a cluster has none of our files."""
    pickler = pickle.Pickler(file := BytesIO())
    lists = {LazyImages: lambda images: (list, (), None, iter(images))}
    pickler.dispatch_table = copyreg.dispatch_table | lists
    pickler.dump(worker)
    return file.getvalue()


class _Ready(NamedTuple):
    evaluator: Evaluator
    turns: threading.Semaphore
    """Limits how many trials are in memory at once."""
    jobs: int
    """The threads within each trial."""


class Worker:
    """Runs tasks, for any number of threads, and keeps the features of the latest ones."""

    def __init__(self, experiments: Sequence[Experiment], jobs: int = 1) -> None:
        self._experiments, self._jobs = experiments, jobs
        self._trials = sum(len(experiment.splits) for experiment in experiments)
        self._latest = OrderedDict[int, _Ready]()
        self._caches = WeakValueDictionary[object, FeatureCache]()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy in another process extracts the features for itself."""
        return Worker, (self._experiments,)

    def __call__(self, tasks: Sequence[Task]) -> list[tuple[Task, TaskResult]]:
        results: list[tuple[Task, TaskResult]] = []
        for index, number in tasks:
            try:
                evaluator, turns, jobs = self.ready(index)
                with turns:
                    trial = _run(self._experiments[index], evaluator, number, jobs)
                results.append(((index, number), trial))
            except InputError as error:
                results.append(((index, number), str(error)))
        return results

    def ready(self, index: int) -> _Ready:
        """Return what an experiment's trials share, which the first thread to ask prepares."""
        with self._lock:
            if index not in self._latest:
                if len(self._latest) > 1:
                    self._latest.popitem(last=False)
                experiment = self._experiments[index]
                evaluator = self._prepared(experiment)
                at_once = min(self._jobs, self._trials, _room(evaluator, experiment.splits))
                turns = threading.Semaphore(at_once)
                self._latest[index] = _Ready(evaluator, turns, self._jobs // at_once)
            return self._latest[index]

    def _prepared(self, experiment: Experiment) -> Evaluator:
        """Extract the features that no recent experiment has, and fit any other background."""
        config, dataset, splits, seed, other = experiment[:5]
        recognizer = recognizer_for(config)
        reused = len(self._experiments) > 1 or len(splits) > 1 or bool(experiment.strangers)

        def features(images: Dataset, needed: Integers | None, *changes: object) -> FeatureCache:
            key = *_features_key(recognizer, dataset), needed is None or needed.tobytes(), changes
            if (cache := self._caches.get(key)) is None:
                cache = FeatureCache.of(
                    recognizer, images, self._jobs, needed=needed, reused=reused
                )
                self._caches[key] = cache
            return cache

        background = fit_background(recognizer, other, self._jobs) if other else None
        needed = changed = None
        if isinstance(splits, PairFolds):
            needed = splits.images(with_background=recognizer.learns and other is None)
        if config.degrade.changes:
            images = degraded(dataset, config.degrade, seed, recognizer.reads_pixels)
            probes = None if experiment.inner_folds else splits.probes
            changed = features(images, probes, config.degrade, seed)
        clean = features(dataset, needed)
        groups = dataset.duplicate_groups
        evaluator = Evaluator(recognizer, dataset, clean, changed, background, groups)
        return reusing(evaluator, splits, self._jobs) if isinstance(splits, Splits) else evaluator


def _room(evaluator: Evaluator, splits: Splits | PairFolds) -> int:
    """Return how many trials' training features fit into the recogniser's memory budget."""
    images = splits.background(0).images if isinstance(splits, PairFolds) else splits[0].background
    size = evaluator.features.bytes_per_image * len(images)
    return max(evaluator.recognizer.memory_budget // max(size, 1), 1)


def _run(experiment: Experiment, evaluator: Evaluator, number: int, jobs: int) -> Trial:
    """Run one split's trial, and the further trials that the experiment asks for."""
    splits, strangers = experiment.splits, experiment.strangers
    if isinstance(splits, PairFolds):
        return run_fold(evaluator, splits, number, jobs)
    split = splits[number]
    trial = run_trial(evaluator, split, jobs=jobs, keep_scores=strangers is not None)
    trial = trial._replace(model=None)
    if strangers:
        draw = 0 if splits.folds else number
        fewer = without_strangers(experiment.dataset, split, strangers, experiment.seed, draw)
        scores = run_trial(evaluator, fewer, jobs=jobs, keep_scores=True).scores
        trial = trial._replace(open_set_scores=scores)
    if experiment.inner_folds:
        trial = trial._replace(validated=_validated(evaluator, split, experiment.inner_folds))
    return trial if experiment.details else trial.counts()


def _validated(evaluator: Evaluator, split: Split, folds: int) -> int | None:
    """Return the right answers in the inner folds, or None if there are too few images."""
    inner = inner_splits(evaluator.dataset, split, folds)
    try:
        counts = [run_trial(evaluator, fold).correct for fold in inner]
    except InputError:
        return None
    return sum(counts) if counts else None


class Tally:
    """Adds up an experiment's trials, in order, without keeping their arrays."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, splits = experiment, experiment.splits
        self._trials: list[Trial] = []
        self._details = None
        if isinstance(splits, Splits) and experiment.details:
            self._details = Details(experiment.dataset)
            self._judge = Judge(len(splits) if splits.folds else 1)

    def add(self, trial: Trial) -> None:
        self._trials.append(trial.counts())
        if self._details and trial.answers:
            self._details.add(trial.answers)
        if trial.scores:
            self._judge.add(trial.scores, trial.open_set_scores or trial.scores)

    def evaluation(self) -> Evaluation:
        config, dataset, splits, seed, other = self._experiment[:5]
        trials, details, name = self._trials, self._details, other.name if other else None
        if isinstance(splits, PairFolds):
            pairs, trials = decide(splits, trials)
            return Evaluation(config, dataset, seed, trials, len(pairs.scores), None, name, pairs)
        if details and self._experiment.strangers is not None:
            details.judgement = self._judge.judgement(self._experiment.strangers)
        config = config.model_copy(update={"split": splits.text})
        probes = len(splits.probes) if details is None else int((details.tested > 0).sum())
        return Evaluation(config, dataset, seed, trials, probes, details, name)
