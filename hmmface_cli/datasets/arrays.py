"""Databases from arrays: those of a caller, and those of MATLAB, NumPy and CSV files."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.core.indices import evenly_spaced
from hmmface_cli.datasets.axes import SAMPLE, Order, find_layout, upright_order
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.labels import check_spellings, typed_label
from hmmface_cli.datasets.labels import person_name as person_name
from hmmface_cli.datasets.listing import (
    Item,
    Listing,
    in_order,
    in_runs,
    read_dataset,
    role_word,
    with_own_split,
)
from hmmface_cli.datasets.plausibility import agreements
from hmmface_cli.io.arrays import Arrays
from hmmface_cli.io.images import Source
from hmmface_cli.io.tables import PERSON_HEADINGS, ROLE_HEADINGS

_LABEL_NAMES = ("gnd", "y", "gt", "labels", "targets", "ids", *PERSON_HEADINGS)
_IMAGE_NAMES = ("fea", "x", "faces", "images", "data")


class _Part(NamedTuple):
    """Images, or vectors of pixels, with their people."""

    samples: list[NDArray[Any]]
    people: list[str]
    guess: str
    """Where the people came from."""


def dataset_from_arrays(
    images: Iterable[Any], labels: Iterable[Any], *, name: str = "arrays", colour: bool = False
) -> Dataset:
    """Make a dataset of your own images.

    Parameters
    ----------
    images : iterable
        Arrays shaped (rows, columns) or (rows, columns, 3), Pillow images, or paths.
    labels : iterable
        Each image's person, as text or a number.
    name : str
        What reports call the dataset.
    colour : bool
        Whether to keep the colour.

    Returns
    -------
    Dataset
        People come in natural order, and each person's images in the order given.

    Examples
    --------
    >>> dataset_from_arrays(np.zeros((3, 8, 8)), ["bo", "al", "bo"]).files
    ('al/1', 'bo/1', 'bo/2')
    """
    items = _items(list(images), list(map(person_name, labels)), "image")
    return read_dataset(name, Listing(in_order(items)), colour=colour)


def arrays_listing(arrays: Arrays, file: str, config: DatasetConfig, usual: Order) -> Listing:
    """Find the images and labels among a file's arrays. `usual` is the order of its format."""
    with naming(file):
        parts = {word: _part(group, config, usual) for word, group in _by_role(arrays).items()}
        samples = [sample for part in parts.values() for sample in part.samples]
        images, layout = _images(samples, config, usual)
        people = [person for part in parts.values() for person in part.people]
        items = _items(images, people, f"{file}: image")
    words = [word for word, part in parts.items() for _ in part.people]
    for name, array in arrays.items():
        if len(parts) == 1 and name.lower() in ROLE_HEADINGS and array.size == len(items):
            words = [role_word(str(word)) or "" for word in array.flat]
    guess = next(iter(parts.values())).guess
    return Listing(with_own_split(items, words) if all(words) else items, guesses=(guess, *layout))


def _items(images: Sequence[Any], people: Sequence[str], called: str) -> list[Item]:
    if len(images) != len(people) or not people:
        raise InputError(f"{len(images)} images came with {len(people)} labels")
    counts: Counter[str] = Counter()
    items = []
    for number, (image, person) in enumerate(zip(images, people, strict=True), 1):
        counts[person] += 1
        items.append(
            Item(person, f"{person}/{counts[person]}", Source(f"{called} {number}", image))
        )
    return items


def _by_role(arrays: Arrays) -> dict[str, Arrays]:
    """Group arrays with names such as X_train and testY, if several roles have images."""
    groups = {
        word: {name: array for name, array in arrays.items() if role_word(name) == word}
        for word in ("train", "val", "test")
    }
    groups = {
        word: group for word, group in groups.items() if any(map(_are_images, group.values()))
    }
    return groups if len(groups) > 1 else {"": arrays}


