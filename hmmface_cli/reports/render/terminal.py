"""A table for the terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import rich.box
import rich.table
from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.text import Text

from hmmface_cli.reports.render.table import SYNTHETIC, Column, Table
from hmmface_cli.reports.render.text import printable

MOST_ROWS = 60
LONG_WORD = 16


def report_to_rich(tables: Sequence[Table], synthetic: bool) -> Group:
    """Tables one below the other."""
    parts: list[RenderableType] = []
    for table in tables:
        parts += [Text(), to_rich(table.shortened(MOST_ROWS))]
    return Group(*parts[1:], *[Text(SYNTHETIC, style="dim")] * synthetic)


def to_rich(table: Table) -> Group:
    """What a Rich console prints."""
    notes = (Text(note, style="dim") for note in table.footnotes)
    return Group(Text(printable(table.title), style="bold"), _Fitted(table), *notes)


@dataclass
class _Fitted:
    """A table laid out once the terminal's width is known."""

    table: Table

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> RenderResult:
        columns = [Column(printable(heading), form) for heading, form in self.table.columns]
        rows, room = list(self.table.texts()), options.max_width
        widths = _widths(columns, rows, room)
        gap = 2 if sum(widths) + 2 * (len(widths) - 1) <= room else 1
        labels = next((index for index, column in enumerate(columns) if column.format), 1)
        for group in _groups(widths, labels if sum(widths[:labels]) < room / 2 else 1, gap, room):
            grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            grid.padding = (0, gap - 1, 0, 0)
            for index in group:
                grid.add_column(
                    Text(_broken(columns[index].heading, widths[index])),
                    justify="right" if columns[index].format else "left",
                    overflow="fold",
                    width=widths[index],
                )
            for row in rows if len(rows) <= MOST_ROWS else ():
                grid.add_row(*(Text(row[index]) for index in group))
            yield grid
            for row in rows[grid.row_count :]:
                cells = [(row[index], widths[index], columns[index].format) for index in group]
                yield from _lines(cells, gap)


def _lines(cells: Sequence[tuple[str, int, str]], gap: int) -> Iterator[Segment]:
    """A row of a long table, whose layout by Rich would take longer than the work that it shows."""
    chopped = (chop_cells(text, width) for text, width, _ in cells)
    for texts in zip_longest(*chopped, fillvalue=""):
        padded = (
            text.rjust(width) if numeric else set_cell_size(text, width)
            for text, (_, width, numeric) in zip(texts, cells, strict=True)
        )
        yield Segment((" " * gap).join(padded) + "\n")


def _widths(columns: Sequence[Column], rows: Sequence[Sequence[str]], room: int) -> list[int]:
    """To fit, headings wrap, then text does, and then long words break. A number never does."""
    stages = []
    for index, (heading, numeric) in enumerate(columns):
        texts = [row[index] for row in rows]
        whole, words = _widest(texts), _widest(" ".join(texts).split())
        needs = (whole,) * 3 if numeric else (whole, words, min(words, LONG_WORD))
        wrapped = _widest(_broken(heading, 0).split())
        stages.append([max(whole, cell_len(heading)), *(max(wrapped, need) for need in needs)])
    widths, *floors = map(list, zip(*stages, strict=True))
    for floor in floors:
        for _ in range(sum(widths) + len(widths) - 1 - room):
            index = max(range(len(widths)), key=lambda each: widths[each] - floor[each])
            widths[index] = max(widths[index] - 1, floor[index])
    return widths


def _widest(texts: Iterable[str]) -> int:
    return max([1, *map(cell_len, texts)])


def _broken(heading: str, width: int) -> str:
    """A dotted key that does not fit breaks after its dots."""
    return heading if cell_len(heading) <= width else re.sub(r"\.(?=[a-z])", ".\n", heading)


def _groups(widths: Sequence[int], labels: int, gap: int, room: int) -> Iterator[list[int]]:
    """Columns that are still too many go on below, after the first `labels` again."""
    group = list(range(labels))
    for index in range(labels, len(widths)):
        if len(group) > labels and sum(widths[each] + gap for each in group) + widths[index] > room:
            yield group
            group = list(range(labels))
        group.append(index)
    yield group
