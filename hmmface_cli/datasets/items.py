"""Images that have been found and labelled, but not yet read."""

import time
import unicodedata
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias, TypeVar, get_args

import numpy as np

from hmmface_cli.arrays import Image
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.datasets.entries import Entry, natural_order
from hmmface_cli.imaging.formats import without_image_suffix
from hmmface_cli.imaging.reading import Picture, decode_picture
from hmmface_cli.threads import chunks, in_threads

Role: TypeAlias = Literal["background", "gallery", "probe"]
Progress: TypeAlias = Callable[[int, int], None]
Result = TypeVar("Result")

TEST_ROLES: tuple[Role, Role] = ("gallery", "probe")
ITEMS_AT_ONCE = 4
SECONDS_WORTH_A_THREAD = 300e-6


class Item(NamedTuple):
    person: str
    name: str
    read: Callable[[bool], Picture]
    """Decode the image, in colour or not."""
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


def file_item(person: str, entry: Entry, condition: str | None = None) -> Item:
    def read(colour: bool) -> Picture:
        return decode_picture(entry.read(None), entry.address, colour=colour)

    # macOS stores accents apart from their letters, and keyboards do not.
    return Item(unicodedata.normalize("NFC", person), entry.name, read, condition)


def whole_picture(image: Image) -> Picture:
    return Picture(image, image.shape[1], image.shape[0])


def in_order(items: Sequence[Item]) -> list[Item]:
    """By person and modality, then in natural order of their conditions and names."""
    people = sorted({item.person for item in items}, key=natural_order)
    place = {person: index for index, person in enumerate(people)}

    def key(item: Item) -> tuple[object, ...]:
        name = list(map(natural_order, without_image_suffix(item.name).split("/")))
        return (
            place[item.person],
            item.modality,
            natural_order(item.condition or ""),
            name,
            item.name,
        )

    return sorted(items, key=key)


def read_dataset(
    name: str,
    listing: Listing,
    *,
    colour: bool = False,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Dataset:
    """Read the images of some items, which are in order."""
    images = read_each(listing.items, lambda item: item.read(colour).image, jobs, progress)
    return assemble(name, listing, images)


def read_each(
    items: Sequence[Item], read: Callable[[Item], Result], jobs: int, progress: Progress | None
) -> list[Result]:
    """`read` of each item, on threads if the first few show that decoding outweighs Python."""
    results: list[Result] = []
    for item in items[:ITEMS_AT_ONCE]:
        started = time.thread_time()
        results.append(read(item))
        if time.thread_time() - started < SECONDS_WORTH_A_THREAD:
            jobs = 1
    rest = items[ITEMS_AT_ONCE:]
    parts = chunks(len(rest), ITEMS_AT_ONCE)
    for part in in_threads(lambda chunk: list(map(read, rest[chunk])), parts, jobs):
        results += part
        if progress:
            progress(len(results), len(items))
    return results


def assemble(name: str, listing: Listing, images: Sequence[Image]) -> Dataset:
    """The dataset of some items, which are in order of person, and their images."""
    items = listing.items
    place: dict[str, int] = {}
    labels = np.array([place.setdefault(item.person, len(place)) for item in items], np.intp)
    conditions = tuple(item.condition for item in items if item.condition)
    return Dataset(
        name=name,
        people=tuple(place),
        images=images,
        labels=labels,
        files=tuple(item.name for item in items),
        conditions=conditions if len(conditions) == len(items) else None,
        modalities=np.array([item.modality for item in items]) if listing.modality_names else None,
        modality_names=listing.modality_names,
        protocol=_protocol(items) if items[0].role else None,
        synthetic=listing.synthetic,
    )


def _protocol(items: Sequence[Item]) -> Split:
    roles = np.array([item.role for item in items])
    background, gallery, probes = (np.flatnonzero(roles == role) for role in get_args(Role))
    return Split(background if len(background) else gallery, gallery, probes)
