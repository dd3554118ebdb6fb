"""A preset's name, a plug-in's name, a file or a mapping to a checked config."""

import os
import re
from collections.abc import Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from hmmface_cli.config.base import Config, reset_unused_settings, schema_of
from hmmface_cli.config.overrides import overridden, parse_overrides
from hmmface_cli.config.presets import DEFAULT_PRESET, plugins, presets
from hmmface_cli.config.section import suggestion, validate
from hmmface_cli.config.yaml import read_yaml
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.core.registry import lookup, normal_name

Source = str | Path | Mapping[str, Any] | Config

MAX_FILES = 8
FEATURE_PRESET = "gaussian"
"""The HMM that `-c` gives to the name of a feature."""

_reading: ContextVar[tuple[Path, ...]] = ContextVar("reading", default=())
"""The files that are being read, each named by the one before."""


def load_config(
    source: Source = DEFAULT_PRESET, overrides: Mapping[str, Any] | None = None
) -> Config:
    """Load and check a config.

    Parameters
    ----------
    source : str, Path, mapping or Config
        The name of a preset or a plug-in, a YAML file, or the settings themselves. Changes may
        follow a name, as in "paper model.states=5", and outrank `overrides`.
    overrides : mapping, optional
        Changes by dotted key, as with `--set`.

    Returns
    -------
    Config
        Frozen settings, with an attribute for each key.

    Raises
    ------
    InputError
        If a key is unknown, has a wrong value or has no effect. The message names it.

    Examples
    --------
    >>> load_config("paper", {"model.states": 5}).model.states
    5
    """
    if isinstance(source, Config):
        config = source
    elif isinstance(source, Mapping):
        config = _from_tree(source)
    else:
        name, own = name_and_changes(source)
        config, overrides = _from_file(name), {**(overrides or {}), **own}
    return _from_tree(overridden(config, overrides), config) if overrides else config


def name_and_changes(source: str | Path) -> tuple[str, dict[str, Any]]:
    """Split a text such as "paper model.states=5". A path with such spaces stays whole."""
    name, *changes = re.split(r"\s+(?=[\w.-]+=)", str(source))
    if not changes or isinstance(source, Path) or os.path.isfile(source):  # noqa: PTH113
        return str(source), {}
    return name, parse_overrides(changes)


def beside_config(name: str | Path) -> Path:
    """Return a path that a config gives: relative to its file, if one is being read."""
    outer = _reading.get()
    return outer[-1].parent / name if outer else Path(name)


def _from_file(name: str) -> Config:
    """Load a preset, a plug-in or a file. A file that another names is sought beside that one."""
    outer = _reading.get()
    path = presets().get(name.lower()) or beside_config(name)
    if not (path.suffix or path.is_file()):
        return _from_tree(_registered(name))
    if len(outer) == MAX_FILES or path in outer:
        raise InputError(f"{name}: configs name one another in a circle, or over {MAX_FILES} deep")
    tree, token = read_yaml(path), _reading.set((*outer, path))
    try:
        with naming(name):
            return _from_tree(tree)
    finally:
        _reading.reset(token)


def _from_tree(tree: Mapping[str, Any], base: Config | None = None) -> Config:
    settings = {key: value for key, value in tree.items() if value is not None}
    if "extends" in settings:
        base = _from_file(str(settings.pop("extends")))
        settings = _laid_over(base.model_dump(mode="json"), settings)
    method = normal_name(str(settings.get("method", "hmm")))
    return reset_unused_settings(validate(schema_of(method), settings | {"method": method}), base)


def _registered(name: str) -> dict[str, Any]:
    """Return the settings for which the name of a method or a feature stands."""
    entry = lookup(name)
    if entry is None:
        hint = suggestion(name, [*presets(), *plugins()])
        raise InputError(
            f"no preset or config file {name}; {hint}. A plug-in needs --plugin FILE.py"
        )
    if entry.kind == "method":
        return {"method": name}
    return {"extends": FEATURE_PRESET, "features": {"kind": name}}


def _laid_over(base: dict[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Merge `settings` into `base`, section by section."""
    for key, value in settings.items():
        both_sections = isinstance(value, dict) and isinstance(base.get(key), dict)
        base[key] = base[key] | value if both_sections else value
    return base


def _inner(source: Any) -> Config:
    if not isinstance(source, str | Mapping | Config):
        raise InputError("expected a preset's name, a file or a method's settings")
    return load_config({"extends": source} if isinstance(source, str) else source)


InnerConfig = Annotated[SerializeAsAny[Config], BeforeValidator(_inner)]
"""A field that holds another method's config, written out or by the name of a preset or file."""
