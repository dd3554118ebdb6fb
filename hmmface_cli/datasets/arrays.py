"""Databases from arrays."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.listing import Item, Listing, in_order, read_dataset
from hmmface_cli.io.images import Source


def dataset_from_arrays(
    images: Iterable[Any], labels: Iterable[Any], *, name: str = "arrays", colour: bool = False
) -> Dataset:
    """A dataset of arrays or image files. Its people are `person_name` of the labels.

    People come in natural order, and each person's images in the order given.

    >>> dataset_from_arrays(np.zeros((3, 8, 8)), ["bo", "al", "bo"]).files
    ('al/1', 'bo/1', 'bo/2')
    """
    listing = array_listing(images, labels)
    listing = listing._replace(items=in_order(listing.items))
    return read_dataset(name, listing, colour=colour)


def array_listing(
    images: Iterable[Any], labels: Iterable[Any], file: Path | None = None
) -> Listing:
    """`file`, if the arrays came from one, is named in errors."""
    sources, people = list(images), list(map(person_name, labels))
    if len(sources) != len(people) or not people:
        raise InputError(f"{len(sources)} images came with {len(people)} labels")

    counts: Counter[str] = Counter()
    items = []
    for index, person in enumerate(people):
        counts[person] += 1
        source = Source(
            f"{file}: image {index + 1}" if file else f"image {index + 1}", sources[index]
        )
        items.append(Item(person, f"{person}/{counts[person]}", source))
    return Listing(items)


def person_name(label: Any) -> str:
    """A label as text. MATLAB and pandas store whole numbers as 7.0."""
    if isinstance(label, float | np.floating):
        if not np.isfinite(label):
            raise InputError(f"a label is {label}")
        label = int(label) if label.is_integer() else label
    if label is None or not str(label).strip():
        raise InputError("a label is empty")
    return str(label).strip()
