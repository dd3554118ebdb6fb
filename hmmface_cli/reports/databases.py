"""Tables and documents about databases."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hmmface_cli.datasets.catalogue import DATABASES, DEMO
from hmmface_cli.datasets.checking import Findings
from hmmface_cli.reports.render.table import COUNT, Column, Table

SHOWN_ROWS = 20
SHOWN_SIZES = 3


def catalogue_document(folders: Mapping[str, Path | None]) -> dict[str, Any]:
    """Return each named database, given where those on this machine are."""
    results = [
        {
            "name": name,
            "title": database.title,
            "people": database.people,
            "images": database.images,
            "synthetic": name == DEMO,
            "status": _status(name, folders[name]),
            "path": folders[name] and str(folders[name]),
        }
        for name, database in DATABASES.items()
    ]
    return {"results": results}


def catalogue_table(folders: Mapping[str, Path | None]) -> Table:
    columns = [
        Column("Name"),
        Column("Database"),
        Column("People", COUNT),
        Column("Images", COUNT),
        Column("Status"),
    ]
    rows = [
        (name, database.title, database.people, database.images, _status(name, folders[name]))
        for name, database in DATABASES.items()
    ]
    places = sorted({str(folder.parent) for folder in folders.values() if folder})
    notes = ["The counts are of whole databases; `hmmface data check NAME` counts your copy."]
    detector = "present" if folders["yunet"] else "downloaded when it is first needed"
    notes += [f"The face detector, yunet, is {detector}."]
    notes += [f"Found in {place}" for place in places]
    return Table("databases", "Databases", columns, rows, notes)


def _status(name: str, folder: Path | None) -> str:
    if name == DEMO:
        return "built in"
    return "present" if folder else "to download" if DATABASES[name].sources else "get by hand"


def findings_document(findings: Findings) -> dict[str, Any]:
    return {
        "name": findings.name,
        "synthetic": findings.synthetic,
        "people": len(findings.images_by_person),
        "images": sum(findings.images_by_person.values()),
        "images_by_person": findings.images_by_person,
        "sizes": [
            {"width": width, "height": height, "images": count}
            for (width, height), count in findings.sizes.items()
        ],
        "skipped": findings.skipped,
        "empty_folders": findings.empty,
        "damaged": [fault._asdict() for fault in findings.damaged],
        "unmatched": [fault._asdict() for fault in findings.unmatched],
        "duplicates": findings.duplicates,
        "near_duplicates": findings.near_duplicates,
        "conflicts": [
            [{"file": file, "person": person} for file, person in group]
            for group in findings.conflicts
        ],
    }


def findings_tables(findings: Findings) -> list[Table]:
    """Return a summary, then the details of each kind of finding that there is."""
    conflicts = [[f"{file} ({person})" for file, person in group] for group in findings.conflicts]
    details: dict[str, list[str]] = {
        "Damaged files": [": ".join(fault) for fault in findings.damaged],
        "Unmatched files": [": ".join(fault) for fault in findings.unmatched],
        "One image under two labels": list(map(", ".join, conflicts)),
        "Exact duplicates": list(map(", ".join, findings.duplicates)),
        "Near duplicates": list(map(", ".join, findings.near_duplicates)),
        "Folders without images": list(findings.empty),
        "Skipped files": list(findings.skipped),
    }
    counts = sorted(findings.images_by_person.values()) or [0]
    sizes = [f"{width}×{height} ({count:,})" for (width, height), count in findings.sizes.items()]
    if len(sizes) > SHOWN_SIZES:
        sizes[SHOWN_SIZES:] = [f"and {len(sizes) - SHOWN_SIZES:,} more"]
    rows = [
        ("People", f"{len(findings.images_by_person):,}"),
        ("Images", f"{sum(counts):,}"),
        ("Images of each person", " to ".join(map(str, sorted({counts[0], counts[-1]})))),
        ("Width × height", ", ".join(sizes)),
        *((title, f"{len(lines):,}") for title, lines in details.items()),
    ]
    columns = [Column("Check"), Column("Found")]
    summary = Table("check", findings.name, columns, rows, synthetic=findings.synthetic)
    return [summary, *(_details(title, lines) for title, lines in details.items() if lines)]


def _details(title: str, lines: list[str]) -> Table:
    more = len(lines) - SHOWN_ROWS
    notes = [f"And {more:,} more, which --json lists."] if more > 0 else []
    return Table("files", title, [Column("Files")], [[line] for line in lines[:SHOWN_ROWS]], notes)
