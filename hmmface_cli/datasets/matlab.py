"""MATLAB files: one array of images and one of labels, under any names."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.core.files import read_file
from hmmface_cli.datasets.arrays import array_listing
from hmmface_cli.datasets.listing import Listing

MAX_VALUES = 500_000_000

_LABEL_NAMES = ("gnd", "label", "labels", "y", "target", "targets", "gt", "class", "id", "ids")
_IMAGE_NAMES = ("fea", "x", "faces", "images", "data")

Arrays = Mapping[str, NDArray[Any]]


def matlab_listing(path: Path, config: DatasetConfig) -> Listing:
    """Each image is stored column by column, or as a page of a 3-D array."""
    arrays = _arrays(path)
    with naming(path):
        pixels = _choose(_pixel_arrays(arrays), _IMAGE_NAMES, "images")
        labels = _labels(arrays, pixels.shape, config.images)
        return array_listing(_images(pixels, len(labels), config.shape), labels, path)


def _arrays(path: Path) -> Arrays:
    try:
        from scipy.io import loadmat, whosmat
    except ImportError as error:
        raise InputError(
            f'{path}: MATLAB files need SciPy; run pip install scipy, or pip install ".[mat]" '
            "in the checkout"
        ) from error
    if read_file(path, 10) == b"MATLAB 7.3":
        raise InputError(f"{path}: a version 7.3 file; save it again with save(..., '-v7')")
    try:
        with path.open("rb") as file:
            if sum(math.prod(shape) for _, shape, _ in whosmat(file)) > MAX_VALUES:
                raise InputError(f"{path}: more than the limit of {MAX_VALUES:,} values")
            content = loadmat(file)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # SciPy raises whatever its parser meets.
        raise InputError(f"{path}: not a readable MATLAB file: {error}") from error
    return {name: value for name, value in content.items() if isinstance(value, np.ndarray)}


def _pixel_arrays(arrays: Arrays) -> Arrays:
    return {
        name: array
        for name, array in arrays.items()
        if array.dtype.kind in "iuf" and array.ndim in (2, 3) and min(array.shape) > 1
    }


def _labels(arrays: Arrays, lengths: tuple[int, ...], images_each: int | None) -> list[Any]:
    if candidates := _label_arrays(arrays, lengths):
        labels = _choose(candidates, _LABEL_NAMES, "labels").ravel()
        return [label.item() if isinstance(label, np.ndarray) else label for label in labels]
    if images_each is None or any(name.lower() in _LABEL_NAMES for name in arrays):
        raise InputError(
            f"no array has a label for each of the images, which are shaped {lengths}. If there "
            "are no labels, and each person's images come together, give their number, as in "
            "--set dataset.images=10"
        )
    count = lengths[-1] if len(lengths) == 3 else min(lengths)
    if count % images_each:
        raise InputError(f"dataset.images: {images_each} does not divide {count} images")
    return [index // images_each + 1 for index in range(count)]


def _label_arrays(arrays: Arrays, lengths: tuple[int, ...]) -> Arrays:
    def are_labels(array: NDArray[Any]) -> bool:
        if array.dtype.kind == "O":
            return all(np.size(cell) == 1 for cell in array.flat)
        return array.dtype.kind in "iufU"

    return {
        name: array
        for name, array in arrays.items()
        if array.size == max(array.shape)
        and array.size in (lengths[0], lengths[-1])
        and are_labels(array)
    }


def _choose(candidates: Arrays, usual_names: tuple[str, ...], what: str) -> NDArray[Any]:
    names = [name for name in candidates if name.lower() in usual_names] or list(candidates)
    if len(names) > 1:
        raise InputError(f"the {what} could be {' or '.join(names)}; name them {usual_names[0]}")
    if not names:
        raise InputError(f"no array of {what} found; structs and sparse arrays are not read")
    return candidates[names[0]]


def _images(pixels: NDArray[Any], count: int, shape: tuple[int, int] | None) -> NDArray[Any]:
    """(images, rows, columns)"""
    ends = [axis for axis in (0, -1) if pixels.shape[axis] == count]
    if pixels.ndim == 3:
        return np.moveaxis(pixels, ends[-1], 0)
    vectors = np.moveaxis(pixels, ends[0], 0)
    size = vectors.shape[1]
    rows, columns = shape or (math.isqrt(size),) * 2
    if rows * columns != size:
        fault = f"not {rows}x{columns}" if shape else "which is not a square"
        raise InputError(
            f"an image has {size} pixels, {fault}; give its rows and columns, "
            "as in --set dataset.shape=40x30"
        )
    return vectors.reshape(count, columns, rows).transpose(0, 2, 1)
