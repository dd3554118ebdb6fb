"""How the commands that use a model print a result of a few lines."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hmmface_cli.cli import console
from hmmface_cli.gallery.face_model import FaceModel
from hmmface_cli.gallery.thresholds import UNCALIBRATED
from hmmface_cli.reports.matches import SYNTHETIC_MODEL, image_count
from hmmface_cli.reports.render.text import counted


def show(
    model: FaceModel, lines: Sequence[str], document: dict[str, Any], *, as_json: bool
) -> None:
    if as_json:
        console.print_json({**document, "synthetic": model.synthetic})
        return
    for line in [*lines, SYNTHETIC_MODEL] if model.synthetic else lines:
        console.say(line)


def show_model(outcome: str, model: FaceModel, path: Path, *, as_json: bool) -> None:
    """What was done to a model, and what it now holds."""
    people, images = len(model.people), image_count(model)
    holds = f"{path} holds {counted(people, 'person', 'people')} from {counted(images, 'image')}."
    document = {
        "file": str(path),
        "people": model.people,
        "images": images,
        "calibrated": model.calibration is not None,
        "config": model.config.model_dump(mode="json"),
    }
    show(model, [f"{outcome} {holds}"], document, as_json=as_json)
    if model.calibration is None:
        console.note(f"Note: {UNCALIBRATED}.")
