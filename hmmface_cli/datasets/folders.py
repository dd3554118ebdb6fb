"""A folder or an archive to a listing."""

from collections.abc import Sequence
from pathlib import Path

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.layouts import labelled, unwrapped
from hmmface_cli.datasets.listing import Listing
from hmmface_cli.datasets.paired import two_part_listing
from hmmface_cli.io.archives import ARCHIVE_SUFFIXES, Archive
from hmmface_cli.io.folders import FOLDER, Entry, folder_entries, images_among, natural_order


def entries_at(path: Path) -> list[Entry]:
    """The files of an archive or a folder; a folder that has only an archive stands for that."""
    if not path.is_dir():
        return Archive(path).entries()
    entries = folder_entries(path)
    archives = [entry for entry in entries if entry.name.lower().endswith(ARCHIVE_SUFFIXES)]
    if len(archives) == 1 and not images_among(entries):
        return Archive(Path(archives[0].address)).entries()
    return entries


def files_listing(source: Path, entries: Sequence[Entry], config: DatasetConfig) -> Listing:
    """Label the images among some files."""
    images = images_among(entries)
    if not images:
        raise InputError(f"{source}: no images found")
    wrapper, inner = unwrapped(images)
    listing = two_part_listing(inner, config)
    listing = listing or Listing(labelled(inner, config.pattern, wrapper=wrapper))
    used = {item.name for item in listing.items}
    kept = {entry.address for entry in inner if entry.name in used}
    skipped = [
        entry.name for entry in entries if entry.address not in kept and entry.parts[-1] != FOLDER
    ]
    return listing._replace(skipped=sorted(skipped, key=natural_order))
