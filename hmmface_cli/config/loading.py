"""A preset's name, a file or a mapping to a checked config."""

import pkgutil
from collections.abc import Mapping
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from hmmface_cli.config import methods
from hmmface_cli.config.base import Config
from hmmface_cli.config.idle import without_idle_settings
from hmmface_cli.config.overrides import overridden
from hmmface_cli.config.presets import DEFAULT_PRESET, presets
from hmmface_cli.config.validation import suggestion, validate
from hmmface_cli.config.yaml import read_yaml
from hmmface_cli.core.errors import InputError, naming

Source = str | Path | Mapping[str, Any] | Config

MAX_FILES = 8

_reading: ContextVar[tuple[Path, ...]] = ContextVar("reading", default=())
"""The files that are being read, each named by the one before."""


def load_config(
    source: Source = DEFAULT_PRESET, overrides: Mapping[str, Any] | None = None
) -> Config:
    """The config that `source` names or holds, with `overrides` by dotted key.

    >>> load_config("paper", {"model.states": 5}).model.states
    5
    """
    if isinstance(source, Config):
        config = source
    elif isinstance(source, Mapping):
        config = _from_tree(source)
    else:
        config = _from_file(str(source))
    return _from_tree(overridden(config, overrides), config) if overrides else config


@cache
def schemas() -> dict[str, type[Config]]:
    """Each method's schema, by name."""
    for module in pkgutil.iter_modules(methods.__path__):
        import_module(f"{methods.__name__}.{module.name}")
    named = {schema.model_fields["method"].default: schema for schema in _descendants(Config)}
    return {name: schema for name, schema in named.items() if isinstance(name, str)}


def _from_file(name: str) -> Config:
    """A preset, or a file. One that a file names is sought beside that file."""
    outer = _reading.get()
    path = presets().get(name.lower()) or (outer[-1].parent / name if outer else Path(name))
    if not (path.suffix or path.is_file()):
        raise InputError(f"no preset or config file {name}; {suggestion(name, list(presets()))}")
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
    method = str(settings.get("method", "hmm")).lower()
    if method not in schemas():
        raise InputError(f"method: no method {method}; {suggestion(method, sorted(schemas()))}")
    return without_idle_settings(validate(schemas()[method], settings | {"method": method}), base)


def _laid_over(base: dict[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Section by section."""
    for key, value in settings.items():
        both_sections = isinstance(value, dict) and isinstance(base.get(key), dict)
        base[key] = base[key] | value if both_sections else value
    return base


def _descendants(parent: type[Config]) -> list[type[Config]]:
    return [kin for child in parent.__subclasses__() for kin in (child, *_descendants(child))]


def _inner(source: Any) -> Config:
    if not isinstance(source, str | Mapping | Config):
        raise InputError("expected a preset's name, a file or a method's settings")
    return load_config({"extends": source} if isinstance(source, str) else source)


InnerConfig = Annotated[SerializeAsAny[Config], BeforeValidator(_inner)]
"""A field that holds another method's config, written out or by the name of a preset or file."""
