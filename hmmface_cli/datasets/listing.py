"""Images that have been found and labelled, but not yet read."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.arrays import Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress
from hmmface_cli.core.indices import evenly_spaced
from hmmface_cli.datasets.dataset import PROBE, Dataset, Split
from hmmface_cli.io.folders import Entry, natural_order
from hmmface_cli.io.images import LazyImages, Source, without_image_suffix

MEMORY_BUDGET = 128 << 20
"""Bytes of pixels that a dataset holds. A larger one reads its images whenever it is asked."""

Role: TypeAlias = Literal["background", "gallery", "probe"]

ROLE_WORDS: dict[str, Role] = {
    "background": "background",
    **dict.fromkeys(("train", "training", "gallery"), "gallery"),
    **dict.fromkeys(("test", "testing", "probe"), "probe"),
}
VALIDATION_WORDS = ("val", "valid", "validation", "dev")
_POSITIONS = re.compile(r"(\d{1,12})(?:\s*(?:-|–|\.\.)\s*(\d{1,12}))?")
_ROLE_NAME = re.compile(
    r"\b(?:(?P<train>\w*train(?:ing)?|[xy]?trn?|gallery|enroll?(?:ment|ed)?|reference)"
    r"|(?P<val>[xy]?val(?:id(?:ation)?)?|dev)"
    r"|(?P<test>\w*test(?:ing)?|[xy]?(?:tst|te|tt)|eval(?:uation)?|probe|query|queries))"
    r"(?:[xy]|data(?:base|set)?|db|set|image|img|face|photo|pic|label)?s?\b"
)
_ROLE_ORDER = {None: 1, "probe": 2}
TEST_ROLES: tuple[Role, Role] = ("gallery", "probe")


class Item(NamedTuple):
    person: str
    name: str
    source: Source
    condition: str | None = None
    modality: int | None = None
    role: Role | None = None


class Listing(NamedTuple):
    """A database before its images are read."""

    items: list[Item]
    skipped: Sequence[str] = ()
    """The files that were passed over."""
    modality_names: tuple[str, str] | None = None
    synthetic: bool = False
    named: bool = False
    labelled_by: Literal["names", "folders"] | None = None
    """What the people were inferred from, unless they were given."""
    guesses: tuple[str, ...] = ()
    """How it was read, where that could have been otherwise."""
    empty: Sequence[str] = ()
    """The folders beside people's that hold no image."""
    gallery_condition: str | None = None
    faces_only: bool = False
    """These two are as in `Dataset`."""

    @property
    def has_roles(self) -> bool:
        return any(item.role for item in self.items)


