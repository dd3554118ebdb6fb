"""`hmmface config list` and `show`"""

from typing import Annotated

import yaml
from typer import Argument

from hmmface_cli.cli import options
from hmmface_cli.cli.app import command_group
from hmmface_cli.cli.console import print_json, print_table
from hmmface_cli.config.presets import DEFAULT_PRESET, plugins, presets, summary
from hmmface_cli.reports.render.table import Column, Table

group = command_group(
    "config", "List the presets, or show a config in full.", example="hmmface config show paper"
)


@group.command("list", epilog="Example: hmmface config list")
def list_presets(as_json: options.Json = False) -> None:
    """List the presets and plug-ins."""
    summaries = {name: summary(path) for name, path in presets().items()} | plugins()
    if as_json:
        listed = [{"name": name, "summary": text} for name, text in summaries.items()]
        print_json({"presets": listed})
        return
    columns = [Column("Preset"), Column("What it is")]
    print_table(Table("presets", "Presets", columns, list(summaries.items())))


@group.command(epilog="Example: hmmface config show paper --set model.states=5 > mine.yaml")
def show(
    config: Annotated[str, Argument(help="A preset's name or a YAML file.")] = DEFAULT_PRESET,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Print every setting of a config, as YAML that --config accepts."""
    tree = options.chosen_config(config, settings).model_dump(mode="json")
    if as_json:
        print_json(tree)
    else:
        print(yaml.safe_dump(tree, sort_keys=False), end="")
