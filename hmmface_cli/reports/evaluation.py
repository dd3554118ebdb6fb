"""The report of `eval`."""

from hmmface_cli.experiments.results import Overheads, Result
from hmmface_cli.reports.documents import result_document
from hmmface_cli.reports.errors import confusion_maps, confusion_sheet, mistakes_table, scores_sheet
from hmmface_cli.reports.metrics import curve_sheet, metric_charts, metric_tables
from hmmface_cli.reports.report import Report
from hmmface_cli.reports.summaries import (
    described,
    described_split,
    results_table,
    runs_sheet,
    summary_table,
)


def evaluation_report(name: str, result: Result, overheads: Overheads) -> Report:
    title = f"{name} on {described(result.dataset)}, {described_split(result)}"
    summary = summary_table(title, result, overheads)
    report = Report(title, result_document(result), result.dataset.synthetic, [summary])
    sheets = [results_table(title, ["Method"], [[name]], [result]), runs_sheet([], [[]], [result])]
    return with_details(report._replace(sheets=sheets), name, result)


def with_details(report: Report, name: str, result: Result) -> Report:
    """Add every metric of one result, if it was judged."""
    details, dataset = result.details, result.dataset
    if details is None or details.judgement is None:
        return report
    charts = list(metric_charts({name: details}))
    matrices = confusion_sheet(details), scores_sheet(dataset, details.judgement.scores)
    return report._replace(
        tables=[*report.tables, *metric_tables({name: details}), mistakes_table(dataset, details)],
        sheets=[*report.sheets, *map(curve_sheet, charts), *matrices],
        plots=[*report.plots, *charts, *confusion_maps(details)],
        pictured=[(name, result)],
    )
