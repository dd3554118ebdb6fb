"""Whose image it is: from a file's folder or name, or from a label as it was stored or typed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.listing import Item, Listing, file_item, in_runs
from hmmface_cli.io.folders import YALE_NAME, Entry, natural_order

# What spreadsheets make of a missing value, and of a whole number.
_NO_LABEL = re.compile(r"^(NaN|#?N/A|n/a|#[A-Z/0]+[!?])$|[\0-\x1f]")
_WHOLE_NUMBER = re.compile(r"\d{1,15}[.,]0+|\d(\.\d+)?[Ee]\+0\d")
_YALE_OTHER = re.compile(r"(subject\d+)\.([\w.]+)", re.IGNORECASE)
_YALE_B_NAME = re.compile(r"(yaleB\d+)_P\d\d(A[+-]\d{3}E[+-]\d\d)", re.IGNORECASE)
_YALE_B_SPARE = re.compile(r"yaleB\d+_P\d\d(_Ambient|.*\.bad)", re.IGNORECASE)
_YALE_FIRST = "subject01"
# anna_01, anna (2), anna2 and 07_03; but f001 and m-001 are more likely whole names.
_NUMBERED_NAME = re.compile(r"(\d|.{2,}?)(?:[ _.-]+\d+| ?\(\d+\)|(?<=[^\W\d_]{2})\d+)")
_ASK_FOR_PATTERN = (
    "Give each person a subfolder, or say where the person is in a name, as in "
    "--set 'dataset.pattern=^([^_]+)_'"
)


def labelled(
    entries: Sequence[Entry],
    pattern: str | None = None,
    *,
    wrapper: str | None = None,
    one_each: bool = False,
    run: int | None = None,
) -> Listing:
    """Label images by a pattern, by their folders, by Yale's names or by numbered names.

    Names that tell nobody apart (1, 2 or IMG_1, IMG_2) are a person each with `one_each`.
    Otherwise they come `run` to a person, or else all belong to `wrapper`.
    """
    if pattern is not None:
        return Listing(
            [file_item(_matched(entry, re.compile(pattern)), entry) for entry in entries]
        )
    loose = [entry for entry in entries if len(entry.parts) == 1]
    if 0 < len(loose) < len(entries):
        raise InputError(f"{loose[0].address}: this image is in no person's folder; move it")
    if listing := _yale(entries) or _yale_b(entries):
        return listing
    if not loose:
        items = [file_item(entry.parts[0], entry) for entry in entries]
        nested = all(len(entry.parts) > 2 for entry in entries)
        guesses = ("labels from the outer folders, not those within them",) if nested else ()
        return Listing(items, labelled_by="folders", guesses=guesses)
    if people := _named_people(entries, one_each):
        items = list(map(file_item, people, entries))
        example = min(items, key=lambda item: item.name)
        guess = f"labels from file names, {example.name} as {example.person}"
        return Listing(items, labelled_by="names", guesses=(guess,))
    if run and not (wrapper and (len(entries) % run or len(entries) == run)):
        return _runs(entries, run)
    if wrapper is None:
        raise InputError(
            f"{entries[0].address}: whose image is this? {_ASK_FOR_PATTERN}. If each person's "
            "images come together, give their number, as in --set dataset.images=10"
        )
    guess = f"all labelled {wrapper}, after their folder"
    return Listing([file_item(wrapper, entry) for entry in entries], guesses=(guess,))


def numbered_name(stem: str) -> str:
    """Return what comes before the number in a name such as anna_01, or else the whole name."""
    match = _NUMBERED_NAME.fullmatch(stem)
    return match[1] if match else stem


def person_in(path: str, pattern: re.Pattern[str]) -> str | None:
    """Return what a pattern captures in a file's name, or else in its path."""
    match = pattern.search(path.rpartition("/")[2]) or pattern.search(path)
    return match[pattern.groupindex.get("person", 1)] if match else None


def person_name(label: Any) -> str:
    """Return a label as text. MATLAB and pandas store whole numbers as 7.0."""
    if isinstance(label, float | np.floating):
        if not np.isfinite(label):
            raise InputError(f"a label is {label}")
        label = int(label) if label.is_integer() else label
    if isinstance(label, bytes):
        label = label.decode(errors="backslashreplace")
    if label is None or not str(label).strip():
        raise InputError("a label is empty")
    return str(label).strip()


