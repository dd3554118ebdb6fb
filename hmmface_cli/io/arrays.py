"""The named arrays in MATLAB and NumPy files, and in CSV files that hold rows of pixels."""

import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, dropwhile, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.io.folders import natural_order
from hmmface_cli.io.tables import Row, iterate_rows

Arrays: TypeAlias = dict[str, NDArray[Any]]

ARRAY_SUFFIXES = (".mat", ".npy", ".npz")
MAX_VALUES = 500_000_000
FEWEST_PIXELS = 64
"""A row of a CSV file that has this many numbers is an image."""

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")


def read_arrays(file: BinaryIO, name: str) -> Arrays:
    """Return the arrays in a file, whose `name` ends in one of `ARRAY_SUFFIXES`."""
    kind = "MATLAB" if name.lower().endswith(".mat") else "NumPy"
    with naming(name):
        try:
            return dict(_matlab(file) if kind == "MATLAB" else _numpy(file, Path(name).stem))
        except (InputError, MemoryError):
            raise
        except ImportError as error:
            raise InputError(
                "MATLAB files need SciPy and h5py; run pip install scipy h5py, or "
                'pip install ".[mat]" in the checkout'
            ) from error
        except Exception as error:  # The libraries raise whatever their parsers meet.
            raise InputError(f"not a readable {kind} file: {error}") from error


def _check_values(count: int) -> None:
    if count > MAX_VALUES:
        raise InputError(f"more than the limit of {MAX_VALUES:,} values")


def _numpy(file: BinaryIO, stem: str) -> Iterator[tuple[str, NDArray[Any]]]:
    is_archive = file.read(2) == b"PK"
    file.seek(0)
    if not is_archive:
        yield stem, _npy(file, 0)
        return
    count = 0
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                array = _npy(member, count)
            count += array.size
            yield name.removesuffix(".npy"), array


