"""Tables of results' headline figures."""

from collections.abc import Sequence

from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.results import Overheads, Result
from hmmface_cli.reports.render.table import (
    COUNT,
    NUMBER,
    RANGE,
    RATE,
    TIME,
    Cell,
    Column,
    Table,
    shown,
)
from hmmface_cli.reports.render.text import counted

TIMES_NOTE = "Times are processor time for one image, features included."


def described(dataset: Dataset) -> str:
    people = counted(len(dataset.people), "person", "people")
    extent = f"{people}, {counted(len(dataset.labels), 'image')}"
    if dataset.modality_names:
        gallery, probes = dataset.modality_names
        extent += f", {probes} to {gallery}"
    return f"{dataset.name} ({extent})"


def described_split(result: Result) -> str:
    split = result.config.split
    seed = f", seed {result.seed}" if split.lower().startswith("random") else ""
    return f"split {split}{seed}"


def summary_table(title: str, result: Result, overheads: Overheads) -> Table:
    """One result, a measure to each row."""
    runs = result.runs
    averaged = f", mean of {len(runs):,} splits" if len(runs) > 1 else ""
    rows = [
        (f"Recognition rate{averaged}", shown(result.accuracy, RATE)),
        ("95% interval", shown(result.interval, RANGE)),
    ]
    if result.varied:
        worst, best = result.extremes
        rows += [("Spread (standard deviation)", shown(result.spread, RATE))]
        rows += [("Worst split", shown(worst, RATE)), ("Best split", shown(best, RATE))]
    rows += [("Errors", f"{result.errors:,} of {result.probes:,}")]
    if result.twins:
        label = f"Rate without {counted(result.twins, 'twin probe')}"
        rows += [(label, shown(result.accuracy_without_twins, RATE))]
    rows += [("Training images", shown(runs[0].training_images, COUNT))]
    if result.training_ms is not None:
        rows += [("Training, for each image", f"{result.training_ms:{TIME}} ms")]
    rows += [
        ("Recognition, for each image", f"{result.recognition_ms:{TIME}} ms"),
        ("Reading files, in all", f"{overheads.reading:.2f} s"),
        ("Compiling or loading kernels, in all", f"{overheads.compilation:.2f} s"),
    ]
    columns = [Column("Measure"), Column("Value", NUMBER)]
    return Table("summary", title, columns, rows, _notes(result))


def _notes(result: Result) -> list[str]:
    notes = [TIMES_NOTE]
    if result.twins:
        notes += ["A twin probe is a photograph that is also among the training images."]
    if result.dataset.modalities is not None:
        notes += ["Background people are not tested; dataset.background sets how many there are."]
    if strangers := sum(run.strangers for run in result.runs):
        notes += [f"{strangers:,} probes of people who are not enrolled count towards no rate."]
    return notes


def results_table(
    title: str, headings: Sequence[str], labels: Sequence[Sequence[Cell]], results: Sequence[Result]
) -> Table:
    """A result to each row, after the cells that tell it from the others."""
    varied = any(result.varied for result in results)
    twins = any(result.twins for result in results)

    def figures(result: Result) -> dict[Column, Cell]:
        cells: dict[Column, Cell] = {
            Column("Rate", RATE): result.accuracy,
            Column("95% interval", RANGE): result.interval,
        }
        if varied:
            cells[Column("Spread", RATE)] = result.spread
            cells[Column("Worst–best", RANGE)] = result.extremes
        else:
            cells[Column("Errors", COUNT)] = result.errors
        if twins:
            cells[Column("No twins", RATE)] = result.accuracy_without_twins
        cells[Column("Train ms", TIME)] = result.training_ms
        cells[Column("Test ms", TIME)] = result.recognition_ms
        return cells

    columns = [*map(Column, headings), *figures(results[0])]
    rows = [[*label, *figures(each).values()] for label, each in zip(labels, results, strict=True)]
    notes = _notes(max(results, key=lambda result: result.twins))
    return Table("results", title, columns, rows, notes)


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
