"""The Typer application, with which each module in `commands` registers."""

from collections import Counter
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption

from hmmface_cli.core.errors import InputError


class _Commands(TyperGroup):
    """What holds for every command."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Refuse a repeated option that takes one value, of which Typer would keep the last."""
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            context = command.context_class(command, parent=ctx, info_name=name)
            _, _, given = command.make_parser(context).parse_args(list(rest))
            for option, times in Counter(given).items():
                single = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
                if single and times > 1:
                    spellings = " or ".join(option.opts)
                    raise InputError(f"{spellings}: given {times} times, but {name} takes one")
        return name, command, rest

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except EOFError as error:  # Typer would hide it, as a user's abort of a prompt.
            raise OSError(f"a file ended early: {error}") from error


app = typer.Typer(
    cls=_Commands,
    help="Face recognition with hidden Markov models.",
    epilog="Example: hmmface eval --db demo",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def command_group(name: str, summary: str, *, example: str) -> typer.Typer:
    """Add a command that has commands of its own."""
    epilog = f"Example: {example}"
    group = typer.Typer(cls=_Commands, help=summary, epilog=epilog, no_args_is_help=True)
    app.add_typer(group, name=name)
    return group


def _show_version(wanted: bool) -> None:
    if wanted:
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
