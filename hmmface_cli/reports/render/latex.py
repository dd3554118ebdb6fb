"""A table as LaTeX, for a document that loads booktabs and longtable."""

import math
import re
import textwrap

from hmmface_cli.reports.render.table import Table
from hmmface_cli.reports.render.text import printable

MOST_ROWS_IN_A_FLOAT = 30
LONG_TEXT = 30
"""Characters past which a column's text wraps."""
SIZES = ((66, r"\small"), (76, r"\footnotesize"), (math.inf, r"\scriptsize"))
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
    headings, alignment, characters = [], "", 0
    for index, (heading, numeric) in enumerate(table.columns):
        width = max((len(row[index]) for row in rows), default=0)
        parts = textwrap.wrap(heading, max(width, 9), break_long_words=False) or [""]
        side = "r" if numeric else "l"
        stacked = r"\\".join(map(_text, parts))
        stacked = rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"
        headings.append(stacked if len(parts) > 1 else _text(heading))
        alignment += side if width <= LONG_TEXT else r"p{0.35\linewidth}"
        characters += max(min(width, LONG_TEXT), *map(len, parts)) + 1
    size = next(size for most, size in SIZES if characters <= most)
    style = size + r"\setlength{\tabcolsep}{3pt}" * (characters > 55)
    label = ":".join(
        re.sub(r"[^\w.-]+", "-", part, flags=re.ASCII)
        for part in ("tab", report, table.name)
        if part
    )
    caption = rf"\caption{{{_text(table.title)}}}\label{{{label}}}"
    head = [r"\toprule", " & ".join(headings) + r" \\", r"\midrule"]
    forms = [_number if column.format else _text for column in table.columns]
    body = [
        " & ".join(form(cell) for form, cell in zip(forms, row, strict=True)) + r" \\"
        for row in rows
    ]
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


def _text(text: str) -> str:
    return printable(text).translate(_SPECIALS)


def _number(text: str) -> str:
    """Typeset signs, and powers of ten."""
    if power := re.fullmatch(r"([-+]?[\d.]+)e([-+]\d+)", text):
        return rf"${power[1]}\times10^{{{int(power[2])}}}$"
    return re.sub(r"^[-+](?=\d)", r"$\g<0>$", _text(text))
