"""`hmmface data list`, `fetch` and `check`"""

from typing import Annotated

import typer

from hmmface_cli.cli import console, options
from hmmface_cli.cli.app import command_group
from hmmface_cli.config.presets import DEFAULT_PRESET
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import ALL_CORES
from hmmface_cli.datasets import fetching
from hmmface_cli.datasets.catalogue import DATABASES, DEMO, MODELS, known_name, locate
from hmmface_cli.datasets.checking import check_dataset
from hmmface_cli.reports.databases import (
    catalogue_document,
    catalogue_table,
    findings_document,
    findings_tables,
)

data = command_group(
    "data", "List, download and check databases.", example="hmmface data check my-photos"
)


@data.command("list", epilog="Example: hmmface data list")
def list_databases(as_json: options.Json = False) -> None:
    """Show the named databases, and which are on this machine."""
    folders = {name: locate(name) for name in DATABASES | MODELS}
    if as_json:
        console.print_json(catalogue_document(folders))
    else:
        console.print_table(catalogue_table(folders))


@data.command(epilog="Example: hmmface data fetch orl yale")
def fetch(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="As in `data list`.")],
    as_json: options.Json = False,
) -> None:
    """Download databases, or the face detector `yunet`, unless they are on this machine."""
    results = []
    for name in list(map(known_name, names)):
        with console.progress(f"Downloading {name}") as advance:
            folder = None if name == DEMO else str(fetching.fetch(name, advance))
            for file in DATABASES[name].lists if name in DATABASES else ():
                fetching.fetch_list(name, file)
        results.append({"name": name, "path": folder})
        if not as_json:
            console.say(f"{name}: {folder or 'built in'}")
    if as_json:
        console.print_json({"results": results})


@data.command(epilog="Example: hmmface data check my-photos")
def check(
    database: Annotated[
        str | None, typer.Argument(metavar="DB", help="A name or a path, as for --db.")
    ] = None,
    db: Annotated[str | None, typer.Option("--db", metavar="DB", help="The same.")] = None,
    config: options.ConfigName = DEFAULT_PRESET,
    settings: options.Settings = None,
    jobs: options.Jobs = ALL_CORES,
    as_json: options.Json = False,
) -> None:
    """Count a database's images, and find damaged files and duplicates.

    The exit status is 2 if a file is damaged or unmatched, or an image has two labels.
    """
    source = database or db
    if source is None or (database and db):
        raise InputError("name one database, as in: hmmface data check my-photos")
    dataset = options.chosen_config(config, settings).dataset
    with console.progress("Reading images") as advance:
        findings = check_dataset(source, dataset, jobs=jobs, progress=advance)
    if as_json:
        console.print_json(findings_document(findings))
    else:
        for table in findings_tables(findings):
            console.print_table(table)
            console.say("")
    if findings.faults:
        raise InputError(f"{source} has faults ({findings.faults:,}); the report names the files")
