"""A report as a folder of files, in every format."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from hmmface_cli.core.files import check_apart, replacing
from hmmface_cli.core.outputs import DOCUMENT
from hmmface_cli.reports.destinations import PAGE, check_new, listed_files
from hmmface_cli.reports.render.formats import markdown_text, to_markdown, write_csv
from hmmface_cli.reports.render.latex import to_latex
from hmmface_cli.reports.report import Report
from hmmface_cli.sweeps.journal import JOURNAL

MOST_ROWS = 1000


def write_report(report: Report, folder: Path, *, force: bool, inputs: Sequence[str] = ()) -> Path:
    """Write every file, remove those left from an earlier report, and return the HTML page."""
    writers = dict(_writers(report, folder.resolve().name))
    earlier = listed_files(folder)
    for name in earlier.union(writers):
        check_apart(folder / name, *inputs)
    check_new((folder / name for name in writers.keys() - earlier), force=force)
    document = report.document | {"files": sorted(writers)}
    for name in (earlier - writers.keys()) | (set() if report.journal else {JOURNAL}):
        (folder / name).unlink(missing_ok=True)
    # The list comes first, so that files from an interrupted attempt are known to be ours.
    with replacing(folder / DOCUMENT) as file:
        pieces = json.JSONEncoder(indent=2, allow_nan=False).iterencode(document)
        file.writelines(map(str.encode, chain(pieces, "\n")))
    for name, write in writers.items():
        write(folder / name)
    return folder / PAGE


def _writers(report: Report, label: str) -> Iterator[tuple[str, Callable[[Path], None]]]:
    # Matplotlib and Jinja take longer to import than a plain `eval` takes to run.
    from hmmface_cli.reports.render.page import to_html
    from hmmface_cli.reports.render.plots import drawn

    for table in (*report.tables, *report.sheets):
        yield f"{table.name}.csv", partial(write_csv, table._replace(synthetic=report.synthetic))
    tables = [
        table.shortened(MOST_ROWS)._replace(synthetic=report.synthetic) for table in report.tables
    ]
    for table in tables:
        yield f"{table.name}.tex", partial(_write, to_latex(table, label))
    pictures = [drawn(plot, synthetic=report.synthetic) for plot in report.plots]
    for picture in pictures:
        yield f"{picture.name}.png", partial(_write, picture.png)
        yield f"{picture.name}.svg", partial(_write, picture.svg)
        yield f"{picture.name}.pdf", partial(_write, picture.pdf)
    parts = [
        f"# {markdown_text(report.title)}\n",
        *(f"{markdown_text(finding)}\n" for finding in report.findings),
        *(to_markdown(table, titled=table.title != report.title) for table in tables),
        *(
            f"![{each.name}]({each.name}.png)\n\n{markdown_text(each.caption)}\n"
            for each in pictures
        ),
        *(f"- {key}: {markdown_text(text)}" for key, text in report.origin.items()),
    ]
    yield "report.md", partial(_write, "\n".join(parts) + "\n")
    yield PAGE, partial(_write, to_html(report._replace(tables=tables), pictures))


def _write(content: str | bytes, path: Path) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
