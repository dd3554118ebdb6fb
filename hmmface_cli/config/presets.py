"""The configs that ship with the package."""

from itertools import takewhile
from pathlib import Path

DEFAULT_PRESET = "paper"

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the checkout's configs/ inside the package.
_FOLDER = _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent / "configs"


def presets() -> dict[str, Path]:
    """Each preset's file, by name."""
    return {path.stem: path for path in sorted(_FOLDER.glob("*.yaml"), key=lambda path: path.stem)}


def summary(preset: Path) -> str:
    """The comment at the top of a preset's file."""
    lines = preset.read_text(encoding="utf-8").splitlines()
    return " ".join(line[1:].strip() for line in takewhile(lambda line: line[:1] == "#", lines))
