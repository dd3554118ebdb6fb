"""The files in a zip or tar archive. Nothing is unpacked under its own name."""

import errno
import os
import re
import shutil
import tarfile
import tempfile
import threading
import weakref
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.files import check_file_size, read_file
from hmmface_cli.io.folders import FOLDER, Entry, check_count

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
MAX_UNPACKED_BYTES = 8 << 30
SPOOL_BYTES = 64 << 20

_UTF8_NAME = 0x800
_SURE_BACKSLASH = r"(?<![^\0-\x7f])\\"

Parts: TypeAlias = tuple[str, ...]
Members: TypeAlias = dict[Parts, Callable[[int | None], bytes]]


class Archive:
    """An archive that stays open while it or an entry is in use. Each process opens it anew."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self._path, self._name = path.absolute(), name or str(path)
        self._members: dict[int, Members] = {}
        self._lock = threading.Lock()
        self._resources = ExitStack()
        self.close = weakref.finalize(self, self._resources.close)

    def __reduce__(self) -> tuple[Any, ...]:
        return Archive, (self._path, self._name)

    def entries(self) -> list[Entry]:
        return [
            Entry(parts, _address(self._name, parts), partial(self._read, parts))
            for parts in self._opened()
        ]

    def _read(self, parts: Parts, count: int | None = None) -> bytes:
        with _reading(_address(self._name, parts)):
            return self._opened()[parts](count)

    def _opened(self) -> Members:
        with self._lock:
            if os.getpid() not in self._members:
                with _reading(self._name):
                    members = _zip_members if read_file(self._path, 2) == b"PK" else _tar_members
                    self._members[os.getpid()] = members(self._path, self._name, self._resources)
            return self._members[os.getpid()]


def _zip_members(path: Path, name: str, resources: ExitStack) -> Members:
    archive = resources.enter_context(zipfile.ZipFile(path))
    members = archive.infolist()
    _check_totals(name, len(members), sum(member.file_size for member in members))

    def read(member: zipfile.ZipInfo, count: int | None) -> bytes:
        if count is None:
            check_file_size(f"{name}/{member.filename}", member.file_size)
        if member.flag_bits & 1:
            raise InputError(f"{name}: the archive has a password; unpack it first")
        with archive.open(member) as file:
            return file.read(member.file_size + 1 if count is None else count)

    files = zip(_zip_names(members), members, strict=True)
    return {_parts(name, file): partial(read, member) for file, member in files}


def _zip_names(members: Sequence[zipfile.ZipInfo]) -> Iterator[str]:
    """Yield each member's name, with forward slashes.

    A name that is not UTF-8 is shown as CP437. If it is really Shift-JIS, GBK or Big5, the byte of
    a backslash can be the second half of a character.
    """
    has_backslashes = any(re.search(_SURE_BACKSLASH, each.orig_filename) for each in members)
    for member in members:
        name = member.orig_filename
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
            name = name if member.flag_bits & _UTF8_NAME else name.encode("cp437").decode()
            yield name.replace("\\", "/")
            continue
        yield (
            re.sub(_SURE_BACKSLASH + r"|\\(?=[\0-[\]-\x7f]*$)", "/", name)
            if has_backslashes
            else name
        )


def _tar_members(path: Path, name: str, resources: ExitStack) -> Members:
    """A compressed tar can only be read in order, so its contents go to one nameless file."""
    spool = resources.enter_context(tempfile.SpooledTemporaryFile(SPOOL_BYTES))  # noqa: SIM115
    lock = threading.Lock()

    def read(start: int, size: int, count: int | None) -> bytes:
        with lock:
            spool.seek(start)
            return spool.read(size if count is None else min(count, size))

    members: Members = {}  # A later member replaces an earlier one.
    with tarfile.open(path) as archive:
        for count, member in enumerate(archive, 1):
            _check_totals(name, count, spool.tell() + member.size)
            parts = _parts(name, member.name + "/" * member.isdir())
            check_file_size(_address(name, parts), member.size)
            if member.isdir():
                members[parts] = partial(read, 0, 0)
            elif member.islnk() and (target := members.get(_parts(name, member.linkname))):
                members[parts] = target
            elif member.isfile() and (file := archive.extractfile(member)):
                members[parts] = partial(read, spool.tell(), member.size)
                shutil.copyfileobj(file, spool)
            else:
                raise InputError(
                    f"{_address(name, parts)}: a link or device, not a file; pack with tar -h"
                )
        _check_end(archive.fileobj, name)
    return members


def _check_end(stream: Any, name: str) -> None:
    """tarfile takes a cut or damaged header for the end, and would drop the rest in silence."""
    rest = stream.read(SPOOL_BYTES)
    if not rest or rest.strip(b"\0"):
        raise InputError(f"{name}: the archive is damaged or incomplete")


def _parts(archive: str, name: str) -> Parts:
    parts = tuple(part for part in name.split("/") if part not in ("", "."))
    if ".." in parts:
        raise InputError(f"{archive}: the entry {name} points outside the archive")
    return parts if parts and name[-1] != "/" else (*parts, FOLDER)


def _address(archive: str, parts: Parts) -> str:
    return "/".join((archive, *parts))


def _check_totals(name: str, files: int, size: int) -> None:
    check_count(name, files)
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name}: unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB"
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