def _part(arrays: Arrays, config: DatasetConfig, usual: Order) -> _Part:
    candidates = {name: array for name, array in arrays.items() if _are_images(array)}
    if len({array.size for array in candidates.values()}) == 1:  # Flat and not, as in scikit-learn.
        most = max(array.ndim for array in candidates.values())
        candidates = {name: array for name, array in candidates.items() if array.ndim == most}
    name = _choose(candidates, _IMAGE_NAMES, "images")
    pixels = arrays[name].squeeze()
    vectors = {key: _vector(array) for key, array in arrays.items() if key != name}
    vectors = {key: vector for key, vector in vectors.items() if len(vector)}
    lengths = {len(vector) for vector in vectors.values()}
    groups = _cells(pixels) if pixels.dtype == object else _stack(pixels, lengths, config, usual)
    if matching := {key: each for key, each in vectors.items() if len(each) == len(groups)}:
        repeating = {key: each for key, each in matching.items() if len(set(each)) < len(each)}
        usable = matching if len(groups[0]) > 1 else repeating or matching
        key = _choose(usable, _LABEL_NAMES, "labels")
        people, guess = _people(vectors[key], key), f"labels from {key}"
    elif max(map(len, groups)) > 1:
        people, guess = (
            in_runs(len(groups), 1),
            f"each of the {len(groups)} groups in {name} taken as a person",
        )
    else:
        people, guess = _unlabelled(vectors, len(groups), config.images)
    owners = [person for person, group in zip(people, groups, strict=True) for _ in group]
    return _Part([sample for group in groups for sample in group], owners, guess)


def _are_images(array: NDArray[Any]) -> bool:
    if array.dtype == object:
        cells = [cell for cell in array.flat if isinstance(cell, np.ndarray)]
        return any(cell.size > 1 and cell.dtype.kind in "iufO" for cell in cells)
    is_numbers = array.dtype.kind in "iuf" and array.size > 0
    return is_numbers and 2 <= array.squeeze().ndim <= 4 and not _vector(array)


def _vector(array: NDArray[Any]) -> list[Any]:
    """Return the values of a vector, the ones' places in a one-hot matrix, or else nothing."""
    values = array.squeeze()
    if values.ndim == 1 and values.dtype.kind in "iufUSO":
        if all(np.size(value) == 1 for value in values):
            return [np.asarray(value).item() for value in values]
    elif values.ndim == 2 and values.dtype.kind in "biuf" and values.size:
        for rows in (values, values.T):
            if (
                np.count_nonzero(rows[0]) == 1
                and ((rows == 1) == rows).all()
                and (rows.sum(1) == 1).all()
            ):
                return list(rows.argmax(axis=1))
    return []


def _choose(names: Iterable[str], usual_names: Sequence[str], what: str) -> str:
    names = list(names)
    plain = {name: re.sub(r"[\W_]|train|test|trn|tst|val", "", name.lower()) for name in names}
    usual = [name for name in names if plain[name] in usual_names]
    names = usual or names
    if len(names) > 1:
        raise InputError(
            f"the {what} could be {' or '.join(names)}; keep one, and call it {usual_names[0]}"
        )
    if not names:
        raise InputError(f"no array of {what} found")
    return names[0]


def _people(labels: Sequence[Any], name: str) -> list[str]:
    with naming(name):
        people = [
            typed_label(each.strip()) if isinstance(each, str) else person_name(each)
            for each in labels
        ]
    check_spellings((name, person) for person in people)
    return people


def _unlabelled(
    vectors: dict[str, list[Any]], count: int, each: int | None
) -> tuple[list[str], str]:
    """Return the people of images that come person by person, and how that is known."""
    if not any(name.lower() in _LABEL_NAMES for name in vectors):
        for name, sizes in vectors.items():
            if (
                all(isinstance(size, int | float) and size > 0 and size % 1 == 0 for size in sizes)
                and sum(sizes) == count
            ):
                people = np.repeat(in_runs(len(sizes), 1), np.array(sizes, int)).tolist()
                return people, f"{name} taken as the number of each person's images"
        if each:
            return in_runs(count, each), f"each {each} images in turn taken as one person"
    raise InputError(
        f"no array has a label for each of the {count:,} images. If there are no labels, and each "
        "person's images come together, give their number, as in --set dataset.images=10"
    )


def _cells(cells: NDArray[Any]) -> list[Sequence[Any]]:
    """Return the images of each cell, which holds one, or all of a person's."""
    if cells.ndim == 2:
        groups = [[np.squeeze(cell) for cell in row if np.size(cell)] for row in cells]
        return _by_person(groups) if len(set(map(len, groups))) == 1 else list(groups)

    def images(cell: NDArray[Any]) -> Sequence[Any]:
        if cell.dtype == object:
            return [np.squeeze(inner) for inner in cell.flat]
        is_stack = cell.ndim > 2 and cell.shape[2:] != (3,)
        return list(np.moveaxis(cell, -1, 0)) if is_stack else [cell]

    return [images(np.squeeze(cell)) for cell in cells.flat]


