"""A CSV list of images and their people."""

import os
import re
import unicodedata
from functools import partial
from pathlib import Path

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.files import read_file
from hmmface_cli.datasets.arrays import person_name
from hmmface_cli.datasets.listing import (
    ROLE_WORDS,
    TEST_ROLES,
    VALIDATION_WORDS,
    Item,
    Listing,
    Role,
    file_item,
    roles_of,
)
from hmmface_cli.io.folders import Entry
from hmmface_cli.io.tables import (
    FILE_HEADINGS,
    PERSON_HEADINGS,
    ROLE_HEADINGS,
    Row,
    read_columns,
)

# What spreadsheets make of a missing value, and of a whole number.
_NO_LABEL = re.compile(r"^(NaN|#?N/A|n/a|#[A-Z/0]+[!?])$|[\0-\x1f]")
_WHOLE_NUMBER = re.compile(r"\d{1,15}[.,]0{1,2}|\d(\.\d+)?[Ee]\+0\d")


def csv_listing(path: Path) -> Listing:
    """Paths are taken from the list's own folder, or else from the current one."""
    rows = read_columns(path, FILE_HEADINGS, PERSON_HEADINGS, optional=[ROLE_HEADINGS])
    roles, rows = _roles(path, rows), [Row(row.line, row.cells[:2]) for row in rows]
    if not _is_path(path, rows[-1].cells[0]) and _is_path(path, rows[-1].cells[1]):
        rows = [Row(row.line, row.cells[::-1]) for row in rows]
    if len(rows) > 1 and not _is_path(path, rows[0].cells[0]):
        rows = rows[1:]  # A header in words that we do not know.
    rows = [Row(line, (file, _person(path, line, label))) for line, (file, label) in rows]
    _check_spellings(path, rows)
    items: dict[tuple[str, str], Item] = {}
    for line, (file, person) in rows:
        address = _find(path, file)
        if address is None:
            raise InputError(f"{path}, line {line}: no such image: {file}")
        parts = tuple(part for part in re.split(r"[/\\]", file) if part != ".")
        entry = Entry(parts, address, partial(read_file, Path(address).absolute()))
        if (entry.name, person) in items:
            raise InputError(f"{path}, line {line}: {file} is listed twice")
        items[entry.name, person] = file_item(person, entry)._replace(role=roles.get(line))
    return Listing(list(items.values()))


def _roles(path: Path, rows: list[Row]) -> dict[int, Role | None]:
    """Each line's role, if a column says which of a person's images train and which are tested."""
    words = {row.line: row.cells[2].lower() for row in rows}
    if not ROLE_WORDS.keys() & words.values():
        return {}
    for line, word in words.items():
        if word not in ROLE_WORDS and word not in VALIDATION_WORDS:
            raise InputError(
                f"{path}, line {line}: the role is train, val or test, not {word!r:.60}; "
                "to have that column passed over, give it another heading"
            )
    meanings = roles_of(set(words.values())) or {}
    roles = {line: meanings.get(word) for line, word in words.items()}
    enrolled, tested = ({row.cells[1] for row in rows if roles[row.line] == r} for r in TEST_ROLES)
    return roles if enrolled & tested else {}  # Else the column shares out people, not images.


def _is_path(path: Path, cell: str) -> bool:
    return bool(re.search(r"[/\\]|\w\.[A-Za-z]+$", cell) or _find(path, cell))


def _find(path: Path, file: str) -> str | None:
    for spelling in (file, file.replace("\\", "/")):
        for candidate in (path.parent / spelling, Path(spelling)):
            if os.path.isfile(candidate):  # noqa: PTH113 (Path.is_file raises on too long a name)
                return str(candidate)
    return None


def _person(path: Path, line: int, label: str) -> str:
    if _NO_LABEL.search(label):
        raise InputError(f"{path}, line {line}: {label} is not a person's name or number")
    if _WHOLE_NUMBER.fullmatch(label):
        return person_name(float(label.replace(",", ".")))
    return unicodedata.normalize("NFC", label)


def _check_spellings(path: Path, rows: list[Row]) -> None:
    """Anna and anna, or 7 and 007, may be one person or two."""
    first: dict[str, str] = {}
    for line, (_, person) in rows:
        key = " ".join(unicodedata.normalize("NFKC", person).casefold().split()).lstrip("0")
        if first.setdefault(key, person) != person:
            raise InputError(
                f"{path}, line {line}: is {person} the same person as {first[key]}? "
                "Spell them alike, or more differently"
            )
