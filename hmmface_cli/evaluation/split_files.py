"""Splits that a CSV file spells out: a row for each image, with its role and its split."""

import unicodedata
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import get_args

import numpy as np

from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.datasets.items import ROLE_WORDS, Role
from hmmface_cli.datasets.spreadsheet import FILE_HEADINGS, ROLE_HEADINGS, read_columns
from hmmface_cli.io.images import without_image_suffix


def read_splits(path: Path, dataset: Dataset) -> list[Split]:
    """A split that lists no probe tests on every image that it does not list."""
    rows = read_columns(path, FILE_HEADINGS, ROLE_HEADINGS, optional=[("fold", "run", "split")])
    names = _Names(dataset)
    splits: dict[str, dict[int, str]] = defaultdict(dict)
    for line, (file, role, split) in rows:
        with naming(f"{path}, line {line}"):
            if role.lower() not in ROLE_WORDS:
                raise InputError(f"the role is train, test or background, not {role!r:.60}")
            # A column headed "split" may itself hold the roles.
            name = "" if split == role else unicodedata.normalize("NFKC", split).lower()
            roles, image = splits[name], names.find(file)
            if roles.setdefault(image, ROLE_WORDS[role.lower()]) != ROLE_WORDS[role.lower()]:
                raise InputError(f"{file} has two roles in one split")
            if "" in splits and len(splits) > 1:
                raise InputError("some rows name a split and some do not")
    # A mistyped name would make a split of one training image, which names every probe rightly.
    untested = [name for name, roles in splits.items() if "probe" not in roles.values()]
    if 0 < len(untested) < len(splits):
        raise InputError(f"{path}, split {untested[0]:.60}: lists no test image, but others do")
    return [
        _split(roles, dataset, f"{path}, split {name}" if name else str(path))
        for name, roles in splits.items()
    ]


def _split(roles: dict[int, str], dataset: Dataset, source: str) -> Split:
    background, gallery, probes = (
        np.array(sorted(image for image in roles if roles[image] == role), np.intp)
        for role in get_args(Role)
    )
    if not len(probes):
        probes = np.setdiff1d(np.arange(len(dataset.labels)), list(roles))
    if not len(gallery):
        raise InputError(f"{source}: no image has the role train")
    if not np.isin(dataset.labels[probes], dataset.labels[gallery]).any():
        raise InputError(f"{source}: leaves no probe of a person who has a training image")
    return Split(background if len(background) else gallery, gallery, probes)


class _Names:
    """Finds an image by its name, with fewer or more of its folders, in any letter case."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._exact = {file: index for index, file in enumerate(dataset.files)}
        self._endings: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, file in enumerate(dataset.files):
            for ending in _endings(file):
                self._endings[ending].append(index)

    def find(self, file: str) -> int:
        if file in self._exact:
            return self._exact[file]
        files = self._dataset.files
        for extra_folders, ending in enumerate(_endings(file)):
            found = self._endings.get(ending, [])
            if extra_folders:
                found = [index for index in found if _endings(files[index])[0] == ending]
            if len(found) > 1:
                raise InputError(f"{file} could be {files[found[0]]} or {files[found[1]]}")
            if found:
                return found[0]
        raise InputError(f"{self._dataset.name} has no image {file}; names look like {files[0]}")


def _endings(file: str) -> list[tuple[str, ...]]:
    """The whole path, then with one folder fewer at a time."""
    plain = without_image_suffix(unicodedata.normalize("NFC", file).replace("\\", "/"))
    parts = PurePosixPath(plain.casefold()).parts
    return [parts[start:] for start in range(len(parts))]
