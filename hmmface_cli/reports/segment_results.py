"""The results of `segment`, a record for each image or frame, as JSON and as a table."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, Any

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
        self.count = self.missing = 0

    def add(self, record: Record) -> None:
        self._store.write(json.dumps(record, allow_nan=False) + "\n")
        self.count += 1
        self.missing += record[self._fields[0]] is None

    def write_json(self, file: IO[str], **others: Any) -> None:
        """One document: `others`, then `results` with a record on each line."""
        file.write(json.dumps(others, indent=2).removesuffix("\n}") + ',\n  "results": [')
        for index, line in enumerate(self._lines()):
            file.write(("," if index else "") + "\n    " + line.rstrip())
        file.write("\n  ]\n}\n")

    def sheet(self) -> Table:
        """Every field of every record, to be written once."""
        columns = list(map(Column, next(self._records())))
        return Table("results", "", columns, (list(record.values()) for record in self._records()))

    def table(self) -> Table:
        """The first records, for reading."""
        records = list(islice(self._records(), MOST_SHOWN))
        columns = {"file": Column("File")} if self._subject == "head" else {}
        if any(record["frame"] is not None for record in records):
            columns["frame"] = Column("Frame", "d")
        for name in self._fields:
            heading = name.replace("center", "centre").replace("_", " ").capitalize()
            columns[name] = Column(heading, ".1f")
        rows = [[*(record[name] for name in columns), self._remark(record)] for record in records]
        notes = [f"Pixels of the input. Found in {self.count - self.missing:,} of {self.count:,}."]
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
