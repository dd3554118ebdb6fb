"""Splits that a CSV file spells out: a row for each image, with its role and its split."""

import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import get_args

import numpy as np

from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.datasets.listing import ROLE_WORDS, Role
from hmmface_cli.datasets.names import ImageNames
from hmmface_cli.io.tables import FILE_HEADINGS, ROLE_HEADINGS, read_columns


def read_splits(path: Path, dataset: Dataset, *, tested: bool = True) -> list[Split]:
    """A split that lists no probe tests on every image that it does not list."""
    rows = read_columns(path, FILE_HEADINGS, ROLE_HEADINGS, optional=[("fold", "run", "split")])
    names = ImageNames(dataset)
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
        _split(roles, dataset, f"{path}, split {name}" if name else str(path), tested)
        for name, roles in splits.items()
    ]


def _split(roles: dict[int, str], dataset: Dataset, source: str, tested: bool) -> Split:
    background, gallery, probes = (
        np.array(sorted(image for image in roles if roles[image] == role), np.intp)
        for role in get_args(Role)
    )
    if not len(probes):
        probes = np.setdiff1d(np.arange(len(dataset.labels)), list(roles))
    if not len(gallery):
        raise InputError(f"{source}: no image has the role train")
    if tested and not np.isin(dataset.labels[probes], dataset.labels[gallery]).any():
        raise InputError(f"{source}: leaves no probe of a person who has a training image")
    return Split(background if len(background) else gallery, gallery, probes)
