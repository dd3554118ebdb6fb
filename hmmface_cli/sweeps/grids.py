"""The values that a sweep tries, from options or YAML, and the settings that they stand for."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hmmface_cli.config.base import Config, skip_unused_settings
from hmmface_cli.config.loading import Source, load_config
from hmmface_cli.config.overrides import flattened
from hmmface_cli.config.yaml import normal_key, parse_yaml, read_yaml
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.recognizers.markov.settings import symbol_overrides

Grid: TypeAlias = Mapping[str, list[Any]]
"""The values of each key."""
Point: TypeAlias = dict[str, Any]
"""One value of each key."""

MAX_SETTINGS = 20_000

SYMBOL_COUNTS = "8,12,18,24,36,60,90,120,182,240,336,480,630,800,960,1260,1440,1800"
_RANGE = re.compile(r"([0-9]{1,9}) *(?:-|–|\.\.) *([0-9]{1,9})(?::([1-9][0-9]{0,8}))?")


def read_grid(
    file: Path | None, given: Iterable[tuple[str, Any]], assignments: Iterable[str]
) -> dict[str, Any]:
    """Return the keys of a YAML file, then those `given`, then those of `KEY=VALUES` texts."""
    pairs = [*(flattened(read_yaml(file)) if file else ()), *given]
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not key.strip() or not equals:
            raise InputError(f"--vary {assignment}: expected KEY=VALUES, such as model.states=3-9")
        pairs.append((key, text))
    return _by_key(pairs)


def _by_key(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, values in pairs:
        if normal_key(key) in found:
            raise InputError(f"{normal_key(key)}: varied twice")
        found[normal_key(key)] = values
    return found


def checked_grid(given: Mapping[str, Any], config: Config, dataset: Dataset) -> Grid:
    """Spell out the values of each key. A shorthand without any gets its usual ones."""
    grid = {}
    for key, values in _by_key(flattened(given)).items():
        usual = values is None and key in SHORTHANDS
        grid[key] = _values(key, _default_values(key, config, dataset) if usual else values)
    for key, other in product(grid, grid):
        if key in SHORTHANDS and other.startswith(SHORTHANDS[key].rivals):
            raise InputError(f"{other}: varied twice, as {key} also sets it")
    if not grid:
        raise InputError("nothing to vary: give a YAML file, or --vary model.states=3-9")
    _within_limit(math.prod(map(len, grid.values())))
    return grid


def points(grid: Grid) -> Iterator[Point]:
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))


def config_at(base: Config, point: Point) -> Config:
    """`base` at a point. The keys that must fit each other change in one step."""
    for key in point:
        if key in SHORTHANDS and not isinstance(point[key], int):
            raise InputError(f"{key}: expected a whole number, not {point[key]!r:.60}")

    def spelled_out(config: Config, *keys: str) -> dict[str, Any]:
        parts = (SHORTHANDS[key].overrides(config, point[key]) for key in keys if key in point)
        return {key: value for part in parts for key, value in part.items()}

    plain = {key: value for key, value in point.items() if key not in SHORTHANDS}
    # An overlap that is varied comes later, and so replaces the one that follows from the height.
    config = load_config(base, spelled_out(base, "states", "block_height", "overlap") | plain)
    return load_config(config, spelled_out(config, "symbols", "train_size"))


def base_config(source: Source, overrides: Mapping[str, Any]) -> tuple[Config, dict[str, Any]]:
    """A sweep's config, and the overrides that can have effect only once other keys are varied."""
    config, unused = skip_unused_settings(partial(load_config, source), overrides)
    return config, {key: _typed(overrides[key]) for key in unused}