def typed_label(cell: str) -> str:
    """Return the person in a cell of a spreadsheet."""
    if _NO_LABEL.search(cell):
        raise InputError(f"{cell} is not a person's name or number")
    is_whole = _WHOLE_NUMBER.fullmatch(cell)
    return person_name(
        float(cell.replace(",", ".")) if is_whole else unicodedata.normalize("NFC", cell)
    )


def check_spellings(labels: Iterable[tuple[str, str]]) -> None:
    """Refuse Anna beside anna, or 7 beside 007. Each label comes after the place that has it."""
    first: dict[str, str] = {}
    for place, person in labels:
        key = " ".join(unicodedata.normalize("NFKC", person).casefold().split()).lstrip("0")
        if first.setdefault(key, person) != person:
            raise InputError(
                f"{place}: is {person} the same person as {first[key]}? "
                "Spell them alike, or more differently"
            )


def _runs(entries: Sequence[Entry], run: int) -> Listing:
    entries = sorted(entries, key=lambda entry: natural_order(entry.stem))
    numbers = [int(re.findall(r"\d{1,100}", f"0 {entry.stem}")[-1]) for entry in entries]
    for index in range(1, len(entries)):
        if index % run and numbers[index] != numbers[index - 1] + 1:
            raise InputError(
                f"{entries[index].address}: its number does not follow that of "
                f"{entries[index - 1].name}, so runs of dataset.images could mix people"
            )
    items = list(map(file_item, in_runs(len(entries), run), entries))
    return Listing(items, guesses=(f"each {run} files in turn taken as one person",))


def _named_people(entries: Sequence[Entry], one_each: bool) -> list[str] | None:
    stems = [entry.stem for entry in entries]
    matches = list(map(_NUMBERED_NAME.fullmatch, stems))
    people = [match[1] if match else stem for match, stem in zip(matches, stems, strict=True)]
    if len(set(people)) == 1 or all(map(str.isdecimal, stems)):
        return stems if one_each else None
    if one_each and not all(matches):
        return people
    # anna_smiling and anna_sad may be one person, or two like anna_li and anna_wu.
    first_words = Counter(map(_first_word, set(people)))
    for entry, match in zip(entries, matches, strict=True):
        if match is None and first_words[_first_word(entry.stem)] > 1:
            raise InputError(f"{entry.address}: whose image is this? {_ASK_FOR_PATTERN}")
    return people


def _first_word(name: str) -> str:
    return re.split(r"[ _.-]", name)[0]


def _matched(entry: Entry, pattern: re.Pattern[str]) -> str:
    person = person_in(entry.name, pattern)
    if not person:
        raise InputError(f"{entry.address}: dataset.pattern finds no person in this name")
    return person


def _owner(entry: Entry, named: str) -> str:
    """A person's folder outranks the person in a file's name."""
    return entry.parts[0] if len(entry.parts) > 1 else named


def _yale(entries: Sequence[Entry]) -> Listing | None:
    """Read subject01.happy and the like. The first release misnames one image and repeats one."""
    if 2 * sum(bool(YALE_NAME.fullmatch(entry.stem)) for entry in entries) < len(entries):
        return None
    items: dict[tuple[str, ...], Item] = {}
    others = []
    for entry in sorted(entries, key=lambda entry: (len(entry.parts[-1]), entry.parts)):
        stem = f"{entry.stem}.centerlight" if entry.stem.lower() == _YALE_FIRST else entry.stem
        match = _YALE_OTHER.fullmatch(stem)
        if match is None and len(entry.parts) > 1:
            return None
        if match is None:
            raise InputError(
                f"{entry.address}: whose image is this? Move it, or name it like the rest"
            )
        person, condition = match[1].lower(), match[2].lower()
        is_repeated = (person, condition) == (_YALE_FIRST, "glasses")
        key = (*entry.parts[:-1], person, condition) if is_repeated else entry.parts
        items.setdefault(key, file_item(_owner(entry, person), entry, condition))
        others += [] if YALE_NAME.fullmatch(stem) else [entry.name]
    taken = f", also taking {len(others)} that Yale lacks, such as {others[0]}" if others else ""
    return Listing(list(items.values()), guesses=(f"labels from Yale's file names{taken}",))


def _yale_b(entries: Sequence[Entry]) -> Listing | None:
    """Read yaleB01_P00A+000E+00 and the like: the light's azimuth and elevation."""
    items = []
    for entry in entries:
        if match := _YALE_B_NAME.fullmatch(entry.stem):
            items.append(file_item(_owner(entry, match[1]), entry, match[2].upper()))
        elif not _YALE_B_SPARE.fullmatch(entry.stem):
            return None
    return Listing(items, guesses=("labels from Yale B's file names",)) if items else None
