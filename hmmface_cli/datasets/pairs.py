"""Lists of pairs of images, each of one person or of two: LFW's format, or a CSV file."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Booleans, Integers
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.datasets.catalogue import DATABASES
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.fetching import fetch_list
from hmmface_cli.datasets.names import ImageNames
from hmmface_cli.io.folders import natural_order
from hmmface_cli.io.tables import (
    FILE_HEADINGS,
    SAMPLE_ROWS,
    Row,
    has_headings,
    pick_columns,
    read_rows,
)

_FIRST = ("first", "left", *(word + end for word in FILE_HEADINGS for end in "1ax"))
_SECOND = ("second", "right", *(word + end for word in FILE_HEADINGS for end in "2by"))
_SAME = ("same", "issame", "match", "ismatch", "genuine", "decision", "label", "target")
_FOLD = ("fold", "split", "set")
_ANSWERS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "same", "match", "genuine"), True),
    **dict.fromkeys(
        ("0", "-1", "false", "f", "no", "n", "different", "mismatch", "impostor"), False
    ),
}


class Pairs(NamedTuple):
    """Pairs of images, in the order of their file."""

    first: Integers
    second: Integers
    """Indices into a dataset."""
    same: Booleans
    """Whether both show one person."""
    folds: Integers
    """Each pair's fold, counted from 0. All are 0 if the file has no folds."""


def own_pairs(dataset: Dataset) -> Path | None:
    """Return the list of pairs on which a named database is tested, if it has one."""
    return next((fetch_list(dataset.name, file) for file in _lists(dataset)), None)


def read_pairs(file: str | Path, dataset: Dataset) -> Pairs:
    """Read a list of pairs of a dataset's images.

    `file` is a path, or the name of a named database's own list, such as pairsDevTest.txt.
    """
    path = Path(file)
    if str(file) in _lists(dataset) and not path.exists():
        path = fetch_list(dataset.name, str(file))
    rows = read_rows(path)
    starts = (index for index, row in enumerate(rows[:SAMPLE_ROWS]) if _is_lfw(row.cells))
    start = next(starts, None)
    if start is not None and not any(has_headings(row, _FIRST, _SECOND) for row in rows[:start]):
        rows = _from_lfw(path, rows[:start], rows[start:])
    else:
        rows = pick_columns(path, rows, _FIRST, _SECOND, _SAME, optional=[_FOLD])
    names, pairs = ImageNames(dataset), []
    for line, (first, second, same, fold) in rows:
        with naming(f"{path}, line {line}"):
            if bool(fold) != bool(rows[0].cells[3]):
                raise InputError("some rows name a fold and some do not")
            pairs.append((names.find(first), names.find(second), _answer(same), _plain(fold)))
    firsts, seconds, answers, folds = zip(*pairs, strict=True)
    numbers = {fold: number for number, fold in enumerate(sorted(set(folds), key=natural_order))}
    return Pairs(*map(np.array, (firsts, seconds, answers, [numbers[fold] for fold in folds])))


def _lists(dataset: Dataset) -> list[str]:
    return list(DATABASES[dataset.name].lists) if dataset.named else []


def _is_lfw(cells: Sequence[str]) -> bool:
    """Return whether a row is a name and two numbers, or two names with a number each."""
    numbers = [_plain(cell).isdecimal() for cell in cells]
    if len(cells) == 3:
        return numbers[1] and numbers[2]
    return len(cells) == 4 and numbers[1] and numbers[3] and numbers[0] == numbers[2]


def _from_lfw(path: Path, above: Sequence[Row], rows: Sequence[Row]) -> list[Row]:
    """Return the rows as first, second, same and fold.

    The line above them gives the folds, and how many matched and mismatched pairs each has.
    """
    counts = above[-1].cells if above else ()
    size = 2 * int(counts[-1]) if len(counts) in (1, 2) and all(map(str.isdecimal, counts)) else 0
    promised = size * (int(counts[0]) if size and len(counts) == 2 else 1)
    if size and promised != len(rows):
        raise InputError(
            f"{path}, line {above[-1].line}: promises {promised:,} pairs, but {len(rows):,} follow"
        )
    size = size or _fold_size([len(row.cells) for row in rows])
    pairs = []
    for index, (line, cells) in enumerate(rows):
        if not _is_lfw(cells):
            raise InputError(
                f"{path}, line {line}: expected a name and two numbers, or two names with a "
                "number each"
            )
        images = (cells[0], cells[1]), (cells[0] if len(cells) == 3 else cells[2], cells[-1])
        files = [f"{person}/{person}_{int(_plain(number)):04}" for person, number in images]
        pairs.append(Row(line, [*files, str(len(cells) == 3), str(index // size)]))
    return pairs


def _fold_size(widths: list[int]) -> int:
    """Return the size of the folds, if matched and mismatched pairs come in equal long runs."""
    half = widths.index(4) if 4 in widths else 0
    repeats = half > 1 and widths == ([3] * half + [4] * half) * (len(widths) // (2 * half))
    return 2 * half if repeats else len(widths)


def _answer(cell: str) -> bool:
    if _plain(cell) not in _ANSWERS:
        raise InputError(f"same is 1 or 0, yes or no, or true or false, not {cell!r:.60}")
    return _ANSWERS[_plain(cell)]


def _plain(cell: str) -> str:
    """Return a word or a whole number in one spelling."""
    text = unicodedata.normalize("NFKC", cell).casefold()
    with suppress(ValueError):
        return f"{float(text.replace(',', '.')):.15g}"
    return text
