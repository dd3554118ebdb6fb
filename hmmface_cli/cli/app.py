"""The Typer application, with which each module in `commands` registers."""

from typing import Annotated

import typer

app = typer.Typer(
    help="Face recognition with hidden Markov models.",
    epilog="Example: hmmface eval --db demo",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("hmmface", version("hmmface"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
