"""The report of `compare`."""

from collections.abc import Mapping, Sequence

from hmmface_cli.evaluation.comparison import Difference
from hmmface_cli.evaluation.results import Result
from hmmface_cli.reports.documents import dataset_document, result_document
from hmmface_cli.reports.evaluation import with_details
from hmmface_cli.reports.render.table import COUNT, Column, Table
from hmmface_cli.reports.report import Report
from hmmface_cli.reports.summaries import described, described_split, results_table, runs_sheet


def comparison_report(results: Mapping[str, Result], differences: Sequence[Difference]) -> Report:
    ordered, labels = list(results.values()), [[name] for name in results]
    dataset = ordered[0].dataset
    title = f"Methods on {described(dataset)}, {described_split(ordered[0])}"
    document = {
        "results": [{"name": name} | result_document(each) for name, each in results.items()],
        "tests": [difference._asdict() for difference in differences],
        "dataset": dataset_document(dataset),
    }
    tables = [results_table(title, ["Method"], labels, ordered), _tests(differences)]
    sheets = [runs_sheet(["Method"], labels, ordered)]
    return with_details(Report(title, document, dataset.synthetic, tables, sheets), results)


def _tests(differences: Sequence[Difference]) -> Table:
    columns = [
        Column("A"),
        Column("B"),
        Column("A less B", "+.2%"),
        Column("A ahead", COUNT),
        Column("B ahead", COUNT),
        Column("p", ".2g"),
        Column("Holm p", ".2g"),
    ]
    notes = [
        "Ahead: the people whose probes that method named rightly more often.",
        "p is from an exact sign-flip test over people, which overlapping splits cannot inflate.",
    ]
    return Table("tests", "Paired tests", columns, differences, notes)
