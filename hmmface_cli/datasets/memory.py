"""Databases from arrays, and images that are read only when they are needed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, overload

import numpy as np

from hmmface_cli.arrays import Image
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.items import Item, Listing, in_order
from hmmface_cli.datasets.reading import read_dataset
from hmmface_cli.errors import InputError, naming
from hmmface_cli.imaging.pixels import as_image
from hmmface_cli.imaging.reading import Picture, read_image, reduced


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

    def read(index: int, colour: bool) -> Picture:
        with naming(file) if file else nullcontext():
            return Picture.whole(load_image(sources[index], index, colour=colour))

    counts: Counter[str] = Counter()
    items = []
    for index, person in enumerate(people):
        counts[person] += 1
        items.append(Item(person, f"{person}/{counts[person]}", partial(read, index)))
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


def load_image(source: Any, index: int, *, colour: bool = False) -> Image:
    """The image in a file or an array. `index` stands for an array in errors."""
    if isinstance(source, str | Path):
        return read_image(source, colour=colour)
    with naming(f"image {index + 1}"):
        return reduced(as_image(source, colour=colour))


class LazyImages(Sequence[Image]):
    """The images in some files or arrays, each read whenever it is asked for."""

    def __init__(self, sources: Sequence[Any], *, colour: bool = False) -> None:
        self._sources = sources
        self._colour = colour

    def __len__(self) -> int:
        return len(self._sources)

    @overload
    def __getitem__(self, index: int) -> Image: ...
    @overload
    def __getitem__(self, index: slice) -> "LazyImages": ...
    def __getitem__(self, index: int | slice) -> "Image | LazyImages":
        if isinstance(index, slice):
            return LazyImages(self._sources[index], colour=self._colour)
        return load_image(self._sources[index], index, colour=self._colour)
