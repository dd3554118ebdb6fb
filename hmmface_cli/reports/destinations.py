"""Whether `--out` may write to a place, and what is there from an earlier run."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.files import check_writable
from hmmface_cli.core.outputs import DOCUMENT, listed_in
from hmmface_cli.sweeps.journal import JOURNAL

PAGE = "report.html"


def check_free(folder: Path, *, force: bool) -> None:
    """Refuse a folder that cannot be written in, or that holds results that are to stay."""
    check_writable(folder / DOCUMENT)
    if not force and any((folder / name).exists() for name in (DOCUMENT, JOURNAL, PAGE)):
        raise InputError(f"{folder}: holds other results; add --force to replace them")


def check_new(paths: Iterable[Path], *, force: bool) -> None:
    """Refuse files that exist, unless they are to be replaced."""
    for path in paths:
        if not force and path.exists():
            raise InputError(f"{path}: exists already; add --force to replace it")


def picture_paths(files: Sequence[str], folder: Path, suffix: str, *, force: bool) -> list[Path]:
    """Return a place for a picture of each file: its own name, with its extension if two clash."""
    check_writable(folder / DOCUMENT)
    sources = [Path(os.path.normpath(Path(file).absolute())) for file in files]
    root = os.path.commonpath([source.parent for source in sources])
    paths = [folder / source.relative_to(root).with_suffix(suffix) for source in sources]
    if len({str(path).casefold() for path in paths}) < len(set(sources)):
        paths = [folder / f"{source.relative_to(root)}{suffix}" for source in sources]
    inputs = {source.resolve() for source in sources}
    for path in paths:
        if path.resolve() in inputs:
            raise InputError(f"{path}: this is an input; choose another folder for --out")
    check_new(paths, force=force)
    return paths


def listed_files(folder: Path) -> set[str]:
    """The files that the report already in a folder says are its own."""
    with suppress(OSError):
        listed = listed_in((folder / DOCUMENT).read_bytes(), "files")
        return listed.intersection(path.name for path in folder.iterdir())
    return set()
