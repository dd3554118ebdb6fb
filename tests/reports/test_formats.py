import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from hmmface_cli.reports.render.formats import to_latex, to_markdown, write_csv
from hmmface_cli.reports.render.table import RANGE, RATE, Column, Table
from hmmface_cli.reports.render.terminal import to_rich


def names_table(*names):
    return Table("people", "People", [Column("Person")], [[name] for name in names])


def printed(table, width=80):
    console = Console(file=io.StringIO(), width=width)
    console.print(to_rich(table))
    return console.file.getvalue()


def test_csv_has_plain_numbers_and_no_formulas(tmp_path):
    columns = [Column("=who"), Column("Rate", RATE), Column("Range", RANGE)]
    rows = [["=1+1", -0.5, (0.25, 0.75)], ["a,\n b", None, None]]
    write_csv(Table("t", "T", columns, rows, synthetic=True), tmp_path / "t.csv")
    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines())) == [
        ["'=who", "Rate", "Range low", "Range high", "Data"],
        ["'=1+1", "-0.5", "0.25", "0.75", "synthetic"],
        ["a,\\n b", "", "", "", "synthetic"],
    ]


@given(
    st.lists(st.sampled_from([*"a\\`*_[]()<>|~$&;#!:", "&amp;", "<b>"]), min_size=1).map("".join)
)
def test_markdown_keeps_text(name):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(to_markdown(names_table(name)))
    cell = [token for token in tokens if token.type == "inline"][-1]
    assert [(child.type, child.content) for child in cell.children] == [("text", name)]


def test_latex_keeps_text():
    lines = to_latex(names_table("a_b%", "[red]", "<b>x", r"\input{x}")).splitlines()
    assert lines[lines.index(r"\midrule") + 1 : lines.index(r"\bottomrule")] == [
        r"a\_b\% \\",
        r"{[}red{]} \\",
        r"\textless{}b\textgreater{}x \\",
        r"\textbackslash{}input\{x\} \\",
    ]


def test_the_terminal_keeps_text():
    text = printed(names_table("[red]", "a[/b]", ":smile:", "\x1b[2J"))
    assert text.split()[-4:] == ["[red]", "a[/b]", ":smile:", r"\x1b[2J"]


@pytest.mark.parametrize("count", [1, 6, 30])
def test_a_wide_table_fits_without_breaking_a_number(count):
    columns = [Column("File"), *[Column("Some rate", RATE)] * count]
    text = printed(Table("t", "T", columns, [["x" * 100, *[0.12345] * count]]))
    assert max(map(len, text.splitlines())) <= 80
    assert text.count("12.35%") == count and text.count("x") % 100 == 0


def test_a_long_latex_table_goes_on_over_pages():
    rows = [[f"row{number}"] for number in range(100)]
    text = to_latex(Table("long", "Long", [Column("Name")], rows, ["A note."]))
    assert [part.count("row") for part in text.split(r"\begin{table}")[1:]] == [40, 40, 20]
    assert (text.count("continued"), text.count("A note.")) == (2, 1)


@pytest.mark.parametrize("width", [80, 36])
def test_a_long_table_looks_like_a_short_one(width):
    columns = [Column("File"), Column("Person"), Column(""), Column("Score", ".2f")]
    rows = [["x" * 40, "顔", "", 1.5], ["[red]", "a", "", None]]
    short, long = (printed(Table("t", "T", columns, rows * n), width) for n in (1, 40))
    assert long.startswith(short) and long.count("[red]") == 40
