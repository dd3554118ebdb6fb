"""A database's name or path to labelled images."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.config.section import suggestion
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress
from hmmface_cli.datasets.catalogue import DATABASES, DEMO, database_name
from hmmface_cli.datasets.dataset import Dataset, image_digest
from hmmface_cli.datasets.fetching import fetch
from hmmface_cli.datasets.folders import entries_at, files_listing
from hmmface_cli.datasets.items import Listing, in_order
from hmmface_cli.datasets.paired import directed
from hmmface_cli.datasets.protocols import with_roles
from hmmface_cli.datasets.reading import read_dataset
from hmmface_cli.datasets.selection import selected
from hmmface_cli.io.images import WORKING_SIDE, decode_picture, has_image_suffix, reduced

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
    with listed(source, config, progress) as listing:
        listing = with_roles(listing, config)
        name = database_name(source) or str(source)
        return read_dataset(name, listing, colour=colour, jobs=jobs, progress=progress)


def digests_in_full(
    source: str | Path, config: DatasetConfig, dataset: Dataset, *, colour: bool
) -> Sequence[str]:
    """The digests that the images of a loaded database have when they come as arrays.

    They differ for a large JPEG, which from a file is decoded straight to a smaller size.
    """
    digests = list(dataset.digests)
    if large := [
        n for n, image in enumerate(dataset.images) if min(image.shape[:2]) >= WORKING_SIDE
    ]:
        with listed(source, config) as listing:
            for index in large:
                if file := listing.items[index].file:
                    full = decode_picture(file.read(None), file.address, colour=colour, side=None)
                    digests[index] = image_digest(reduced(full.image))
    return digests


@contextmanager
def listed(
    source: str | Path, config: DatasetConfig, progress: Progress | None = None
) -> Iterator[Listing]:
    """The chosen items of a database, in order. They can be read until the context ends."""
    with ExitStack() as resources:
        name = database_name(source)
        if name == DEMO:
            from hmmface_cli.datasets.demo import demo_listing

            listing = demo_listing(config)
        elif config.seed:
            raise InputError("dataset.seed: only demo is drawn; --seed is the seed of the splits")
        else:
            path = fetch(name, progress) if name else _existing(source)
            listing = _listing(path, config, resources)
        listing = directed(listing, config)
        yield listing._replace(items=selected(in_order(listing.items), config))


def _listing(path: Path, config: DatasetConfig, resources: ExitStack) -> Listing:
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
    return files_listing(path, entries_at(path, resources), config)


def _existing(source: str | Path) -> Path:
    path = Path(source).expanduser() if str(source).startswith("~/") else Path(source)
    if str(source) and path.exists():
        return path
    hint = suggestion(str(source), list(DATABASES))
    raise InputError(f"no database, file or folder {source}; {hint}")
