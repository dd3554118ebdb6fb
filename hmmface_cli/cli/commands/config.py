"""hmmface config list|show"""

from typing import Annotated

from typer import Argument, Typer

from hmmface_cli.cli import options
from hmmface_cli.cli.app import app
from hmmface_cli.cli.console import output, print_json
from hmmface_cli.config.presets import DEFAULT_PRESET, presets, summary

group = Typer(
    help="List the presets, or show a config in full.",
    epilog="Example: hmmface config show paper",
    no_args_is_help=True,
)
app.add_typer(group, name="config")


@group.command("list", epilog="Example: hmmface config list")
def list_presets(as_json: options.Json = False) -> None:
    """List the presets."""
    summaries = {name: summary(path) for name, path in presets().items()}
    if as_json:
        print_json(
            {"presets": [{"name": name, "summary": text} for name, text in summaries.items()]}
        )
        return
    from hmmface_cli.reports.table import Column, Table
    from hmmface_cli.reports.terminal import to_rich

    columns = [Column("Preset"), Column("What it is")]
    output.print(to_rich(Table("presets", "Presets", columns, list(summaries.items()))))


@group.command(epilog="Example: hmmface config show paper --set model.states=5 > mine.yaml")
def show(
    config: Annotated[str, Argument(help="A preset's name or a YAML file.")] = DEFAULT_PRESET,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Print every setting of a config, as YAML that --config accepts."""
    import yaml

    tree = options.chosen_config(config, settings).model_dump(mode="json")
    if as_json:
        print_json(tree)
    else:
        print(yaml.safe_dump(tree, sort_keys=False), end="")
