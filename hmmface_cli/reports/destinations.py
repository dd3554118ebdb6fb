"""Whether `--out` may write to a place, and what is there from an earlier run."""

from collections.abc import Iterable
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


def listed_files(folder: Path) -> set[str]:
    """The files that the report already in a folder says are its own."""
    with suppress(OSError):
        listed = listed_in((folder / DOCUMENT).read_bytes(), "files")
        return listed.intersection(path.name for path in folder.iterdir())
    return set()
