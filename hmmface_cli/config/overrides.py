"""Change settings by dotted key, as `--set` does."""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Any

from hmmface_cli.config.presets import presets
from hmmface_cli.config.section import Section
from hmmface_cli.config.yaml import normal_key, parse_yaml
from hmmface_cli.core.errors import InputError


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` texts as a mapping. A value in brackets is YAML, and any other is itself."""
    overrides: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not key or not equals:
            raise InputError(f"--set {assignment}: expected KEY=VALUE, such as model.states=5")
        is_yaml = value[:1] + value[-1:] in ("[]", "{}", '""', "''") or value in ("", "null")
        key, parsed = normal_key(key), parse_yaml(value, f"--set {key}") if is_yaml else value
        for earlier in (*overrides, *dict(flattened(overrides))):
            if f"{earlier}.".startswith(f"{key}."):
                raise InputError(f"{earlier}: set twice")
        overrides[key] = parsed
    return overrides


def flattened(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value of nested mappings with its dotted key."""
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def overridden(settings: Section, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The plain tree of `settings` with the overrides in place, not yet checked."""
    tree = settings.model_dump(mode="json")
    for key, value in overrides.items():
        *parents, last = normal_key(key).split(".")
        node: Any = tree
        try:
            for part in parents:
                node = _section(node, part)
            node[int(last) if isinstance(node, list) else last] = deepcopy(value)
        except (AttributeError, IndexError, TypeError, ValueError):
            raise InputError(f"{key}: no such key") from None
    return tree


def _section(node: Any, part: str) -> Any:
    """What `node` holds under `part`. A config that was just named there is opened."""
    place: Any = int(part) if isinstance(node, list) else part
    child = node[place] if isinstance(node, list) else node.setdefault(part, {})
    if isinstance(child, str) and (child.lower() in presets() or child.endswith((".yaml", ".yml"))):
        node[place] = {"extends": child}
    return node[place]
