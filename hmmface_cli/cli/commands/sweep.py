"""`hmmface sweep`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from hmmface_cli.api.evaluating import sweep
from hmmface_cli.cli import console, options
from hmmface_cli.cli.app import app
from hmmface_cli.config.overrides import parse_overrides
from hmmface_cli.config.presets import DEFAULT_PRESET
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import ALL_CORES
from hmmface_cli.sweeps.grids import read_grid

Kind = Literal["symbols", "states", "block-height", "overlap", "train-size", "grid"]

EXAMPLES = """\b
Examples:
  hmmface sweep symbols --db orl --out figure9
  hmmface sweep states --db orl --values 3-12 --split random:5x20
  hmmface sweep grid --db orl --vary states=3-9 --vary image.width=32,64
  hmmface sweep grid --db orl --vary degrade.blur=0-4 -c paper -c lbph
"""


@app.command("sweep", epilog=EXAMPLES)
def sweep_command(
    kind: Annotated[
        Kind,
        Argument(
            metavar="KIND", help="symbols, states, block-height, overlap, train-size or grid."
        ),
    ],
    database: options.Database,
    file: Annotated[
        Path | None, Argument(metavar="[GRID]", help="A YAML file of keys and their values.")
    ] = None,
    values: Annotated[
        str | None, Option(metavar="LIST", help="What KIND takes, such as 3,5,7 or 4-16:2.")
    ] = None,
    vary: Annotated[
        list[str] | None, Option(metavar="KEY=LIST", help="Vary a config key; may be repeated.")
    ] = None,
    config_names: options.ConfigNames = None,
    split: options.SplitName = None,
    pairs: options.Pairs = None,
    restricted: options.Restricted = False,
    background: options.Background = None,
    settings: options.Settings = None,
    inner_folds: Annotated[
        int, Option(min=0, max=100, metavar="K", help="Folds of nested validation; 0 for none.")
    ] = 2,
    cluster: options.Cluster = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = ALL_CORES,
    out: options.Out = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Vary settings. With --out, the same command resumes a sweep that was stopped."""
    if kind == "grid" and values is not None:
        raise InputError("--values: a grid takes --vary KEY=LIST, or a YAML file")
    own = [] if kind == "grid" else [(kind, values or None)]
    results = sweep(
        database,
        read_grid(file, own, vary or ()),
        config_names or DEFAULT_PRESET,
        split=split,
        pairs=pairs,
        restricted=restricted,
        background=background,
        overrides=parse_overrides(settings or ()),
        inner_folds=inner_folds,
        checkpoint=out,
        force=force,
        seed=seed,
        jobs=jobs,
        cluster=cluster,
        progress=console.progress,
    )
    if not as_json and (resumed := results.report.document["resumed_trials"]):
        console.note(f"Resumed: {resumed:,} trials were done already.")
    console.show_results(results, out, force=force, as_json=as_json)
