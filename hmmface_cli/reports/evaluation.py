"""The report of `eval`."""

from collections.abc import Mapping
from typing import TypeVar

from hmmface_cli.evaluation.results import Overheads, Result
from hmmface_cli.reports.documents import result_document
from hmmface_cli.reports.metrics import curve_sheet, metric_charts, metric_tables
from hmmface_cli.reports.mistakes import (
    confusion_maps,
    confusion_sheet,
    mistakes_table,
    scores_sheet,
)
from hmmface_cli.reports.render.table import Table
from hmmface_cli.reports.report import HeatMap, Report
from hmmface_cli.reports.summaries import (
    described,
    described_split,
    results_table,
    runs_sheet,
    summary_table,
)

Part = TypeVar("Part", Table, HeatMap)


def evaluation_report(name: str, result: Result, overheads: Overheads) -> Report:
    title = f"{name} on {described(result.dataset)}, {described_split(result)}"
    summary = summary_table(title, result, overheads)
    report = Report(title, result_document(result), result.dataset.synthetic, [summary])
    sheets = [results_table(title, ["Method"], [[name]], [result]), runs_sheet([], [[]], [result])]
    return with_details(report._replace(sheets=sheets), {name: result})


def with_details(report: Report, results: Mapping[str, Result]) -> Report:
    """Add every metric of the results that were judged. Several have numbered files."""
    named = {
        name: result.details
        for name, result in results.items()
        if result.details and result.details.judgement
    }
    if not named:
        return report
    first = next(iter(results.values()))
    note = f"On {described(first.dataset)}, {described_split(first)}."
    charts = [chart._replace(note=note) for chart in metric_charts(named)]
    tables, plots = [*report.tables, *metric_tables(named)], [*report.plots, *charts]
    sheets = [*report.sheets, *map(curve_sheet, charts)]
    for number, (name, details) in enumerate(named.items(), 1):
        assert details.judgement is not None
        dataset, suffix = results[name].dataset, f"-{number}" if len(named) > 1 else ""
        tables.append(_numbered(mistakes_table(dataset, details, name), suffix))
        plots += [_numbered(plot, suffix) for plot in confusion_maps(details, name)]
        sheets.append(_numbered(confusion_sheet(details), suffix))
        sheets.append(_numbered(scores_sheet(dataset, details.judgement.scores), suffix))
    return report._replace(tables=tables, sheets=sheets, plots=plots, pictured=[*results.items()])


def _numbered(part: Part, suffix: str) -> Part:
    return part._replace(name=part.name + suffix)
