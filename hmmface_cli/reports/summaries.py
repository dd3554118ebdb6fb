"""Tables of evaluations' headline figures."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.metrics import QUOTED_FALSE_RATES
from hmmface_cli.evaluation.pairs import PairFolds
from hmmface_cli.evaluation.results import Evaluation
from hmmface_cli.reports.render.table import (
    COUNT,
    NUMBER,
    RANGE,
    RATE,
    TIME,
    Cell,
    Column,
    Rows,
    Table,
    shown,
)
from hmmface_cli.reports.render.text import counted

TIMES_NOTE = "Times are processor time for one image, features included."


class Overheads(NamedTuple):
    """The seconds of a whole command that no time for one image includes."""

    reading: float
    compilation: float


def described(dataset: Dataset) -> str:
    people = counted(len(dataset.people), "person", "people")
    extent = f"{people}, {counted(len(dataset.labels), 'image')}"
    if dataset.modality_names:
        gallery, probes = dataset.modality_names
        extent += f", {probes} to {gallery}"
    return f"{dataset.name} ({extent})"


def described_split(evaluation: Evaluation, *, degraded: bool = True) -> str:
    """Return the protocol: the split or the pairs, any other background and any degradation."""
    split, changes = evaluation.config.split, evaluation.config.degrade.changes if degraded else {}
    if evaluation.pairs:
        folds = evaluation.pairs.folds
        parts = [folds.text, *["restricted"] * folds.restricted]
    else:
        parts = [f"split {split}"]
    parts += [f"fitted on {evaluation.background}"] if evaluation.background else []
    parts += [f"probe {key} {value:g}" for key, value in changes.items()]
    if parts[0].lower().startswith("split random") or changes.keys() & {"noise", "occlusion"}:
        parts += [f"seed {evaluation.seed}"]
    return ", ".join(parts)


def summary_table(title: str, evaluation: Evaluation, overheads: Overheads) -> Table:
    """One evaluation, a measure to each row."""
    rows = list(_pair_measures(evaluation) if evaluation.pairs else _measures(evaluation))
    rows += [("Training images", shown(evaluation.trials[0].training_images, COUNT))]
    if evaluation.training_ms is not None:
        rows += [("Training, for each image", f"{evaluation.training_ms:{TIME}} ms")]
    rows += [
        ("Recognition, for each image", f"{evaluation.recognition_ms:{TIME}} ms"),
        ("Reading files, in all", f"{overheads.reading:.2f} s"),
        ("Compiling or loading kernels, in all", f"{overheads.compilation:.2f} s"),
    ]
    columns = [Column("Measure"), Column("Value", NUMBER)]
    return Table("summary", title, columns, rows, list(_notes(evaluation)))


def _measures(evaluation: Evaluation) -> Iterator[tuple[str, str]]:
    splits = len(evaluation.trials)
    averaged = f", mean of {splits:,} splits" if splits > 1 else ""
    yield f"Recognition rate{averaged}", shown(evaluation.accuracy, RATE)
    yield "95% interval", shown(evaluation.interval, RANGE)
    if evaluation.varied:
        worst, best = evaluation.extremes
        yield "SD over splits", shown(evaluation.standard_deviation, RATE)
        yield from [("Worst split", shown(worst, RATE)), ("Best split", shown(best, RATE))]
    yield "Errors", f"{evaluation.errors:,} of {evaluation.probes:,}"
    if evaluation.duplicates:
        label = f"Rate without {counted(evaluation.duplicates, 'duplicate')}"
        yield label, shown(evaluation.accuracy_without_duplicates, RATE)


def _pair_measures(evaluation: Evaluation) -> Iterator[tuple[str, str]]:
    folds, curve = len(evaluation.trials), evaluation.verification
    assert curve is not None
    averaged = f", mean of {folds:,} folds" if folds > 1 else ""
    yield f"Accuracy{averaged}", shown(evaluation.accuracy, RATE)
    yield "Standard error", shown(evaluation.standard_error, RATE)
    yield "Errors", f"{evaluation.errors:,} of {evaluation.probes:,}"
    yield "Area under the ROC (AUC)", shown(curve.area, ".4f")
    yield "Equal error rate (EER)", shown(curve.equal_error_rate, RATE)
    for rate in QUOTED_FALSE_RATES:
        if (accepted := curve.at(rate)) is not None:
            yield f"True accepts at {100 * rate:g}% false accepts", shown(accepted, RATE)


def _notes(evaluation: Evaluation) -> Iterator[str]:
    yield TIMES_NOTE
    if evaluation.background:
        yield f"Training times leave out the fit on {evaluation.background}."
    if evaluation.pairs:
        yield from _pair_notes(evaluation.pairs.folds, evaluation.training_ms is not None)
        return
    if evaluation.duplicates:
        yield "A duplicate is a probe whose photograph is also among the training images."
    if evaluation.dataset.modalities is not None:
        yield "Background people are not tested; dataset.background sets how many there are."
    if strangers := sum(trial.strangers for trial in evaluation.trials):
        yield f"{strangers:,} probes of people who are not enrolled count towards no rate."


def _pair_notes(folds: PairFolds, learnt: bool) -> Iterator[str]:
    if len(folds) == 1:
        yield "The list has no folds: each tenth of it is judged at the best threshold of the rest."
    else:
        yield "Each fold is judged at the best threshold of the others."
    if folds.share_people:
        yield "The folds share people, so the standard error may be too low."
    if learnt and len(folds) == 1:
        yield "The method is fitted on the people who are in no pair."
    elif learnt:
        source = "the other folds' pairs, without names" if folds.restricted else "other people"
        yield f"For each fold, the method is fitted on {source}, and on nobody in that fold."


def results_table(
    title: str,
    headings: Sequence[str],
    labels: Sequence[Sequence[Cell]],
    evaluations: Sequence[Evaluation],
) -> Table:
    """An evaluation to each row, after the cells that tell it from the others."""
    all_pairs = all(each.pairs for each in evaluations)
    varied = any(each.varied for each in evaluations)
    duplicates = any(each.duplicates for each in evaluations)

    def figures(evaluation: Evaluation) -> Iterator[tuple[Column, Cell]]:
        if all_pairs and (curve := evaluation.verification):
            yield Column("Accuracy", RATE), evaluation.accuracy
            yield Column("SE", RATE), evaluation.standard_error
            yield Column("AUC", ".4f"), curve.area
            yield Column("EER", RATE), curve.equal_error_rate
        else:
            yield Column("Rate", RATE), evaluation.accuracy
            yield Column("95% interval", RANGE), evaluation.interval
            if varied:
                yield Column("SD", RATE), evaluation.standard_deviation
                yield Column("Worst–best", RANGE), evaluation.extremes
            else:
                yield Column("Errors", COUNT), evaluation.errors
        if duplicates:
            yield Column("No dupl.", RATE), evaluation.accuracy_without_duplicates
        yield Column("Train ms", TIME), evaluation.training_ms
        yield Column("Test ms", TIME), evaluation.recognition_ms

    columns = [*map(Column, headings), *(column for column, _ in figures(evaluations[0]))]
    pairs = zip(labels, evaluations, strict=True)
    rows = [[*label, *(cell for _, cell in figures(each))] for label, each in pairs]
    notes = [*dict.fromkeys(note for each in evaluations for note in _notes(each))]
    notes += ["No dupl.: the rate without the duplicates."] * duplicates
    return Table("results", title, columns, rows, notes)


def runs_sheet(
    headings: Sequence[str], labels: Sequence[Sequence[Cell]], evaluations: Sequence[Evaluation]
) -> Table:
    """Every trial's counts."""
    counts = ("Split", "Correct", "Probes", "Rate", "Twin probes", "Twin probes correct")

    def rows() -> Iterator[list[Cell]]:
        for label, evaluation in zip(labels, evaluations, strict=True):
            for number, trial in enumerate(evaluation.trials, 1):
                duplicates = trial.duplicates, trial.duplicates_correct
                yield [*label, number, trial.correct, trial.probes, trial.accuracy, *duplicates]

    return Table("runs", "Every trial", [*map(Column, [*headings, *counts])], Rows(rows))
