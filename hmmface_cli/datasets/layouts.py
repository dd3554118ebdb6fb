"""Whose image a file is, from its folder or its name."""

import re
from collections.abc import Sequence

from hmmface_cli.datasets.entries import YALE_NAME, Entry
from hmmface_cli.datasets.items import Item, file_item
from hmmface_cli.errors import InputError

_YALE_B_NAME = re.compile(r"(yaleB\d+)_P\d\d(A[+-]\d{3}E[+-]\d\d)", re.IGNORECASE)
_YALE_B_SPARE = re.compile(r"yaleB\d+_P\d\d(_Ambient|.*\.bad)", re.IGNORECASE)
_YALE_FIRST = "subject01"
_NUMBERED_NAME = re.compile(r"(.+?)(?:[ _.-]+\d+| ?\(\d+\))")

PATTERN_EXAMPLE = "--set 'dataset.pattern=^([^_]+)_'"


def unwrapped(entries: Sequence[Entry]) -> list[Entry]:
    """Without the folders that hold everything."""
    first, depth = entries[0].parts, 0
    while all(
        len(each.parts) > depth + 1 and each.parts[depth] == first[depth] for each in entries
    ):
        depth += 1
    return [Entry(entry.parts[depth:], entry.address, entry.read) for entry in entries]


def labelled(
    entries: Sequence[Entry], pattern: str | None = None, *, one_each: bool = False
) -> list[Item]:
    """Label images by a pattern, by Yale's names, by their folders or by numbered names.

    With `one_each`, names that would all be one person's (id_1, id_2) are a person each.
    """
    if pattern is not None:
        return [file_item(_matched(entry, re.compile(pattern)), entry) for entry in entries]
    if yale := _yale(entries) or _yale_b(entries):
        return yale
    loose = [entry for entry in entries if len(entry.parts) == 1]
    if not loose:
        return [file_item(entry.parts[0], entry) for entry in entries]
    if len(loose) < len(entries):
        raise InputError(f"{loose[0].address}: this image is in no person's folder; move it")
    if one_each and len(set(map(numbered_person, entries))) == 1:
        return [file_item(entry.stem, entry) for entry in entries]
    return [file_item(numbered_person(entry), entry) for entry in entries]


def numbered_person(entry: Entry) -> str:
    """`anna` for anna_01.jpg, anna (2).jpg or anna.jpg."""
    match = _NUMBERED_NAME.fullmatch(entry.stem)
    return match[1] if match else entry.stem


def _matched(entry: Entry, pattern: re.Pattern[str]) -> str:
    match = pattern.search(entry.parts[-1]) or pattern.search(entry.name)
    person = match and match[pattern.groupindex.get("person", 1)]
    if not person:
        raise InputError(f"{entry.address}: dataset.pattern finds no person in this name")
    return person


def _yale(entries: Sequence[Entry]) -> list[Item]:
    """subject01.happy and the like. The first release misnames one image and repeats another."""
    items: dict[tuple[str, ...], Item] = {}
    for entry in sorted(entries, key=lambda entry: len(entry.parts[-1])):
        misnamed = entry.stem.lower() == _YALE_FIRST
        match = YALE_NAME.fullmatch(f"{entry.stem}.centerlight" if misnamed else entry.stem)
        if match is None:
            return []
        person, condition = match[1].lower(), match[2].lower()
        is_repeated = (person, condition) == (_YALE_FIRST, "glasses")
        key = (*entry.parts[:-1], person, condition) if is_repeated else entry.parts
        items.setdefault(key, file_item(person, entry, condition))
    return list(items.values())


def _yale_b(entries: Sequence[Entry]) -> list[Item]:
    """yaleB01_P00A+000E+00 and the like: the light's azimuth and elevation."""
    items = []
    for entry in entries:
        if match := _YALE_B_NAME.fullmatch(entry.stem):
            items.append(file_item(match[1], entry, match[2].upper()))
        elif not _YALE_B_SPARE.fullmatch(entry.stem):
            return []
    return items
