"""Images that have been found and labelled, but not yet read."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from hmmface_cli.datasets.entries import Entry, natural_order
from hmmface_cli.imaging.formats import without_image_suffix
from hmmface_cli.imaging.reading import Picture, decode_picture

Role: TypeAlias = Literal["background", "gallery", "probe"]

ROLE_WORDS: dict[str, Role] = {
    "background": "background",
    **dict.fromkeys(("train", "training", "gallery"), "gallery"),
    **dict.fromkeys(("test", "testing", "probe"), "probe"),
}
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
        return place[item.person], item.modality, item.role == "probe", condition, path, item.name

    return sorted(items, key=key)
