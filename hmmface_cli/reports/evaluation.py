"""The report of `eval`, and the details that other reports add for their evaluations."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

import numpy as np

from hmmface_cli.evaluation.results import Details, Evaluation
from hmmface_cli.reports.documents import evaluation_document, flat_row
from hmmface_cli.reports.metrics import curve_sheet, metric_charts, metric_tables
from hmmface_cli.reports.render.table import COUNT, RANGE, RATE, Cell, Column, Rows, Table, shown
from hmmface_cli.reports.report import Axis, Chart, HeatMap, Report
from hmmface_cli.reports.summaries import (
    Overheads,
    described,
    described_split,
    results_table,
    runs_sheet,
    summary_table,
)

MOST_PEOPLE_DRAWN = 300

Part = TypeVar("Part", Table, Chart, HeatMap)


def evaluation_report(name: str, evaluation: Evaluation, overheads: Overheads) -> Report:
    title = f"{name} on {described(evaluation.dataset)}, {described_split(evaluation)}"
    rate, interval = shown(evaluation.accuracy, RATE), shown(evaluation.interval, RANGE)
    task = "judged {} of the pairs" if evaluation.pairs else "named {} of the probes"
    report = Report(
        title,
        evaluation_document(evaluation),
        evaluation.dataset.synthetic,
        [summary_table(title, evaluation, overheads)],
        [
            results_table(title, ["Method"], [[name]], [evaluation]),
            runs_sheet([], [[]], [evaluation]),
        ],
        findings=[f"{name} {task.format(rate)} rightly (95% interval {interval})."],
        rows=[flat_row(name, evaluation)],
        shown=1,
    )
    return with_details(report, {name: evaluation})


def with_details(
    report: Report, evaluations: Mapping[str, Evaluation], database: tuple[int, str] | None = None
) -> Report:
    """Add every metric of some evaluations on one database, if their scores were kept.

    Several evaluations have numbered files, and so has a `database` that is one of several.
    """
    first = next(iter(evaluations.values()))
    if not (first.judgement or first.pairs):
        return report
    note = f"On {described(first.dataset)}, {described_split(first)}."
    charts = [chart._replace(note=note) for chart in metric_charts(evaluations)]
    tables, sheets = list(metric_tables(evaluations)), list(map(curve_sheet, charts))
    maps: list[HeatMap] = []
    for number, (name, each) in enumerate(evaluations.items(), 1):
        suffix = f"-{number}" if len(evaluations) > 1 else ""
        if each.details is None:
            sheets.append(_renamed(_pairs_sheet(each), suffix))
            continue
        tables.append(_renamed(_errors_table(each, each.details, name), suffix))
        maps += [_renamed(plot, suffix) for plot in _confusion_maps(each.details, name)]
        sheets += [_renamed(_confusion_sheet(each.details), suffix)]
        sheets += [_renamed(_scores_sheet(each), suffix)]
    suffix, on = (f"-db{database[0]}", f" ({database[1]})") if database else ("", "")
    return report._replace(
        tables=[*report.tables, *(_renamed(table, suffix, on) for table in tables)],
        sheets=[*report.sheets, *(_renamed(sheet, suffix) for sheet in sheets)],
        plots=[
            *report.plots,
            *(_renamed(chart, suffix) for chart in charts),
            *(_renamed(plot, suffix, on) for plot in maps),
        ],
        pictured=[*report.pictured, *((name + on, each) for name, each in evaluations.items())],
    )


def _renamed(part: Part, suffix: str, on: str = "") -> Part:
    return part._replace(name=part.name + suffix, title=part.title + on)


def _errors_table(evaluation: Evaluation, details: Details, method: str) -> Table:
    dataset = evaluation.dataset
    columns = [*map(Column, ("Probe", "Person", "Mistaken for")), Column("Times", COUNT)]
    rows = [
        (dataset.files[image], dataset.person_of(image), answer, times)
        for image, answer, times in details.mistakes
    ]
    return Table("errors", f"The errors of {method}, the commonest first", columns, rows)


def _confusion_sheet(details: Details) -> Table:
    people, counts = details.confusion

    def rows() -> Iterator[list[Cell]]:
        for person, row in counts.items():
            yield [person, *(row.get(answer, 0) for answer in people)]

    columns = [Column("Person"), *map(Column, people)]
    return Table("confusion", "Confusion matrix", columns, Rows(rows))


def _confusion_maps(details: Details, method: str) -> Iterator[HeatMap]:
    """None if the cells would be too small to see."""
    people, counts = details.confusion
    if len(people) <= MOST_PEOPLE_DRAWN:
        shares = [
            [row[answer] / total or float("nan") for answer in people]
            for row, total in ((row, row.total()) for row in counts.values())
        ]
        title = f"Confusion matrix of {method}"
        note = "Each cell is a share of the person's probes."
        axes = Axis("Answer"), Axis("Person")
        yield HeatMap("confusion", title, *axes, people, list(counts), shares, note)


def _scores_sheet(evaluation: Evaluation) -> Table:
    assert evaluation.judgement is not None
    dataset, scores = evaluation.dataset, evaluation.judgement.scores

    def rows() -> Iterator[list[Cell]]:
        for image, row in zip(scores.probes, scores.matrix, strict=True):
            yield [dataset.files[image], dataset.person_of(image), *row.tolist()]

    columns = [*map(Column, ("Probe", "Person", *scores.people))]
    return Table("scores", "Scores", columns, Rows(rows))


def _pairs_sheet(evaluation: Evaluation) -> Table:
    """It can be read again as a list of pairs."""
    assert evaluation.pairs is not None
    decided, files = evaluation.pairs, np.array(evaluation.dataset.files, object)
    first, second, same, folds = decided.folds.pairs
    arrays = files[first], files[second], 1 * same, folds + 1, decided.scores, 1 * decided.right
    columns = [*map(Column, ("First", "Second", "Same", "Fold", "Score", "Correct"))]
    return Table(
        "pair-scores",
        "Every pair",
        columns,
        list(zip(*map(np.ndarray.tolist, arrays), strict=True)),
    )
