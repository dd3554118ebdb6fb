"""Who was mistaken for whom, and the scores behind it."""

from collections.abc import Iterator

from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.details import Details
from hmmface_cli.evaluation.trials import Scores
from hmmface_cli.reports.render.table import COUNT, Cell, Column, Table
from hmmface_cli.reports.report import Axis, HeatMap

MOST_PEOPLE_DRAWN = 300


def mistakes_table(dataset: Dataset, details: Details, method: str) -> Table:
    columns = [*map(Column, ("Probe", "Person", "Mistaken for")), Column("Times", COUNT)]
    rows = [
        (dataset.files[image], dataset.person_of(image), answer, times)
        for image, answer, times in details.mistakes
    ]
    return Table("errors", f"The errors of {method}, the commonest first", columns, rows)


def confusion_sheet(details: Details) -> Table:
    people, counts = details.confusion
    rows: Iterator[list[Cell]] = (
        [person, *(row.get(answer, 0) for answer in people)] for person, row in counts.items()
    )
    return Table("confusion", "Confusion matrix", [Column("Person"), *map(Column, people)], rows)


def confusion_maps(details: Details, method: str) -> Iterator[HeatMap]:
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


def scores_sheet(dataset: Dataset, scores: Scores) -> Table:
    def rows() -> Iterator[list[Cell]]:
        for image, row in zip(scores.probes, scores.matrix, strict=True):
            yield [dataset.files[image], dataset.person_of(image), *row.tolist()]

    return Table("scores", "Scores", [*map(Column, ("Probe", "Person", *scores.people))], rows())
