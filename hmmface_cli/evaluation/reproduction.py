"""The paper's tables and its Figure 9: each published figure, with what we measure beside it."""

import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from hmmface_cli.config.base import Config
from hmmface_cli.config.loading import load_config
from hmmface_cli.core.executor import Progress
from hmmface_cli.evaluation.experiments import Experiment, Workers, run_experiments
from hmmface_cli.evaluation.results import Evaluation
from hmmface_cli.recognizers.markov.settings import symbol_overrides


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
    variant: bool = False
    """Whether it is a further reading of a method that already has a row."""

    @property
    def addition(self) -> bool:
        """Whether the paper's table has no such row."""
        return self.method is None or self.every_choice or self.variant


class Row(NamedTuple):
    claim: Claim
    first: Evaluation | None = None
    """Trained on each person's first images."""
    splits: Evaluation | None = None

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
    experiment_for: Callable[[str, Config, str], Experiment],
    workers: Workers,
    draws: int,
    progress: Progress | None = None,
) -> dict[str, list[Row]]:
    """Measure each claim that has a preset. A row that two tables share is measured once."""
    experiments: list[Experiment] = []

    @cache
    def place(database: str, preset: str, split: str, symbols: int | None) -> int:
        config = load_config(preset)
        if symbols is not None:
            config = load_config(config, symbol_overrides(config, symbols))
        experiments.append(experiment_for(database, config, split))
        return len(experiments) - 1

    def places(claim: Claim) -> list[int]:
        """Return the places of a claim's two experiments, which are made when first asked for."""
        if claim.preset is None:
            return []
        size, symbols = claim.point.get("train_size", 5), claim.point.get("symbols")
        splits = f"first:{size}", f"all:{size}" if claim.every_choice else f"random:{size}x{draws}"
        return [place(claim.database, claim.preset, split, symbols) for split in splits]

    planned = {name: [(claim, places(claim)) for claim in part] for name, part in parts.items()}
    evaluations = run_experiments(experiments, workers, progress)
    return {
        name: [Row(claim, *(evaluations[at] for at in found)) for claim, found in part]
        for name, part in planned.items()
    }