def _default_values(kind: str, config: Config, dataset: Dataset) -> str:
    """What a sweep of one shorthand tries unless it is told."""
    if kind == "overlap":
        return f"0-{_blocks(config).height - 1}"
    if kind == "train_size" and dataset.modalities is not None:
        step = max(len(dataset.people) // 10, 2)
        return f"{step}-{max(len(dataset.people) - step, step)}:{step}"
    if kind == "train_size" and dataset.protocol is not None:  # Its own probes never train.
        sizes = np.unique(dataset.labels[dataset.protocol.gallery], return_counts=True)[1]
        return f"1-{min(sizes.min(), 10)}"
    if kind == "train_size":
        return f"1-{np.clip(np.bincount(dataset.labels).max() - 1, 1, 10)}"
    return {"symbols": SYMBOL_COUNTS, "states": "1-12", "block_height": "2-12"}[kind]


def _blocks(config: Config) -> Any:
    if not hasattr(config, "blocks"):
        raise InputError(f"the method {config.method} has no blocks; try -c paper")
    return config.blocks


def _states(config: Config, count: int) -> dict[str, Any]:
    """An embedded model keeps its super-states, and each gets so many states."""
    states = getattr(getattr(config, "model", None), "states", None)
    if states is None:
        raise InputError(f"the method {config.method} has no states; try -c paper")
    return {"model.states": count if isinstance(states, int) else [count] * len(states)}


def _block_height(config: Config, height: int) -> dict[str, Any]:
    """The step from one block to the next stays as it is."""
    blocks = _blocks(config)
    overlap = None if blocks.overlap is None else max(height - blocks.height + blocks.overlap, 0)
    return {"blocks.height": height, "blocks.overlap": overlap}


def _train_size(config: Config, size: int) -> dict[str, Any]:
    split, changes = re.subn(r"(?i)^\s*(first|random|all)\s*:\s*\d+", rf"\1:{size}", config.split)
    if not changes:
        raise InputError(f"split {config.split}: has no size to vary; use first, random or all")
    return {"split": split}


class Shorthand(NamedTuple):
    overrides: Callable[[Config, int], dict[str, Any]]
    rivals: tuple[str, ...] = ()
    """The starts of the keys that would overrule it, or that it would overrule."""


SHORTHANDS = {
    "symbols": Shorthand(symbol_overrides, ("quantization.levels", "quantization.symbols")),
    "states": Shorthand(_states, ("model.states",)),
    "block_height": Shorthand(_block_height, ("blocks.height",)),
    "overlap": Shorthand(lambda _, rows: {"blocks.overlap": rows}, ("blocks.overlap",)),
    "train_size": Shorthand(_train_size),
}


def _values(key: str, given: Any) -> list[Any]:
    """A list, or its items parted by commas. A range stands for its members."""
    if isinstance(given, str):
        items = parse_yaml(f"[{given}]", key)
        # One pair of brackets round everything is the list itself.
        given = items[0] if len(items) == 1 and isinstance(items[0], list) else items
    values: list[Any] = []
    if isinstance(given, np.ndarray):
        given = given.tolist()
    for item in given if isinstance(given, Iterable) else [] if given is None else [given]:
        if isinstance(item, str) and (ends := _RANGE.fullmatch(item)):
            members = range(int(ends[1]), int(ends[2]) + 1, int(ends[3] or 1))
            if not members:
                raise InputError(f"{key}: the range {item} is empty")
            _within_limit(len(values) + len(members))
            values += members
        else:
            values.append(_typed(item))
    if not values:
        raise InputError(f"{key}: no values to try")
    return list({json.dumps(value): value for value in values}.values())


def _typed(value: Any) -> Any:
    """Numbers as numbers, for axes and JSON."""
    if isinstance(value, list | tuple):
        return list(map(_typed, value))
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, np.generic):
        value = value.item()
    for kind in (int, float) if isinstance(value, str) else ():
        with suppress(TypeError, ValueError, OverflowError):
            if math.isfinite(kind(value)):
                return kind(value)
    return value


def _within_limit(count: int) -> None:
    if count > MAX_SETTINGS:
        raise InputError(f"the grid has more than the limit of {MAX_SETTINGS:,} settings")
