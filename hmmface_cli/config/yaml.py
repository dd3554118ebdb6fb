"""YAML to plain lists, mappings and text. The schema, not YAML, decides what a value means."""

from pathlib import Path
from typing import Any

import yaml
from yaml.reader import Reader

from hmmface_cli.core.errors import InputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 16
MAX_VALUES = 20_000

_NULLS = {"", "~", "null"}


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a file."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 1024} KiB")
    tree = parse_yaml(content, str(path))
    if tree is None:
        raise InputError(f"{path}: the file holds no settings")
    if not isinstance(tree, dict):
        raise InputError(f"{path}: expected lines of `key: value`")
    return tree


def parse_yaml(content: bytes | str, source: str) -> Any:
    """The value in some YAML, with keys in `lower_case`. `source` names it in errors."""
    try:
        text = str(Reader(content).prefix(MAX_BYTES)).rstrip("\0")
        # Editors and web pages leave tabs and no-break spaces, which YAML does not take.
        return _Loader(text.expandtabs(4).replace("\N{NO-BREAK SPACE}", " ")).value()
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        mixed = "\n\t" in text and "\n " in text
        hint = "; indent with spaces or with tabs, not both" if mixed else ""
        raise InputError(f"{source}{line}: {error.problem}{hint}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{source}: not UTF-8 or UTF-16 text; save it as UTF-8") from error


def normal_key(key: str) -> str:
    return key.strip().lower().replace("-", "_")


class _Loader(yaml.BaseLoader):
    """Refuses duplicate keys, and nesting or aliases that would exhaust memory."""

    depth = 0
    values = 0

    def value(self) -> Any:
        root = self.get_single_node()
        return None if root is None else self._plain(root, 0)

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        self.depth += 1
        self._check_size(self.depth, self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def _plain(self, node: yaml.Node, depth: int) -> Any:
        self.values += 1
        self._check_size(depth, node.start_mark)
        if isinstance(node, yaml.ScalarNode):
            return None if node.style is None and node.value.lower() in _NULLS else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, depth + 1) for item in node.value]
        mapping: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = normal_key(str(self._plain(key_node, depth + 1)))
            if key in mapping:
                raise _problem(f"the key {key} appears twice", key_node.start_mark)
            mapping[key] = self._plain(value_node, depth + 1)
        merged = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return merged | mapping

    def _check_size(self, depth: int, mark: Any) -> None:
        if depth > MAX_DEPTH:
            raise _problem(f"nested deeper than the limit of {MAX_DEPTH} levels", mark)
        if self.values > MAX_VALUES:
            raise _problem(f"more than the limit of {MAX_VALUES:,} values", mark)


def _problem(message: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=message, problem_mark=mark)
