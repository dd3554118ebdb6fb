"""The report of `reproduce`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from hmmface_cli.evaluation.reproduction import Claim, Row
from hmmface_cli.reports.documents import Document, evaluation_document
from hmmface_cli.reports.render.table import COUNT, RANGE, RATE, TIME, Cell, Column, Table
from hmmface_cli.reports.report import RECOGNITION_RATE, Axis, Chart, Report, Series
from hmmface_cli.reports.summaries import TIMES_NOTE

Lines = list[dict[Column, Cell]]

REACHED = "Splits ≥ published"
TITLES = {
    "table1": "Error rates on ORL with five training images (the paper's Table 1)",
    "table2": "Recognition rates on ORL, and times for one image (the paper's Table 2)",
    "table3": "Recognition rates on Yale with n training images (the paper's Table 3)",
    "figure9": "Recognition rate on ORL by number of symbols (the paper's Figure 9)",
}


def reproduction_report(parts: Mapping[str, Sequence[Row]], draws: int, seed: int) -> Report:
    """Each table has the paper's own rows, and is followed by one of our additions."""
    tables, sheets, charts = [], [], []
    splits = f"{draws} random splits, seed {seed}"
    for name, rows in parts.items():
        own, added = (
            [row for row in rows if row.claim.addition == wanted] for wanted in (False, True)
        )
        shape = {"table2": _with_times, "table3": _by_size}.get(name, _rates)
        tables.append(_table(name, TITLES[name], shape(own, name == "table1"), own, splits))
        if added:
            title = f"Our additions to Table {name[-1]}: {TITLES[name].partition(' (')[0]}"
            lines = shape(added, name == "table1")
            tables.append(_table(f"{name}-additions", title, lines, added, splits))
        if name == "table3":
            sheets.append(_table(f"{name}-all", TITLES[name], _rates(rows, False), rows, splits))
        if rows[0].claim.point:
            charts.append(_curves(name, rows))
    document = {name: list(map(_document, rows)) for name, rows in parts.items()}
    measured = [row.first for rows in parts.values() for row in rows if row.first]
    synthetic = any(result.dataset.synthetic for result in measured)
    title = "Davari and Miar Naimi (2008): published beside measured"
    return Report(title, document, synthetic, tables, sheets, charts)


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
        "first": row.first and evaluation_document(row.first),
        "splits": row.splits and evaluation_document(row.splits),
    }


def _preset(claim: Claim) -> str | None:
    return claim.preset and claim.preset + "†" * claim.our_settings + "‡" * claim.every_choice


def _table(name: str, title: str, lines: Lines, rows: Sequence[Row], splits: str) -> Table:
    """Leave out the columns that are empty."""
    columns = [key for key in lines[0] if any(line[key] is not None for line in lines)]
    cells = [[line[column] for column in columns] for line in lines]
    headings = " ".join(column.heading for column in columns).lower()
    return Table(name, title, columns, cells, list(_notes(rows, splits, headings)))


def _rates(rows: Sequence[Row], errors: bool) -> Lines:
    return [_labels(row.claim) | _figures(row, errors) for row in rows]


def _with_times(rows: Sequence[Row], _: bool) -> Lines:
    def line(row: Row) -> dict[Column, Cell]:
        claim, splits = row.claim, row.splits
        training, recognition = claim.times or (None, None)
        return _labels(claim) | {
            Column("Rate, published", RATE): claim.published,
            Column("Rate, mean", RATE): splits.accuracy if splits else None,
            Column("Train, published", TIME): training,
            Column("Train, ms", TIME): splits.training_ms if splits else None,
            Column("Test, published", TIME): recognition,
            Column("Test, ms", TIME): splits.recognition_ms if splits else None,
        }

    return list(map(line, rows))


def _by_size(rows: Sequence[Row], _: bool) -> Lines:
    """A line for each number of training images, with the methods side by side."""
    lines: dict[int, dict[Column, Cell]] = {}
    for row in rows:
        claim, size = row.claim, row.claim.point["train_size"]
        if claim.method is None:
            label, wanted = claim.preset, ["Images 1–n", "Mean", "Range"]
        elif claim.addition:
            label, wanted = f"{claim.method}‡", ["Mean", "Range", REACHED]
        elif claim.our_settings:
            label, wanted = f"{claim.method}†", ["Published", "Mean"]
        else:
            label, wanted = claim.method, ["Published", "Images 1–n", "Mean", "Range"]
        line = lines.setdefault(size, {Column("n", COUNT): size})
        for (heading, form), cell in _figures(row, False).items():
            if heading in wanted:
                line[Column(f"{label}, {heading.lower()}", form)] = cell
    return list(lines.values())


def _labels(claim: Claim) -> dict[Column, Cell]:
    if "symbols" in claim.point:
        return {Column("Symbols", COUNT): claim.point["symbols"]}
    sizes = {Column("n", COUNT): size for size in claim.point.values()}
    return {Column("Method"): claim.method, Column("Preset"): _preset(claim), **sizes}


def _figures(row: Row, errors: bool) -> dict[Column, Cell]:
    claim, first, splits = row

    def figure(rate: float) -> float:
        return round(1 - rate, 12) if errors else rate

    figures = [figure(rate) for rate in splits.rates] if splits else []
    size = "n" if "train_size" in claim.point else "5"
    unique = splits.accuracy_without_duplicates if splits and splits.duplicates else None
    return {
        Column("Published", RATE): figure(claim.published) if claim.published else None,
        Column(f"Images 1–{size}", RATE): figure(first.accuracy) if first else None,
        Column("Mean", RATE): figure(splits.accuracy) if splits else None,
        Column("Range", RANGE): (min(figures), max(figures)) if splits else None,
        Column(REACHED, RANGE): row.reached,
        Column("Mean without duplicates", RATE): unique and figure(unique),
    }


def _notes(rows: Sequence[Row], splits: str, headings: str) -> Iterator[str]:
    claims = [row.claim for row in rows]
    if any(claim.published for claim in claims):
        yield "Published: as Davari and Miar Naimi (2008) give it. All other figures are measured."
    yield f"Mean{' and range' * ('range' in headings)}: over {splits}."
    if "≥" in headings:
        yield f"{REACHED}: the share of splits whose recognition rate reaches the published one."
    if any(claim.our_settings for claim in claims):
        yield "† Measured in the method's style: the settings are ours, not its authors'."
    if any(claim.every_choice for claim in claims):
        yield "‡ Over every choice of image numbers, the same numbers for all people."
    if any(claim.preset is None for claim in claims):
        yield "A method with nothing measured is only cited by the paper, and is published only."
    if any(claim.method is None for claim in claims):
        if "≥" in headings and not claims[0].point:
            yield "A preset with no method is set against the paper's own method."
        yield "Our presets were chosen with this database at hand: development figures."
    if any(claim.times for claim in claims):
        yield "Published times are from their authors' machines, such as a Pentium 4."
    if "ms" in headings.split():
        yield TIMES_NOTE.replace("Times", "Our times")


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
