"""Images that have been found and labelled, but not yet read."""

import unicodedata
from collections.abc import Callable, Sequence, Set
from typing import Literal, NamedTuple, TypeAlias

from hmmface_cli.datasets.entries import Entry, natural_order
from hmmface_cli.io.images import Picture, decode_picture, without_image_suffix

Role: TypeAlias = Literal["background", "gallery", "probe"]

ROLE_WORDS: dict[str, Role] = {
    "background": "background",
    **dict.fromkeys(("train", "training", "gallery"), "gallery"),
    **dict.fromkeys(("test", "testing", "probe"), "probe"),
}
VALIDATION_WORDS = ("val", "valid", "validation", "dev")
_ROLE_ORDER = {None: 1, "probe": 2}
TEST_ROLES: tuple[Role, Role] = ("gallery", "probe")


class Item(NamedTuple):
    person: str
    name: str
    read: Callable[[bool], Picture]
    """Decode the image, in colour or not."""
    condition: str | None = None
    modality: int | None = None
    role: Role | None = None
    file: Entry | None = None


class Listing(NamedTuple):
    """A database before its images are read."""

    items: list[Item]
    skipped: Sequence[str] = ()
    """The files that were passed over."""
    modality_names: tuple[str, str] | None = None
    synthetic: bool = False

    @property
    def has_roles(self) -> bool:
        return any(item.role for item in self.items)


def roles_of(words: Set[str]) -> dict[str, Role | None] | None:
    """What some of the words for roles mean, if they make a split.

    Images for validation are the probes if there are no others, and else have no part in it.
    """
    tested = any(ROLE_WORDS.get(word) == "probe" for word in words)
    spare: Role | None = None if tested else "probe"
    roles = {word: spare if word in VALIDATION_WORDS else ROLE_WORDS[word] for word in words}
    return roles if set(TEST_ROLES) <= set(roles.values()) else None


def file_item(person: str, entry: Entry, condition: str | None = None) -> Item:
    def read(colour: bool) -> Picture:
        return decode_picture(entry.read(None), entry.address, colour=colour)

    # macOS stores accents apart from their letters, and keyboards do not.
    return Item(unicodedata.normalize("NFC", person), entry.name, read, condition, file=entry)


def in_order(items: Sequence[Item]) -> list[Item]:
    """By person and modality, probes last, then in natural order of conditions and names."""
    people = sorted({item.person for item in items}, key=natural_order)
    place = {person: index for index, person in enumerate(people)}

    def key(item: Item) -> tuple[object, ...]:
        condition = natural_order(item.condition or "")
        path = list(map(natural_order, without_image_suffix(item.name).split("/")))
        return (
            place[item.person],
            item.modality,
            _ROLE_ORDER.get(item.role, 0),
            condition,
            path,
            item.name,
        )

    return sorted(items, key=key)
