"""`hmmface sweep`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from hmmface_cli.cli import console, options
from hmmface_cli.cli.app import app
from hmmface_cli.config.presets import DEFAULT_PRESET
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import ALL_CORES

Kind = Literal["symbols", "states", "block-height", "overlap", "train-size", "grid"]

EXAMPLES = """\b
Examples:
  hmmface sweep symbols --db orl --out figure9
  hmmface sweep states --db orl --values 3-12 --split random:5x20
  hmmface sweep grid --db orl --vary states=3-9 --vary image.width=32,64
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
    config_name: options.ConfigName = DEFAULT_PRESET,
    split: options.SplitName = None,
    settings: options.Settings = None,
    inner_folds: Annotated[
        int, Option(min=0, max=100, metavar="K", help="Folds of nested validation; 0 for none.")
    ] = 2,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = ALL_CORES,
    out: options.Out = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Vary settings. With --out, the same command resumes a sweep that was stopped."""
    from functools import partial

    from hmmface_cli.cli.experimenting import Session
    from hmmface_cli.config.overrides import parse_overrides
    from hmmface_cli.evaluation.cluster import on_cluster
    from hmmface_cli.evaluation.runners import on_this_machine
    from hmmface_cli.reports.evaluation import with_details
    from hmmface_cli.reports.sweeps import sweep_report
    from hmmface_cli.sweeps.grids import base_config, default_values, make_grid
    from hmmface_cli.sweeps.journal import has_journal
    from hmmface_cli.sweeps.search import sweep

    if inner_folds == 1:
        raise InputError("--inner-folds: needs 2 or more, or 0 for no nested validation")
    if kind == "grid" and values is not None:
        raise InputError("--values: a grid takes --vary KEY=LIST, or a YAML file")
    split = options.chosen_split(split, settings)
    session = Session(jobs, out, force, as_json, inputs=(database, split))
    if out is None or not has_journal(out):
        session.check_out()
    runner = on_this_machine(jobs) if cluster is None else on_cluster(cluster)
    config, pending = base_config(config_name, parse_overrides(settings or ()))
    dataset_for = partial(session.dataset, database)
    dataset = dataset_for(config)
    own = [] if kind == "grid" else [f"{kind}={values or default_values(kind, config, dataset)}"]
    grid = make_grid(file, [*own, *(vary or ())])
    grid = {**grid, **{key: [value] for key, value in pending.items() if key not in grid}}
    with console.progress("Trials") as progress:
        swept = sweep(
            config,
            grid,
            dataset_for,
            runner,
            split=split,
            seed=seed,
            inner_folds=inner_folds,
            folder=out,
            force=force,
            progress=progress,
        )
    if swept.resumed and not as_json:
        console.note(f"Resumed: {swept.resumed:,} trials were done already.")
    report = sweep_report(config_name, swept)
    printed = len(report.tables)
    if out is not None and len(swept.contests) == 1:
        best = swept.contests[0].winner.result
        best = session.evaluate("winner", best.config, best.dataset, best.config.split, seed)
        report = with_details(report, {"the winner": best})
    session.show(report, tables=printed)
