"""`hmmface compare`"""

from typing import Annotated

from typer import Option

from hmmface_cli.api.evaluating import compare
from hmmface_cli.cli import console, options
from hmmface_cli.cli.app import app
from hmmface_cli.config.overrides import parse_overrides
from hmmface_cli.core.executor import ALL_CORES

EXAMPLES = """\b
Examples:
  hmmface compare --db orl --db yale -c paper -c lbph --split random:5x20
  hmmface compare --db orl -c paper -c "paper model.states=5"
"""


@app.command("compare", epilog=EXAMPLES)
def compare_command(
    databases: Annotated[
        list[str], Option("--db", metavar="DB", help="A database, as for eval; may be repeated.")
    ],
    config_names: options.ConfigNames,
    split: options.SplitName = None,
    pairs: options.Pairs = None,
    restricted: options.Restricted = False,
    background: options.Background = None,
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
    """Compare methods on the same splits, with a paired test."""
    options.check_out(out, force)
    results = compare(
        databases,
        config_names or [],
        split=split,
        pairs=pairs,
        restricted=restricted,
        background=background,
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
