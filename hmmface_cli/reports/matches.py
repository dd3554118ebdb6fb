"""What `identify`, `verify` and `enroll` report."""

from collections.abc import Sequence
from typing import Any

from hmmface_cli.gallery.decisions import Match, Verdict
from hmmface_cli.gallery.face_model import FaceModel
from hmmface_cli.reports.render.table import Cell, Column, Table
from hmmface_cli.reports.render.text import counted

SCORE = ".5g"
SYNTHETIC_MODEL = "Synthetic data: this model was trained on drawn faces."


def matches_document(
    model: FaceModel, files: Sequence[str], matches: Sequence[Match]
) -> dict[str, Any]:
    results = [match_record(file, match) for file, match in zip(files, matches, strict=True)]
    return {"results": results, "synthetic": model.synthetic}


def match_record(file: str, match: Match) -> dict[str, Any]:
    candidates = [candidate._asdict() for candidate in match.candidates]
    return {"file": file, **match._asdict(), "candidates": candidates}


def matches_table(model: FaceModel, files: Sequence[str], matches: Sequence[Match]) -> Table:
    """A row for each candidate. The first of an image's rows gives the decision."""
    rows: list[list[Cell]] = []
    for file, match in zip(files, matches, strict=True):
        nearest, *others = match.candidates
        rows.append([file, decision(match), *nearest, match.threshold])
        rows += [["", "", *candidate, ""] for candidate in others]
    columns = [
        *map(Column, ("Image", "Person", "Nearest")),
        Column("Score", SCORE),
        Column("Threshold", SCORE),
    ]
    named = sum(match.person is not None for match in matches)
    title = f"Named {named:,} of {counted(len(matches), 'image')}"
    return Table("matches", title, columns, rows, [SYNTHETIC_MODEL] * model.synthetic)


def decision(match: Match) -> str:
    return match.person or ("(blank)" if match.blank else "(stranger)")


def match_line(file: str, match: Match) -> str:
    scores = ", ".join(f"{person} {score:{SCORE}}" for person, score in match.candidates[:2])
    return f"{file}: {decision(match)}. The highest scores: {scores}."


def verdict_line(file: str, person: str, verdict: Verdict) -> str:
    if verdict.blank:
        return f"Rejected: {file} is blank."
    word, relation = ("Accepted", "above") if verdict.accepted else ("Rejected", "not above")
    return (
        f"{word}: {file} scores {verdict.score:{SCORE}} as {person},"
        f" {relation} the threshold of {verdict.threshold:{SCORE}}."
    )


def enrolment_line(person: str, given: int, before: FaceModel, after: FaceModel) -> str:
    added = image_count(after) - image_count(before)
    whom = "the new person " if len(after.people) > len(before.people) else ""
    repeated = f" ({given - added:,} already there)" if added < given else ""
    return f"Enrolled {counted(added, 'image')} of {whom}{person}{repeated}."


def image_count(model: FaceModel) -> int:
    return sum(map(len, model.enrolled_images.values()))
