"""`hmmface reproduce`"""

from typing import Annotated, Literal, get_args

from typer import Argument, Option

from hmmface_cli.api.results import Results
from hmmface_cli.api.session import Session
from hmmface_cli.cli import console, options
from hmmface_cli.cli.app import app
from hmmface_cli.core.executor import ALL_CORES
from hmmface_cli.evaluation.experiments import Workers
from hmmface_cli.evaluation.reproduction import claims, reproduce
from hmmface_cli.reports.reproduction import reproduction_report

Part = Literal["table1", "table2", "table3", "figure9"]


@app.command("reproduce", epilog="Example: hmmface reproduce table1 --out table1")
def reproduce_command(
    part: Annotated[Part | None, Argument(help="One table or figure. [default: all four]")] = None,
    draws: Annotated[
        int, Option("--splits", min=1, max=1000, metavar="N", help="Random splits for each row.")
    ] = 20,
    seed: options.Seed = 0,
    jobs: options.Jobs = ALL_CORES,
    out: options.Out = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Regenerate the paper's tables, published beside measured."""
    options.check_out(out, force)
    session = Session(Workers(jobs), seed, bars=console.progress)
    parts = {name: list(claims(name)) for name in ([part] if part else get_args(Part))}
    with console.progress("Trials") as progress:
        rows = reproduce(parts, session.experiment, session.workers, draws, progress)
    results = Results(reproduction_report(rows, draws, seed), session)
    console.show_results(results, out, force=force, as_json=as_json)
