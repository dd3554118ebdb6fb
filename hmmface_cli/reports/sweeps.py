"""The report of a sweep."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np

from hmmface_cli.recognizers.markov.settings import MarkovConfig
from hmmface_cli.reports.documents import Document, dataset_document, evaluation_document, flat_row
from hmmface_cli.reports.render.table import COUNT, RANGE, RATE, Cell, Column, Table
from hmmface_cli.reports.render.terminal import MOST_ROWS
from hmmface_cli.reports.report import RECOGNITION_RATE, Axis, Chart, HeatMap, Report, Series
from hmmface_cli.reports.summaries import described, described_split, results_table, runs_sheet
from hmmface_cli.sweeps.grids import Point
from hmmface_cli.sweeps.search import Contest, Sweep, Tried

MOST_KEYS_MAPPED = 4
MOST_CURVES = 8

_HEADINGS = {
    "symbols": "Symbols",
    "states": "States",
    "block_height": "Block height",
    "overlap": "Overlap",
    "train_size": "Training size",
    "degrade.blur": "Blur σ (pixels)",
    "degrade.noise": "Noise σ (grey levels)",
    "degrade.rotation": "Rotation (degrees)",
    "degrade.resolution": "Height (pixels)",
    "degrade.occlusion": "Share covered",
    "degrade.jpeg": "JPEG quality",
}


def sweep_report(sweep: Sweep) -> Report:
    names = list(dict.fromkeys(tried.name for tried in sweep.tried))
    title, rows, several = _title(names, sweep), list(sweep.tried), len(names) > 1
    if len(rows) > MOST_ROWS:
        rows.sort(key=lambda tried: -tried.evaluation.accuracy)
    labelled = [({"Method": each.name} if several else {}) | _labels(each) for each in rows]
    headings = list(dict.fromkeys(heading for each in labelled for heading in each))
    labels = [[each.get(heading) for heading in headings] for each in labelled]
    evaluations = [tried.evaluation for tried in rows]
    tables = [results_table(title, headings, labels, evaluations)]
    keys = [key for key, values in sweep.grid.items() if len(values) > 1] or [*sweep.grid][:1]
    if several and len(keys) == 1:
        tables = [
            _by_method(title, sweep, keys[0]),
            tables[0]._replace(title=f"{title}, in full"),
        ]
    tables += [*_skipped(sweep, several), *_winners(sweep, several)]
    return Report(
        title,
        _document(sweep),
        evaluations[0].dataset.synthetic,
        tables,
        [runs_sheet(headings, labels, evaluations)],
        list(_plots(title, sweep, names, keys)),
        findings=list(_findings(sweep)),
        rows=[flat_row(each.name, each.evaluation, each.point) for each in sweep.tried],
        shown=len(tables),
    )


def _title(names: Sequence[str], sweep: Sweep) -> str:
    """It says only what holds for every row."""
    evaluations = [tried.evaluation for tried in sweep.tried]
    databases = {described(each.dataset) for each in evaluations}
    alike = len({each.config.degrade for each in evaluations}) == 1
    splits = {described_split(each, degraded=alike) for each in evaluations}
    if "train_size" in sweep.grid:
        splits = {re.sub(r":\s*\d+", ":n", split, count=1) for split in splits}
    database = databases.pop() if len(databases) == 1 else evaluations[0].dataset.name
    methods = names[0] if len(names) == 1 else "Methods"
    return f"{methods} on {database}" + (f", {splits.pop()}" if len(splits) == 1 else "")


def _point_text(point: Point) -> str:
    return ", ".join(f"{key}={_text(value)}" for key, value in point.items())


def _document(sweep: Sweep) -> Document:
    def contest(each: Contest) -> Document:
        return {
            "name": each.winner.name,
            "setting": each.winner.point,
            "accuracy": each.winner.evaluation.accuracy,
            "nested_accuracy": each.nested and each.nested.accuracy,
            "nested_interval": each.nested and each.nested.interval,
            "nested_choices": each.chosen,
        }

    return {
        "results": [
            {"name": name, "setting": point} | evaluation_document(evaluation)
            for name, point, evaluation in sweep.tried
        ],
        "winners": [contest(each) for each in sweep.contests],
        "skipped": [
            {"name": name, "setting": point, "reason": reason}
            for name, point, reason in sweep.skipped
        ],
        "inner_folds": sweep.inner_folds,
        "resumed_trials": sweep.resumed,
        "dataset": dataset_document(sweep.tried[0].evaluation.dataset),
    }


def _labels(tried: Tried) -> dict[str, Cell]:
    labels: dict[str, Cell] = {
        _heading(key): value if isinstance(value, int | float) else _text(value)
        for key, value in tried.point.items()
    }
    if "symbols" in tried.point and isinstance(config := tried.evaluation.config, MarkovConfig):
        labels["Levels"] = "×".join(map(str, config.levels)) if config.uniform else None
    return labels


def _heading(key: str) -> str:
    return _HEADINGS.get(key, key)


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return f"[{','.join(map(_text, items))}]"
    return "null" if value is None else str(value)


def _by_method(title: str, sweep: Sweep, key: str) -> Table:
    """The values of one key × the methods."""
    rates: dict[str, dict[str, float]] = defaultdict(dict)
    for name, point, evaluation in sweep.tried:
        rates[name][_text(point[key])] = evaluation.accuracy
    columns = [Column(_heading(key)), *(Column(name, RATE) for name in rates)]
    values = map(_text, sweep.grid[key])
    rows = [[value, *(own.get(value) for own in rates.values())] for value in values]
    return Table("methods", title, columns, rows)


def _skipped(sweep: Sweep, several: bool) -> Iterator[Table]:
    reasons = defaultdict(list)
    for name, point, reason in sweep.skipped:
        reasons[reason].append(f"{name}: " * several + _point_text(point))
    if reasons:
        columns = [Column("Reason"), Column("Settings", COUNT), Column("The first")]
        rows = [(reason, len(points), points[0]) for reason, points in reasons.items()]
        yield Table("skipped", "Skipped", columns, rows)


def _winners(sweep: Sweep, several: bool) -> Iterator[Table]:
    """The nested rate belongs to a way of choosing, and so has a row of its own."""
    rows: list[list[Cell]] = []
    for winner, nested, chosen in sweep.contests:
        name = [winner.name] * several
        rows += [
            [*name, "Highest rate", _point_text(winner.point), winner.evaluation.accuracy, None]
        ]
        if nested:
            ((point, times),) = Counter(map(_point_text, chosen)).most_common(1)
            text = point + f" in {times:,} of {len(chosen):,} splits" * (len(chosen) > 1)
            rows += [[*name, "Nested rate", text, nested.accuracy, nested.interval]]
    notes = ["The highest rate was picked on the probes, so it is biased upward."]
    if any(contest.nested for contest in sweep.contests):
        notes += ["Nested validation picks on each split's training images alone: quote that rate."]
    elif sweep.inner_folds:
        notes += ["Nested validation needs more training images for each person."]
    columns = [*map(Column, ["Method"] * several + ["Measure", "Setting chosen"])]
    columns += [Column("Rate", RATE), Column("95% interval", RANGE)]
    if rows:
        yield Table("winners", "The best setting", columns, rows, notes)


def _findings(sweep: Sweep) -> Iterator[str]:
    for (name, point, evaluation), nested, _ in sweep.contests[:MOST_CURVES]:
        text = f"{name} has its highest rate, {evaluation.accuracy:.2%}, at {_point_text(point)}."
        text += " Some of that lead may be chance"
        honest = nested and f": choosing on training images alone gives {nested.accuracy:.2%}"
        yield f"{text}{honest or ''}."


def _plots(
    title: str, sweep: Sweep, names: Sequence[str], keys: Sequence[str]
) -> Iterator[Chart | HeatMap]:
    """Curves if they are few, and otherwise heat maps for each method."""
    across, *others = sorted(keys, key=lambda key: -len(sweep.grid[key]))
    curves = len(names) * math.prod(len(sweep.grid[key]) for key in others)
    if not others or (len(others) == 1 and curves <= MOST_CURVES):
        yield _curves(title, sweep, across, others, len(names) > 1)
        return
    maps = list(product(names, combinations(keys[:MOST_KEYS_MAPPED], 2)))
    for number, (method, (down, across)) in enumerate(maps, 1):
        rows, columns = sweep.grid[down], sweep.grid[across]
        rates = np.full((len(rows), len(columns)), np.nan)
        for name, point, evaluation in sweep.tried:
            if name == method:
                cell = rows.index(point[down]), columns.index(point[across])
                rates[cell] = np.fmax(rates[cell], evaluation.accuracy)
        yield HeatMap(
            "sweep" if len(maps) == 1 else f"sweep-{number}",
            title,
            Axis(_heading(across)),
            Axis(_heading(down)),
            list(map(_text, columns)),
            list(map(_text, rows)),
            rates.tolist(),
            f"The rate of {method}" + ", at its best over the other keys" * (len(keys) > 2) + ".",
        )


def _curves(title: str, sweep: Sweep, key: str, others: Sequence[str], several: bool) -> Chart:
    values: list[Any] = sweep.grid[key]
    numeric = all(isinstance(value, int | float) for value in values)
    varied = all(each.evaluation.varied for each in sweep.tried)
    groups = defaultdict(list)
    for each in sweep.tried:
        parts = [each.name] * several + [
            _point_text({other: each.point[other]}) for other in others
        ]
        groups[", ".join(parts)].append(each)
    series = []
    for label, tried in groups.items():
        if numeric:
            tried.sort(key=lambda each: each.point[key])
        x: list[Any] = [each.point[key] if numeric else _text(each.point[key]) for each in tried]
        evaluations = [each.evaluation for each in tried]
        ranges = [each.extremes if varied else each.interval for each in evaluations]
        series += [Series(label, x, [each.accuracy for each in evaluations], ranges, numeric)]
    axis = Axis(
        _heading(key), "log" if numeric and 0 < 50 * min(values) <= max(values) else "linear"
    )
    note = "The mean, and the range over splits." if varied else "The rate and its 95% interval."
    rate = Axis("Accuracy", "rate") if sweep.tried[0].evaluation.pairs else RECOGNITION_RATE
    return Chart("sweep", title, axis, rate, series, note)
