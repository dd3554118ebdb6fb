"""The Typer application, with which each module in `commands` registers."""

from collections import Counter
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.registry import load_plugin


class _Commands(TyperGroup):
    """What holds for every command."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Add --plugin, and refuse a repeated option, of which Typer would keep the last."""
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            command.params = [*command.params, _plugin_option()]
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


def _plugin_option() -> Any:
    """Return the option as Typer builds it for a command that has no other."""
    holder = typer.Typer(add_completion=False)
    summary = "Load a file's methods and features; may be repeated."
    option = typer.Option(
        "--plugin", metavar="FILE.py", help=summary, callback=_load, expose_value=False
    )

    @holder.command()
    def command(files: Annotated[list[str] | None, option] = None) -> None: ...

    return typer.main.get_command(holder).params[0]


def _load(files: list[str] | None) -> None:
    for file in files or ():
        load_plugin(file)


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
    plugins: Annotated[list[str] | None, typer.Option("--plugin", hidden=True)] = None,
) -> None:
    _load(plugins)
