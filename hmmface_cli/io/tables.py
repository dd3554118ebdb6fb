"""CSV files as editors and spreadsheets save them."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.files import read_file
from hmmface_cli.io.images import has_image_suffix

MAX_BYTES = 64 << 20
MAX_ROWS = 1_000_000
SEPARATORS = "\t;,|"
SAMPLE_ROWS = 200

FILE_HEADINGS = (
    "file",
    "path",
    "image",
    "filename",
    "filepath",
    "imagepath",
    "imagefile",
    "photo",
    "img",
    "imgpath",
    "imagename",
)
ROLE_HEADINGS = ("role", "set", "subset", "split")
PERSON_HEADINGS = (
    "person",
    "label",
    "subject",
    "identity",
    "class",
    "personid",
    "target",
    "name",
    "id",
)


class Row(NamedTuple):
    line: int
    cells: Sequence[str]


def read_columns(
    path: Path, *required: Sequence[str], optional: Sequence[Sequence[str]] = ()
) -> list[Row]:
    """Return the cells of some columns, each given by its possible headings, the best first.

    A heading is matched by its letters and digits, in lower case. What stands above the header is
    passed over. Without a header, the required columns come first, in order. An optional column
    that is absent gives empty cells; an empty cell in a required one is an error.
    """
    return pick_columns(path, read_rows(path), *required, optional=optional)


def pick_columns(
    path: Path,
    rows: Sequence[Row],
    *required: Sequence[str],
    optional: Sequence[Sequence[str]] = (),
) -> list[Row]:
    """As `read_columns`, for rows that have been read."""
    places: list[int | None] = [*range(len(required)), *[None] * len(optional)]
    start = len(list(takewhile(lambda row: _is_title(row, len(required)), rows[:-1])))
    header = None
    for index, row in enumerate(rows[:SAMPLE_ROWS]):
        found = _places(row, [*required, *optional], path)
        if None not in found[: len(required)]:
            places, start, header = found, index + 1, row.cells
            break
    _check_widths(path, rows[start:], header, required)
    picked = [_pick(row, places) for row in rows[start:] if row.cells != header]
    for row in picked:
        for headings, cell in zip(required, row.cells, strict=False):
            if not cell:
                raise InputError(f"{path}, line {row.line}: no {headings[0]} is given")
            if "\n" in cell or "\r" in cell:
                raise InputError(f"{path}, line {row.line}: a quotation mark is not closed")
    if not picked:
        raise InputError(f"{path}: the file lists nothing")
    return picked


def has_headings(row: Row, *columns: Sequence[str]) -> bool:
    """Return whether a row has one of the headings of each column."""
    return all(set(headings) & set(_words(row)) for headings in columns)


def read_rows(path: Path) -> list[Row]:
    """Return every row that holds anything but a comment, without spaces or empty margins."""
    rows = list(islice(iterate_rows(path), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise InputError(f"{path}: more than the limit of {MAX_ROWS:,} rows")
    margin = min((row.cells.index(next(filter(None, row.cells))) for row in rows[1:]), default=0)
    return [Row(row.line, row.cells[margin:]) for row in rows] if margin else rows


def iterate_rows(path: Path) -> Iterator[Row]:
    """Yield the rows of `read_rows`, with their left margin."""
    text = _text(path)
    try:
        yield from _rows(text, _separator(text))
    except csv.Error as error:
        raise InputError(f"{path}: not a readable CSV file: {error}") from error


def _text(path: Path) -> str:
    content = read_file(path, MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeError as error:
        raise InputError(f"{path}: not UTF-8 or UTF-16 text; save it as CSV UTF-8") from error


def _separator(text: str) -> str:
    """Return the separator that parts the most rows, or else a space."""

    def parted(separator: str) -> int:
        count = 0
        with suppress(csv.Error):
            for row in islice(_rows(text[: 1 << 16], separator), SAMPLE_ROWS):
                count += len(row.cells) > 1
        return count

    best = max(SEPARATORS, key=parted)
    return best if parted(best) else " "


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    ended = 0
    for cells in reader:
        line, ended = ended + 1, reader.line_num
        cells = [cell.strip(" \t\r\n\xa0\ufeff\u200b\x1a") for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not re.match(r"# |#$|sep=.?$", cells[0]):
            yield Row(line, cells)


def _check_widths(
    path: Path, rows: Sequence[Row], header: Sequence[str] | None, required: Sequence[Sequence[str]]
) -> None:
    """Refuse a cell under no heading: it may be half of a name, or the column that is wanted."""
    for row in rows:
        if header is None and len(row.cells) > len(required):
            wanted = " and ".join(f"`{headings[0]}`" for headings in required)
            raise InputError(
                f"{path}, line {row.line}: with {len(row.cells)} columns, the file needs a header "
                f"that has the words {wanted}"
            )
        if header is not None and len(row.cells) > len(header):
            raise InputError(
                f"{path}, line {row.line}: more cells than headings; put quotation marks round a "
                "cell that holds the separator"
            )


def _is_title(row: Row, width: int) -> bool:
    return len(row.cells) < width and not any(map(has_image_suffix, row.cells))


def _places(row: Row, columns: Sequence[Sequence[str]], path: Path) -> list[int | None]:
    """Return where each column stands, if this row is the header."""
    words = _words(row)
    places: list[int | None] = []
    for headings in columns:
        heading = next((heading for heading in headings if heading in words), None)
        if heading and words.count(heading) > 1:
            raise InputError(f"{path}, line {row.line}: two columns are headed {heading}")
        places.append(words.index(heading) if heading else None)
    return places


def _words(row: Row) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()) for cell in row.cells]


def _pick(row: Row, places: Sequence[int | None]) -> Row:
    cells = dict[int | None, str](enumerate(row.cells))
    return Row(row.line, [cells.get(place, "") for place in places])
