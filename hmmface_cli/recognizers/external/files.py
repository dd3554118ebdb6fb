"""Vectors and scores that another tool wrote, matched to a database's images by file name."""

import os
import re
import zlib
from collections.abc import Sequence
from io import BytesIO
from itertools import dropwhile
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator

from hmmface_cli.config.base import Config
from hmmface_cli.config.image import ImageConfig
from hmmface_cli.config.loading import beside_config
from hmmface_cli.core.arrays import Floats, Integers, concatenate, take
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.core.files import read_file
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.names import ImageNames
from hmmface_cli.io.tables import FILE_HEADINGS, PERSON_HEADINGS, ROLE_HEADINGS, Row, read_rows
from hmmface_cli.recognizers.external.embedding import NearestVector, VectorsConfig
from hmmface_cli.recognizers.recognizer import Recognizer, recognizer
from hmmface_cli.recognizers.samples import Samples

TITLE_ROWS = 20
_NO_VECTOR = {"", "unnamed0", "index", *FILE_HEADINGS, *PERSON_HEADINGS, *ROLE_HEADINGS}
"""The headings of columns that are no part of a vector. The first two are pandas's row numbers."""

_NUMBER = re.compile(r"[-+]?([\d.,]+(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)


class FileConfig(Config):
    file: Annotated[Path, AfterValidator(lambda path: beside_config(path.expanduser()).absolute())]

    def unused_keys(self) -> dict[str, str]:
        return {f"image.{key}": "the method reads images" for key in ImageConfig.model_fields}


class EmbeddingsConfig(FileConfig, VectorsConfig):
    pass


class Table(NamedTuple):
    files: list[str]
    values: Floats
    """(files, columns)"""


@recognizer("embeddings")
class Embeddings(NearestVector):
    Settings = EmbeddingsConfig
    reads_pixels = False

    def inputs(self, dataset: Dataset) -> Sequence[Any]:
        path = self.config.file
        is_archive = path.suffix.lower() == ".npz"
        table = _from_archive(path) if is_archive else _from_rows(path, _vector_rows(path), 1)
        rows = _row_of_each_image(path, table, dataset)
        _check_unlabelled(path, table.values, rows[rows >= 0], dataset.labels[rows >= 0])
        return [
            table.values[row] if row >= 0 else _no_row(path, file)
            for row, file in zip(rows.tolist(), dataset.files, strict=True)
        ]

    def extract(self, inputs: Sequence[Any]) -> Floats:
        if missing := [error for error in inputs if isinstance(error, InputError)]:
            raise missing[0]
        return np.array(inputs)


class Scored(NamedTuple):
    """What a file of scores has for some images."""

    scores: Floats
    """(images, columns), or NaN for an image that has no row."""
    columns: Integers
    """The column of each image's person, or -1."""
    files: NDArray[np.str_]


@recognizer("scores")
class Scores(Recognizer[FileConfig, None, Integers]):
    """The file has scored the probes of one split. A person's template is their column."""

    Settings = FileConfig
    reads_pixels = False

    def inputs(self, dataset: Dataset) -> Sequence[Scored]:
        path = self.config.file
        rows = read_rows(path)
        if rows and rows[-1].cells[-1] == "synthetic":  # The last column of a table of drawn faces.
            rows = [row._replace(cells=row.cells[:-1] or row.cells) for row in rows]
        body = _below_header(rows)
        if len(body) == len(rows):
            raise InputError(f"{path}: needs a header: Probe, Person, and then the people's names")
        header = [_unguarded(cell) for cell in rows[len(rows) - len(body) - 1].cells]
        first = 2 if len(header) > 1 and header[1].casefold() == "person" else 1
        place = {name: column for column, name in enumerate(header[first:])}
        if len(place) < len(header) - first:
            raise InputError(f"{path}: two columns are headed with one person's name")
        table = _from_rows(path, body, first, len(header))
        scores = np.vstack([table.values, np.full_like(table.values[0], np.nan)])
        columns = np.array([place.get(person, -1) for person in dataset.people])[dataset.labels]
        found, files = _row_of_each_image(path, table, dataset), np.array(dataset.files)
        every = Scored(scores[found], columns, files)
        return [take(every, slice(image, image + 1)) for image in range(len(found))]

    def extract(self, inputs: Sequence[Any]) -> Scored:
        joined: Scored = concatenate(inputs)
        return joined

    def enroll(self, shared: None, gallery: Samples) -> Integers:
        _, columns, files = gallery.features
        if (columns < 0).any():
            raise InputError(
                f"{self.config.file}: no column for the person in {files[columns < 0][0]}"
            )
        templates: Integers = columns[np.unique(gallery.labels, return_index=True)[1]]
        return templates

    def score(self, shared: None, templates: Integers, probes: Scored) -> Floats:
        if len(missing := probes.files[np.isnan(probes.scores[:, 0])]):
            raise _no_row(self.config.file, missing[0])
        return probes.scores[:, templates]


def _from_archive(path: Path) -> Table:
    try:
        with np.load(BytesIO(read_file(path)), allow_pickle=False) as archive:
            if not {"files", "vectors"} <= set(archive.files):
                held = ", ".join(archive.files) or "nothing"
                raise InputError(f"{path}: needs the arrays files and vectors, but holds {held}")
            files, vectors = archive["files"], archive["vectors"]
    except InputError:
        raise
    except (BadZipFile, EOFError, OSError, TypeError, ValueError, zlib.error) as error:
        raise InputError(
            f"{path}: not a .npz file of plain arrays. Give np.savez files as text, and vectors"
            f" of equal lengths as numbers ({error})"
        ) from error
    if files.dtype.kind not in "SU" or files.ndim != 1 or not len(files):
        raise InputError(
            f"{path}: files should be a list of names, not {files.dtype} {files.shape}"
        )
    if (
        vectors.dtype.kind not in "biuf"
        or vectors.ndim < 2
        or len(vectors) != len(files)
        or not vectors.size
    ):
        raise InputError(
            f"{path}: vectors should be {len(files)} rows of numbers, one for each file, not"
            f" {vectors.dtype} {vectors.shape}"
        )
    return _finite(path, list(map(os.fsdecode, files.tolist())), vectors.reshape(len(files), -1))


def _vector_rows(path: Path) -> list[Row]:
    """Return rows of a name and its vector, without the other columns that a header names."""
    rows = read_rows(path)
    for index, (_, header) in enumerate(rows[:TITLE_ROWS]):
        words = list(map(_word, header))
        if len(words) > 1 and set(words) & {*FILE_HEADINGS, *PERSON_HEADINGS}:
            name = next((words.index(word) for word in FILE_HEADINGS if word in words), 0)
            others = {name, *(n for n, word in enumerate(words) if word in _NO_VECTOR)}
            rows = [
                Row(
                    line,
                    [*cells[name : name + 1], *(c for n, c in enumerate(cells) if n not in others)],
                )
                for line, cells in rows[index + 1 :]
                if len(cells) > name
            ]
            break
    return _below_header(rows)


def _check_unlabelled(path: Path, vectors: Floats, rows: Integers, labels: Integers) -> None:
    """Refuse vectors that begin or end with their person's number, which gives the answer away."""
    people = len(np.unique(labels))
    for place, column in (("first", vectors[rows, 0]), ("last", vectors[rows, -1])):
        pairs = np.unique(np.column_stack([labels, column]), axis=0)
        if 2 < people == len(pairs) == len(np.unique(column)) <= len(rows) / 2:
            raise InputError(
                f"{path}: the {place} number of each vector is its person's label;"
                " remove that column, or head it person"
            )


def _word(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _below_header(rows: list[Row]) -> list[Row]:
    """Drop a title and a header, whose headings may be numbers."""

    def is_header(row: Row) -> bool:
        name, *cells = row.cells
        is_heading = _word(name) in ("", "probe", "name", *FILE_HEADINGS)
        return is_heading or not cells or not _NUMBER.fullmatch(cells[-1])

    return list(dropwhile(is_header, rows))


def _from_rows(path: Path, rows: list[Row], first: int, width: int | None = None) -> Table:
    """Each row has a file's name, and numbers from its cell `first` on."""
    if not rows:
        raise InputError(f"{path}: expected rows with an image's name and then numbers")
    width = width or len(rows[0].cells)
    values = np.empty((len(rows), width - first))
    for (line, cells), numbers in zip(rows, values, strict=True):
        if len(cells) != width:
            raise InputError(f"{path}, line {line}: {len(cells)} cells, where others have {width}")
        try:
            numbers[:] = [float(cell.replace(",", ".")) for cell in cells[first:]]
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
    return _finite(path, [_unguarded(row.cells[0]) for row in rows], values)


def _finite(path: Path, files: list[str], values: NDArray[Any]) -> Table:
    with np.errstate(over="ignore"):
        table = Table(files, values.astype(np.float32))
    if len(faulty := np.flatnonzero(~np.isfinite(table.values).all(axis=1))):
        raise InputError(f"{path}: the row of {files[faulty[0]]} holds NaN or infinity")
    return table


def _row_of_each_image(path: Path, table: Table, dataset: Dataset) -> Integers:
    """Return -1 for an image with no row. Rows of images outside the database are passed over."""
    names, rows = ImageNames(dataset), np.full(len(dataset.labels), -1)
    with naming(path):
        for row, file in enumerate(table.files):
            if (image := names.get(file)) is None:
                continue
            if rows[image] >= 0:
                raise InputError(f"two rows are for {dataset.files[image]}")
            rows[image] = row
    return rows


def _no_row(path: Path, file: str) -> InputError:
    return InputError(f"{path}: no row for the image {file}")


def _unguarded(cell: str) -> str:
    """Remove the quotation mark that keeps a spreadsheet from taking a name for a formula."""
    return re.sub(r"^'(?=\s*[=+@-])", "", cell)
