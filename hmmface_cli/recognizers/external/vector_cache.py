"""A plug-in's vectors on disk, by image, by its settings and by its source."""

import hashlib
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import platformdirs

from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.core.clock import set_working_clock, working_clock
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.registry import lookup, source_of
from hmmface_cli.datasets.dataset import image_digest

_TABLE = "CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB, seconds REAL)"


class VectorCache:
    """One SQLite file for each plug-in. If it cannot be used, vectors are simply computed.

    The source does not show a change to weights or to an imported module. So the first vector that
    is found is computed again, and the file is emptied if the two differ.
    """

    def __init__(self, path: Path, settings: str) -> None:
        self._path, self._settings = path, hashlib.sha256(settings.encode()).hexdigest()[:16]
        self._checked = False
        self._lock = threading.Lock()

    @staticmethod
    def of(name: str, settings: str) -> "VectorCache | None":
        """Return a plug-in's cache, or None if its source is unknown, as in a notebook."""
        entry = lookup(name)
        if not (source := entry and source_of(entry)):
            return None
        folder = platformdirs.user_cache_path("hmmface") / "vectors" / name
        path = folder / f"{hashlib.sha256(source).hexdigest()[:16]}.sqlite"
        with suppress(OSError):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            for outdated in set(folder.glob("*.sqlite")) - {path}:
                outdated.unlink()
        return VectorCache(path, settings)

    def vectors(
        self, images: Sequence[Image], compute: Callable[[Sequence[Image]], Floats]
    ) -> Floats:
        """Return `compute(images)`. Reported times include what a stored vector once took."""
        keys = [self._settings + image_digest(image) for image in images]
        with self._lock:
            found = self._read(keys)
            if found and not self._checked:
                key, (vector, _) = next(iter(found.items()))
                fresh = compute([images[keys.index(key)]])[0]
                if fresh.shape != vector.shape or not np.allclose(fresh, vector, 1e-3, 1e-5):
                    found = {}
                    with suppress(OSError):
                        self._path.unlink()
                self._checked = True
            set_working_clock(working_clock() + sum(seconds for _, seconds in found.values()))
            if missing := {
                key: image for key, image in zip(keys, images, strict=True) if key not in found
            }:
                started = working_clock()
                rows = compute(list(missing.values()))
                seconds = (working_clock() - started) / len(rows)
                new = {key: (row, seconds) for key, row in zip(missing, rows, strict=True)}
                self._write(new)
                found |= new
        if len({len(vector) for vector, _ in found.values()}) > 1:
            raise InputError(
                f"the plug-in {self._path.parent.name}: returned vectors of unequal lengths"
            )
        return np.array([found[key][0] for key in keys])

    def _read(self, keys: list[str]) -> dict[str, tuple[Floats, float]]:
        query = f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(keys))})"
        with suppress(sqlite3.Error), self._opened() as database:
            rows = database.execute(query, keys)
            return {key: (np.frombuffer(blob, np.float32), seconds) for key, blob, seconds in rows}
        return {}

    def _write(self, new: dict[str, tuple[Floats, float]]) -> None:
        rows = [(key, vector.tobytes(), seconds) for key, (vector, seconds) in new.items()]
        with suppress(sqlite3.Error), self._opened() as database:
            database.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path)) as database, database:
            database.execute(_TABLE)
            yield database
