"""A database's name or path to labelled images."""

from pathlib import Path

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.config.section import suggestion
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress
from hmmface_cli.datasets.catalogue import DATABASES, DEMO, database_name
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.demo import demo_listing
from hmmface_cli.datasets.fetching import fetch
from hmmface_cli.datasets.folders import entries_at, files_listing
from hmmface_cli.datasets.listing import Listing, in_order, read_dataset, selected, with_roles
from hmmface_cli.datasets.paired import directed
from hmmface_cli.io.images import has_image_suffix

LIST_SUFFIXES = (".csv", ".tsv", ".txt", ".ext", ".lst")


def load_dataset(
    source: str | Path,
    config: DatasetConfig = DatasetConfig(),  # noqa: B008 (it is frozen)
    *,
    colour: bool = False,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Dataset:
    """A named database, downloaded if need be, or a folder, archive, CSV list or MATLAB file.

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
    """Return the chosen items of a database, in order."""
    name = database_name(source)
    if name == DEMO:
        listing = demo_listing(config)
    elif config.seed:
        raise InputError("dataset.seed: only demo is drawn; --seed is the seed of the splits")
    else:
        listing = _listing(fetch(name, progress) if name else _existing(source), config)
    listing = directed(listing, config)
    return listing._replace(items=selected(in_order(listing.items), config), named=bool(name))


def _listing(path: Path, config: DatasetConfig) -> Listing:
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix == ".mat":
        from hmmface_cli.datasets.matlab import matlab_listing

        return matlab_listing(path, config)
    if suffix in LIST_SUFFIXES:
        from hmmface_cli.datasets.lists import csv_listing

        return csv_listing(path)
    if suffix and has_image_suffix(path.name):
        raise InputError(f"{path}: one image is no database; give the folder of all the people")
    if suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: save the list as CSV UTF-8")
    return files_listing(path, entries_at(path), config)


def _existing(source: str | Path) -> Path:
    path = Path(source).expanduser() if str(source).startswith("~/") else Path(source)
    if str(source) and path.exists():
        return path
    hint = suggestion(str(source), list(DATABASES))
    raise InputError(f"no database, file or folder {source}; {hint}")
