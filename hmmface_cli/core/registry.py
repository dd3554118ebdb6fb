"""Recognisers and feature extractors by name: built in, or from plug-ins."""

import hashlib
import pickle
import pkgutil
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NamedTuple, TypeAlias

from hmmface_cli.core.errors import InputError

ENTRY_POINTS = "hmmface.plugins"
BUILT_IN = ("hmmface_cli.features", "hmmface_cli.recognizers")

Kind: TypeAlias = Literal["method", "feature"]


class Entry(NamedTuple):
    kind: Kind
    implementation: Any
    """A subclass of `Recognizer` or of `Extractor`."""
    module: str
    """Where its author's code is."""

    @property
    def built_in(self) -> bool:
        return self.module.startswith(BUILT_IN)


class PluginError(Exception):
    """A plug-in raised an exception, which is this one's cause."""


_entries: dict[str, Entry] = {}
_files: dict[str, tuple[Path, bytes]] = {}
"""The path and source of each plug-in file, by its module's name."""


def register(name: str, entry: Entry) -> None:
    """Add an entry. A module may replace its own, as when a notebook's cell runs again."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9][\w-]*", name):
        raise InputError(f'a plug-in needs a name such as "my-method", not {name}')
    if not entry.built_in:
        _load_built_in()
    taken = _entries.get(normal_name(name), entry)
    if taken.module != entry.module:
        owner = f"a built-in {taken.kind}" if taken.built_in else "another plug-in"
        raise InputError(f"{name} is already the name of {owner}; choose another")
    _entries[normal_name(name)] = entry


def lookup(name: str, kind: Kind | None = None) -> Entry | None:
    """Return the entry of this name. Entry points are searched only if there is no other."""
    _load_built_in()
    entry = _entries.get(normal_name(name)) or entries().get(normal_name(name))
    return entry if entry and kind in (None, entry.kind) else None


def entries(kind: Kind | None = None) -> dict[str, Entry]:
    """Return every entry, or those of one kind, in order of name."""
    _load_built_in()
    _load_entry_points()
    return {name: entry for name, entry in sorted(_entries.items()) if kind in (None, entry.kind)}


def normal_name(name: str) -> str:
    return name.lower().replace("_", "-")


def load_plugin(path: str | Path) -> None:
    """Run a Python file, so that the methods and features which it registers can be used.

    Parameters
    ----------
    path : str or Path
        The file. It can import the modules beside it.

    Examples
    --------
    >>> load_plugin("my_method.py")  # doctest: +SKIP
    """
    try:
        source = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"the plug-in {path}: {error.strerror}") from error
    _run_file(Path(path).resolve(), source)
    if all(entry.built_in for entry in _entries.values()):
        raise InputError(
            f"the plug-in {path} registers nothing; use @hmmface_cli.embedding(NAME),"
            " @hmmface_cli.feature(NAME) or @hmmface_cli.recognizer(NAME)"
        )


def source_of(entry: Entry) -> bytes | None:
    """Return the source of a plug-in's module, if it has a file."""
    if entry.module in _files:
        return _files[entry.module][1]
    file = Path(getattr(sys.modules.get(entry.module), "__file__", None) or "")
    return file.read_bytes() if file.is_file() else None


@contextmanager
def running_plugin(name: object) -> Iterator[None]:
    """Keep a plug-in's exceptions from being reported as a bad config or a damaged file."""
    try:
        yield
    except (InputError, PluginError, MemoryError):
        raise
    except Exception as error:
        raise PluginError(f"the plug-in {name} raised {error!r}") from error


def pack_plugins() -> bytes | None:
    """Return the plug-ins in a form from which another process or machine can restore them."""
    plugins = {name: entry for name, entry in _entries.items() if not entry.built_in}
    if not plugins:
        return None
    import cloudpickle

    others = {name: entry for name, entry in plugins.items() if entry.module not in _files}
    return pickle.dumps((list(_files.values()), cloudpickle.dumps(others)))


def unpack_plugins(packed: bytes | None) -> None:
    """Restore what `pack_plugins` returned."""
    if packed is not None:
        files, others = pickle.loads(packed)
        for path, source in files:
            _run_file(path, source)
        _load_built_in()
        _entries.update(pickle.loads(others))


def _run_file(path: Path, source: bytes) -> None:
    """Run a plug-in file unless it has already run as it is."""
    name = f"hmmface_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if _files.get(name) != (path, source):
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        with running_plugin(path):
            exec(compile(source, path, "exec"), vars(module))
        _files[name] = path, source


@cache
def _load_built_in() -> None:
    for package in BUILT_IN:
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            import_module(module.name)


@cache
def _load_entry_points() -> None:
    for point in entry_points(group=ENTRY_POINTS):
        with running_plugin(point.value):
            point.load()
