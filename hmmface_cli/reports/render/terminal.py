"""A table for the terminal."""

import io
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import rich.box
import rich.table
from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.text import Text

from hmmface_cli.reports.render.table import SYNTHETIC, Table
from hmmface_cli.reports.render.text import printable

MOST_ROWS = 60
MOST_ROWS_FOR_RICH = 200
"""Rich takes a millisecond for each row, so a longer table is printed as plain lines."""

LONG_WORD = 16


def report_to_rich(tables: Sequence[Table], synthetic: bool) -> Group:
    """Return tables one below the other."""
    parts: list[RenderableType] = []
    for table in tables:
        parts += [Text(), to_rich(table.shortened(MOST_ROWS))]
    return Group(*parts[1:], *[Text(SYNTHETIC, style="dim")] * synthetic)


def report_to_text(tables: Sequence[Table], synthetic: bool) -> str:
    """Return the same as plain text."""
    console = Console(file=(text := io.StringIO()), width=100, force_jupyter=False)
    console.print(report_to_rich(tables, synthetic), crop=False)
    return text.getvalue().rstrip()


def to_rich(table: Table) -> Group:
    """Return what a Rich console prints. With `crop=False`, no terminal is too narrow for it."""
    notes = (Text(note, style="dim") for note in table.footnotes)
    return Group(Text(printable(table.title), style="bold"), _Body(table), *notes)


@dataclass
class _Body:
    """To fit the terminal, headings wrap, and then text does. A number never does."""

    table: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        columns, rows = self.table.columns, list(self.table.texts())
        headings = [printable(column.heading) for column in columns]
        cells = [[row[index] for row in rows] for index in range(len(columns))]
        widths = [_widest([heading, *own]) for heading, own in zip(headings, cells, strict=True)]
        if len(rows) > MOST_ROWS_FOR_RICH:
            yield from self._lines([headings, *rows], widths)
            return
        grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        tight = sum(widths) + 2 * (len(widths) - 1) > options.max_width
        grid.padding = (0, 0 if tight else 1, 0, 0)
        for (_heading, numeric), heading, own in zip(columns, headings, cells, strict=True):
            lines = _wrapped(heading, _widest(own)) if tight else [heading]
            least = min(_widest(" ".join([*lines, *own]).split()), LONG_WORD)
            grid.add_column(
                Text("\n".join(lines)),
                justify="right" if numeric else "left",
                overflow="fold",
                no_wrap=bool(numeric),
                min_width=_widest([*lines, *own]) if numeric else least,
            )
        for row in rows:
            grid.add_row(*map(Text, row))
        needed = sum((column.min_width or 0) + 1 for column in grid.columns) - 1
        yield from console.render(grid, options.update_width(max(needed, options.max_width)))

    def _lines(self, rows: Sequence[Sequence[str]], widths: Sequence[int]) -> Iterator[Segment]:
        for row in rows:
            padded = (
                text.rjust(width) if numeric else set_cell_size(text, width)
                for text, width, (_, numeric) in zip(row, widths, self.table.columns, strict=True)
            )
            yield Segment("  ".join(padded) + "\n")


def _widest(texts: Sequence[str]) -> int:
    return max([1, *map(cell_len, texts)])


def _wrapped(heading: str, width: int) -> list[str]:
    """A dotted key breaks after its dots."""
    words = re.sub(r"\.(?=[a-z])", ". ", heading) if len(heading) > width else heading
    width = max(width, _widest(words.split()))
    return [line.replace(". ", ".") for line in textwrap.wrap(words, width)]
