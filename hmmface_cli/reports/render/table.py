"""One table record, from which every format is made."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from hmmface_cli.reports.render.text import printable

Cell: TypeAlias = str | float | tuple[float, float] | None
"""Text, a number, a range from low to high, or nothing."""

COUNT = ",d"
RATE = ".2%"
RANGE = ".1%"
NUMBER = ".4g"
TIME = ",.3f"

SYNTHETIC = "Synthetic data: these faces are drawn, so the figures say nothing about real ones."


class Column(NamedTuple):
    heading: str
    format: str = ""
    """The format specification of the column's numbers; empty for a column of text."""


@dataclass(frozen=True)
class Rows:
    """Rows that are too many to keep, and so are made whenever they are read."""

    make: Callable[[], Iterator[Sequence[Cell]]]

    def __iter__(self) -> Iterator[Sequence[Cell]]:
        return self.make()


class Table(NamedTuple):
    name: str
    """The stem of the table's files."""
    title: str
    columns: Sequence[Column]
    rows: Iterable[Sequence[Cell]]
    notes: Sequence[str] = ()
    synthetic: bool = False

    @property
    def footnotes(self) -> list[str]:
        return [*map(printable, self.notes), *([SYNTHETIC] if self.synthetic else [])]

    def shortened(self, most: int) -> "Table":
        """With at most so many rows, and a note of any others."""
        rows = list(self.rows)
        if len(rows) <= most:
            return self
        note = f"The first {most:,} of {len(rows):,} rows; {self.name}.csv, from --out, has all."
        return self._replace(rows=rows[:most], notes=[note, *self.notes])

    def texts(self) -> Iterator[list[str]]:
        """Each row as a reader sees it."""
        for row in self.rows:
            yield [shown(cell, form) for cell, (_, form) in zip(row, self.columns, strict=True)]


def shown(cell: Cell, specification: str = "") -> str:
    """A cell as a reader sees it."""
    if cell is None:
        return "–"
    if isinstance(cell, str):
        return printable(cell)
    if isinstance(cell, tuple):
        low, high = (format(end, specification) for end in cell)
        return f"{low.removesuffix('%')}–{high}"
    return format(cell, specification)
