"""Fit a recogniser on people whom it will not be tested on, and keep the result on disk."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile, ZipFile

import numpy as np
import platformdirs

from hmmface_cli.core.arrays import Image, Integers, take
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import one_blas_thread
from hmmface_cli.core.files import replacing
from hmmface_cli.core.registry import pack_plugins
from hmmface_cli.core.stored_trees import read_tree, write_tree
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.duplicates import duplicate_groups
from hmmface_cli.evaluation.trial import Fitted
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.recognizer import AnyRecognizer
from hmmface_cli.recognizers.samples import Samples, thinned

CACHE_BYTES = 2 << 30
"""Past this size, the files that were used longest ago are deleted."""

Tree = TypeVar("Tree")


def fit_background(recognizer: AnyRecognizer, dataset: Dataset, jobs: int = 1) -> Fitted:
    """Fit a recogniser on a whole database, unless the cache has the result."""

    def shared() -> Any:
        images = np.arange(len(dataset.labels))
        features = FeatureCache.of(recognizer, dataset, jobs, needed=images[:1])
        return fit_images(recognizer, features, images, dataset.labels, dataset.modalities, jobs)

    return Fitted(cached("shared", recognizer, dataset, shared) if recognizer.learns else None)


@one_blas_thread()
def fit_images(
    recognizer: AnyRecognizer,
    features: FeatureCache,
    images: Integers,
    labels: Integers,
    modalities: Integers | None = None,
    jobs: int = 1,
) -> Any:
    """Return `recognizer.fit` of as many of the images as it has room for.

    There is a label, in ascending order, for each of `images`, which may repeat.
    """
    room = max(recognizer.memory_budget // features.bytes_per_image, 1)
    kept = thinned(np.arange(len(images)), labels, modalities, room)
    people = np.unique(labels[kept], return_inverse=True)[1]
    return recognizer.fit(
        Samples(features.take(images[kept], jobs), people, take(modalities, kept))
    )


def check_apart(dataset: Dataset, own: Integers, background: Dataset, use: str = "tested") -> None:
    """Refuse a background that holds one of these images, even cropped or saved again."""
    images = _Joined(dataset.images, background.images)
    groups = duplicate_groups([*dataset.fingerprints, *background.fingerprints], images)
    if len(seen := own[np.isin(groups[own], groups[len(dataset.labels) :])]):
        raise InputError(
            f"--background {background.name}: holds {len(seen):,} of the images that are {use},"
            f" such as {dataset.files[seen[0]]}; give a database of other people"
        )


@dataclass(frozen=True)
class _Joined(Sequence[Image]):
    first: Sequence[Image]
    second: Sequence[Image]

    def __len__(self) -> int:
        return len(self.first) + len(self.second)

    def __getitem__(self, index: Any) -> Any:
        later = index - len(self.first)
        return self.first[index] if later < 0 else self.second[later]


def cached(
    name: str, recognizer: AnyRecognizer, dataset: Dataset, compute: Callable[[], Tree]
) -> Tree:
    """Return a tree of arrays that depends only on a config, a database and this package.

    Plug-ins and methods that read other files may depend on more, and are never cached. A cache
    that is damaged or cannot be written costs only the time.
    """
    if pack_plugins() is not None or not recognizer.reads_pixels:
        return compute()
    settings = recognizer.config.model_dump_json(exclude={"split", "dataset", "degrade"})
    modalities = None if dataset.modalities is None else dataset.modalities.tolist()
    key = json.dumps([name, settings, dataset.digest, modalities, _source_digest()])
    path = cache_folder() / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.zip"
    with suppress(OSError, BadZipFile, EOFError, LookupError, ValueError), ZipFile(path) as archive:
        tree: Tree = read_tree(archive, json.loads(archive.read("tree.json")))
        with suppress(OSError):
            os.utime(path)
        return tree
    tree = compute()
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as file, ZipFile(file, "w") as archive:
            archive.writestr("tree.json", json.dumps(write_tree(archive, name, tree)))
        _trim(path.parent)
    return tree


def cache_folder() -> Path:
    """Return the folder of fitted backgrounds."""
    return platformdirs.user_cache_path("hmmface") / "backgrounds"


@cache
def _source_digest() -> str:
    files = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _trim(folder: Path) -> None:
    newest, *older = sorted(folder.glob("*.zip"), key=lambda file: -file.stat().st_mtime)
    total = newest.stat().st_size
    for file in older:
        total += file.stat().st_size
        if total > CACHE_BYTES:
            file.unlink()
