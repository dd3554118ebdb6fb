"""A report as a folder of files, in every format."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

from hmmface_cli.errors import InputError
from hmmface_cli.experiments.journal import DOCUMENT, JOURNAL
from hmmface_cli.files import replacing
from hmmface_cli.reports.formats import markdown_text, to_latex, to_markdown, write_csv
from hmmface_cli.reports.report import Report

PAGE = "report.html"
MOST_ROWS = 1000


def check_free(folder: Path, *, force: bool) -> None:
    """Refuse a folder that holds results, unless they are to be replaced."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest}: --out needs a folder, and this is a file")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest}: --out needs a folder in which you may write")
    if not force and any((folder / name).exists() for name in (DOCUMENT, JOURNAL, PAGE)):
        raise InputError(f"{folder}: holds other results; add --force to replace them")


def write_report(report: Report, folder: Path, *, force: bool) -> Path:
    """Write every file, remove those left from an earlier report, and return the HTML page."""
    writers = dict(_writers(report))
    earlier = listed_files(folder)
    for name in writers.keys() - earlier:
        if not force and (folder / name).exists():
            raise InputError(f"{folder / name}: exists already; add --force to replace it")
    document = report.document | {"files": sorted(writers)}
    for name in (earlier - writers.keys()) | (set() if report.journalled else {JOURNAL}):
        (folder / name).unlink(missing_ok=True)
    # The list comes first, so that files from an interrupted attempt are known to be ours.
    with replacing(folder / DOCUMENT) as file:
        pieces = json.JSONEncoder(indent=2, allow_nan=False).iterencode(document)
        file.writelines(map(str.encode, chain(pieces, "\n")))
    for name, write in writers.items():
        write(folder / name)
    return folder / PAGE


def listed_files(folder: Path) -> set[str]:
    """The files that the report already in a folder says are its own."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        document = json.loads((folder / DOCUMENT).read_bytes())
        if "hmmface" in document["versions"]:
            return {path.name for path in folder.iterdir()}.intersection(document["files"])
    return set()


def _writers(report: Report) -> Iterator[tuple[str, Callable[[Path], None]]]:
    from hmmface_cli.reports.page import to_html
    from hmmface_cli.reports.plots import drawn

    for table in (*report.tables, *report.sheets):
        yield f"{table.name}.csv", partial(write_csv, table._replace(synthetic=report.synthetic))
    tables = [t.shortened(MOST_ROWS)._replace(synthetic=report.synthetic) for t in report.tables]
    for table in tables:
        yield f"{table.name}.tex", partial(_write, to_latex(table))
    pictures = [drawn(plot, synthetic=report.synthetic) for plot in report.plots]
    for picture in pictures:
        yield f"{picture.name}.png", partial(_write, picture.png)
        yield f"{picture.name}.svg", partial(_write, picture.svg)
    parts = [
        *[f"# {markdown_text(report.title)}\n"] * (tables[0].title != report.title),
        *map(to_markdown, tables),
        *(f"![{markdown_text(picture.title)}]({picture.name}.png)\n" for picture in pictures),
        *(f"- {key}: {markdown_text(text)}" for key, text in report.origin.items()),
    ]
    yield "report.md", partial(_write, "\n".join(parts) + "\n")
    yield PAGE, partial(_write, to_html(report._replace(tables=tables), pictures))


def _write(content: str | bytes, path: Path) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
