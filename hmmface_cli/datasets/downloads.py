"""Download a named database into the cache."""

import hashlib
import os
import tempfile
import zipfile
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from http.client import HTTPException
from pathlib import Path
from threading import Thread
from typing import IO, Any
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress
from hmmface_cli.core.files import replacing
from hmmface_cli.datasets.archives import archive_entries
from hmmface_cli.datasets.catalogue import DATABASES, Database, Source, cache_folder
from hmmface_cli.datasets.entries import Entry, is_image
from hmmface_cli.datasets.folders import files_listing
from hmmface_cli.datasets.items import in_order
from hmmface_cli.datasets.reading import read_dataset

ANSWER_SECONDS = 5.0
STALL_SECONDS = 30.0
MAX_BYTES = 2 << 30


def download(name: str, progress: Progress | None = None) -> Path:
    """Fetch a database from the first source that has it intact, and give its folder."""
    database, folder = DATABASES[name], cache_folder(name)
    if os.environ.get("HMMFACE_OFFLINE", "0") not in ("", "0"):
        raise _missing(name, "HMMFACE_OFFLINE forbids downloads")
    faults = []
    for source in database.sources:
        try:
            with tempfile.TemporaryDirectory() as scratch, ExitStack() as resources:
                archive = Path(scratch, "download")
                with archive.open("wb") as file:
                    _receive(source, file, progress)
                images = _checked_images(archive, source, database, resources)
                _store(images, folder / f"{name}.zip")
        except InputError as error:
            reason = str(error).removeprefix(f"{archive}: ")
            faults.append(f"{urlsplit(source.url).hostname}: {reason}")
        else:
            return folder
    if not faults:
        raise _missing(name, "it has no direct download")
    raise _missing(name, f"the download failed ({'; '.join(faults)})")


def _missing(name: str, reason: str) -> InputError:
    database = DATABASES[name]
    source = database.sources[0] if database.sources else Source(str(database.page))
    what = f"its folder {source.within}" if source.within else "it"
    return InputError(
        f"{name} is not on this machine, and {reason}. Get it from {source.url} and put {what} "
        f"in {cache_folder(name)} or in $HMMFACE_DATA/{name}. --db demo needs no download."
    )


def _receive(source: Source, file: IO[bytes], progress: Progress | None) -> None:
    checksum = hashlib.sha256()
    with _over_the_network(lambda: _answer(source.url)) as response:
        total = response.length or 0
        while block := _over_the_network(lambda: response.read1(1 << 18)):
            file.write(block)
            checksum.update(block)
            if max(file.tell(), total) > MAX_BYTES:
                raise InputError(f"larger than the limit of {MAX_BYTES >> 30} GiB")
            if progress:
                progress(file.tell(), total or file.tell() + (1 << 20))
    if file.tell() < total:
        raise InputError("the transfer broke off")
    if source.sha256 not in (None, checksum.hexdigest()):
        raise InputError("wrong checksum")


def _answer(url: str) -> Any:
    """The response, awaited on a thread because a socket's timeout leaves out name look-ups."""
    answer: Future[Any] = Future()

    def ask() -> None:
        try:
            request = Request(url, headers={"User-Agent": "hmmface"})
            answer.set_result(urlopen(request, timeout=STALL_SECONDS))
        except Exception as error:
            answer.set_exception(error)

    Thread(target=ask, daemon=True).start()
    return answer.result(ANSWER_SECONDS)


def _over_the_network(step: Callable[[], Any]) -> Any:
    """Tell a source's faults, which a mirror may not have, from this machine's."""
    try:
        return step()
    except (OSError, HTTPException) as error:
        raise InputError(str(getattr(error, "reason", error)) or "no answer") from error


def _checked_images(
    archive: Path, source: Source, database: Database, resources: ExitStack
) -> list[Entry]:
    entries = archive_entries(archive, resources)
    if source.within:
        entries = [entry for entry in entries if f"/{source.within}/" in f"/{entry.name}"]
    if source.flatten:
        entries = [entry._replace(parts=entry.parts[-1:]) for entry in entries]
    if source.sha256 is None:
        listing = files_listing(archive, entries, DatasetConfig())
        dataset = read_dataset("", listing._replace(items=in_order(listing.items)))
        if dataset.digest != database.digest:
            raise InputError("the images are not the expected ones")
    return list(filter(is_image, entries))


def _store(images: list[Entry], target: Path) -> None:
    """As one uncompressed archive, which appears whole or not at all and is quick to read."""
    with replacing(target) as file, zipfile.ZipFile(file, "w") as archive:
        for image in images:
            archive.writestr(image.name, image.read(None))
