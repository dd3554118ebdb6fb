"""From a name as somebody typed it to a person of a model."""

import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

from hmmface_cli.core.errors import InputError


def normal(person: str) -> str:
    """A name as databases hold it, however its accents were typed."""
    return unicodedata.normalize("NFC", str(person).strip())


def index_of(person: str, people: Sequence[str]) -> int:
    if person in people:
        return people.index(person)
    name, names = normal(person), list(map(normal, people))
    if name in names:
        return names.index(name)
    close = _but_for_case(name, people) or get_close_matches(name, people, n=3, cutoff=0.5)
    hint = f"did you mean {' or '.join(close)}?" if close else f"it has {people[0]}, …"
    raise InputError(f"the model has nobody named {person}; {hint}")


def name_to_enroll(person: str, people: Sequence[str]) -> str:
    """A known person's name as the model spells it, or else a new one."""
    name = normal(person)
    alike = {normal(own): own for own in _but_for_case(name, people)}
    if alike and name not in alike:
        raise InputError(
            f"{name} differs from the model's {min(alike)} only in letter case;"
            " spell it so, or choose another name"
        )
    return alike.get(name, name)


def _but_for_case(name: str, people: Sequence[str]) -> list[str]:
    return [own for own in people if normal(own).casefold() == name.casefold()]


def check_distinct(people: Sequence[str]) -> None:
    """Refuse two names that differ only in letter case, which are most likely one person."""
    spellings: dict[str, str] = {}
    for person in people:
        if (other := spellings.setdefault(normal(person).casefold(), person)) != person:
            raise InputError(
                f"{other} and {person} differ only in letter case; merge them, or rename one"
            )
