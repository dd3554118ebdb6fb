"""Whose image a file is, from its folder or its name."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.listing import Item, file_item
from hmmface_cli.io.folders import YALE_NAME, Entry

_YALE_B_NAME = re.compile(r"(yaleB\d+)_P\d\d(A[+-]\d{3}E[+-]\d\d)", re.IGNORECASE)
_YALE_B_SPARE = re.compile(r"yaleB\d+_P\d\d(_Ambient|.*\.bad)", re.IGNORECASE)
_YALE_FIRST = "subject01"
# anna_01, anna (2), anna2 and 07_03; but f001 and m-001 are more likely whole names.
_NUMBERED_NAME = re.compile(r"(\d|.{2,}?)(?:[ _.-]+\d+| ?\(\d+\)|(?<=[^\W\d_]{2})\d+)")
_ASK_FOR_PATTERN = (
    "Give each person a subfolder, or say where the person is in a name, as in "
    "--set 'dataset.pattern=^([^_]+)_'"
)


def unwrapped(entries: Sequence[Entry]) -> tuple[str | None, list[Entry]]:
    """The innermost folder that holds everything, and the entries as seen from there."""
    levels = zip(*{entry.parts[:-1] for entry in entries}, strict=False)
    shared = [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
    inner = [Entry(entry.parts[len(shared) :], entry.address, entry.read) for entry in entries]
    return shared[-1] if shared else None, inner


def labelled(
    entries: Sequence[Entry],
    pattern: str | None = None,
    *,
    wrapper: str | None = None,
    one_each: bool = False,
) -> list[Item]:
    """Label images by a pattern, by their folders, by Yale's names or by numbered names.

    Names that tell nobody apart (1, 2 or IMG_1, IMG_2) are a person each with `one_each`, and
    otherwise all belong to `wrapper`.
    """
    if pattern is not None:
        return [file_item(_matched(entry, re.compile(pattern)), entry) for entry in entries]
    loose = [entry for entry in entries if len(entry.parts) == 1]
    if 0 < len(loose) < len(entries):
        raise InputError(f"{loose[0].address}: this image is in no person's folder; move it")
    if yale := _yale(entries) or _yale_b(entries):
        return yale
    if not loose:
        return [file_item(entry.parts[0], entry) for entry in entries]
    people = _named_people(entries, one_each) or ([wrapper] * len(entries) if wrapper else None)
    if people is None:
        raise InputError(f"{entries[0].address}: whose image is this? {_ASK_FOR_PATTERN}")
    return list(map(file_item, people, entries))


def numbered_name(entry: Entry) -> str | None:
    """What comes before the number in a name such as anna_01."""
    match = _NUMBERED_NAME.fullmatch(entry.stem)
    return match[1] if match and not entry.stem.isdecimal() else None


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
    match = pattern.search(entry.parts[-1]) or pattern.search(entry.name)
    person = match and match[pattern.groupindex.get("person", 1)]
    if not person:
        raise InputError(f"{entry.address}: dataset.pattern finds no person in this name")
    return person


def _owner(entry: Entry, named: str) -> str:
    """A person's folder outranks the person in a file's name."""
    return entry.parts[0] if len(entry.parts) > 1 else named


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
        items.setdefault(key, file_item(_owner(entry, person), entry, condition))
    return list(items.values())


def _yale_b(entries: Sequence[Entry]) -> list[Item]:
    """yaleB01_P00A+000E+00 and the like: the light's azimuth and elevation."""
    items = []
    for entry in entries:
        if match := _YALE_B_NAME.fullmatch(entry.stem):
            items.append(file_item(_owner(entry, match[1]), entry, match[2].upper()))
        elif not _YALE_B_SPARE.fullmatch(entry.stem):
            return []
    return items
