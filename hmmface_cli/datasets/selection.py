"""Keep some people, and some of their images."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.items import Item

_POSITIONS = re.compile(r"(\d{1,12})(?:\s*(?:-|–|\.\.)\s*(\d{1,12}))?")


def selected(items: Sequence[Item], config: DatasetConfig) -> list[Item]:
    """What `dataset.people` and `dataset.images` keep of some items, which are in order."""
    people = chosen_people(list(dict.fromkeys(item.person for item in items)), config.people)
    seen: Counter[object] = Counter()
    kept = []
    for item in items:
        group = item.person, item.modality, item.role
        seen[group] += 1
        if item.person in people and seen[group] <= (config.images or len(items)):
            kept.append(item)
    return kept


def chosen_people(people: Sequence[str], choices: Sequence[str]) -> set[str]:
    """A lone number counts the first people. In a list, a name comes before a position."""
    known = set(people)
    chosen: set[str] = set()
    for choice in choices:
        name = unicodedata.normalize("NFC", choice)
        if name in known and not _is_count(choices):
            chosen.add(name)
        elif span := _POSITIONS.fullmatch(choice):
            first, last = 1 if _is_count(choices) else int(span[1]), int(span[2] or span[1])
            if not 1 <= first <= last <= len(people):
                raise InputError(f"dataset.people: {choice} is not within 1-{len(people)}")
            chosen.update(people[first - 1 : last])
        else:
            close = get_close_matches(name, people, n=1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise InputError(f"dataset.people: nobody is called {choice}{hint}")
    return chosen or known


def last_position(choices: Sequence[str]) -> int | None:
    """The furthest position that some choices ask for."""
    spans = filter(None, map(_POSITIONS.fullmatch, choices))
    return max((int(span[2] or span[1]) for span in spans), default=None)


def _is_count(choices: Sequence[str]) -> bool:
    return len(choices) == 1 and choices[0].isdecimal() and choices[0][0] != "0"
