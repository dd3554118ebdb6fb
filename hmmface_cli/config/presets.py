"""The names that `-c` takes: the configs that ship with the package, and plug-ins."""

from itertools import takewhile
from pathlib import Path

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.registry import Entry, entries, normal_name, register

DEFAULT_PRESET = "paper"
PHOTO_PRESET = "best"
"""The default of `train` on a path."""

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the checkout's configs/ inside the package.
_FOLDER = _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent / "configs"


def presets() -> dict[str, Path]:
    """Each preset's file, by name."""
    return {path.stem: path for path in sorted(_FOLDER.glob("*.yaml"), key=lambda path: path.stem)}


def plugins() -> dict[str, str]:
    """Return the first line of each plug-in's docstring, by name."""
    return {
        name: (entry.implementation.__doc__ or f"A plug-in {entry.kind}.").strip().splitlines()[0]
        for name, entry in entries().items()
        if not entry.built_in
    }


def register_name(name: str, entry: Entry) -> None:
    """Register a method or a feature, unless a preset would hide it from `-c`."""
    if not entry.built_in and normal_name(str(name)) in presets():
        raise InputError(f"{name} is already the name of a preset; choose another")
    register(name, entry)


def summary(preset: Path) -> str:
    """The comment at the top of a preset's file."""
    lines = preset.read_text(encoding="utf-8").splitlines()
    return " ".join(line[1:].strip() for line in takewhile(lambda line: line[:1] == "#", lines))
