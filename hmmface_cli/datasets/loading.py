"""A database's name or path to labelled images."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hmmface_cli.arrays import Image
from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.folders import entries_at, files_listing
from hmmface_cli.datasets.items import Listing, assemble, in_order
from hmmface_cli.datasets.paired import directed, with_roles
from hmmface_cli.datasets.selection import selected
from hmmface_cli.errors import InputError
from hmmface_cli.threads import chunks, in_threads

Progress = Callable[[int, int], None]


def load_dataset(
    source: str | Path,
    config: DatasetConfig = DatasetConfig(),  # noqa: B008 (frozen)
    *,
    colour: bool = False,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Dataset:
    with listed(source, config) as listing:

        def read(chunk: slice) -> list[Image]:
            return [item.read(colour).image for item in listing.items[chunk]]

        images: list[Image] = []
        for part in in_threads(read, chunks(len(listing.items), 20), jobs):
            images += part
            if progress:
                progress(len(images), len(listing.items))
    return assemble(str(source), listing, images)


@contextmanager
def listed(source: str | Path, config: DatasetConfig) -> Iterator[Listing]:
    with ExitStack() as resources:
        if source == "demo":
            from hmmface_cli.datasets.demo import demo_listing

            listing = demo_listing(config)
        else:
            path = Path(source)
            if source in ("orl", "yale", "yale-original", "yale-b", "cuhk"):
                path = Path(os.environ.get("HMMFACE_DATA", ""), source)
            if not path.exists():
                raise InputError(f"{source}: no such database")
            listing = files_listing(path, entries_at(path, resources), config)
        listing = directed(listing, config)
        listing = listing._replace(items=selected(in_order(listing.items), config))
        yield listing._replace(items=with_roles(listing, config))
