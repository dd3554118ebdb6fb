"""`hmmface eval`. The work is done by `evaluation.trial.run_trial`, once for each split."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hmmface_cli.api.evaluating import evaluate
from hmmface_cli.cli import console, options
from hmmface_cli.cli.app import app
from hmmface_cli.config.overrides import parse_overrides
from hmmface_cli.config.presets import DEFAULT_PRESET
from hmmface_cli.core.executor import ALL_CORES


@app.command("eval", epilog="Example: hmmface eval --db orl -c smoothed --split random:5x20")
def evaluate_command(
    database: options.Database,
    config_name: Annotated[
        str | None,
        Option(
            "--config",
            "-c",
            metavar="CONFIG",
            help=f"A preset's name or a YAML file. [default: {DEFAULT_PRESET}]",
        ),
    ] = None,
    split: options.SplitName = None,
    pairs: options.Pairs = None,
    restricted: options.Restricted = False,
    background: options.Background = None,
    model: Annotated[
        Path | None,
        Option(metavar="FILE", help="Test this model, on images that it was not trained on."),
    ] = None,
    settings: options.Settings = None,
    metrics: options.Metrics = False,
    strangers: options.Strangers = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = ALL_CORES,
    cluster: options.Cluster = None,
    out: options.Out = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Train and test on a database, or test a saved model."""
    options.check_out(out, force)
    results = evaluate(
        database,
        config_name,
        split=split,
        pairs=pairs,
        restricted=restricted,
        background=background,
        model=model,
        overrides=parse_overrides(settings or ()),
        metrics=metrics or out is not None,
        strangers=strangers,
        seed=seed,
        jobs=jobs,
        cluster=cluster,
        progress=console.progress,
    )
    brief = not metrics and strangers is None
    console.show_results(results, out, force=force, as_json=as_json, brief=brief)
