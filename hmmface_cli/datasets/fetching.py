"""Find a named database or model on this machine, or else download it into the cache."""

import hashlib
import os
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress
from hmmface_cli.core.files import read_file, replacing
from hmmface_cli.datasets import catalogue
from hmmface_cli.datasets.catalogue import DATABASES, MODELS, Database, File, Source
from hmmface_cli.datasets.folders import files_listing
from hmmface_cli.datasets.listing import in_order, read_dataset
from hmmface_cli.io.archives import Archive
from hmmface_cli.io.downloads import download
from hmmface_cli.io.folders import is_image


def fetch(name: str, progress: Progress | None = None) -> Path:
    """Return a named database's folder or a named model's file, downloading it if need be.

    Parameters
    ----------
    name
        A name that `hmmface data list` shows, such as "orl" or "yunet".
    progress
        Called with the bytes received and the bytes in all.

    Raises
    ------
    InputError
        If it is missing and cannot be downloaded. The message says where to put it by hand.
    """
    if name in MODELS:
        return _fetch_file(name, MODELS[name], progress)
    if folder := catalogue.locate(name):
        return folder
    database, folder = DATABASES[name], catalogue.cache_folder(name)

    def receive(source: Source) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            download(source.url, archive := Path(scratch, "download"), source.sha256, progress)
            try:
                _repack(archive, source, database, folder / f"{name}.zip")
            except InputError as error:
                raise InputError(str(error).removeprefix(f"{archive}: ")) from error

    if failure := _from_any(database.sources, receive):
        source = database.sources[0] if database.sources else Source(str(database.page))
        raise InputError(f"{_missing(name, name, source, failure)} --db demo needs no download.")
    return folder


def fetch_list(name: str, file: str, progress: Progress | None = None) -> Path:
    """Return a list of pairs that belongs to a named database, downloading it if need be."""
    for folder in catalogue.folders(name):
        if (folder / file).is_file():
            return folder / file
    return _fetch_file(name, DATABASES[name].lists[file], progress)


def _fetch_file(name: str, file: File, progress: Progress | None) -> Path:
    """Return an intact copy of a file. A damaged one in the cache is downloaded again."""
    target = catalogue.cache_folder(name) / file.name
    for path in (folder / file.name for folder in catalogue.folders(name)):
        if path.is_file():
            if hashlib.sha256(read_file(path)).hexdigest() == file.sha256:
                return path
            if path != target:
                raise InputError(f"{path}: wrong checksum; get it again from {file.urls[0]}")
    sources = [Source(url) for url in file.urls]
    if failure := _from_any(sources, lambda at: download(at.url, target, file.sha256, progress)):
        raise InputError(_missing(file.name, name, sources[0], failure))
    return target


def _from_any(sources: Sequence[Source], receive: Callable[[Source], None]) -> str | None:
    """Try each source until one serves. Return why none did, or None."""
    if os.environ.get("HMMFACE_OFFLINE", "0") not in ("", "0"):
        return "HMMFACE_OFFLINE forbids downloads"
    faults = []
    for source in sources:
        try:
            receive(source)
        except InputError as error:
            faults.append(f"{urlsplit(source.url).hostname}: {error}")
        else:
            return None
    return f"the download failed ({'; '.join(faults)})" if faults else "it has no direct download"


def _missing(what: str, name: str, source: Source, reason: str) -> str:
    part = f"its folder {source.within}" if source.within else "it"
    return (
        f"{what} is not on this machine, and {reason}. Get it from {source.url} and put {part} "
        f"in {catalogue.cache_folder(name)} or in $HMMFACE_DATA/{name}."
    )


def _repack(archive: Path, source: Source, database: Database, target: Path) -> None:
    """Check the images, and store them in one uncompressed zip, which is quick to read."""
    with closing(Archive(archive)) as opened:
        entries = opened.entries()
        if source.within:
            entries = [entry for entry in entries if f"/{source.within}/" in f"/{entry.name}"]
        if source.flatten:
            entries = [entry._replace(parts=entry.parts[-1:]) for entry in entries]
        if source.sha256 is None:
            listing = files_listing(archive, entries, DatasetConfig())
            dataset = read_dataset("", listing._replace(items=in_order(listing.items)))
            if dataset.digest != database.digest:
                raise InputError("the images are not the expected ones")
        with replacing(target) as file, zipfile.ZipFile(file, "w") as packed:
            for image in filter(is_image, entries):
                packed.writestr(image.name, image.read(None))
