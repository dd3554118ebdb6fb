"""A table as CSV, Markdown or HTML. Users' text stays text in each."""

import csv
import html
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from hmmface_cli.core.files import replacing
from hmmface_cli.reports.render.table import Cell, Table
from hmmface_cli.reports.render.text import printable

_FORMULA_STARTS = ("=", "+", "-", "@")
_MARKDOWN_SPECIALS = re.compile(r"[\\`*_\[\]<>|~$]|&(?=#?\w+;)|(?<=\w):(?=\w+:)")


def write_csv(table: Table, path: Path) -> None:
    """Write numbers in full, rates as fractions, and a range as two columns."""
    with replacing(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        csv.writer(text, lineterminator="\n").writerows(_csv_rows(table))
        text.detach()


def _csv_rows(table: Table) -> Iterator[Sequence[object]]:
    headings = [heading for heading, _ in table.columns]
    ranges = set()
    if isinstance(table.rows, Sequence):
        cells = chain.from_iterable(map(enumerate, table.rows))
        ranges = {index for index, cell in cells if isinstance(cell, tuple)}

    def spread(row: Iterable[Cell]) -> Iterator[Cell]:
        for index, cell in enumerate(row):
            if index in ranges:
                yield from cell if isinstance(cell, tuple) else (cell, cell)
            else:
                yield cell

    def line(row: Iterable[Cell], label: str) -> list[Cell]:
        cells = [_no_formula(cell) if isinstance(cell, str) else cell for cell in row]
        return [*cells, label] if table.synthetic else cells

    ends = [(" low", " high") if index in ranges else ("",) for index in range(len(headings))]
    names = (heading + end for heading, own in zip(headings, ends, strict=True) for end in own)
    yield line(names, "Data")
    for row in table.rows:
        yield line(spread(row) if ranges else row, "synthetic")


def _no_formula(text: str) -> str:
    """A spreadsheet takes a cell that starts with an apostrophe for text."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text


def to_markdown(table: Table, *, titled: bool = True) -> str:
    """A heading, a pipe table and its notes."""

    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cells) + " |"

    lines = [
        line(markdown_text(heading) for heading, _ in table.columns),
        line("---:" if numeric else "---" for _, numeric in table.columns),
        *(line(map(markdown_text, row)) for row in table.texts()),
    ]
    notes = map(markdown_text, table.footnotes)
    heading = [f"## {markdown_text(table.title)}"] * titled
    return "\n\n".join([*heading, "\n".join(lines), *notes]) + "\n"


def markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", printable(text))


def to_html_table(table: Table) -> str:
    """Return a plain table with its caption and notes, for a notebook."""

    def row(tag: str, cells: Iterable[str]) -> str:
        sides = ("right" if column.format else "left" for column in table.columns)
        pairs = zip(sides, map(html.escape, cells), strict=True)
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align: {a}">{b}</{tag}>' for a, b in pairs)
            + "</tr>"
        )

    lines = [
        '<table class="tex2jax_ignore mathjax_ignore">',
        f"<caption>{html.escape(printable(table.title))}</caption>",
        f"<thead>{row('th', (printable(heading) for heading, _ in table.columns))}</thead>",
        f"<tbody>{''.join(row('td', cells) for cells in table.texts())}</tbody></table>",
        *(f"<p><small>{html.escape(note)}</small></p>" for note in table.footnotes),
    ]
    return "\n".join(lines)
