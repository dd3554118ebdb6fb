"""The results of `segment`, as JSON, as a table and as the folder that `--out` fills."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from hmmface_cli.core.outputs import DOCUMENT
from hmmface_cli.evaluation.provenance import provenance
from hmmface_cli.io.images import without_image_suffix
from hmmface_cli.reports.destinations import check_free, check_new, listed_files
from hmmface_cli.reports.overlays import ANIMATION, MASKS
from hmmface_cli.reports.render.formats import write_csv
from hmmface_cli.reports.render.table import Column, Table
from hmmface_cli.segmentation.head import Head
from hmmface_cli.segmentation.lips import Mouth
from hmmface_cli.segmentation.templates import Template

Record = dict[str, Any]

HEAD_FIELDS = ("center_x", "center_y", "radius_x", "radius_y")
LIP_FIELDS = ("left", "right", "top", "bottom", "corners")
MOST_SHOWN = 200


def head_record(
    file: str, frame: int | None, head: Head | None, scale: tuple[float, float]
) -> Record:
    ellipse = _fields(head and head.ellipse.mapped(scale), HEAD_FIELDS)
    return {"file": file, "frame": frame} | ellipse | {"features": head and head.shows_features}


def lip_record(file: str, frame: int, mouth: Mouth | None) -> Record:
    outer = _fields(mouth and mouth.outer, LIP_FIELDS) | {"open": mouth and bool(mouth.inner)}
    inner = _fields(mouth and mouth.inner, LIP_FIELDS, "inner_")
    return {"file": file, "frame": frame} | outer | inner


def _fields(template: Template | None, names: Sequence[str], prefix: str = "") -> Record:
    return {prefix + name: template and round(getattr(template, name), 2) for name in names}


class Results:
    """Records kept in a file, so that memory does not grow with a video's length."""

    def __init__(self, store: IO[str], subject: str) -> None:
        self._store, self._subject = store, subject
        self._fields = HEAD_FIELDS if subject == "head" else LIP_FIELDS
        self.count = self.images = self.missing = 0
        self._last: Record = {}

    def add(self, record: Record) -> None:
        self._store.write(json.dumps(record, allow_nan=False) + "\n")
        self.count += 1
        self.images += any(record[key] != self._last.get(key) for key in ("file", "frame"))
        self._last = record
        self.missing += record[self._fields[0]] is None

    def write_json(self, file: IO[str], **others: Any) -> None:
        """One document: `others`, then `results` with a record on each line."""
        file.write(json.dumps(others, indent=2).removesuffix("\n}") + ',\n  "results": [')
        for index, line in enumerate(self._lines()):
            file.write(("," if index else "") + "\n    " + line.rstrip())
        file.write("\n  ]\n}\n")

    def sheet(self) -> Table:
        """Return every field of every record, to be written once."""
        columns = list(map(Column, next(self._records())))
        return Table("results", "", columns, (list(record.values()) for record in self._records()))

    def table(self) -> Table:
        """Return the first records, for reading."""
        records = list(islice(self._records(), MOST_SHOWN))
        columns = {"file": Column("File")} if self._subject == "head" else {}
        if any(record["frame"] is not None for record in records):
            columns["frame"] = Column("Frame", "d")
        for name in self._fields:
            heading = name.replace("center", "centre").replace("_", " ").capitalize()
            columns[name] = Column(heading, ".1f")
        rows = [[*(record[name] for name in columns), self._remark(record)] for record in records]
        notes = [
            f"Pixels of the input. Found in {self.images - self.missing:,} of {self.images:,}."
        ]
        if any(row[-1] == "unsure" for row in rows):
            notes.append("Unsure: an oval stands out, but no eyes and mouth were made out.")
        if self.count > MOST_SHOWN:
            notes.append(f"These are the first {MOST_SHOWN}; --json and --out have all.")
        title = "Heads" if self._subject == "head" else "Lips"
        return Table("results", title, [*columns.values(), Column("Note")], rows, notes)

    def _remark(self, record: Record) -> str:
        if record[self._fields[0]] is None:
            return f"no {self._subject}"
        if record.get("features") is False:
            return "unsure"
        return "open" if record.get("open") else ""

    def _lines(self) -> Iterator[str]:
        self._store.seek(0)
        return iter(self._store)

    def _records(self) -> Iterator[Record]:
        return map(json.loads, self._lines())


LONGEST_STEM = 50
_FRAMES = "[0-9]" * 6 + "*.png"


def stems(sources: Sequence[str]) -> list[str]:
    """Return a distinct beginning for the names of each source's pictures."""
    names, taken = [], set()
    for position, source in enumerate(sources, 1):
        name = _bare_name(source)[:LONGEST_STEM].lstrip(".") or "image"
        while name.casefold() in taken:
            name += f"-{position}"
        names.append(name)
        taken.add(name.casefold())
    return names


def _bare_name(source: str) -> str:
    """Not every ending is an extension: Yale has `subject01.happy`."""
    name = without_image_suffix(Path(source).absolute().name)
    return re.sub(r"\.(avi|m4v|mkv|mov|mp4|mpe?g|webm)$", "", name, flags=re.IGNORECASE)


@contextmanager
def filling(
    folder: Path, results: Results, about: dict[str, Any], *, force: bool
) -> Iterator[Path]:
    """A place for pictures, which then move into `folder` along with the results."""
    check_free(folder, force=force)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".hmmface-", dir=folder) as name:
        staging = Path(name)
        yield staging
        write_csv(results.sheet(), staging / "results.csv")
        files = sorted(path.name for path in staging.iterdir() if path.is_file())
        folders = sorted(path.name for path in staging.iterdir() if path.is_dir())
        with (staging / DOCUMENT).open("w", encoding="utf-8") as file:
            results.write_json(file, **about, **provenance(), files=files, folders=folders)
        _move(staging, folder, force)


def _move(staging: Path, folder: Path, force: bool) -> None:
    names = [path.name for path in staging.iterdir()]
    check_new((folder / name for name in names), force=force)
    for name in listed_files(folder):
        (folder / name).unlink()
        if name.endswith(ANIMATION):
            _remove_masks(folder / (name.removesuffix(ANIMATION) + MASKS))
    for name in names:
        if (staging / name).is_dir():
            (folder / name).mkdir(exist_ok=True)
            for path in (staging / name).iterdir():
                path.replace(folder / name / path.name)
        else:
            (staging / name).replace(folder / name)


def _remove_masks(masks: Path) -> None:
    for path in masks.glob(_FRAMES):
        path.unlink()
    with suppress(OSError):  # Somebody's own files are in it.
        masks.rmdir()
