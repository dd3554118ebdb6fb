"""A table as CSV, Markdown or LaTeX. Users' text stays text in each."""

import csv
import io
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from hmmface_cli.core.files import replacing
from hmmface_cli.reports.render.table import Cell, Table
from hmmface_cli.reports.render.text import printable

_FORMULA_STARTS = ("=", "+", "-", "@")
_MARKDOWN_SPECIALS = re.compile(r"[\\`*_\[\]<>|~$]|&(?=#?\w+;)|(?<=\w):(?=\w+:)")
_LATEX_LONG_TEXT = 30
"""Characters past which a column's text wraps."""
_LATEX_SIZES = ((66, r"\small", 40), (74, r"\footnotesize", 45), (math.inf, r"\scriptsize", 50))
"""The characters that fit across a page, a size of type, and the rows that fit down it."""
_LATEX_SPECIALS = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After \\ or a rule, LaTeX would read these as the start of an option.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "–": "--",
        "×": r"$\times$",
        "≤": r"$\leq$",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "σ": r"$\sigma$",
    }
)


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


def to_markdown(table: Table) -> str:
    """A heading, a pipe table and its notes."""

    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cells) + " |"

    lines = [
        line(markdown_text(heading) for heading, _ in table.columns),
        line("---:" if numeric else "---" for _, numeric in table.columns),
        *(line(map(markdown_text, row)) for row in table.texts()),
    ]
    notes = map(markdown_text, table.footnotes)
    return "\n\n".join([f"## {markdown_text(table.title)}", "\n".join(lines), *notes]) + "\n"


def markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", printable(text))


def to_latex(table: Table) -> str:
    """A `table` environment for each page of rows, which needs booktabs and no other package."""
    rows = list(table.texts())
    headings, alignment, characters = [], "", 0
    for index, (heading, numeric) in enumerate(table.columns):
        width = max((len(row[index]) for row in rows), default=0)
        parts = textwrap.wrap(heading, max(width, 8), break_long_words=False) or [""]
        side = "r" if numeric else "l"
        stacked = r"\\".join(map(_latex_text, parts))
        headings.append(rf"\shortstack[{side}]{{{stacked}}}" if len(parts) > 1 else stacked)
        alignment += side if width <= _LATEX_LONG_TEXT else r"p{0.4\linewidth}"
        characters += max(min(width, _LATEX_LONG_TEXT), *map(len, parts)) + 1
    size, length = next(size[1:] for size in _LATEX_SIZES if characters <= size[0])
    lines = []
    for start in range(0, max(len(rows), 1), length):
        notes = table.footnotes if start + length >= len(rows) else []
        lines += [
            r"\begin{table}" + r"\addtocounter{table}{-1}" * bool(start),
            r"\centering\setlength{\tabcolsep}{3pt}" + size,
            rf"\caption{{{_latex_text(table.title)}{', continued' * bool(start)}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            " & ".join(headings) + r" \\",
            r"\midrule",
            *(" & ".join(map(_latex_text, row)) + r" \\" for row in rows[start : start + length]),
            r"\bottomrule",
            r"\end{tabular}",
            *(rf"\par\smallskip {_latex_text(note)}" for note in notes),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _latex_text(text: str) -> str:
    return printable(text).translate(_LATEX_SPECIALS)
