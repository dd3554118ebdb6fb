"""Results go to standard output; progress and errors go to standard error."""

import json
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

from hmmface_cli.core.executor import Progress
from hmmface_cli.kernels import compilation
from hmmface_cli.reports.render.table import Table
from hmmface_cli.reports.render.terminal import report_to_rich, to_rich
from hmmface_cli.reports.render.text import printable

if TYPE_CHECKING:
    from hmmface_cli.api.results import Results


class _Console(Console):
    def print(self, *objects: Any, crop: bool = False, **options: Any) -> None:
        """A table that is too wide overflows, and loses no figure."""
        super().print(*objects, crop=crop, **options)

    def on_broken_pipe(self) -> None:
        """A reader such as `head` has seen enough. Files still get written."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


# Users' text is never read as markup or emoji codes.
output = _Console(markup=False, emoji=False, highlight=False)
messages = _Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(line: str) -> None:
    """Print one line of a result."""
    output.print(printable(line), soft_wrap=True)


def note(line: str) -> None:
    """Print a remark that is no part of the result."""
    messages.print(printable(line), soft_wrap=True)


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


logging.getLogger("hmmface_cli").addHandler(_Remarks())


def complain(line: str) -> None:
    messages.print(Text.assemble(("Error: ", "bold red"), printable(line)), soft_wrap=True)


def print_table(table: Table) -> None:
    output.print(to_rich(table))


def print_json(document: Any) -> None:
    try:
        json.dump(document, sys.stdout, indent=2, allow_nan=False)
        print(flush=True)
    except BrokenPipeError:
        output.on_broken_pipe()


def show_results(
    results: "Results", out: Path | None, *, force: bool, as_json: bool, brief: bool = False
) -> None:
    """Print the results, or only their `brief` tables, and write them where `--out` says."""
    results.command = None
    report = results.report
    if as_json:
        print_json(results.document)
    else:
        tables = report.tables[: report.shown] if brief else results.tables
        output.print(report_to_rich(tables, report.synthetic))
    if out is not None:
        page = results.save(out, force=force)
        if not as_json:
            note(f"Wrote {page} and the files beside it.")


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """A bar on a terminal, moved by calling it with the amounts done and in all."""
    if not messages.is_terminal:
        yield lambda done, total: None
        return
    from rich.progress import Progress as Bar
    from rich.progress import TextColumn

    columns = TextColumn("{task.description}", markup=False), *Bar.get_default_columns()[1:]
    with Bar(*columns, console=messages, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def showing_compilation() -> Iterator[None]:
    """Tell a terminal why a first run is slow."""

    def announce() -> None:
        compilation.on_compile = None
        messages.print("Compiling kernels for this machine; later runs skip this.", style="dim")

    if messages.is_terminal:
        compilation.on_compile = announce
    try:
        yield
    finally:
        compilation.on_compile = None
