"""The Typer application, with which each module in `commands` registers."""

import typer

app = typer.Typer(
    help="Face recognition with hidden Markov models.",
    epilog="Example: hmmface eval --db demo",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
