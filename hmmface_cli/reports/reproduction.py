"""The report of `reproduce`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from hmmface_cli.evaluation.reproduction import Claim, Row
from hmmface_cli.reports.documents import Document, result_document
from hmmface_cli.reports.render.table import COUNT, RANGE, RATE, TIME, Cell, Column, Table
from hmmface_cli.reports.report import RECOGNITION_RATE, Axis, Chart, Report, Series
from hmmface_cli.reports.summaries import TIMES_NOTE

TITLES = {
    "table1": "Error rates on ORL with five training images (the paper's Table 1)",
    "table2": "Recognition rates on ORL with five training images (the paper's Table 2)",
    "table3": "Recognition rates on Yale with n training images (the paper's Table 3)",
    "figure9": "Recognition rate on ORL by number of symbols (the paper's Figure 9)",
}


def reproduction_report(parts: Mapping[str, Sequence[Row]], draws: int, seed: int) -> Report:
    tables, charts = [], []
    for name, rows in parts.items():
        tables.append(_rates(name, rows, f"{draws} random splits, seed {seed}"))
        if any(row.claim.times for row in rows):
            tables.append(_times(name, rows))
        if rows[0].claim.point:
            charts.append(_curves(name, rows))
    document = {name: list(map(_document, rows)) for name, rows in parts.items()}
    measured = [row.first for rows in parts.values() for row in rows if row.first]
    synthetic = any(result.dataset.synthetic for result in measured)
    title = "Davari and Miar Naimi (2008): published beside measured"
    return Report(title, document, synthetic, tables, plots=charts)


def _document(row: Row) -> Document:
    claim = row.claim
    return claim.point | {
        "method": claim.method,
        "published": claim.published,
        "published_times": claim.times,
        "preset": claim.preset,
        "our_settings": claim.our_settings,
        "target": claim.target,
        "reached": row.reached,
        "first": row.first and result_document(row.first),
        "splits": row.splits and result_document(row.splits),
    }


def _preset(claim: Claim) -> str | None:
    return claim.preset and claim.preset + "†" * claim.our_settings + "‡" * claim.every_choice


def _rates(name: str, rows: Sequence[Row], splits: str) -> Table:
    lines = [_labels(row.claim) | _figures(row, errors=name == "table1") for row in rows]
    notes = list(_notes(rows, splits))
    if any(row.splits and row.splits.twins for row in rows):
        notes += ["No twins: the mean without probes whose photograph is also a training image."]
        for line, row in zip(lines, rows, strict=True):
            rate = row.splits.accuracy_without_twins if row.splits else None
            line[Column("No twins", RATE)] = rate
    return Table(name, TITLES[name], list(lines[0]), [[*line.values()] for line in lines], notes)


def _labels(claim: Claim) -> dict[Column, Cell]:
    if "symbols" in claim.point:
        return {Column("Symbols", COUNT): claim.point["symbols"]}
    sizes = {Column("n", COUNT): size for size in claim.point.values()}
    return {Column("Method"): claim.method, Column("Preset"): _preset(claim), **sizes}


def _figures(row: Row, *, errors: bool) -> dict[Column, Cell]:
    claim, first, splits = row

    def figure(rate: float) -> float:
        return round(1 - rate, 12) if errors else rate

    figures = [figure(rate) for rate in splits.rates] if splits else []
    size = "n" if "train_size" in claim.point else "5"
    return {
        Column("Published", RATE): figure(claim.published) if claim.published else None,
        Column(f"Images 1–{size}", RATE): figure(first.accuracy) if first else None,
        Column("Mean", RATE): figure(splits.accuracy) if splits else None,
        Column("Range", RANGE): (min(figures), max(figures)) if splits else None,
        Column("Reach", RANGE): row.reached,
    }


def _notes(rows: Sequence[Row], splits: str) -> Iterator[str]:
    claims = [row.claim for row in rows]
    yield "Published: as Davari and Miar Naimi (2008) give it. All other figures are measured."
    yield f"Mean and range: over {splits}."
    yield "Reach: the share of those splits that reach the published figure."
    if any(claim.our_settings for claim in claims):
        yield "† In the method's style: the settings are ours, not its authors'."
    if any(claim.every_choice for claim in claims):
        yield "‡ Over every choice of image numbers, the same numbers for all people."
    if any(claim.preset is None for claim in claims):
        yield "A method with no preset is only cited by the paper, and is published only."
    if any(claim.method is None for claim in claims):
        yield "A preset with no method is our addition, set against the paper's own method."
        yield "Settings of ours were chosen with this database at hand: development figures."


def _times(name: str, rows: Sequence[Row]) -> Table:
    columns = [Column("Method"), Column("Preset")]
    for stage in ("training", "recognition"):
        columns += [Column(f"Published {stage}", TIME), Column(f"Our {stage}, ms", TIME)]
    lines: list[list[Cell]] = []
    for claim, _, splits in rows:
        published: Sequence[Cell] = claim.times or (None, None)
        ours = (splits.training_ms, splits.recognition_ms) if splits else (None, None)
        lines.append([claim.method, _preset(claim), published[0], ours[0], published[1], ours[1]])
    notes = [
        "Published times are from their authors' machines; the paper's is a 2.8 GHz Pentium 4.",
        TIMES_NOTE.replace("Times", "Our times"),
    ]
    title = "Times for one image (the paper's Table 2)"
    return Table(f"{name}-times", title, columns, lines, notes)


def _curves(name: str, rows: Sequence[Row]) -> Chart:
    (key,) = rows[0].claim.point
    series = []
    random = (row for row in rows if not row.claim.every_choice)
    groups = groupby(random, lambda row: (row.claim.method, row.claim.preset))
    for colour, ((method, preset), group) in enumerate(groups):
        points = [(row.claim.point[key], row) for row in group]
        if cited := {x: row.claim.published for x, row in points if row.claim.published}:
            label, rates = f"{method}, published", list(cited.values())
            series += [Series(label, list(cited), rates, joined=False, colour=colour)]
        if ours := {x: row.splits for x, row in points if row.splits}:
            means = [result.accuracy for result in ours.values()]
            ranges = [result.extremes for result in ours.values()]
            label = f"{preset}, measured" + " (development figure)" * (method is None)
            series += [Series(label, list(ours), means, ranges, colour=colour)]
    axis = Axis("Symbols", "log") if key == "symbols" else Axis("Training images for each person")
    note = "Measured: the mean, and the range over random splits."
    return Chart(name, TITLES[name], axis, RECOGNITION_RATE, series, note)
