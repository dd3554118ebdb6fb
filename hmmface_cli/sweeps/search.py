"""Try every setting of a grid, and say how well choosing the best of them works."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from hmmface_cli.config.base import Config, skip_unused_settings
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.batches import run_cases
from hmmface_cli.evaluation.bench import Case
from hmmface_cli.evaluation.results import Result
from hmmface_cli.evaluation.runners import Runner
from hmmface_cli.evaluation.splits import make_splits, split_text
from hmmface_cli.sweeps.grids import Grid, Point, config_at, points

MAX_TRIALS = 1_000_000


class Tried(NamedTuple):
    point: Point
    result: Result
    validated: Sequence[int | None]


class Skipped(NamedTuple):
    point: Point
    reason: str


class Contest(NamedTuple):
    """The settings that were tried on the same splits."""

    winner: Tried
    """The best on the probes, whose rate is therefore biased upward."""
    nested: Result | None
    """The runs of `chosen`. None if the training images could not be split again."""
    chosen: Sequence[Point]
    """For each split, the best on the inner folds of its training images."""


class Sweep(NamedTuple):
    grid: Grid
    tried: Sequence[Tried]
    skipped: Sequence[Skipped]
    contests: Sequence[Contest]
    inner_folds: int
    resumed: int


def sweep(
    base: Config,
    grid: Grid,
    dataset_for: Callable[[Config], Dataset],
    runner: Runner,
    *,
    split: str | None = None,
    seed: int = 0,
    inner_folds: int = 0,
    folder: Path | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Sweep:
    """With a `folder`, go on from where an earlier attempt at the same sweep stopped."""
    possible, cases, skipped = _plan(base, grid, dataset_for, split, seed)
    if sum(len(case.splits) for case in cases) > MAX_TRIALS:
        raise InputError(f"the sweep has more than the limit of {MAX_TRIALS:,} trials")
    if len({_contest_of(case.config) for case in cases}) < len(cases):
        cases = [case._replace(inner_folds=inner_folds) for case in cases]
    batch = run_cases(cases, runner, seed=seed, folder=folder, force=force, progress=progress)
    tried, rivals = [], defaultdict(list)
    for point, (result, validated) in zip(possible, batch.outcomes, strict=True):
        if isinstance(result, str):
            skipped.append(Skipped(point, result))
        else:
            tried.append(Tried(point, result, validated))
            rivals[_contest_of(result.config)].append(tried[-1])
    if not tried:
        raise InputError(skipped[0].reason)
    contests = [_contest(each) for each in rivals.values() if len(each) > 1]
    return Sweep(grid, tried, skipped, contests, inner_folds, batch.resumed)


def _plan(
    base: Config, grid: Grid, dataset_for: Callable[[Config], Dataset], split: str | None, seed: int
) -> tuple[list[Point], list[Case], list[Skipped]]:
    splits_of = cache(make_splits)
    split_varies = "split" in grid or "train_size" in grid
    if split is not None:
        base = base.model_copy(update={"split": split})
    possible, cases, skipped = [], [], []
    planned, unused_points = set(), Counter[str]()
    for point in points(grid):
        try:
            config, unused = skip_unused_settings(partial(config_at, base), point)
            unused_points.update(unused.values())
            settings = config.model_dump_json()
            if unused and settings in planned:
                raise InputError(next(iter(unused.values())))
            planned.add(settings)
            dataset = dataset_for(config)
            text = split_text(config, dataset, config.split if split_varies else split)
            cases.append(Case(config, dataset, splits_of(text, dataset, seed)))
            possible.append(point)
        except InputError as error:
            skipped.append(Skipped(point, str(error)))
    if not cases:
        raise InputError(skipped[0].reason)
    for reason, count in unused_points.items():
        if count == len(cases) + len(skipped):
            raise InputError(reason)
    return possible, cases, skipped


def _contest_of(config: Config) -> tuple[object, ...]:
    return config.split, config.dataset


def _contest(rivals: Sequence[Tried]) -> Contest:
    """Ties go to the first in the grid."""
    winner = max(rivals, key=lambda tried: tried.result.accuracy)
    runs, chosen = [], []
    for split in range(len(winner.result.runs)):
        counts = [-1 if (count := each.validated[split]) is None else count for each in rivals]
        if max(counts) < 0:
            return Contest(winner, None, [])
        best = rivals[counts.index(max(counts))]
        runs.append(best.result.runs[split])
        chosen.append(best.point)
    return Contest(winner, replace(winner.result, runs=runs), chosen)