def _npy(file: Any, values_so_far: int) -> NDArray[Any]:
    npy = np.lib.format
    is_first_version = npy.read_magic(file) == (1, 0)
    header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = header(file)
    if dtype.hasobject:
        raise InputError(
            "holds pickled objects, which could run code; save numbers or text, as with "
            "labels.astype(str)"
        )
    _check_values(values_so_far + math.prod(shape) * max(dtype.itemsize // 8, 1))
    file.seek(0)
    return npy.read_array(file)


def _matlab(file: BinaryIO) -> Iterator[tuple[str, NDArray[Any]]]:
    is_hdf5 = file.read(10) == b"MATLAB 7.3"
    file.seek(0)
    if is_hdf5:
        yield from _hdf5(file)
        return
    from scipy.io import loadmat, whosmat

    _check_values(sum(math.prod(shape) for _, shape, _ in whosmat(file)))
    for name, value in loadmat(file).items():
        if isinstance(value, np.ndarray) and value.dtype.names:  # A struct gives its fields.
            for field in value.dtype.names:
                yield field, np.asarray(value[field].item() if value.size == 1 else value[field])
        elif isinstance(value, np.ndarray) and not name.startswith("__"):
            yield name, value


def _hdf5(file: BinaryIO) -> Iterator[tuple[str, NDArray[Any]]]:
    """Version 7.3 reverses the axes, and keeps text as numbers and cells as references."""
    import h5py

    count = 0

    def array(node: Any, depth: int = 0) -> NDArray[Any]:
        nonlocal count
        _check_values(count := count + node.size)
        values: NDArray[Any] = np.atleast_2d(node[()]).T
        if node.attrs.get("MATLAB_class") == b"char":
            return np.array(["".join(map(chr, line)) for line in values])
        if values.dtype == object and depth < 2:
            for place, reference in np.ndenumerate(values):
                values[place] = array(node.file[reference], depth + 1)
        return values

    with h5py.File(file, "r") as content:
        for name, node in content.items():
            fields = node.items() if isinstance(node, h5py.Group) else [(name, node)]
            for field, child in () if name.startswith("#") else fields:
                if isinstance(child, h5py.Dataset):
                    yield field, array(child)


def holds_pixel_rows(path: Path) -> bool:
    """Return whether a CSV file holds images, and not the names of their files."""
    rows = islice(_spread(iterate_rows(path)), 20)
    return any(sum(map(_is_number, row.cells)) >= FEWEST_PIXELS for row in rows)


def read_pixel_rows(path: Path) -> Arrays:
    """Return the array `images`, a row each, and the other columns by their headings."""
    rows = dropwhile(lambda row: len(row.cells) < FEWEST_PIXELS, _spread(iterate_rows(path)))
    first, *sample = islice(rows, 50)
    header = first.cells if _is_header(first.cells) else None
    sample = sample if header else [first, *sample]
    if not sample:
        raise InputError(f"{path}: the file lists nothing")
    width = len(first.cells)
    whole = [row.cells for row in sample if len(row.cells) == width]
    pixels = _pixel_columns(whole or [first.cells], header)
    others = sorted(set(range(width)) - set(pixels))
    images, cells = [], []
    for part in (sample, rows):
        for row in part:
            if row.cells != header:
                with naming(f"{path}, line {row.line}"):
                    images.append(_pixels(row, pixels, width))
                cells.append([row.cells[column] for column in others])
    if len(images) > 2 and np.allclose(images[-1], np.sum(images[:-1], axis=0), rtol=1e-3):
        del images[-1], cells[-1]  # A spreadsheet's row of totals.
    headings = header or [""] * width
    names = [headings[column] or f"column {column + 1}" for column in others]
    return {**dict(zip(names, np.array(cells).T, strict=True)), "images": np.array(images)}


def _spread(rows: Iterator[Row]) -> Iterator[Row]:
    """Yield the rows, with a cell for each pixel where one cell holds them all, between spaces."""
    sample = list(islice(rows, 20))
    cells = [cell.split() for cell in sample[-1].cells] if sample else []
    place = next((n for n, cell in enumerate(cells) if len(cell) >= FEWEST_PIXELS), None)
    for row in chain(sample, rows):
        if place is None or len(row.cells) != len(cells):
            yield row
            continue
        pixels = row.cells[place].split()
        if len(pixels) == 1 and not _is_number(pixels[0]):
            pixels = [f"{pixels[0]}{number}" for number in range(len(cells[place]))]
        yield Row(row.line, [*row.cells[:place], *pixels, *row.cells[place + 1 :]])


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _numbers(cells: Sequence[str]) -> NDArray[np.float32]:
    with suppress(ValueError):
        return np.array(cells, np.float32)
    return np.array([cell.replace(",", ".") for cell in cells], np.float32)


def _is_header(cells: Sequence[str]) -> bool:
    """Return whether the middle of a row holds words, or counts upwards as pandas does."""
    middle = cells[8:-8]
    if not any(map(_is_number, middle)):
        return True
    return all(map(_is_number, middle)) and bool((np.diff(_numbers(middle)) == 1).all())


def _pixel_columns(rows: Sequence[Sequence[str]], header: Sequence[str] | None) -> list[int]:
    """Return the columns of pixels, in order.

    The others are told by their headings, or else lie at an end and are unlike their neighbours.
    """
    if header:
        kinds = [re.sub(r"\d+", "0", heading) for heading in header]
        alike = [column for column, kind in enumerate(kinds) if kind == kinds[len(kinds) // 2]]
        if FEWEST_PIXELS <= len(alike) < len(header):
            return sorted(alike, key=lambda column: natural_order(header[column]))
    columns = list(zip(*rows, strict=True))

    def strangers(inward: Sequence[Sequence[str]]) -> int:
        text = [n for n, column in enumerate(inward[:4]) if not all(map(_is_number, column))]
        start = max(text, default=-1) + 1
        with suppress(ValueError):  # The row with the bad pixel is named later.
            steps = np.abs(np.diff(list(map(_numbers, inward[start : start + 8])), axis=0)).mean(1)
            jumps = np.flatnonzero(steps[:2] > 3 * np.median(steps[2:]))
            return start + int(jumps.max(initial=-1)) + 1
        return start

    return list(range(strangers(columns), len(columns) - strangers(columns[::-1])))


def _pixels(row: Row, pixels: Sequence[int], width: int) -> NDArray[np.float32]:
    if len(row.cells) != width:
        raise InputError(f"{len(row.cells):,} cells, where the first row has {width:,}")
    try:
        return _numbers(itemgetter(*pixels)(row.cells))
    except ValueError as error:
        raise InputError(f"a pixel is no number: {str(error).rpartition(': ')[2]:.60}") from None
