"""Tables of results' headline figures."""

from collections.abc import Sequence

from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.experiments.results import Overheads, Result
from hmmface_cli.reports.table import COUNT, NUMBER, RANGE, RATE, Cell, Column, Table, shown

TIME = ",.3f"
TIMES_NOTE = "Times are processor time for one image, features included."


def described(dataset: Dataset) -> str:
    people = len(dataset.people)
    extent = f"{people:,} {'person' if people == 1 else 'people'}, {len(dataset.labels):,} images"
    if dataset.modality_names:
        gallery, probes = dataset.modality_names
        extent += f", {probes} to {gallery}"
    return f"{dataset.name} ({extent})"


def described_split(result: Result) -> str:
    return f"split {result.config.split}" + (
        f", seed {result.seed}" if result.config.split.lower().startswith("random") else ""
    )


def summary_table(title: str, result: Result, overheads: Overheads) -> Table:
    """One result, a measure to each row."""
    runs, several = result.runs, len(result.runs) > 1
    rows = [
        (
            "Recognition rate" + (f", mean of {len(runs):,} splits" if several else ""),
            shown(result.accuracy, RATE),
        ),
        ("95% interval", shown(result.interval, RANGE)),
    ]
    if result.varied:
        worst, best = result.extremes
        rows += [("Spread (standard deviation)", shown(result.spread, RATE))]
        rows += [("Worst split", shown(worst, RATE)), ("Best split", shown(best, RATE))]
    rows += [("Errors", f"{result.errors:,} of {result.probes:,}")]
    if result.twins:
        label = f"Rate without {result.twins:,} twin probe{'s' * (result.twins > 1)}"
        rows += [(label, shown(result.accuracy_without_twins, RATE))]
    rows += [("Training images", shown(runs[0].training_images, COUNT))]
    if result.training_ms is not None:
        rows += [("Training, for each image", f"{result.training_ms:{TIME}} ms")]
    rows += [
        ("Recognition, for each image", f"{result.recognition_ms:{TIME}} ms"),
        ("Reading files, in all", f"{overheads.reading:.2f} s"),
        ("Compiling or loading kernels, in all", f"{overheads.compilation:.2f} s"),
    ]
    return Table(
        "summary", title, [Column("Measure"), Column("Value", NUMBER)], rows, _notes(result)
    )


def _notes(result: Result) -> list[str]:
    notes = [TIMES_NOTE]
    if result.twins:
        notes += ["A twin probe is a photograph that is also among the training images."]
    if strangers := sum(run.strangers for run in result.runs):
        notes += [f"{strangers:,} probes of people who are not enrolled count towards no rate."]
    return notes


def results_table(
    title: str, headings: Sequence[str], labels: Sequence[Sequence[Cell]], results: Sequence[Result]
) -> Table:
    """A result to each row, after the cells that tell it from the others."""
    varied = any(result.varied for result in results)
    columns: list[tuple[Column, list[Cell]]] = [
        (Column("Rate", RATE), [result.accuracy for result in results]),
        (Column("95% interval", RANGE), [result.interval for result in results]),
    ]
    if varied:
        columns += [(Column("Spread", RATE), [result.spread for result in results])]
        columns += [(Column("Worst–best", RANGE), [result.extremes for result in results])]
    else:
        columns += [(Column("Errors", COUNT), [result.errors for result in results])]
    if any(result.twins for result in results):
        columns += [(Column("No twins", RATE), [r.accuracy_without_twins for r in results])]
    columns += [(Column("Train ms", TIME), [result.training_ms for result in results])]
    columns += [(Column("Test ms", TIME), [result.recognition_ms for result in results])]
    figures = zip(*(cells for _, cells in columns), strict=True)
    rows = [[*label, *cells] for label, cells in zip(labels, figures, strict=True)]
    notes = _notes(max(results, key=lambda result: result.twins))
    return Table("results", title, [*map(Column, headings), *(c for c, _ in columns)], rows, notes)


def runs_sheet(
    headings: Sequence[str], labels: Sequence[Sequence[Cell]], results: Sequence[Result]
) -> Table:
    """Every trial's counts."""
    counts = ("Split", "Correct", "Probes", "Rate", "Twin probes", "Twin probes correct")
    rows = (
        [*label, number, run.correct, run.probes, run.accuracy, run.twins, run.twins_correct]
        for label, result in zip(labels, results, strict=True)
        for number, run in enumerate(result.runs, 1)
    )
    return Table("runs", "Every trial", [*map(Column, [*headings, *counts])], rows)
