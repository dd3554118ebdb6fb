"""A table as LaTeX, for a document that loads booktabs and longtable."""

import math
import re
import textwrap

from hmmface_cli.reports.render.table import Table
from hmmface_cli.reports.render.text import printable

MOST_ROWS_IN_A_FLOAT = 30
LONG_TEXT = 30
"""Characters past which a column's text wraps."""
MOST_CHARACTERS = 82
SIZES = ((64, r"\small"), (72, r"\footnotesize"), (math.inf, r"\scriptsize"))
"""The characters that fit across a page at each size of type."""

_SPECIALS = str.maketrans(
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
        "±": r"$\pm$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "σ": r"$\sigma$",
    }
)


def to_latex(table: Table, report: str = "") -> str:
    """Return a `table`, or a `longtable` if it is long, with the label tab:REPORT:NAME."""
    rows = list(table.texts())
    columns = [[row[index] for row in rows] for index in range(len(table.columns))]
    limit = LONG_TEXT
    while (characters := _characters(table, columns, limit)) > MOST_CHARACTERS and limit > 12:
        limit -= 1
    headings, alignment = [], "".join("r" if column.format else "l" for column in table.columns)
    for (heading, numeric), cells, side in zip(table.columns, columns, alignment, strict=True):
        headings.append(_stacked(_heading_lines(heading, cells, limit), "b", side))
        cells[:] = [
            _number(cell) if numeric else _stacked(_lines(cell, limit), "t", side) for cell in cells
        ]
    size = next(size for most, size in SIZES if characters <= most)
    gap = 6 if characters <= 55 else 3 if characters <= MOST_CHARACTERS else 2
    style = size + rf"\setlength{{\tabcolsep}}{{{gap}pt}}"
    label = ":".join(
        re.sub(r"[^\w.-]+", "-", part, flags=re.ASCII)
        for part in ("tab", report, table.name)
        if part
    )
    caption = rf"\caption{{{_text(table.title)}}}\label{{{label}}}"
    head = [r"\toprule", " & ".join(headings) + r" \\", r"\midrule"]
    body = [" & ".join(row) + r" \\" for row in zip(*columns, strict=True)]
    text = _text(" ".join(table.footnotes))
    notes = [rf"\par\smallskip\noindent\parbox{{\linewidth}}{{\footnotesize {text}}}"] * bool(text)
    if len(rows) <= MOST_ROWS_IN_A_FLOAT:
        lines = [r"\begin{table}[htbp]", r"\centering", caption, r"\smallskip" + style]
        lines += [
            rf"\begin{{tabular}}{{{alignment}}}",
            *head,
            *body,
            r"\bottomrule",
            r"\end{tabular}",
        ]
        lines += [*notes, r"\end{table}"]
    else:
        lines = [r"\begingroup" + style, rf"\begin{{longtable}}{{{alignment}}}", caption + r" \\"]
        lines += [*head, r"\endfirsthead", *head, r"\endhead", r"\bottomrule", r"\endfoot", *body]
        lines += [r"\end{longtable}", *notes, r"\endgroup"]
    return "\n".join(lines) + "\n"


def _lines(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=len(text) > 2 * LONG_TEXT) or [""]


def _heading_lines(heading: str, cells: list[str], limit: int) -> list[str]:
    return _lines(printable(heading), max(min(max(map(len, cells), default=0), limit), 9))


def _characters(table: Table, columns: list[list[str]], limit: int) -> int:
    """Return the width of a table whose text wraps at `limit` characters."""
    total = 0
    for (heading, numeric), cells in zip(table.columns, columns, strict=True):
        lines = cells if numeric else [line for cell in set(cells) for line in _lines(cell, limit)]
        total += max(map(len, [*lines, *_heading_lines(heading, cells, limit)])) + 1
    return total


def _stacked(lines: list[str], edge: str, side: str) -> str:
    text = r"\\".join(map(_text, lines))
    return (
        rf"\begin{{tabular}}[{edge}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
        if lines[1:]
        else text
    )


def _text(text: str) -> str:
    return printable(text).translate(_SPECIALS)


def _number(text: str) -> str:
    """Typeset signs, and powers of ten."""
    if power := re.fullmatch(r"([-+]?[\d.]+)e([-+]\d+)", text):
        return rf"${power[1]}\times10^{{{int(power[2])}}}$"
    return re.sub(r"^[-+](?=\d)", r"$\g<0>$", _text(text))
