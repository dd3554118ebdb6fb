"""The files in a zip or tar archive. Nothing is unpacked under its own name."""

import errno
import threading
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.files import check_file_size, read_file
from hmmface_cli.datasets.entries import Entry, check_count

MAX_UNPACKED_BYTES = 8 << 30
SPOOL_BYTES = 64 << 20

_UTF8_NAME = 0x800


def archive_entries(path: Path, resources: ExitStack) -> list[Entry]:
    """An archive's files, which can be read until `resources` is closed."""
    with _reading(str(path)):
        if read_file(path, 2) == b"PK":
            return _zip_entries(path, resources)
        return _tar_entries(path, resources)


def _zip_entries(path: Path, resources: ExitStack) -> list[Entry]:
    archive = resources.enter_context(zipfile.ZipFile(path))
    members = [member for member in archive.infolist() if member.filename[-1:] not in "/\\"]
    _check_totals(path, len(members), sum(member.file_size for member in members))

    def read(member: zipfile.ZipInfo, address: str, count: int | None) -> bytes:
        if count is None:
            check_file_size(address, member.file_size)
        if member.flag_bits & 1:
            raise InputError(f"{path}: the archive has a password; unpack it first")
        with _reading(address), archive.open(member) as file:
            return file.read(member.file_size + 1 if count is None else count)

    entries = []
    for member in members:
        parts, address = _place(path, _zip_name(member))
        entries.append(Entry(parts, address, partial(read, member, address)))
    return entries


def _zip_name(member: zipfile.ZipInfo) -> str:
    if not member.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 without saying so.
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _tar_entries(path: Path, resources: ExitStack) -> list[Entry]:
    """A compressed tar can only be read in order, so its contents go to one nameless file."""
    import shutil
    import tarfile
    import tempfile

    spool = resources.enter_context(tempfile.SpooledTemporaryFile(SPOOL_BYTES))  # noqa: SIM115
    lock = threading.Lock()

    def read(start: int, size: int, count: int | None) -> bytes:
        with lock:
            spool.seek(start)
            return spool.read(size if count is None else min(count, size))

    entries: dict[tuple[str, ...], Entry] = {}  # A later member replaces an earlier one.
    with tarfile.open(path) as archive:
        for count, member in enumerate(archive, 1):
            _check_totals(path, count, spool.tell() + member.size)
            if member.isdir():
                continue
            parts, address = _place(path, member.name)
            check_file_size(address, member.size)
            if member.islnk() and (target := entries.get(_place(path, member.linkname)[0])):
                entries[parts] = Entry(parts, address, target.read)
            elif member.isfile() and (file := archive.extractfile(member)):
                entries[parts] = Entry(parts, address, partial(read, spool.tell(), member.size))
                shutil.copyfileobj(file, spool)
            else:
                raise InputError(f"{address}: a link or device, not a file; pack with tar -h")
        _check_end(archive.fileobj, path)
    return list(entries.values())


def _check_end(stream: Any, path: Path) -> None:
    """tarfile takes a cut or damaged header for the end, and would drop the rest in silence."""
    rest = stream.read(SPOOL_BYTES)
    if not rest or rest.strip(b"\0"):
        raise InputError(f"{path}: the archive is damaged or incomplete")


def _place(archive: Path, name: str) -> tuple[tuple[str, ...], str]:
    parts = tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))
    if ".." in parts or not parts:
        raise InputError(f"{archive}: the entry {name} points outside the archive")
    return parts, f"{archive}/{'/'.join(parts)}"


def _check_totals(path: Path, files: int, size: int) -> None:
    check_count(str(path), files)
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path}: unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB"
        )


@contextmanager
def _reading(address: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        reason = str(error).partition(":")[0]
        raise InputError(f"{address}: not a readable zip or tar archive ({reason})") from error
