"""A table for the terminal."""

from collections.abc import Sequence

import rich.box
import rich.console
import rich.table
from rich.text import Text

from hmmface_cli.reports.table import SYNTHETIC, Table
from hmmface_cli.reports.text import printable

MOST_ROWS = 60


def report_to_rich(tables: Sequence[Table], synthetic: bool) -> rich.console.Group:
    """Tables one below the other."""
    parts: list[rich.console.RenderableType] = []
    for table in tables:
        parts += [Text(), to_rich(table.shortened(MOST_ROWS))]
    return rich.console.Group(*parts[1:], *[Text(SYNTHETIC, style="dim")] * synthetic)


def to_rich(table: Table) -> rich.console.Group:
    """What a Rich console prints. A narrow terminal folds text and never cuts it."""
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    grid.pad_edge = False
    for heading, numeric in table.columns:
        grid.add_column(
            Text(printable(heading)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in table.texts():
        grid.add_row(*map(Text, row))
    notes = (Text(note, style="dim") for note in table.footnotes)
    return rich.console.Group(Text(printable(table.title), style="bold"), grid, *notes)
