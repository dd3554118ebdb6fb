"""`hmmface compare`"""

from typing import Annotated

from typer import Option

from hmmface_cli.cli import options
from hmmface_cli.cli.app import app
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.core.executor import ALL_CORES


@app.command(
    "compare",
    epilog="Example: hmmface compare --db orl -c paper -c eigenfaces --split random:5x20",
)
def compare_command(
    database: options.Database,
    config_names: Annotated[
        list[str],
        Option("--config", "-c", metavar="CONFIG", help="A preset or YAML file; give two or more."),
    ],
    split: options.SplitName = None,
    settings: options.Settings = None,
    metrics: options.Metrics = False,
    strangers: options.Strangers = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = ALL_CORES,
    out: options.Out = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Compare methods on the same splits, with a paired test."""
    from hmmface_cli.cli.experimenting import Session
    from hmmface_cli.config.loading import load_config
    from hmmface_cli.config.overrides import parse_overrides
    from hmmface_cli.evaluation.comparison import common_split, differences
    from hmmface_cli.reports.comparison import comparison_report

    if len(set(config_names)) < max(len(config_names), 2):
        raise InputError("compare needs two or more different configs, as in -c paper -c lbph")
    split = options.chosen_split(split, settings)
    session = Session(jobs, out, force, as_json, inputs=(database, split))
    session.check_out()
    overrides = parse_overrides(settings or ())
    configs = {name: load_config(name) for name in config_names}
    for name, config in configs.items():
        with naming(f"--set applies to every config, and in {name}"):
            configs[name] = load_config(config, overrides)
    datasets = {name: session.dataset(database, config) for name, config in configs.items()}
    split = common_split(configs, datasets, split)
    metrics = metrics or strangers is not None
    results = {
        name: session.evaluate(name, config, datasets[name], split, seed, metrics, strangers)
        for name, config in configs.items()
    }
    session.show(comparison_report(results, differences(results)), tables=None if metrics else 2)
