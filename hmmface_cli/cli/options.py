"""The options that several commands share."""

import os
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from hmmface_cli.config.base import Config
from hmmface_cli.config.loading import load_config
from hmmface_cli.config.overrides import parse_overrides
from hmmface_cli.core.errors import InputError
from hmmface_cli.reports.destinations import check_free


def destination(text: str) -> Path:
    """A shell leaves the ~ of --out=~/x as it is, and makes nothing of an unset variable."""
    if not text:
        raise BadParameter("the name is empty")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises on an unknown ~name)


Database = Annotated[
    str,
    Option(
        "--db",
        metavar="DB",
        help="A name from `hmmface data list`, or a folder, archive, CSV or .mat.",
    ),
]
ConfigName = Annotated[
    str, Option("--config", "-c", metavar="CONFIG", help="A preset's name or a YAML file.")
]
ConfigNames = Annotated[
    list[str] | None,
    Option(
        "--config",
        "-c",
        metavar="CONFIG",
        help='A preset or a YAML file, with any changes: "paper model.states=5". May be repeated.',
    ),
]
Pairs = Annotated[
    str | None,
    Option(metavar="FILE", help="Verify these pairs: LFW's format, or a CSV of first,second,same."),
]
Restricted = Annotated[
    bool, Option("--restricted", help="Learn from the training pairs alone, without names.")
]
Background = Annotated[
    str | None, Option(metavar="DB", help="Fit on this other database, and only enrol from --db.")
]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
SplitName = Annotated[
    str | None,
    Option(
        "--split",
        metavar="SPLIT",
        help="first:5, images:1,5,6,8,10, random:5x20, all:5, kfold:5, loo, or a CSV file.",
    ),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change one setting; may be repeated."),
]
Metrics = Annotated[
    bool,
    Option("--metrics", help="Add ranks, verification, open set, and each person and condition."),
]
Strangers = Annotated[
    int | None,
    Option(
        min=0,
        metavar="N",
        help="People held out for open-set identification; implies --metrics. [default: a quarter]",
    ),
]
Seed = Annotated[int, Option("--seed", min=0, help="The seed of random splits.")]
Jobs = Annotated[
    int, Option("--jobs", "-j", min=1, max=1024, help="Cores to use. Results do not depend on it.")
]
Out = Annotated[
    Path | None, Option("--out", parser=destination, metavar="DIR", help="Write the results here.")
]
Force = Annotated[bool, Option("--force", help="Replace existing results.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]


def check_out(out: Path | None, force: bool) -> None:
    """Refuse a folder that holds results before the work, not after it."""
    if out is not None:
        check_free(out, force=force)


def chosen_config(name: str, settings: list[str] | None) -> Config:
    """The config that `--config` and `--set` describe."""
    return load_config(name, parse_overrides(settings or ()))


def chosen_split(split: str | None, settings: list[str] | None) -> str | None:
    """`--set split=…` is as deliberate as `--split`, and so outranks a database's own split."""
    typed = parse_overrides(settings or ()).get("split")
    if split is not None and typed is not None:
        raise InputError("split: set twice, by --split and by --set")
    return typed if isinstance(typed, str) else split
