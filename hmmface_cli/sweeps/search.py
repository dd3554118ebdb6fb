"""Try every setting of a grid, and say how well choosing the best of them works."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from hmmface_cli.config.base import Config, skip_unused_settings
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress
from hmmface_cli.core.files import read_file
from hmmface_cli.core.registry import entries, source_of
from hmmface_cli.evaluation.experiments import (
    Experiment,
    Tally,
    Task,
    TaskResult,
    Workers,
    run_tasks,
)
from hmmface_cli.evaluation.provenance import versions
from hmmface_cli.evaluation.results import Evaluation
from hmmface_cli.evaluation.trial import Trial
from hmmface_cli.sweeps.grids import Grid, Point, config_at, points
from hmmface_cli.sweeps.journal import open_journal

MAX_TRIALS = 1_000_000


class Tried(NamedTuple):
    name: str
    point: Point
    evaluation: Evaluation


class Skipped(NamedTuple):
    name: str
    point: Point
    reason: str


class Contest(NamedTuple):
    """The settings of one method that were tried on the same probes."""

    winner: Tried
    """The best on the probes, whose rate is therefore biased upward."""
    nested: Evaluation | None
    """The trials of `chosen`. None if the training images could not be split again."""
    chosen: Sequence[Point]
    """For each split, the best on the validation folds of its training images."""


class Sweep(NamedTuple):
    grid: Grid
    tried: Sequence[Tried]
    skipped: Sequence[Skipped]
    contests: Sequence[Contest]
    inner_folds: int
    resumed: int
    """How many trials an earlier attempt had finished."""


class Planned(NamedTuple):
    name: str
    point: Point
    experiment: Experiment


def run_sweep(
    bases: Mapping[str, tuple[Config, Point]],
    grid: Grid,
    experiment_for: Callable[[Config], Experiment],
    workers: Workers,
    *,
    inner_folds: int = 0,
    folder: Path | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Sweep:
    """Evaluate each named config at each point. `bases` holds what `base_config` returns.

    With a `folder`, go on from where an earlier attempt at the same sweep stopped.
    """
    planned: list[Planned] = []
    skipped: list[Skipped] = []
    for name, (base, pending) in bases.items():
        possible, impossible = _plan(name, base, pending, grid, experiment_for)
        planned, skipped = planned + possible, skipped + impossible
    experiments = [each.experiment for each in planned]
    if len({_contest_of(each) for each in planned}) < len(planned):
        experiments = [each._replace(inner_folds=inner_folds) for each in experiments]
    results, resumed = _resumable(experiments, workers, folder, force, progress)

    tried, rivals = [], defaultdict(list)
    for index, each in enumerate(planned):
        tally = Tally(each.experiment)
        for result in (results[index, split] for split in range(len(each.experiment.splits))):
            if isinstance(result, str):
                skipped.append(Skipped(each.name, each.point, result))
                break
            tally.add(result)
        else:
            tried.append(Tried(each.name, each.point, tally.evaluation()))
            rivals[_contest_of(each)].append(tried[-1])
    if not tried:
        raise InputError(skipped[0].reason)
    contests = [_contest(each) for each in rivals.values() if len(each) > 1]
    return Sweep(grid, tried, skipped, contests, inner_folds, resumed)


def _plan(
    name: str,
    base: Config,
    pending: Point,
    grid: Grid,
    experiment_for: Callable[[Config], Experiment],
) -> tuple[list[Planned], list[Skipped]]:
    """Sort one config's points into the possible and the impossible."""
    planned, skipped = [], []
    seen, unused_points = set(), Counter[str]()
    for point in points(grid):
        try:
            config, unused = skip_unused_settings(partial(config_at, base), pending | point)
            unused_points.update(unused.values())
            settings = config.model_dump_json()
            if unused and settings in seen:
                raise InputError(next(iter(unused.values())))
            seen.add(settings)
            planned.append(Planned(name, point, experiment_for(config)))
        except InputError as error:
            skipped.append(Skipped(name, point, str(error)))
    if not planned:
        raise InputError(skipped[0].reason)
    for reason, count in unused_points.items():
        if count == len(planned) + len(skipped):
            raise InputError(reason)
    return planned, skipped


def _resumable(
    experiments: Sequence[Experiment],
    workers: Workers,
    folder: Path | None,
    force: bool,
    progress: Progress | None,
) -> tuple[dict[Task, TaskResult], int]:
    """Return every task's result, and how many of them the journal in `folder` had."""
    total = sum(len(experiment.splits) for experiment in experiments)
    if total > MAX_TRIALS:
        raise InputError(f"the sweep has more than the limit of {MAX_TRIALS:,} trials")
    identity = _identity(experiments) if folder else ""
    with open_journal(folder, identity, total, force=force) as journal:
        results: dict[Task, TaskResult] = {
            (index, split): result if isinstance(result, str) else Trial(*result)
            for index, split, result in journal.finished
        }
        resumed = len(results)
        with closing(run_tasks(experiments, workers, results, progress)) as running:
            for task, result in running:
                journal.append([*task, result])
                results[task] = result
    return results, resumed


def _identity(experiments: Sequence[Experiment]) -> str:
    """Return a digest of all that decides the results."""
    digest = hashlib.sha256(json.dumps(versions()).encode())
    for entry in entries().values():
        digest.update(b"" if entry.built_in else source_of(entry) or b"")
    for file in dict.fromkeys(getattr(each.config, "file", None) for each in experiments):
        digest.update(read_file(file) if isinstance(file, Path) else b"")
    for each in experiments:
        parts: list[Any] = [each.config.model_dump(mode="json"), each.seed, each.inner_folds]
        parts += each.dataset.digest, each.splits.digest, each.background and each.background.digest
        digest.update(json.dumps(parts).encode())
    return digest.hexdigest()


def _contest_of(planned: Planned) -> tuple[object, ...]:
    """Settings compete only if they are of one method, and see the same images."""
    config = planned.experiment.config
    return planned.name, config.split, config.dataset, config.degrade


def _contest(rivals: Sequence[Tried]) -> Contest:
    """Ties go to the first in the grid."""
    winner = max(rivals, key=lambda tried: tried.evaluation.accuracy)
    trials, chosen = [], []
    for own in zip(*(each.evaluation.trials for each in rivals), strict=True):
        counts = [-1 if trial.validated is None else trial.validated for trial in own]
        if max(counts) < 0:
            return Contest(winner, None, [])
        best = counts.index(max(counts))
        trials.append(own[best])
        chosen.append(rivals[best].point)
    return Contest(winner, replace(winner.evaluation, trials=trials), chosen)
