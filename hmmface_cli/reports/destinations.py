"""Whether `--out` may write to a place, and what is there from an earlier run."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.outputs import DOCUMENT, listed_in
from hmmface_cli.sweeps.journal import JOURNAL

PAGE = "report.html"


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be made or written in."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest}: --out needs a folder, and this is a file")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest}: --out needs a folder in which you may write")


def check_free(folder: Path, *, force: bool) -> None:
    """Also refuse a folder that holds results, unless they are to be replaced."""
    check_folder(folder)
    if not force and any((folder / name).exists() for name in (DOCUMENT, JOURNAL, PAGE)):
        raise InputError(f"{folder}: holds other results; add --force to replace them")


def check_new(paths: Iterable[Path], *, force: bool) -> None:
    """Refuse files that exist, unless they are to be replaced."""
    for path in paths:
        if not force and path.exists():
            raise InputError(f"{path}: exists already; add --force to replace it")


def listed_files(folder: Path) -> set[str]:
    """The files that the report already in a folder says are its own."""
    with suppress(OSError):
        listed = listed_in((folder / DOCUMENT).read_bytes(), "files")
        return listed.intersection(path.name for path in folder.iterdir())
    return set()
