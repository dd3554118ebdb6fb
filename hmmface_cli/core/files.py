"""Read a file within a limit, and write one whole or not at all."""

import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

from hmmface_cli.core.errors import InputError

MAX_FILE_BYTES = 512 << 20


def read_file(path: str | Path, count: int | None = None) -> bytes:
    """Return a file's bytes, or the first `count` of them."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path costs as much again)
            size = os.fstat(file.fileno()).st_size
            if count is None:
                check_file_size(str(path), size)
            if not size:  # A pipe gives its bytes in pieces.
                return BufferedReader(file).read(count or MAX_FILE_BYTES)
            return file.readall() if count is None or size <= count else file.read(count)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def check_file_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB for a file")


def check_apart(output: Path, *inputs: str | Path) -> None:
    """Refuse to write over what the same command reads, even with `--force`."""
    files = filter(os.path.isfile, inputs)
    if output.exists() and any(map(output.samefile, files)):
        raise InputError(f"{output}: this command reads that file; write somewhere else")


def check_writable(path: Path) -> None:
    """Refuse, before any work is spent on it, a path that `replacing` cannot or may not write."""
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"the folder {folder} cannot be written to")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path`, and its permissions, once it is complete."""
    target = path.resolve()
    partial = target.with_name(_partial_name(target, secrets.token_hex(8)))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
        _make_durable(target.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if partial.exists():
            partial.unlink()


def remove_leftovers(path: Path) -> None:
    """Delete what killed writers of `path` left. The caller makes sure that none is running."""
    target = path.resolve()
    for partial in target.parent.glob(_partial_name(target, "*")):
        partial.unlink()


def _make_durable(folder: Path) -> None:
    """Without this, a power cut could undo a renaming. Not every system can do it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _partial_name(target: Path, token: str) -> str:
    return f".hmmface-{zlib.crc32(os.fsencode(target.name)):08x}-{token}.partial"
