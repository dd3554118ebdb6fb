"""The report of a sweep."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from hmmface_cli.recognizers.markov.settings import MarkovConfig
from hmmface_cli.reports.documents import Document, dataset_document, result_document
from hmmface_cli.reports.render.table import COUNT, RANGE, RATE, Cell, Column, Table
from hmmface_cli.reports.render.terminal import MOST_ROWS
from hmmface_cli.reports.report import RECOGNITION_RATE, Axis, Chart, HeatMap, Report, Series
from hmmface_cli.reports.summaries import described, described_split, results_table, runs_sheet
from hmmface_cli.sweeps.grids import Point
from hmmface_cli.sweeps.search import Contest, Sweep, Tried

MOST_KEYS_MAPPED = 4

_HEADINGS = {
    "symbols": "Symbols",
    "states": "States",
    "block_height": "Block height",
    "overlap": "Overlap",
    "train_size": "Training size",
}


def sweep_report(name: str, sweep: Sweep) -> Report:
    first = sweep.tried[0].result
    title = _title(name, sweep)
    rows = list(sweep.tried)
    if len(rows) > MOST_ROWS:
        rows.sort(key=lambda tried: -tried.result.accuracy)
    headings, labels = list(_labels(rows[0])), [list(_labels(each).values()) for each in rows]
    results = [tried.result for tried in rows]
    return Report(
        title,
        _document(sweep),
        first.dataset.synthetic,
        [results_table(title, headings, labels, results), *_skipped(sweep), *_winners(sweep)],
        [runs_sheet(headings, labels, results)],
        list(_plots(title, sweep)),
        journalled=True,
    )


def _title(name: str, sweep: Sweep) -> str:
    """It says only what holds for every row."""
    results = [tried.result for tried in sweep.tried]
    databases = {described(result.dataset) for result in results}
    splits = {described_split(result) for result in results}
    if "train_size" in sweep.grid:
        splits = {re.sub(r":\s*\d+", ":n", split, count=1) for split in splits}
    database = databases.pop() if len(databases) == 1 else results[0].dataset.name
    return f"{name} on {database}" + (f", {splits.pop()}" if len(splits) == 1 else "")


def _point_text(point: Point) -> str:
    return ", ".join(f"{key}={_text(value)}" for key, value in point.items())


def _document(sweep: Sweep) -> Document:
    def contest(each: Contest) -> Document:
        return {
            "setting": each.winner.point,
            "accuracy": each.winner.result.accuracy,
            "nested_accuracy": each.nested and each.nested.accuracy,
            "nested_interval": each.nested and each.nested.interval,
            "nested_choices": each.chosen,
        }

    return {
        "results": [{"setting": each.point} | result_document(each.result) for each in sweep.tried],
        "winners": [contest(each) for each in sweep.contests],
        "skipped": [{"setting": point, "reason": reason} for point, reason in sweep.skipped],
        "inner_folds": sweep.inner_folds,
        "resumed_trials": sweep.resumed,
        "dataset": dataset_document(sweep.tried[0].result.dataset),
    }


def _labels(tried: Tried) -> dict[str, Cell]:
    labels: dict[str, Cell] = {
        _heading(key): value if isinstance(value, int | float) else _text(value)
        for key, value in tried.point.items()
    }
    if "symbols" in tried.point and isinstance(config := tried.result.config, MarkovConfig):
        labels["Levels"] = "×".join(map(str, config.levels)) if config.uniform else None
    return labels


def _heading(key: str) -> str:
    return _HEADINGS.get(key, key)


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return f"[{','.join(map(_text, items))}]"
    return "null" if value is None else str(value)


def _skipped(sweep: Sweep) -> Iterator[Table]:
    reasons = defaultdict(list)
    for point, reason in sweep.skipped:
        reasons[reason].append(point)
    if reasons:
        columns = [Column("Reason"), Column("Settings", COUNT), Column("The first")]
        rows = [(reason, len(points), _point_text(points[0])) for reason, points in reasons.items()]
        yield Table("skipped", "Skipped", columns, rows)


def _winners(sweep: Sweep) -> Iterator[Table]:
    if not sweep.contests:
        return
    rows = [
        (
            _point_text(winner.point),
            winner.result.accuracy,
            nested.accuracy if nested else None,
            nested.interval if nested else None,
        )
        for winner, nested, _ in sweep.contests
    ]
    notes = ["The winner was picked on the probes, so its rate is biased upward."]
    if any(contest.nested for contest in sweep.contests):
        notes += ["Nested validation picks on each split's training images alone: quote that rate."]
    elif sweep.inner_folds:
        notes += ["Nested validation needs more training images for each person."]
    rates = Column("Rate", RATE), Column("Nested rate", RATE), Column("95% interval", RANGE)
    yield Table("winners", "The best setting", [Column("Setting"), *rates], rows, notes)


def _plots(title: str, sweep: Sweep) -> Iterator[Chart | HeatMap]:
    keys = [key for key, values in sweep.grid.items() if len(values) > 1] or [*sweep.grid][:1]
    if len(keys) == 1:
        yield _curve(title, sweep, keys[0])
    for number, (down, across) in enumerate(combinations(keys[:MOST_KEYS_MAPPED], 2), 1):
        rows, columns = sweep.grid[down], sweep.grid[across]
        rates = np.full((len(rows), len(columns)), np.nan)
        for point, result, _ in sweep.tried:
            cell = rows.index(point[down]), columns.index(point[across])
            rates[cell] = np.fmax(rates[cell], result.accuracy)
        yield HeatMap(
            "sweep" if len(keys) == 2 else f"sweep-{number}",
            title,
            Axis(_heading(across)),
            Axis(_heading(down)),
            list(map(_text, columns)),
            list(map(_text, rows)),
            rates.tolist(),
            "Recognition rate" + ", at its best over the other keys" * (len(keys) > 2),
        )


def _curve(title: str, sweep: Sweep, key: str) -> Chart:
    tried = list(sweep.tried)
    numeric = all(isinstance(each.point[key], int | float) for each in tried)
    if numeric:
        tried.sort(key=lambda each: each.point[key])
    x: list[Any] = [each.point[key] if numeric else _text(each.point[key]) for each in tried]
    results = [each.result for each in tried]
    varied = all(result.varied for result in results)
    ranges = [result.extremes if varied else result.interval for result in results]
    axis = Axis(_heading(key), "log" if numeric and 0 < 50 * x[0] <= x[-1] else "linear")
    series = Series("", x, [result.accuracy for result in results], ranges, joined=numeric)
    note = "The mean, and the range over splits." if varied else "The rate and its 95% interval."
    return Chart("sweep", title, axis, RECOGNITION_RATE, [series], note)