def _stack(
    pixels: NDArray[Any], lengths: set[int], config: DatasetConfig, usual: Order
) -> list[Sequence[Any]]:
    """Return a group for each step along the axis that counts images, or people."""
    stack = np.moveaxis(pixels, _counting_axis(pixels, lengths, config, usual), 0)
    if stack.ndim == 4:
        stack = np.moveaxis(stack, 3, 1) if stack.shape[3] < stack.shape[1] else stack
        is_labelled = len(stack) in lengths
        if stack.shape[1] not in (3, 4) or not (is_labelled or _are_channels(stack)):
            return list(stack) if is_labelled else _by_person(list(stack))
        stack = np.moveaxis(stack, 1, 3)
    return [[sample] for sample in stack]


def _counting_axis(
    pixels: NDArray[Any], lengths: set[int], config: DatasetConfig, usual: Order
) -> int:
    """Return the first or the last axis: by the labels, the settings, the pixels or the format."""
    sizes = pixels.shape
    clues = [
        [axis for axis in (0, -1) if sizes[axis] in lengths],
        [axis for axis in (0, -1) if pixels.size == sizes[axis] * math.prod(config.shape or [0])],
    ]
    corner = np.nan_to_num(
        pixels[(slice(SAMPLE if pixels.ndim == 2 else 40),) * pixels.ndim].astype(np.float32)
    )
    first, last = (np.abs(np.diff(corner, axis=axis)).mean() for axis in (0, -1))
    clues.append(
        [0] * int(first > 1.2 * last) + [-1] * int(last > 1.2 * first)
    )  # Pixels are smooth.
    by_format = usual == "rows" or (pixels.ndim == 2 and sizes[0] <= sizes[1])
    return next((axes[0] for axes in clues if len(axes) == 1), 0 if by_format else -1)


def _are_channels(stack: NDArray[Any]) -> bool:
    """Return whether axis 1 of (images, 3 or 4, rows, columns) holds colours, whose edges agree."""
    edges = np.diff(stack[:SAMPLE, :3].astype(np.float32), axis=3)
    return bool(np.abs(np.diff(edges, axis=1)).mean() <= 0.5 * np.abs(edges).mean())


def _by_person(grid: Sequence[Sequence[Any]]) -> list[Sequence[Any]]:
    """Return the rows of a grid of images, or its columns if those are clearly the people."""
    rows, columns = np.indices((len(grid), len(grid[0]))).reshape(2, -1).tolist()
    by_row, by_column = agreements([image for row in grid for image in row], rows, columns)
    return list(zip(*grid, strict=True)) if by_column > max(2 * by_row, 0.5) else list(grid)


def _images(
    samples: list[NDArray[Any]], config: DatasetConfig, usual: Order
) -> tuple[list[NDArray[Any]], tuple[str, ...]]:
    """Return the samples as images, and their layout if it was inferred."""
    shapes = {sample.shape for sample in samples}
    chosen = [samples[index] for index in evenly_spaced(len(samples), SAMPLE)]
    if all(len(shape) == 1 for shape in shapes):
        if len(shapes) > 1:
            raise InputError(f"some images have {min(shapes)[0]} pixels, and some {max(shapes)[0]}")
        layout = find_layout(np.array(chosen), config.shape, config.order, usual)
        return list(map(layout.image, samples)), (f"images of {layout}",)
    guesses: tuple[str, ...] = ()
    if len(shapes) == 1 and chosen[0].ndim == 2 and chosen[0].dtype.kind in "iuf":
        order = config.order or upright_order(np.array(chosen))
        if order == "columns":
            samples, guesses = [sample.T for sample in samples], ("rows and columns exchanged",)
    elif config.order:
        raise InputError("dataset.order: has no effect on images in colour or of several sizes")
    for shape in {sample.shape[:2] for sample in samples}:
        if config.shape not in (None, shape):
            raise InputError(f"dataset.shape: the images are {'x'.join(map(str, shape))}")
    return samples, guesses
