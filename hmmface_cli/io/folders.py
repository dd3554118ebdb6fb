"""The files in a folder or an archive, and which of them are images."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.files import read_file
from hmmface_cli.core.outputs import DOCUMENT, MARK_BYTES, is_marked, listed_in
from hmmface_cli.io.images import (
    SIGNATURE_BYTES,
    has_image_suffix,
    image_format,
    without_image_suffix,
)

MAX_FILES = 1_000_000
MAX_DEPTH = 32
FOLDER = "."
"""The name of the entry that stands for the folder that holds it."""

YALE_NAME = re.compile(
    r"(subject\d+)\.((?:center|left|right)light|(?:no)?glasses|happy|normal|sad|sleepy|surprised|wink)",
    re.IGNORECASE,
)

_NUMBER = re.compile(r"(\d{1,100})")
_LITTER = re.compile(
    r"\..*|__macosx|@eadir|thumbs\.db|desktop\.ini|icon\r|deadjoe|(read_?me|licen[cs]e)(\.\w+)?",
    re.IGNORECASE | re.DOTALL,
)


class Entry(NamedTuple):
    """A file in a folder or an archive."""

    parts: tuple[str, ...]
    """Its path within the database."""
    address: str
    """Its whole path, for messages."""
    read: Callable[..., bytes]
    """Return its bytes or, given a count, so many of the first."""

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    @property
    def stem(self) -> str:
        return without_image_suffix(self.parts[-1])


class Images(NamedTuple):
    others: list[Entry]
    own: list[Entry]
    """Those that hmmface wrote."""


@lru_cache(maxsize=4096)
def natural_order(name: str) -> tuple[tuple[Any, ...], str]:
    """Return a sort key that puts 2 before 10, whatever the letter case."""
    pieces: list[Any] = _NUMBER.split(name.casefold())
    pieces[1::2] = map(int, pieces[1::2])
    return tuple(pieces), name


def folder_entries(folder: str | Path) -> list[Entry]:
    """Return every file and folder below a folder, outside its hidden folders."""
    entries: list[Entry] = []
    for entry in _walk(str(folder), (), frozenset()):
        entries.append(entry)
        check_count(str(folder), len(entries))
    return entries


def check_count(source: str, files: int) -> None:
    if files > MAX_FILES:
        raise InputError(f"{source}: more than the limit of {MAX_FILES:,} files")


def _walk(folder: str, parts: tuple[str, ...], above: frozenset[str]) -> Iterator[Entry]:
    real = os.path.realpath(folder)
    if real in above:  # A link back to a folder that is being read.
        return
    if len(parts) > MAX_DEPTH:
        raise InputError(f"{folder}: nested deeper than the limit of {MAX_DEPTH} folders")
    try:
        children = list(os.scandir(folder))
        folders = {child.name for child in children if child.is_dir()}
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error
    yield Entry((*parts, FOLDER), folder, lambda count=None: b"")
    for child in children:
        if child.name in folders:
            if not _LITTER.fullmatch(child.name):
                yield from _walk(child.path, (*parts, child.name), above | {real})
        elif child.is_file() or child.is_symlink():
            yield Entry(
                (*parts, child.name), child.path, partial(read_file, f"{real}/{child.name}")
            )


def is_litter(parts: Sequence[str]) -> bool:
    """Return whether a path is hidden, or of the kind that systems and authors leave in folders."""
    return any(map(_LITTER.fullmatch, parts))


def is_image(entry: Entry) -> bool:
    """Return whether a file is meant as an image. A broken one counts, so that it gets reported."""
    if is_litter(entry.parts):
        return False
    if has_image_suffix(entry.parts[-1]) or YALE_NAME.fullmatch(entry.stem):
        return True
    head = entry.read(SIGNATURE_BYTES)
    is_text = re.fullmatch(rb"[^\0-\x08\x0e-\x1f]+", head)
    return image_format(head) is not None or ("." not in entry.parts[-1] and not is_text)


def images_among(entries: Sequence[Entry]) -> Images:
    """Return the images, apart from those that bear hmmface's mark or that its results list."""
    listed: set[tuple[str, ...]] = set()
    for entry in entries:
        if entry.parts[-1] == DOCUMENT:
            names = listed_in(entry.read(None), "files", "folders")
            listed.update((*entry.parts[:-1], name) for name in names)
    images = Images([], [])
    for entry in filter(is_image, entries):
        is_own = entry.parts in listed or entry.parts[:-1] in listed or _bears_mark(entry)
        (images.own if is_own else images.others).append(entry)
    return images


def _bears_mark(entry: Entry) -> bool:
    if entry.parts[-1].lower().endswith((".png", ".jpg", ".jpeg", ".gif")):
        with suppress(InputError):  # It is reported when it is decoded.
            return is_marked(entry.read(MARK_BYTES))
    return False


def image_files(paths: str | Path | Iterable[str | Path]) -> list[str]:
    """Expand folders into the images in them.

    Parameters
    ----------
    paths : str, Path or iterable of these
        Files and folders.

    Returns
    -------
    list of str
        Each file as given, and each folder's images in natural order. Pictures that hmmface wrote
        are left out of a folder that has others.

    Examples
    --------
    >>> image_files(["anna.jpg", "bo.jpg"])
    ['anna.jpg', 'bo.jpg']
    """
    files = []
    for path in map(str, [paths] if isinstance(paths, str | Path) else paths):
        if not Path(path).is_dir():
            files.append(path)
            continue
        others, own = images_among(folder_entries(path))
        found = [entry.address for entry in others or filter(_bears_mark, own)]
        if not found:
            raise InputError(f"{path}: no images in this folder")
        files += sorted(found, key=natural_order)
    return files
