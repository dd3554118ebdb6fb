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


def command_group(name: str, summary: str, *, example: str) -> typer.Typer:
    """A command that has commands of its own."""
    group = typer.Typer(help=summary, epilog=f"Example: {example}", no_args_is_help=True)
    app.add_typer(group, name=name)
    return group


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
