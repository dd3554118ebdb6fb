import csv
import io
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from hmmface_cli.reports.render.formats import to_markdown, write_csv
from hmmface_cli.reports.render.latex import to_latex
from hmmface_cli.reports.render.table import RANGE, RATE, Column, Table
from hmmface_cli.reports.render.terminal import to_rich


def names_table(*names):
    return Table("people", "People", [Column("Person")], [[name] for name in names])


def printed(table, width=80):
    console = Console(file=io.StringIO(), width=width)
    console.print(to_rich(table), crop=False)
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
def test_a_wide_table_breaks_text_but_no_number(count):
    columns = [Column("File"), *[Column("Some rate", RATE)] * count]
    text = printed(Table("t", "T", columns, [["x" * 100, *[0.12345] * count]]))
    assert max(map(len, text.splitlines())) <= 80 or count == 30
    assert text.count("12.35%") == count and text.count("x") == 100


def test_a_long_table_keeps_every_row():
    columns = [Column("File"), Column("Person"), Column("Score", ".2f")]
    text = printed(Table("t", "T", columns, [["x" * 90, "顔", 1.5], ["[red]", "a", None]] * 150))
    assert text.count("[red]") == text.count("1.50") == 150


def test_latex_has_a_label_and_typeset_numbers():
    columns = [Column("A"), Column("Difference", "+.1%"), Column("p", ".2g")]
    text = to_latex(Table("tests", "T", columns, [["-1", -0.25, 3.1e-9]]), "my run_2")
    assert r"\label{tab:my-run_2:tests}" in text
    assert r"-1 & $-$25.0\% & $3.1\times10^{-9}$ \\" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_short_and_long_latex_tables_compile(tmp_path):
    names = ["a_b%", "[red]", "*σ ≥ 1±2†", r"\input{x}"]
    tables = [to_latex(names_table(*names * n)._replace(notes=names), str(n)) for n in (1, 30)]
    assert ["longtable" in table for table in tables] == [False, True]
    head = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    (tmp_path / "t.tex").write_text("\n".join([head, *tables, r"\end{document}"]), "utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, check=True, input=b"")
