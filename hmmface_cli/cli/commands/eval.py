"""`hmmface eval`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from hmmface_cli.cli import options
from hmmface_cli.cli.app import app
from hmmface_cli.config.presets import DEFAULT_PRESET
from hmmface_cli.core.errors import InputError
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
    model: Annotated[
        Path | None,
        Option(metavar="FILE", help="Test this model, on images that it was not trained on."),
    ] = None,
    settings: options.Settings = None,
    metrics: options.Metrics = False,
    strangers: options.Strangers = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = ALL_CORES,
    out: options.Out = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Train and test on a database, or test a saved model."""
    from hmmface_cli.cli.experimenting import Session
    from hmmface_cli.config.overrides import parse_overrides
    from hmmface_cli.reports.evaluation import evaluation_report

    split = options.chosen_split(split, settings)
    session = Session(jobs, out, force, as_json, inputs=(database, split))
    session.check_out()
    metrics = metrics or strangers is not None
    if model is None:
        name = DEFAULT_PRESET if config_name is None else config_name
        config = options.chosen_config(name, settings)
        dataset = session.dataset(database, config)
        result = session.evaluate(name, config, dataset, split, seed, metrics, strangers)
    else:
        overrides = parse_overrides(settings or ())
        sections = {key.partition(".")[0] for key in overrides}
        if config_name or strangers is not None or sections - {"dataset"}:
            raise InputError(
                "--model brings its own config and people: drop --config and --strangers,"
                " and --set only dataset keys"
            )
        name = str(model)
        result = session.test_model(model, database, overrides, split, seed, metrics)
    session.show(evaluation_report(name, result, session.overheads), tables=None if metrics else 1)
