"""The report of `compare`."""

from collections.abc import Mapping, Sequence

from hmmface_cli.evaluation.results import Evaluation
from hmmface_cli.evaluation.significance import Difference, differences
from hmmface_cli.reports.documents import dataset_document, evaluation_document, flat_row
from hmmface_cli.reports.evaluation import with_details
from hmmface_cli.reports.render.table import COUNT, RATE, Cell, Column, Table
from hmmface_cli.reports.report import Report
from hmmface_cli.reports.summaries import described, described_split, results_table, runs_sheet

SIGNIFICANCE = 0.05

Grid = Mapping[str, Mapping[str, Evaluation]]
"""The evaluations by database, and then by method."""


def comparison_report(grid: Grid) -> Report:
    every = [(name, db, each) for db, rivals in grid.items() for name, each in rivals.items()]
    evaluations, several = [each for *_, each in every], len(grid) > 1
    tests = {database: differences(rivals) for database, rivals in grid.items()}
    splits = {described_split(each) for each in evaluations}
    where = ", ".join(grid) if several else described(evaluations[0].dataset)
    title = f"Methods on {where}" + (f", {splits.pop()}" if len(splits) == 1 else "")
    document = {
        "results": [{"name": name} | evaluation_document(each) for name, _, each in every],
        "tests": [test._asdict() | {"database": db} for db, own in tests.items() for test in own],
        "dataset": None if several else dataset_document(evaluations[0].dataset),
    }
    headings = ["Database"] * several + ["Method"]
    labels = [[database] * several + [name] for name, database, _ in every]
    tables = [_by_database(title, grid)] if several else []
    tables += [results_table(title + ", in full" * several, headings, labels, evaluations)]
    tables += [_tests(tests)] if any(tests.values()) else []
    report = Report(
        title,
        document,
        any(each.dataset.synthetic for each in evaluations),
        tables,
        [runs_sheet(headings, labels, evaluations)],
        findings=[_finding(database, grid[database], tests[database]) for database in grid],
        rows=[flat_row(name, each) for name, _, each in every],
        shown=len(tables),
    )
    for number, (database, rivals) in enumerate(grid.items(), 1):
        report = with_details(report, rivals, (number, database) if several else None)
    return report


def _by_database(title: str, grid: Grid) -> Table:
    """Methods × databases."""
    columns = [Column("Method"), *(Column(database, RATE) for database in grid)]
    methods = next(iter(grid.values()))
    rows: list[list[Cell]] = [
        [name, *(rivals[name].accuracy for rivals in grid.values())] for name in methods
    ]
    firsts = [next(iter(rivals.values())) for rivals in grid.values()]
    notes = [f"{described(each.dataset)}: {described_split(each)}." for each in firsts]
    if len(set(map(described_split, firsts))) == 1:
        notes = [", ".join(described(each.dataset) for each in firsts) + "."]
    return Table("databases", title, columns, rows, notes)


def _tests(tests: Mapping[str, Sequence[Difference]]) -> Table:
    several = len(tests) > 1
    columns = [Column("Database")] * several + [
        Column("A"),
        Column("B"),
        Column("Difference", "+.2%"),
        Column("A ahead", COUNT),
        Column("B ahead", COUNT),
        Column("p", ".2g"),
        Column("Holm p", ".2g"),
    ]
    rows: list[list[Cell]] = [
        [*[database] * several, *test] for database, own in tests.items() for test in own
    ]
    notes = [
        "Difference: A's rate less B's. Ahead: the people on whom that method made fewer errors.",
        "p: a sign-flip test over people, allowing for those who are mistaken for each other.",
    ]
    return Table("tests", "Paired tests", columns, rows, notes)


def _finding(database: str, rivals: Mapping[str, Evaluation], tests: Sequence[Difference]) -> str:
    """Say who won, and whether that could be chance."""
    best = max(each.accuracy for each in rivals.values())
    winner, *tied = (name for name, each in rivals.items() if each.accuracy == best)
    if tied or not tests:
        verb = "tie at" if tied else "has"
        return f"On {database}, {' and '.join([winner, *tied])} {verb} {best:.2%}."
    p_values = {
        test.second if test.first == winner else test.first: test.adjusted_p_value
        for test in tests
        if winner in (test.first, test.second)
    }
    close = {name: p for name, p in p_values.items() if p >= SIGNIFICANCE}
    text = f"On {database}, {winner} has the highest rate, {best:.2%}. Its lead over "
    if close:
        listed = ", ".join(f"{name} (Holm p = {p:.2g})" for name, p in close.items())
        return f"{text}{' and '.join(listed.rsplit(', ', 1))} could be chance."
    others = next(iter(p_values)) if len(p_values) == 1 else "each other method"
    return text + f"{others} is unlikely to be chance (Holm p ≤ {max(p_values.values()):.2g})."
