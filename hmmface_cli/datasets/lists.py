"""A CSV list of images and their people."""

import os
import re
from functools import partial
from pathlib import Path
from unicodedata import normalize

from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.core.files import read_file
from hmmface_cli.datasets.labels import check_spellings, typed_label
from hmmface_cli.datasets.listing import (
    ROLE_WORDS,
    VALIDATION_WORDS,
    Item,
    Listing,
    file_item,
    with_own_split,
)
from hmmface_cli.io.folders import Entry
from hmmface_cli.io.tables import (
    FILE_HEADINGS,
    PERSON_HEADINGS,
    ROLE_HEADINGS,
    Row,
    read_columns,
)


def csv_listing(path: Path) -> Listing:
    """Read a list. Paths start from its own folder, or else from the current one."""
    rows = read_columns(path, FILE_HEADINGS, PERSON_HEADINGS, optional=[ROLE_HEADINGS])
    words, rows = _role_words(path, rows), [Row(row.line, row.cells[:2]) for row in rows]
    if not _is_path(path, rows[-1].cells[0]) and _is_path(path, rows[-1].cells[1]):
        rows = [Row(row.line, row.cells[::-1]) for row in rows]
    if len(rows) > 1 and not _is_path(path, rows[0].cells[0]):
        rows = rows[1:]  # A header in words that we do not know.
    for index, (line, (file, label)) in enumerate(rows):
        with naming(f"{path}, line {line}"):
            rows[index] = Row(line, (file, typed_label(label)))
    check_spellings((f"{path}, line {line}", person) for line, (_, person) in rows)
    items: dict[tuple[str, str], Item] = {}
    for line, (file, person) in rows:
        address = _find(path, file)
        if address is None:
            raise InputError(f"{path}, line {line}: no such image: {file}")
        parts = tuple(part for part in re.split(r"[/\\]", file) if part != ".")
        entry = Entry(parts, address, partial(read_file, Path(address).absolute()))
        if (entry.name, person) in items:
            raise InputError(f"{path}, line {line}: {file} is listed twice")
        items[entry.name, person] = file_item(person, entry)
    listed = list(items.values())
    return Listing(with_own_split(listed, [words[row.line] for row in rows]) if words else listed)


def _role_words(path: Path, rows: list[Row]) -> dict[int, str]:
    """Return each line's word for its role, if a column holds such words."""
    words = {row.line: row.cells[2].lower() for row in rows}
    if not ROLE_WORDS.keys() & words.values():
        return {}
    for line, word in words.items():
        if word not in ROLE_WORDS and word not in VALIDATION_WORDS:
            raise InputError(
                f"{path}, line {line}: the role is train, val or test, not {word!r:.60}; "
                "to have that column passed over, give it another heading"
            )
    return words


def _is_path(path: Path, cell: str) -> bool:
    return bool(re.search(r"[/\\]|\w\.[A-Za-z]+$", cell) or _find(path, cell))


def _find(path: Path, file: str) -> str | None:
    slashed = file.replace("\\", "/")
    for spelling in (file, slashed, normalize("NFC", slashed), normalize("NFD", slashed)):
        for candidate in (path.parent / spelling, Path(spelling)):
            if os.path.isfile(candidate):  # noqa: PTH113 (Path.is_file raises on too long a name)
                return str(candidate)
    return None
