"""Download one file."""

import logging
import re
from pathlib import Path

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress

TIMEOUT_SECONDS = (15.0, 60.0)
"""How long a server may take to accept the connection, and then stay silent."""
RETRIES = 1
MAX_BYTES = 2 << 30
BLOCK_BYTES = 1 << 18


def download(url: str, target: Path, sha256: str | None, progress: Progress | None = None) -> None:
    """Save `url` as `target`, which appears whole and with the right checksum, or not at all.

    A fault of the server is an `InputError` that gives its cause in a few words.
    """
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    name = target.name
    files = pooch.Pooch(target.parent, "", {name: sha256}, {name: url}, retry_if_failed=RETRIES)
    downloader = pooch.HTTPDownloader(
        _ProgressBar(progress),
        BLOCK_BYTES,
        timeout=TIMEOUT_SECONDS,
        headers={"User-Agent": "hmmface"},
    )
    try:
        files.fetch(name, downloader=downloader)
    except requests.HTTPError as error:
        raise InputError(str(error).partition(" for url")[0]) from error
    except requests.Timeout as error:
        raise InputError("no answer") from error
    except requests.exceptions.SSLError as error:
        raise InputError("no secure connection") from error
    except requests.RequestException as error:
        cause = re.search(r"\[(?:Errno|WinError) -?\d+\] ([\w ]+)", str(error))
        raise InputError(cause[1] if cause else "the transfer broke off") from error
    except InputError:
        raise
    except ValueError as error:
        raise InputError("wrong checksum") from error


class _ProgressBar:
    """The part of tqdm's interface that pooch uses. It also enforces the size limit."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self._done = self._total = 0

    @property
    def total(self) -> int:
        return self._total

    @total.setter
    def total(self, size: int) -> None:
        """Pooch sets this at the start of each attempt, to 0 if the size is unknown."""
        self._done, self._total = 0, size

    def update(self, count: int) -> None:
        self._done += count
        if max(self._done, self._total) > MAX_BYTES:
            raise InputError(f"larger than the limit of {MAX_BYTES >> 30} GiB")
        if self._progress:
            total = self._total or self._done + BLOCK_BYTES
            self._progress(min(self._done, total), total)

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        pass
