"""From a database's name or path to labelled images."""

import logging
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.config.section import suggestion
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress
from hmmface_cli.datasets.arrays import arrays_listing
from hmmface_cli.datasets.catalogue import DATABASES, DEMO, database_name
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.demo import demo_listing
from hmmface_cli.datasets.fetching import fetch
from hmmface_cli.datasets.folders import directed, files_listing
from hmmface_cli.datasets.listing import (
    Listing,
    in_order,
    read_dataset,
    role_word,
    selected,
    some,
    with_roles,
)
from hmmface_cli.datasets.lists import csv_listing
from hmmface_cli.datasets.plausibility import check_labels
from hmmface_cli.datasets.rap3df import rap3df_index, rap3df_listing
from hmmface_cli.io.archives import ARCHIVE_SUFFIXES, Archive
from hmmface_cli.io.arrays import (
    ARRAY_SUFFIXES,
    Arrays,
    holds_pixel_rows,
    read_arrays,
    read_pixel_rows,
)
from hmmface_cli.io.folders import Entry, folder_entries, images_among, is_litter
from hmmface_cli.io.images import has_image_suffix

LIST_SUFFIXES = (".csv", ".tsv", ".txt", ".ext", ".lst")
MAX_LABELS_BYTES = 16 << 20

_log = logging.getLogger("hmmface_cli")


def load_dataset(
    source: str | Path,
    config: DatasetConfig = DatasetConfig(),  # noqa: B008 (it is frozen)
    *,
    colour: bool = False,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Dataset:
    """Return a named database, downloaded if need be, or the one in a folder or a file.

    `progress` is called with the amounts done and in all: bytes of a download, then images.

    >>> load_dataset("demo", DatasetConfig(people=3)).people
    ('p1', 'p2', 'p3')
    """
    listing = with_roles(list_dataset(source, config, progress), config)
    name = database_name(source) or str(source)
    return read_dataset(name, listing, colour=colour, jobs=jobs, progress=progress)


def list_dataset(
    source: str | Path, config: DatasetConfig, progress: Progress | None = None
) -> Listing:
    """Return the chosen items of a database, in order, and log what had to be guessed."""
    name = database_name(source)
    if name == DEMO:
        _refuse_settings(config, "demo", "pattern", "shape", "order")
        listing = demo_listing(config)
    elif config.seed:
        raise InputError("dataset.seed: only demo is drawn; --seed is the seed of the splits")
    else:
        listing = _listing(fetch(name, progress) if name else _existing(source), config)
    listing = directed(listing, config)
    listing = listing._replace(items=in_order(listing.items), named=bool(name))
    if not (name or config.pattern):
        check_labels(listing)
    if listing.guesses and not name:
        people = len({item.person for item in listing.items})
        found = f"{people:,} {'person' if people == 1 else 'people'}, {len(listing.items):,} images"
        _log.warning("%s: %s; %s.", source, found, "; ".join(listing.guesses))
    if listing.empty:
        _log.warning("%s: no images in %s; left out.", source, some(listing.empty))
    return listing._replace(items=selected(listing.items, config))


def _existing(source: str | Path) -> Path:
    path = Path(source).expanduser() if str(source).startswith("~/") else Path(source)
    if str(source) and path.exists():
        return path
    hint = suggestion(str(source), list(DATABASES))
    raise InputError(f"no database, file or folder {source}; {hint}")


def _listing(path: Path, config: DatasetConfig) -> Listing:
    """Read a path as the kind of source that it is. A new format gets its branch here."""
    if path.is_dir():
        return _container(path, folder_entries(path), config)
    suffix = path.suffix.lower()
    if suffix in ARRAY_SUFFIXES:
        return _arrays(path, _with_labels_beside(path), config, is_matlab=suffix == ".mat")
    if suffix in LIST_SUFFIXES:
        if holds_pixel_rows(path):
            return _arrays(path, read_pixel_rows(path), config, is_matlab=False)
        _refuse_settings(config, "a list of files", "pattern", "shape", "order")
        return csv_listing(path)
    if has_image_suffix(path.name):
        raise InputError(f"{path}: one image is no database; give the folder of all the people")
    if suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: save the list as CSV UTF-8")
    if suffix in (".pkl", ".pickle", ".pkz", ".pt", ".h5", ".hdf5", ".parquet"):
        raise InputError(f"{path}: this format is not read; save its arrays with numpy.savez")
    return _container(path, Archive(path).entries(), config)


def _container(path: Path, entries: Sequence[Entry], config: DatasetConfig) -> Listing:
    """Without images, a folder or an archive stands for the one database that it holds."""
    if index := rap3df_index(entries):
        _refuse_settings(config, "RAP3DF", "pattern", "shape", "order", "images")
        return rap3df_listing(index, entries, config)
    images = images_among(entries)
    if not images.others:
        files = [entry for entry in entries if not is_litter(entry.parts)]
        archives = [entry for entry in files if entry.name.lower().endswith(ARCHIVE_SUFFIXES)]
        arrays = [entry for entry in files if entry.name.lower().endswith(ARRAY_SUFFIXES)]
        if len(archives) == 1 and path.is_dir():
            return _listing(Path(archives[0].address), config)
        if arrays:
            return _array_files(path, arrays, config)
        if len(files) == 1 and files[0].name.lower().endswith(".csv") and path.is_dir():
            return _listing(Path(files[0].address), config)
    _refuse_settings(config, "image files", "shape", "order")
    return files_listing(path, entries, config, images)


def _array_files(path: Path, files: Sequence[Entry], config: DatasetConfig) -> Listing:
    names = sorted(file.name for file in files)
    are_npy = all(name.lower().endswith(".npy") for name in names)
    if len(files) > (6 if are_npy else 1) or len({file.parts[:-1] for file in files}) > 1:
        raise InputError(f"{path}: holds {some(names)}; give one file that has all the images")
    arrays: Arrays = {}
    for file in files:
        arrays |= read_arrays(BytesIO(file.read()), file.address)
    return _arrays(path, arrays, config, is_matlab=names[0].lower().endswith(".mat"))


def _with_labels_beside(path: Path) -> Arrays:
    """Return a file's arrays and, since a .npy file holds only one, its labels from another."""
    files = [path]
    if path.suffix.lower() == ".npy":
        others = (file for file in path.parent.glob("*.[nN][pP][yY]") if file != path)
        files += [
            file
            for file in sorted(others)
            if role_word(file.stem) == role_word(path.stem)
            and file.stat().st_size < min(path.stat().st_size / 8, MAX_LABELS_BYTES)
        ]
    arrays: Arrays = {}
    for file in files:
        with file.open("rb") as content:
            arrays |= read_arrays(content, str(file))
    return arrays


def _arrays(path: Path, arrays: Arrays, config: DatasetConfig, *, is_matlab: bool) -> Listing:
    _refuse_settings(config, "arrays", "pattern")
    return arrays_listing(arrays, str(path), config, "columns" if is_matlab else "rows")


def _refuse_settings(config: DatasetConfig, source: str, *keys: str) -> None:
    for key in keys:
        if getattr(config, key) is not None:
            hint = "; image.height and image.width resize" if key == "shape" else ""
            raise InputError(f"dataset.{key}: has no effect on {source}{hint}")