def role_word(name: str) -> str | None:
    """Return "train", "val" or "test" for a name such as TrainDatabase, X_tst or gallery."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    found = {match.lastgroup for match in _ROLE_NAME.finditer(words)}
    return found.pop() if len(found) == 1 else None


def with_own_split(items: Sequence[Item], words: Sequence[str]) -> list[Item]:
    """Give items the roles that a word for each names, if those divide some person's images.

    Images for validation are the probes if there are no others, and else have no part in it.
    """
    tested = any(ROLE_WORDS.get(word) == "probe" for word in set(words))
    roles = [ROLE_WORDS.get(word, None if tested else "probe") for word in words]
    cast = [item._replace(role=role) for item, role in zip(items, roles, strict=True)]
    enrolled, probed = ({item.person for item in cast if item.role == role} for role in TEST_ROLES)
    return cast if enrolled & probed else list(items)


def in_runs(count: int, each: int) -> list[str]:
    """Return the people of `count` images that come `each` to a person."""
    if count % each:
        raise InputError(f"dataset.images: {each} does not divide {count} images")
    return [str(index // each + 1) for index in range(count)]


def some(names: Sequence[str]) -> str:
    """Return the first few names, for a message."""
    return ", ".join(names[:6]) + (" and more" if len(names) > 6 else "")


def file_item(person: str, entry: Entry, condition: str | None = None) -> Item:
    # macOS stores accents apart from their letters, and keyboards do not.
    person = unicodedata.normalize("NFC", person)
    return Item(person, entry.name, Source(entry.address, entry.read), condition)


def in_order(items: Sequence[Item]) -> list[Item]:
    """Sort by person and modality, probes last, then by condition and name."""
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


def selected(items: Sequence[Item], config: DatasetConfig) -> list[Item]:
    """Return what `dataset.people` and `dataset.images` keep of some items, which are in order."""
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
    """Return the people chosen. A lone number is a count; in a list, names outrank positions."""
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
    """Return the furthest position that some choices ask for."""
    spans = filter(None, map(_POSITIONS.fullmatch, choices))
    return max((int(span[2] or span[1]) for span in spans), default=None)


def _is_count(choices: Sequence[str]) -> bool:
    return len(choices) == 1 and choices[0].isdecimal() and choices[0][0] != "0"


def with_roles(listing: Listing, config: DatasetConfig) -> Listing:
    """Check that every image has its match, and divide the people of a paired database."""
    for item, problem in unmatched(listing):
        raise InputError(f"{item.name}: {problem}")
    if listing.modality_names is None:
        if config.background:
            raise InputError("dataset.background: this database has only one modality")
        return listing
    background = _background(listing.items, config.background)

    def role(item: Item) -> Role | None:
        if item.person in background:
            return "background"
        is_tested = item.modality == PROBE or listing.gallery_condition in (None, item.condition)
        return TEST_ROLES[item.modality == PROBE] if is_tested else None

    return listing._replace(items=[item._replace(role=role(item)) for item in listing.items])


def unmatched(listing: Listing) -> Iterator[tuple[Item, str]]:
    """Yield each image whose person is missing from the other modality, or from the gallery."""
    if listing.modality_names is None:
        enrolled = {item.person for item in listing.items if item.role == "gallery"}
        for item in listing.items:
            if item.role == "probe" and item.person not in enrolled:
                yield item, f"the gallery has no image of {item.person}"
        return
    present = {(item.person, item.modality) for item in listing.items}
    for item in listing.items:
        other = int(not item.modality)
        if (item.person, other) not in present:
            yield item, f"unpaired: {listing.modality_names[other]} has no image of {item.person}"


def _background(items: Sequence[Item], count: int | None) -> set[str]:
    """Return the database's own background people, or else evenly spaced ones: by default, half."""
    people = list(dict.fromkeys(item.person for item in items))
    own = {item.person for item in items if item.role == "background"}
    if count is None and 0 < len(own) < len(people):
        return own
    count = len(people) // 2 if count is None else count
    if count >= len(people):
        raise InputError(f"dataset.background: {count} of {len(people)} people leaves none to test")
    return {people[index] for index in evenly_spaced(len(people), count)}


def read_dataset(
    name: str,
    listing: Listing,
    *,
    colour: bool = False,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Dataset:
    """Return the dataset of some items, which are in order."""
    items = listing.items
    sources = tuple(item.source for item in items)
    place: dict[str, int] = {}
    labels = np.array([place.setdefault(item.person, len(place)) for item in items], np.intp)
    conditions = tuple(item.condition for item in items if item.condition)
    return Dataset(
        name=name,
        people=tuple(place),
        images=_held_if_few(LazyImages(sources, colour=colour, jobs=jobs), progress),
        labels=labels,
        files=tuple(item.name for item in items),
        conditions=conditions if len(conditions) == len(items) else None,
        modalities=np.array([item.modality for item in items]) if listing.modality_names else None,
        modality_names=listing.modality_names,
        protocol=_protocol(items) if listing.has_roles else None,
        synthetic=listing.synthetic,
        named=listing.named,
        sources=sources,
        gallery_condition=listing.gallery_condition,
        faces_only=listing.faces_only,
    )


def _held_if_few(images: LazyImages, progress: Progress | None) -> Sequence[Image]:
    """Read the images into a list, unless those read so far show that they will not fit."""
    held, size = [], 0
    for image in images:
        held.append(image)
        size += image.nbytes
        if size * len(images) > MEMORY_BUDGET * max(len(held), min(len(images), 64)):
            return images
        if progress:
            progress(len(held), len(images))
    return held


def _protocol(items: Sequence[Item]) -> Split:
    roles = np.array([item.role for item in items])
    background, gallery, probes = (np.flatnonzero(roles == role) for role in get_args(Role))
    return Split(background if len(background) else gallery, gallery, probes)
