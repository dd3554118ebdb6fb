"""From a listing to a dataset, by reading its images."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar, get_args

import numpy as np

from hmmface_cli.core.arrays import Image
from hmmface_cli.core.executor import Progress, parallel_map
from hmmface_cli.core.indices import chunks
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.datasets.items import Item, Listing, Role

Result = TypeVar("Result")
ITEMS_AT_ONCE = 4
SECONDS_WORTH_A_THREAD = 300e-6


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
    return _assembled(name, listing, images)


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
    for part in parallel_map(lambda chunk: list(map(read, rest[chunk])), parts, jobs):
        results += part
        if progress:
            progress(len(results), len(items))
    return results


def _assembled(name: str, listing: Listing, images: Sequence[Image]) -> Dataset:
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
        protocol=_protocol(items) if listing.has_roles else None,
        synthetic=listing.synthetic,
    )


def _protocol(items: Sequence[Item]) -> Split:
    roles = np.array([item.role for item in items])
    background, gallery, probes = (np.flatnonzero(roles == role) for role in get_args(Role))
    return Split(background if len(background) else gallery, gallery, probes)
