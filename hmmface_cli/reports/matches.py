"""What the commands that use a model report."""

import statistics
from collections.abc import Sequence
from typing import Any

from hmmface_cli.gallery.face_model import FaceModel
from hmmface_cli.gallery.matches import Match, Verdict
from hmmface_cli.gallery.thresholds import DEFAULT_RATE
from hmmface_cli.reports.render.table import Cell, Column, Table
from hmmface_cli.reports.render.text import counted

SCORE = ".5g"
SYNTHETIC_MODEL = "Synthetic data: this model was trained on drawn faces."
_CROPS = {
    "face": "It finds the faces in photographs.",
    "head": "It cuts one head out of each picture.",
    "none": "It was trained on whole pictures.",
}


def matches_document(
    model: FaceModel, files: Sequence[str], matches: Sequence[Match]
) -> dict[str, Any]:
    results = [match_record(files[match.image], match) for match in matches]
    return {"results": results, "synthetic": model.synthetic}


def match_record(file: str, match: Match) -> dict[str, Any]:
    candidates = [candidate._asdict() for candidate in match.candidates]
    record = {"file": file, **match._asdict(), "candidates": candidates}
    unwanted = ("image",) if match.frames else ("image", "frames")
    return {key: value for key, value in record.items() if key not in unwanted}


def matches_table(model: FaceModel, files: Sequence[str], matches: Sequence[Match]) -> Table:
    """Return a row for each candidate. The first of a face's rows gives the decision."""
    places = {}
    if model.finder.always_detects or len(matches) > len(files):
        places["Box"] = [", ".join(map(str, match.box or ())) for match in matches]
    if any(match.frames for match in matches):
        places["Frames"] = ["–".join(map(str, match.frames or ())) for match in matches]
    rows: list[list[Cell]] = []
    for match, *place in zip(matches, *places.values(), strict=True):
        nearest, *others = match.candidates or [("", None)]
        rows.append([files[match.image], *place, decision(match), *nearest, match.threshold])
        rows += [["", *[""] * len(place), "", *candidate, ""] for candidate in others]
    columns = [
        *map(Column, ("Image", *places, "Person", "Nearest")),
        Column("Score", SCORE),
        Column("Threshold", SCORE),
    ]
    named, faces = (
        sum(each) for each in zip(*[(bool(m.person), not m.blank) for m in matches], strict=True)
    )
    title = f"Named {named:,} of {counted(faces, 'face')} in {counted(len(files), 'image')}"
    return Table("matches", title, columns, rows, [SYNTHETIC_MODEL] * model.synthetic)


def people_table(model: FaceModel, name: str) -> Table:
    """Return who is in a model, under a title and notes that say what kind of model it is."""
    document = model_document(model)
    rows: list[list[Cell]] = [
        [
            person["name"],
            person["images"],
            "later" if person["newcomer"] else "in training",
            person["threshold"],
        ]
        for person in document["gallery"]
    ]
    columns = [Column("Person"), Column("Images", ","), Column("Added"), Column("Threshold", SCORE)]
    kept = model.gallery.faces
    notes = [
        f"Preset: {model.preset or 'not recorded'}. Method: {model.config.method}.",
        _CROPS[document["crop"]],
        f"The thresholds are those of identify, at a false accept rate of {DEFAULT_RATE:.0%}."
        if document["calibrated"]
        else "It has no threshold for strangers.",
        *([f"It holds small copies of {counted(len(kept.people), 'face')}."] if kept else []),
        *[SYNTHETIC_MODEL] * model.synthetic,
    ]
    return Table("people", holdings(model, name), columns, rows, notes)


def model_document(model: FaceModel) -> dict[str, Any]:
    gallery, finder = model.gallery, model.finder
    thresholds = (
        gallery.thresholds().tolist() if gallery.calibration else [None] * len(model.people)
    )
    as_given = "head" if model.config.image.crop == "head" else "none"
    return {
        "people": model.people,
        "images": image_count(model),
        "preset": model.preset,
        "crop": "face" if finder.always_detects else as_given,
        "calibrated": gallery.calibration is not None,
        "threshold": statistics.median(thresholds) if gallery.calibration else None,
        "gallery": [
            {
                "name": person,
                "images": len(model.enrolled_images[person]),
                "newcomer": person in gallery.newcomers,
                "threshold": threshold,
            }
            for person, threshold in zip(model.people, thresholds, strict=True)
        ],
        "config": model.config.model_dump(mode="json"),
        "synthetic": model.synthetic,
    }


def holdings(model: FaceModel, name: str) -> str:
    people, images = len(model.people), image_count(model)
    return f"{name} holds {counted(people, 'person', 'people')} from {counted(images, 'image')}"


def decision(match: Match) -> str:
    return match.person or ("(no face)" if match.blank else "(stranger)")


def match_line(file: str, match: Match) -> str:
    scores = ", ".join(f"{person} {score:{SCORE}}" for person, score in match.candidates[:2])
    return f"{file}: {decision(match)}. The highest scores: {scores}."


def verdict_line(file: str, person: str, verdict: Verdict) -> str:
    if verdict.blank:
        return f"Rejected: {file} shows no face."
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
