"""A sweep's finished trials on disk, a line each, so that a killed sweep can go on."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.outputs import DOCUMENT

JOURNAL = "trials.jsonl"


class Journal(NamedTuple):
    finished: list[Any]
    """What earlier attempts appended."""
    append: Callable[[Any], None]


def has_journal(folder: Path) -> bool:
    return (folder / JOURNAL).is_file()


@contextmanager
def open_journal(
    folder: Path | None, identity: str, length: int, *, force: bool
) -> Iterator[Journal]:
    """The journal of the sweep with this identity, which is complete at `length` entries.

    `force` discards another sweep's journal, but this one's only once it has become a report.
    Without a folder, nothing is kept.
    """
    if folder is None:
        yield Journal([], lambda entry: None)
        return
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / f".{JOURNAL}.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"{folder}: another sweep is writing here") from None
    with lock, (folder / JOURNAL).open("a+b") as file:

        def append(entry: Any) -> None:
            file.write(json.dumps(entry).encode() + b"\n")
            file.flush()

        file.seek(0)
        entries, size = [], 0
        with suppress(ValueError):  # A kill or a full disk can tear the last line.
            for line in file:
                entries.append(json.loads(line[: line.index(b"\n")]))
                size += len(line)
        foreign = entries[:1] not in ([], [{"sweep": identity}])
        reported = len(entries) > length and (folder / DOCUMENT).exists()
        if force and (foreign or reported):
            entries, size = [], 0
        elif foreign:
            raise InputError(
                f"{folder}: holds a sweep of other settings, data or versions;"
                " add --force to replace it"
            )
        file.truncate(size)
        if not entries:
            append({"sweep": identity})
        yield Journal(entries[1:], append)
