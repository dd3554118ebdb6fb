"""`hmmface train`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from hmmface_cli.api import training
from hmmface_cli.cli import console, models, options
from hmmface_cli.cli.app import app
from hmmface_cli.config.base import DEFAULT_SPLIT
from hmmface_cli.core.executor import ALL_CORES
from hmmface_cli.core.files import check_apart
from hmmface_cli.datasets.catalogue import database_name
from hmmface_cli.gallery.model_file import check_replaceable, save_model


@app.command(epilog="Example: hmmface train --db my-photos -o faces.hmmface")
def train(
    database: options.Database,
    output: Annotated[
        Path,
        Option(
            "--output", "-o", parser=options.destination, metavar="FILE", help="The model's file."
        ),
    ],
    config: Annotated[
        str | None,
        Option(
            "--config",
            "-c",
            metavar="CONFIG",
            help="A preset's name or a YAML file. [default: best, or paper for a named database]",
        ),
    ] = None,
    split: options.SplitName = None,
    background: options.Background = None,
    settings: options.Settings = None,
    closed_set: Annotated[
        bool, Option("--closed-set", help="Save time by calibrating no threshold for strangers.")
    ] = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = ALL_CORES,
    force: Annotated[
        bool, Option("--force", help="Replace a file even if it holds later enrolments.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Train a model and save it.

    Without --split, a named database uses its config's split, and a path uses every image, apart
    from any in a test folder of its own.
    """
    name = training.default_preset(database) if config is None else config
    chosen, split = options.chosen_config(name, settings), options.chosen_split(split, settings)
    check_apart(output, database, name, split or chosen.split, background or database)
    check_replaceable(output, force=force)
    with console.progress("Reading and training") as progress:
        model = training.train(
            database,
            chosen,
            split=split,
            background=background,
            seed=seed,
            closed_set=closed_set,
            jobs=jobs,
            progress=progress,
        )
    model = replace(model, preset=Path(name).name)
    save_model(model, output, force=force)
    if split is None and chosen.split != DEFAULT_SPLIT and not database_name(database):
        console.note(f"A path ignores its config's split; to use it, add --split {chosen.split}.")
    models.show_change(f"Trained {name}.", model, output, as_json=as_json)
