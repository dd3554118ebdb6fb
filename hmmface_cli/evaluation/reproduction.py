"""The paper's tables and its Figure 9: each published figure, with what we measure beside it."""

import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from hmmface_cli.config.base import DEFAULT_SPLIT, Config
from hmmface_cli.config.loading import load_config
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.batches import run_cases
from hmmface_cli.evaluation.bench import Case
from hmmface_cli.evaluation.results import Result
from hmmface_cli.evaluation.runners import Runner
from hmmface_cli.evaluation.splits import make_splits
from hmmface_cli.sweeps.grids import config_at


class Claim(NamedTuple):
    """One row of a table, as `published.toml` gives it. Rates are fractions."""

    database: str
    point: dict[str, int]
    """The number of training images or of symbols, where the table varies one."""
    published: float | None
    target: float | None
    """The published rate or, for an addition of ours, that of the paper's own method."""
    method: str | None = None
    preset: str | None = None
    our_settings: bool = False
    every_choice: bool = False
    """Whether its splits are every choice of image numbers, and not random."""
    times: Sequence[str] = ()
    """For training and for recognition."""


class Row(NamedTuple):
    claim: Claim
    first: Result | None = None
    """Trained on each person's first images."""
    splits: Result | None = None

    @property
    def reached(self) -> float | None:
        """The share of splits that reach the target, which is published to 0.01%."""
        if self.splits is None or self.claim.target is None:
            return None
        rates, target = self.splits.rates, round(self.claim.target, 4)
        return sum(round(rate, 4) >= target for rate in rates) / len(rates)


def claims(part: str) -> Iterator[Claim]:
    table = tomllib.loads((files(__package__) / "published.toml").read_text("utf-8"))[part]

    def rate(percentages: Any, index: int, value: int | None) -> float | None:
        if isinstance(percentages, dict):
            percentages = percentages.get(str(value))
        percent = percentages[index] if isinstance(percentages, list) else percentages
        return percent and round(percent / 100, 4)  # type: ignore[no-any-return]

    for row in table["rows"]:
        percentages = row.pop("published", None)
        for index, value in enumerate(table.get("values", [None])):
            published = rate(percentages, index, value)
            target = published or rate(table.get("proposed"), index, value)
            point = {table["key"]: value} if value else {}
            yield Claim(table["database"], point, published, target, **row)


def reproduce(
    parts: Mapping[str, Sequence[Claim]],
    dataset_for: Callable[[str, Config], Dataset],
    runner: Runner,
    *,
    draws: int,
    seed: int = 0,
    progress: Progress | None = None,
) -> dict[str, list[Row]]:
    """A row that two tables share is measured once."""
    cases: list[Case] = []

    @cache
    def place(database: str, preset: str, split: str, **point: int) -> int:
        config = config_at(load_config(preset, {"split": split}), point)
        dataset = dataset_for(database, config)
        cases.append(Case(config, dataset, make_splits(config.split, dataset, seed)))
        return len(cases) - 1

    def places(claim: Claim) -> list[int]:
        """Of the claim's two cases, which are made when they are first asked for."""
        if claim.preset is None:
            return []
        splits = DEFAULT_SPLIT, "all:5" if claim.every_choice else f"random:5x{draws}"
        return [place(claim.database, claim.preset, split, **claim.point) for split in splits]

    planned = {name: [(claim, places(claim)) for claim in part] for name, part in parts.items()}
    results = []
    for result, _ in run_cases(cases, runner, seed=seed, progress=progress).outcomes:
        if isinstance(result, str):
            raise InputError(result)
        results.append(result)
    return {
        name: [Row(claim, *(results[at] for at in found)) for claim, found in part]
        for name, part in planned.items()
    }
